"""Administrators, their passwords, and API keys."""

from typing import Literal

import msgspec
from flask import abort, request

from edgeface.store.accounts import Account, Administrators, ApiKeys, Role
from edgeface.web.api.answers import Removed
from edgeface.web.context import Context
from edgeface.web.login import token_of_request
from edgeface.web.routing import Routes

routes = Routes("Accounts")


class AccountJson(msgspec.Struct):
    """An administrator or an API key."""

    id: str
    name: str
    role: Role
    created: str


class AdministratorList(msgspec.Struct):
    """Sorted by name."""

    administrators: list[AccountJson]


class KeyList(msgspec.Struct):
    """Sorted by name."""

    keys: list[AccountJson]


class NewKey(msgspec.Struct, forbid_unknown_fields=True):
    """The role `people` covers people, their photos and the log."""

    name: str
    role: Role = "people"


class MadeKey(AccountJson):
    """The token is never shown again."""

    token: str


class NewAdministrator(msgspec.Struct, forbid_unknown_fields=True):
    """A password has 10 to 200 characters."""

    name: str
    password: str
    role: Role = "people"


class AdministratorPatch(msgspec.Struct, forbid_unknown_fields=True):
    """A new password ends their sessions."""

    role: Role | None = None
    password: str | None = None


class NewPassword(msgspec.Struct, forbid_unknown_fields=True):
    """A browser's session needs `current`, since it may have been left unattended."""

    password: str
    current: str | None = None


class PasswordSet(msgspec.Struct):
    """The administrator's sessions have ended."""

    password: Literal["set"] = "set"


@routes("PUT", "/password", "people")
def change_password(context: Context, body: NewPassword) -> PasswordSet:
    """Change your own password."""
    admin = context.admin
    if admin.actor.via != "web":
        abort(403, "An API key has no password.")
    if body.current is not None or context.login.is_a_browsers(token_of_request()):
        address = request.remote_addr or ""
        context.login.check_password(address, admin.actor.name, body.current or "")
    admin.accounts.set_password(body.password, admin.actor.name)
    return PasswordSet()


@routes("GET", "/administrators")
def list_administrators(context: Context) -> AdministratorList:
    """List the administrators."""
    return AdministratorList(list(map(_described, Administrators(context.database).all())))


@routes("POST", "/administrators")
def add_administrator(context: Context, body: NewAdministrator) -> AccountJson:
    """Add an administrator."""
    return _described(context.admin.accounts.add(body.name, body.password, body.role))


@routes("PATCH", "/administrators/<name>")
def change_administrator(context: Context, name: str, body: AdministratorPatch) -> AccountJson:
    """Change an administrator's role, or another's password."""
    admin, account = context.admin, Administrators(context.database).get(name)
    if body.password is not None and (admin.actor.name, admin.actor.via) == (account.name, "web"):
        abort(403, "Change your own password with your current one.")
    with context.database.writing():
        if body.password is not None:
            account = admin.accounts.set_password(body.password, account.name)
        if body.role:
            account = admin.accounts.set_role(account.id, body.role)
    return _described(account)


@routes("DELETE", "/administrators/<name>")
def remove_administrator(context: Context, name: str) -> Removed:
    """Remove an administrator, unless they are the last who may do everything."""
    return Removed(context.admin.accounts.remove(name).name)


@routes("GET", "/keys")
def list_keys(context: Context) -> KeyList:
    """List the API keys."""
    return KeyList(list(map(_described, ApiKeys(context.database).all())))


@routes("POST", "/keys")
def add_key(context: Context, body: NewKey) -> MadeKey:
    """Make an API key."""
    key, token = context.admin.accounts.add_key(body.name, body.role)
    return MadeKey(key.id, key.name, key.role, key.created, token)


@routes("DELETE", "/keys/<name>")
def revoke_key(context: Context, name: str) -> Removed:
    """Revoke an API key, on every door."""
    return Removed(context.admin.accounts.revoke_key(name).name)


def _described(account: Account) -> AccountJson:
    return AccountJson(account.id, account.name, account.role, account.created)
