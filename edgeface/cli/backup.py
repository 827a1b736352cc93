"""`backup`, `restore` and `repair`."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from edgeface.admin.repair import dismiss, mend, read_notice
from edgeface.admin.restore import Plan
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.config import load_config
from edgeface.errors import EdgefaceError
from edgeface.store.backup import is_encrypted
from edgeface.store.database import DamagedError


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
    with open_admin(args) as admin:
        admin.back_up(path, passphrase)
    return console.result(args, {"file": args.file, "encrypted": args.encrypt}, f"Wrote {path}.")


def restore(args: Namespace) -> int:
    path = Path(args.file)
    passphrase = console.ask_secret("Passphrase", twice=False) if is_encrypted(path) else None
    try:
        return _restore(args, path, passphrase)
    except DamagedError:  # Often the very reason for restoring.
        if notice := mend(load_config(args.config), may_start_empty=True):
            console.complain(notice)
        return _restore(args, path, passphrase)


def _restore(args: Namespace, path: Path, passphrase: str | None) -> int:
    with open_admin(args) as admin, admin.restoring(path, passphrase) as backup:
        plan = backup.plan()
        people = plan.people + plan.erased * args.with_erased
        for line in _consequences(plan, args):
            console.complain(line)
        question = f"Replace the people and rules here with the backup's {people}?"
        if plan.is_on_a_site:
            question = f"Merge the backup's {people} people into the site, whose newer edits stay?"
        console.confirm(question, args.yes)
        backup.apply(args.with_erased, args.lift_restrictions)
    record = {
        "people": people,
        "left_erased": 0 if args.with_erased else plan.erased,
        "restrictions_kept": [] if args.lift_restrictions else plan.restrictions,
    }
    return console.result(args, record, f"People restored: {people}.")


def repair(args: Namespace) -> int:
    config = load_config(args.config)
    earlier = read_notice(config.data_dir)
    notice = mend(config)
    if args.dismiss and not notice:
        dismiss(config.data_dir)
    elif earlier and not notice:
        console.complain(f"Earlier: {earlier} Add --dismiss to clear that fault.")
    record = {"repaired": bool(notice), "notice": notice or earlier}
    return console.result(args, record, notice or "The database is sound.")


def _consequences(plan: Plan, args: Namespace) -> Iterator[str]:
    if plan.dropped:
        names = ", ".join(plan.dropped[:10]) + (", ..." if plan.dropped[10:] else "")
        yield f"It removes {len(plan.dropped)} enrolled since: {names}."
    if plan.erased and not args.with_erased:
        yield f"{plan.erased} erased since then stay erased; --with-erased brings them back."
    if plan.restrictions:
        fate = "are lifted" if args.lift_restrictions else "stay; --lift-restrictions undoes them"
        yield f"These changes since the backup {fate}:"
        yield from (f"  {restriction}." for restriction in plan.restrictions)
    if plan.door:
        rights = "gains none of its members" if plan.is_on_a_site else "will admit its members too"
        yield f'The backup is of the door "{plan.door}". This door {rights}.'
