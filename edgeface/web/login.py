"""The administrator's password and sessions. There is no default password."""

import hmac
import logging
import secrets
import threading
import time

from flask import abort

from edgeface.access.backoff import Backoff
from edgeface.errors import EdgefaceError
from edgeface.passwords import check_secret, hash_secret
from edgeface.store.database import Database

COOKIE = "edgeface_session"
LEAST_CHARACTERS, MOST_CHARACTERS = 10, 200
SESSION_S = 8 * 3600
_MOST_SESSIONS = 100
_SETTING = "admin_password"

log = logging.getLogger(__name__)


def set_password(database: Database, password: str) -> None:
    if not LEAST_CHARACTERS <= len(password) <= MOST_CHARACTERS:
        raise EdgefaceError(f"A password has {LEAST_CHARACTERS} to {MOST_CHARACTERS} characters.")
    database.set_setting(_SETTING, hash_secret(password))


class Login:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._sessions: dict[
            str, tuple[float, str]
        ] = {}  # When it began, and under which password.
        self._backoff = Backoff()
        self._hashing = threading.Lock()
        # Whoever stands at the kiosk must not be able to claim a new installation.
        self._setup_code = "-".join(secrets.token_hex(2) for _ in range(3))
        if self.needs_setup:
            log.info("To set the password at /admin, enter this set-up code: %s", self._setup_code)

    @property
    def needs_setup(self) -> bool:
        return self._database.setting(_SETTING) is None

    def log_in(self, address: str, password: str, code: str = "") -> str:
        """Returns a session's token. While there is no password, the code lets this one be set."""
        if not self._hashing.acquire(timeout=2):
            abort(429, "Too many attempts. Wait a little.")
        try:
            if self._backoff.blocks(address, time.monotonic()):
                abort(429, "Too many attempts. Wait a little.")
            if self.needs_setup:
                typed = code.strip().lower().encode(errors="replace")
                self._judge(
                    address, hmac.compare_digest(typed, self._setup_code.encode()), "set-up code"
                )
                set_password(self._database, password)
            else:
                self._judge(
                    address, check_secret(password, self._database.setting(_SETTING)), "password"
                )
            token = secrets.token_urlsafe(32)
            self._sessions = dict(list(self._sessions.items())[1 - _MOST_SESSIONS :])
            self._sessions[token] = time.monotonic(), self._database.setting(_SETTING)
            return token
        finally:
            self._hashing.release()

    def knows(self, token: str) -> bool:
        began_s, password = self._sessions.get(token, (0.0, ""))
        return time.monotonic() - began_s < SESSION_S and password == self._database.setting(
            _SETTING
        )

    def log_out(self, token: str) -> None:
        self._sessions.pop(token, None)

    def _judge(self, address: str, is_right: bool, what: str) -> None:
        if not is_right:
            self._backoff.failed(address, time.monotonic())
            abort(401, f"That is not the {what}.")
        self._backoff.succeeded(address)
