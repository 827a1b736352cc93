"""`people import`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from edgeface.admin.roster import MOST_BYTES, Imported, import_roster
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.config import read_text

_MOST_NAMES = 20
_TITLES = {"group_ids": "groups", "pin_hash": "pin"}


def import_people(args: Namespace) -> int:
    text = read_text(Path(args.file), MOST_BYTES)
    day_first = args.dates and args.dates == "dmy"
    with open_admin(args) as admin:
        done = import_roster(
            admin, text, args.ignore, day_first, update_only=args.update_only, dry_run=args.dry_run
        )
    if args.json:
        console.say_json(vars(done))
        return 0
    for note in done.notes:
        console.complain(note)
    # A wrong external id shows as a new name, so that is never passed over in silence.
    shown = (c for c in done.changes if done.dry_run or (c["fields"].get("name") or [""])[0])
    console.say("\n".join([*map(_change_line, shown), _summary(done)]))
    return 0


def _summary(done: Imported) -> str:
    changed = sum(change["action"] == "change" for change in done.changes)
    names = ", ".join(done.created[:_MOST_NAMES]) + (", ..." if done.created[_MOST_NAMES:] else "")
    line = (
        f"People changed: {changed}. Unchanged: {len(done.updated) - changed}. "
        f"New, with no photo yet: {len(done.created)}{names and f' ({names})'}."
    )
    return f"{line} This was a dry run: nothing was saved." if done.dry_run else line


def _change_line(change: dict[str, Any]) -> str:
    is_new = change["action"] == "add"
    fields = [
        f"{_TITLES.get(key, key)}: {'' if is_new else f'{_text(old)} -> '}{_text(new)}"
        for key, (old, new) in change["fields"].items()
        if not (is_new and key in ("name", "created"))
    ]
    return f"Line {change['line']}: {change['action']} {change['name']}  {'; '.join(fields)}"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return str(value["text"])
    return (", ".join(value) if isinstance(value, list) else value) or "none"
