"""Administrators and API keys: making them, and telling who a password or a token belongs to."""

import hashlib
import hmac
import secrets
from datetime import UTC, datetime

from edgeface.admin.actor import Actor
from edgeface.admin.editor import Editor
from edgeface.errors import ConflictError, EdgefaceError
from edgeface.events import timestamp
from edgeface.passwords import check_secret, hash_secret
from edgeface.store.accounts import (
    FIRST_ADMINISTRATOR,
    Administrator,
    Administrators,
    ApiKey,
    ApiKeys,
    Role,
)
from edgeface.store.database import Database

LEAST_PASSWORD_CHARACTERS, MOST_PASSWORD_CHARACTERS = 10, 200


class AccountAdmin:
    """Needs the role `everything`, except to change one's own password."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._database = editor.database
        self._administrators, self._keys = Administrators(editor.database), ApiKeys(editor.database)

    def add(self, name: str, password: str, role: Role) -> Administrator:
        account = Administrator.new(name, role=role, secret_hash=_hashed(password), created=_now())
        with self._database.writing():
            if self._administrators.named(name):
                raise ConflictError(f'There is already an administrator "{account.name}".')
            return self._editor.save(self._administrators, account)

    def set_password(self, password: str, name: str = FIRST_ADMINISTRATOR) -> Administrator:
        """Ends their sessions. The first administrator is added if need be."""
        hashed, editor = _hashed(password), self._editor
        if editor.actor.via == "web" and editor.actor.name == name:
            editor = Editor(editor.config, self._database, Actor(name, "web"))
        with self._database.writing():
            # Doors that were set up apart each brought an administrator of the first name.
            account, *namesakes = self._administrators.named(name) or [self._missing(name)]
            for namesake in namesakes:
                editor.save(self._administrators, namesake.changed(removed=True))
            return editor.save(self._administrators, account.changed(secret_hash=hashed))

    def set_role(self, name_or_id: str, role: Role) -> Administrator:
        with self._database.writing():
            return self._keeping_one(self._administrators.get(name_or_id).changed(role=role))

    def remove(self, name_or_id: str) -> Administrator:
        with self._database.writing():
            account = self._administrators.get(name_or_id)
            return self._keeping_one(account.changed(removed=True, secret_hash=""))

    def add_key(self, name: str, role: Role) -> tuple[ApiKey, str]:
        """Returns the token too, which is never shown again."""
        key = ApiKey.new(name, role=role, created=_now())
        token = f"{key.id}.{secrets.token_urlsafe(32)}"
        with self._database.writing():
            if self._keys.named(name):
                raise ConflictError(f'There is already an API key "{key.name}".')
            return self._editor.save(self._keys, key.changed(secret_hash=_digest(token))), token

    def revoke_key(self, name_or_id: str) -> ApiKey:
        with self._database.writing():
            key = self._keys.get(name_or_id)
            return self._editor.save(self._keys, key.changed(removed=True, secret_hash=""))

    def _missing(self, name: str) -> Administrator:
        if name == FIRST_ADMINISTRATOR:
            return Administrator.new(name, role="everything", created=_now())
        return self._administrators.get(name)

    def _keeping_one(self, account: Administrator) -> Administrator:
        had_one = self._has_full_administrator()
        saved = self._editor.save(self._administrators, account)
        if had_one and not self._has_full_administrator():
            raise EdgefaceError(
                f'"{account.name}" is the last administrator who may do everything.'
            )
        return saved

    def _has_full_administrator(self) -> bool:
        return any(account.role == "everything" for account in self._administrators.all())


def administrator_with(database: Database, name: str, password: str) -> Administrator | None:
    """It takes as long for an unknown name, which must not give itself away."""
    try:
        accounts = Administrators(database).named(name)
    except EdgefaceError:
        accounts = []
    if not accounts:
        hash_secret(password)
    fitting = (a for a in accounts if not a.needs_upgrade and check_secret(password, a.secret_hash))
    return next(fitting, None)


def key_with(database: Database, token: str) -> ApiKey | None:
    key = ApiKeys(database).with_id(token.partition(".")[0]) if token.isascii() else None
    is_right = key and hmac.compare_digest(_digest(token).encode(), key.secret_hash.encode())
    return key if key and is_right and not key.needs_upgrade else None


def _hashed(password: str) -> str:
    least, most = LEAST_PASSWORD_CHARACTERS, MOST_PASSWORD_CHARACTERS
    if not least <= len(password) <= most:
        raise EdgefaceError(f"A password has {least} to {most} characters.")
    return hash_secret(password)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _now() -> str:
    return timestamp(datetime.now(UTC))
