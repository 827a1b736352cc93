"""The administrator's password and sessions. There is no default password."""

import hmac
import logging
import secrets
import threading
import time
from typing import NamedTuple

from flask import abort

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


class _Session(NamedTuple):
    began_s: float
    account: Administrator  # As it was then: a new password ends the session.


class Login:
    """Sessions live in memory. Each request looks its administrator up again."""

    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self._administrators = Administrators(database)
        self._sessions: dict[str, _Session] = {}
        self._backoff = Backoff()
        self._hashing = threading.Lock()
        # Whoever stands at the kiosk must not be able to claim a new installation.
        self._setup_code = "-".join(secrets.token_hex(2) for _ in range(3))
        if self.needs_setup:
            log.info("To set the password at /admin, enter this set-up code: %s", self._setup_code)

    @property
    def needs_setup(self) -> bool:
        return not self._administrators.all()

    def log_in(self, address: str, name: str, password: str, code: str = "") -> str:
        """Returns a session's token. While there is no password, the code lets this one be set."""
        if not self._hashing.acquire(timeout=2):
            abort(429, "Too many attempts. Wait a little.")
        try:
            if self._backoff.blocks(address, time.monotonic()):
                abort(429, "Too many attempts. Wait a little.")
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
            token = secrets.token_urlsafe(32)
            self._sessions = dict(list(self._sessions.items())[1 - _MOST_SESSIONS :])
            self._sessions[token] = _Session(time.monotonic(), account)
            return token
        finally:
            self._hashing.release()

    def actor(self, token: str) -> Actor | None:
        """Whom a session's token or an API key stands for."""
        if key := key_with(self._database, token):
            return Actor(key.name, "api", key.role)
        session = self._sessions.get(token)
        if session and time.monotonic() - session.began_s < SESSION_S:
            account = self._administrators.with_id(session.account.id)
            if account and account.secret_hash == session.account.secret_hash:
                return Actor(account.name, "web", account.role)
        return None

    def log_out(self, token: str) -> None:
        self._sessions.pop(token, None)

    def _set_up(self, name: str, password: str, code: str) -> Administrator | None:
        typed = code.strip().lower().encode(errors="replace")
        if not hmac.compare_digest(typed, self._setup_code.encode()):
            return None
        admin = Admin(self._config, self._database, Actor("set-up code", "web"))
        return admin.accounts.add(name, password, "everything")
