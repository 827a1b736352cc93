"""Administrators' passwords and sessions. There is no default password."""

import contextlib
import hmac
import logging
import secrets
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from flask import abort, request

from edgeface.access.backoff import Backoff
from edgeface.admin.accounts import administrator_with, key_with
from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.config import Config
from edgeface.store.accounts import Administrator, Administrators
from edgeface.store.database import Database

COOKIE = "edgeface_session"
SESSION_S = 8 * 3600
_MOST_SESSIONS = 100

log = logging.getLogger(__name__)


class Tokens(NamedTuple):
    """Of one login: a program keeps the first, and a browser the second."""

    bearer: str
    cookie: str


class _Session(NamedTuple):
    began_s: float
    account: Administrator  # As it was then: a new password ends the session.
    tokens: Tokens


# By token. They last as long as the process, so that new settings log nobody out.
_sessions: dict[str, _Session] = {}


class Login:
    """Sessions live in memory. Each request looks its administrator up again."""

    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self._administrators = Administrators(database)
        self._backoff = Backoff()
        self._hashing = threading.Lock()
        # Whoever stands at the kiosk must not be able to claim a new installation.
        self._setup_code = "-".join(secrets.token_hex(2) for _ in range(3))
        if self.needs_setup:
            log.info("To set the password at /admin, enter this set-up code: %s", self._setup_code)

    @property
    def needs_setup(self) -> bool:
        return not self._administrators.all()

    def log_in(self, address: str, name: str, password: str, code: str = "") -> Tokens:
        """While there is no password, the code lets this one be set."""
        with self._guessing(address):
            if self.needs_setup:
                account, what = self._set_up(name, password, code), "set-up code"
            else:
                account, what = administrator_with(self._database, name, password), "password"
            # A wrong name is not recorded: it may be a password typed in the wrong box.
            admin = Admin(
                self._config, self._database, Actor(account.name if account else "?", "web")
            )
            admin.note_if_possible("login" if account else "login.fail", {"from": (None, address)})
            if account is None:
                self._backoff.failed(address, time.monotonic())
                abort(401, f"That is not the {what}.")
            self._backoff.succeeded(address)
            tokens = Tokens(secrets.token_urlsafe(32), secrets.token_urlsafe(32))
            _sessions.update(dict.fromkeys(tokens, _Session(time.monotonic(), account, tokens)))
            for token in list(_sessions)[: -len(tokens) * _MOST_SESSIONS]:
                _sessions.pop(token, None)
            return tokens

    def check_password(self, address: str, name: str, password: str) -> None:
        """For someone who is logged in already. Wrong guesses count as failed logins do."""
        with self._guessing(address):
            if not administrator_with(self._database, name, password):
                self._backoff.failed(address, time.monotonic())
                abort(403, "That is not your current password.")

    def actor(self, token: str) -> Actor | None:
        """Whom a session's token or an API key stands for."""
        if key := key_with(self._database, token):
            return Actor(key.name, "api", key.role)
        session = _sessions.get(token)
        if session and time.monotonic() - session.began_s < SESSION_S:
            account = self._administrators.with_id(session.account.id)
            if account and account.secret_hash == session.account.secret_hash:
                return Actor(account.name, "web", account.role)
        return None

    def is_a_browsers(self, token: str) -> bool:
        session = _sessions.get(token)
        return session is not None and token == session.tokens.cookie

    def log_out(self, token: str) -> None:
        if session := _sessions.get(token):
            for each in session.tokens:
                _sessions.pop(each, None)

    @contextlib.contextmanager
    def _guessing(self, address: str) -> Iterator[None]:
        """One hash at a time, and none for an address that must wait."""
        if not self._hashing.acquire(timeout=2):
            abort(429, "Too many attempts. Wait a little.")
        try:
            if self._backoff.blocks(address, time.monotonic()):
                abort(429, "Too many attempts. Wait a little.")
            yield
        finally:
            self._hashing.release()

    def _set_up(self, name: str, password: str, code: str) -> Administrator | None:
        typed = code.strip().lower().encode(errors="replace")
        if not hmac.compare_digest(typed, self._setup_code.encode()):
            return None
        admin = Admin(self._config, self._database, Actor("set-up code", "web"))
        return admin.accounts.add(name, password, "everything")


def token_of_request() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")
