"""`groups`, `holidays` and `doors`."""

from argparse import Namespace
from datetime import date
from typing import Any

from edgeface.admin.dates import read_date
from edgeface.admin.doors import DoorChanges
from edgeface.admin.service import Admin
from edgeface.cli import console
from edgeface.cli.state import is_none, open_admin, split_list
from edgeface.store.doors import Door, Doors, Holiday, Holidays
from edgeface.store.groups import Group, Groups


def list_groups(args: Namespace) -> int:
    with open_admin(args) as admin:
        groups = admin.groups.describe(Groups(admin.database).all())
    rows = [(g["name"], g["members"], ", ".join(g["doors"]), g["schedule"]) for g in groups]
    header = ("GROUP", "MEMBERS", "DOORS", "SCHEDULE")
    return console.listing(args, groups, header, rows, "There are no groups.")


def set_group(args: Namespace) -> int:
    doors = None if args.doors is None else split_list(args.doors)
    with open_admin(args) as admin:
        return _show_group(admin, admin.groups.set(args.name, args.schedule, doors), args)


def rename_group(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _show_group(admin, admin.groups.change(args.name, name=args.new), args)


def remove_group(args: Namespace) -> int:
    with open_admin(args) as admin:
        return console.removed(args, admin.groups.remove(args.name).name)


def list_holidays(args: Namespace) -> int:
    with open_admin(args) as admin:
        holidays = Holidays(admin.database).all()
    rows = [(h.id, f"{date.fromisoformat(h.id):%A}", h.name) for h in holidays]
    records = list(map(_holiday, holidays))
    return console.listing(args, records, ("DATE", "DAY", "NAME"), rows, "There are no holidays.")


def add_holiday(args: Namespace) -> int:
    day = read_date(args.date)
    with open_admin(args) as admin:
        holiday = admin.doors.add_holiday(day, args.name)
    return console.result(args, _holiday(holiday), f"{day:%A} {day} is a holiday.")


def remove_holiday(args: Namespace) -> int:
    day = read_date(args.date)
    with open_admin(args) as admin:
        record = _holiday(admin.doors.remove_holiday(day)) | {"removed": True}
    return console.result(args, record, f"{day:%A} {day} is an ordinary day.")


def list_doors(args: Namespace) -> int:
    with open_admin(args) as admin:
        for name in (admin.config.device, *admin.config.stations):
            admin.doors.get(name)  # Before the daemon's first run, this enters them.
        return _show_doors(admin, Doors(admin.database).all(), args)


def set_door(args: Namespace) -> int:
    changes = DoorChanges()
    if args.accept is not None:
        changes["accepts"] = split_list(args.accept)
    if args.default_groups is not None:
        changes["default_groups"] = split_list(args.default_groups)
    if (schedule := args.unlock_schedule) is not None:
        changes["unlock_schedule"] = "never" if is_none(schedule) else schedule
    if not changes:
        args.usage_error("name something to change")
    with open_admin(args) as admin:
        return _show_doors(admin, [admin.doors.change(args.name, **changes)], args)


def remove_door(args: Namespace) -> int:
    with open_admin(args) as admin:
        return console.removed(args, admin.doors.remove(args.name).name)


def _show_group(admin: Admin, group: Group, args: Namespace) -> int:
    [shown] = admin.groups.describe([group])
    doors = ", ".join(shown["doors"]) or "no door"
    return console.result(args, shown, f"{group.name} may enter at {doors}: {group.schedule}")


def _show_doors(admin: Admin, doors: list[Door], args: Namespace) -> int:
    records = admin.doors.describe(doors)
    rows = [
        (
            door["name"],
            door["mode"],
            ", ".join(door["accepts"]) or "nothing",
            ", ".join(door["default_group_names"]) or "none",
            door["unlock_schedule"],
        )
        for door in records
    ]
    header = ("DOOR", "MODE", "ACCEPTS", "DEFAULT GROUPS", "UNLOCKED")
    return console.listing(args, records, header, rows, "There are no doors.")


def _holiday(holiday: Holiday) -> dict[str, Any]:
    return {"date": holiday.id, "name": holiday.name}
