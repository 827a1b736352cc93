"""`groups`, `people import` and `door`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from edgeface.access.rules import Rules
from edgeface.admin.roster import MOST_BYTES, import_roster
from edgeface.cli import console
from edgeface.cli.state import open_database
from edgeface.config import load_config, read_text
from edgeface.errors import EdgefaceError
from edgeface.hardware.relay import Relay
from edgeface.store.clock import EARLIEST, Clock
from edgeface.store.groups import Groups


def list_groups(args: Namespace) -> int:
    with open_database(args) as database:
        groups = Groups(database)
        counts = groups.member_counts()
        rows = [(group.name, counts.get(group.name, 0), group.schedule) for group in groups.all()]
    if args.json:
        for row in rows:
            console.say_json(dict(zip(("name", "members", "schedule"), row, strict=True)))
    else:
        console.table(("GROUP", "MEMBERS", "SCHEDULE"), rows)
    return 0


def set_group(args: Namespace) -> int:
    with open_database(args) as database:
        group = Rules(database).set_group(args.name, args.schedule)
    record = {"name": group.name, "schedule": group.schedule}
    return console.result(args, record, f"{group.name} may enter: {group.schedule}")


def remove_group(args: Namespace) -> int:
    with open_database(args) as database:
        group = Groups(database).remove(args.name)
    return console.result(args, {"name": group.name, "removed": True}, f"Removed {group.name}.")


def import_people(args: Namespace) -> int:
    text = read_text(Path(args.file), MOST_BYTES)
    with open_database(args) as database:
        done = import_roster(database, text, args.ignore, args.dates and args.dates == "dmy")
    line = f"People updated: {len(done.updated)}. New, with no photo yet: {len(done.created)}"
    names = ", ".join(done.created[:20]) + (", ..." if done.created[20:] else "")
    return console.result(args, asdict(done), f"{line} ({names})." if names else f"{line}.")


def lock(args: Namespace) -> int:
    config = load_config(args.config)
    if config.door and config.door.relay_pin is not None and config.door.relay_active:
        Relay(config.door.relay_pin, config.door.relay_active, config.data_dir).close()
        return console.result(args, {"relay": "off"}, "The relay is off.")
    return console.result(args, {"relay": None}, "No relay is configured.")


def confirm_clock(args: Namespace) -> int:
    zone = load_config(args.config).timezone
    with open_database(args) as database:
        clock = Clock(database, zone)
        now = f"{clock.now():%A %Y-%m-%d %H:%M %Z}"
        if clock.now() < EARLIEST:
            raise EdgefaceError(f"The clock says {now}, which is past. Set it first: sudo date -s")
        console.confirm(f"Is it really {now}?", args.yes)
        clock.confirm()
    return console.result(args, {"trusted": True}, "The clock is trusted until the next boot.")
