"""`backup` and `restore`."""

from argparse import Namespace
from pathlib import Path

from edgeface.cli import console
from edgeface.cli.state import open_database
from edgeface.errors import EdgefaceError
from edgeface.store.backup import is_encrypted, open_backup, save_backup


def backup(args: Namespace) -> int:
    path = Path(args.file)
    if not path.parent.is_dir():
        raise EdgefaceError(f"There is no folder {path.parent}.")
    if path.exists():
        try:
            is_encrypted(path)
        except EdgefaceError:
            if path.stat().st_size:
                raise EdgefaceError(
                    f"{path} exists and is not a backup, so it is not overwritten."
                ) from None
        console.confirm(f"Overwrite {path}?", args.yes or not path.stat().st_size)
    passphrase = console.ask_secret("Passphrase") if args.encrypt else None
    with open_database(args) as database:
        save_backup(database, path, passphrase)
    return console.result(args, {"file": args.file, "encrypted": args.encrypt}, f"Wrote {path}.")


def restore(args: Namespace) -> int:
    path = Path(args.file)
    passphrase = console.ask_secret("Passphrase", twice=False) if is_encrypted(path) else None
    with open_database(args) as database, open_backup(database, path, passphrase) as found:
        people = found.people + len(found.erased) * args.with_erased
        names = ", ".join(found.dropped[:10]) + (", ..." if found.dropped[10:] else "")
        loss = f" That removes {len(found.dropped)} enrolled since: {names}." if names else ""
        console.confirm(
            f"Replace the people and rules here with the backup's {people}?{loss}", args.yes
        )
        found.apply(args.with_erased)
    left_out = 0 if args.with_erased else len(found.erased)
    if left_out:
        console.complain(
            f"{left_out} erased since then stay erased; --with-erased brings them back."
        )
    return console.result(
        args, {"people": people, "left_erased": left_out}, f"People restored: {people}."
    )
