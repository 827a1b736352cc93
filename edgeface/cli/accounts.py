"""`admins` and `keys`."""

from argparse import Namespace
from collections.abc import Sequence

from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.store.accounts import Account, Administrators, ApiKeys

_MAY = {"everything": "may do everything", "people": "may manage people only"}


def list_administrators(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _list(args, Administrators(admin.database).all(), "There is no administrator.")


def add_administrator(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _show(args, admin.accounts.add(args.name, console.ask_secret("Password"), args.role))


def set_administrator(args: Namespace) -> int:
    if not (args.role or args.password):
        args.usage_error("give --role or --password")
    with open_admin(args) as admin:
        account = Administrators(admin.database).get(args.name)
        password = console.ask_secret("New password") if args.password else None
        with admin.database.writing():
            if args.role:
                account = admin.accounts.set_role(account.id, args.role)
            if password is not None:
                account = admin.accounts.set_password(password, account.name)
    return _show(args, account)


def remove_administrator(args: Namespace) -> int:
    with open_admin(args) as admin:
        return console.removed(args, admin.accounts.remove(args.name).name)


def list_keys(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _list(args, ApiKeys(admin.database).all(), "There is no API key.")


def add_key(args: Namespace) -> int:
    with open_admin(args) as admin:
        key, token = admin.accounts.add_key(args.name, args.role)
    if not args.json:  # Stdout has the token alone, so that it can go straight into a file.
        console.complain(f"{key.name} {_MAY[key.role]}. Its token is shown only this once.")
    return console.result(args, _record(key) | {"token": token}, token)


def revoke_key(args: Namespace) -> int:
    with open_admin(args) as admin:
        return console.removed(args, admin.accounts.revoke_key(args.name).name)


def _show(args: Namespace, account: Account) -> int:
    return console.result(args, _record(account), f"{account.name} {_MAY[account.role]}.")


def _list(args: Namespace, accounts: Sequence[Account], if_none: str) -> int:
    rows = [(a.name, a.id, a.role, a.created[:10]) for a in accounts]
    header = ("NAME", "ID", "ROLE", "ADDED")
    return console.listing(args, list(map(_record, accounts)), header, rows, if_none)


def _record(account: Account) -> dict[str, str]:
    return {key: getattr(account, key) for key in ("id", "name", "role", "created")}
