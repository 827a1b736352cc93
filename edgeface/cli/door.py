"""`groups`, `people import` and `door`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from edgeface.admin.roster import MOST_BYTES, import_roster
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.config import load_config, read_text
from edgeface.hardware.relay import Relay
from edgeface.store.clock import EARLIEST, Clock
from edgeface.store.groups import Groups


def list_groups(args: Namespace) -> int:
    with open_admin(args) as admin:
        groups = admin.groups.describe(Groups(admin.database).all())
    if args.json:
        for group in groups:
            console.say_json(group)
    else:
        rows = [(g["name"], g["members"], ", ".join(g["doors"]), g["schedule"]) for g in groups]
        console.table(("GROUP", "MEMBERS", "DOORS", "SCHEDULE"), rows)
    return 0


def set_group(args: Namespace) -> int:
    doors = None if args.doors is None else args.doors.split(",")
    with open_admin(args) as admin:
        [group] = admin.groups.describe([admin.groups.set(args.name, args.schedule, doors)])
    line = f"{group['name']} may enter at {', '.join(group['doors'])}: {group['schedule']}"
    return console.result(args, group, line)


def remove_group(args: Namespace) -> int:
    with open_admin(args) as admin:
        group = admin.groups.remove(args.name)
    return console.result(args, {"name": group.name, "removed": True}, f"Removed {group.name}.")


def import_people(args: Namespace) -> int:
    text = read_text(Path(args.file), MOST_BYTES)
    with open_admin(args) as admin:
        done = import_roster(admin, text, args.ignore, args.dates and args.dates == "dmy")
    line = f"People updated: {len(done.updated)}. New, with no photo yet: {len(done.created)}"
    names = ", ".join(done.created[:20]) + (", ..." if done.created[20:] else "")
    return console.result(args, asdict(done), f"{line} ({names})." if names else f"{line}.")


def lock(args: Namespace) -> int:
    config, count = load_config(args.config), 0
    for door in (station.door for station in config.each_station()):
        if door and door.relay_pin is not None and door.relay_active:
            Relay(door.relay_pin, door.relay_active, config.data_dir).close()
            count += 1
    if count:
        return console.result(args, {"relay": "off"}, "The relay is off.")
    return console.result(args, {"relay": None}, "No relay is configured.")


def confirm_clock(args: Namespace) -> int:
    with open_admin(args) as admin:
        now = Clock(admin.database, admin.config.timezone).now()
        console.confirm(f"Is it really {now:%A %Y-%m-%d %H:%M %Z}?", args.yes or now < EARLIEST)
        admin.confirm_clock()
    return console.result(args, {"trusted": True}, "The clock is trusted until the next boot.")
