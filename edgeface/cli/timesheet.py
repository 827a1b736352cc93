"""`present` and `timesheet`."""

import io
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import msgspec

from edgeface.admin import timesheets
from edgeface.admin.entries import Entries, Entry, Version
from edgeface.admin.reports import event_filter, from_today, timesheet_csv
from edgeface.admin.service import Admin
from edgeface.admin.timesheets import Day, Present, Total
from edgeface.cli import console
from edgeface.cli.log import print_rows
from edgeface.cli.state import open_admin
from edgeface.store.checkins import Checkins
from edgeface.store.history import EventFilter
from edgeface.store.people import People


def present(args: Namespace) -> int:
    if args.csv and args.json:
        args.usage_error("choose --csv or --json")
    with open_admin(args) as admin:
        _explain_if_unused(admin)
        here = timesheets.present(admin.config, admin.database)
    if args.csv or args.json:
        return _print(args, Present, here)
    for each in here:
        doubt = " (clock untrusted)" * each.clock_untrusted
        console.say(f"{each.name}  since {_shown(each.since)}{doubt}  {each.device}")
    console.complain(f"{len(here)} on site.")
    return 0


def show(args: Namespace) -> int:
    if args.csv and (args.json or args.xlsx):
        args.usage_error("--csv goes with neither --json nor --xlsx")
    with open_admin(args) as admin:
        _explain_if_unused(admin)
        sheet = timesheets.timesheet(
            admin.config, admin.database, _wanted(admin, args), bool(args.xlsx) or not args.totals
        )
        if args.csv or args.xlsx:
            admin.note_export("timesheet")
    if args.xlsx:
        from edgeface.admin.spreadsheet import write_workbook

        write_workbook(sheet, book := io.BytesIO())
        Path(args.xlsx).touch(0o600)  # It names people.
        Path(args.xlsx).write_bytes(book.getbuffer())
        record = {"file": args.xlsx, "people": len(sheet.totals), "days": len(sheet.days)}
        return console.result(args, record, f"Wrote {len(sheet.days):,} rows to {args.xlsx}.")
    if args.totals:
        return _print(args, Total, sheet.totals)
    if args.csv:
        sys.stdout.buffer.writelines(lines.encode() for lines in timesheet_csv(sheet.days))
        return 0
    return _print(args, Day, sheet.days)


def entries(args: Namespace) -> int:
    with open_admin(args) as admin:
        for entry in Entries(admin, args.person).between(_wanted(admin, args)):
            _report(args, entry)
    return 0


def add(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _report(args, Entries(admin, args.person).add(args.direction, args.time, args.note))


def correct(args: Namespace) -> int:
    with open_admin(args) as admin:
        own = Entries(admin, args.person)
        return _report(args, own.correct(args.entry, args.direction, args.time, args.note))


def remove(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _report(args, Entries(admin, args.person).remove(args.entry, args.note))


def _wanted(admin: Admin, args: Namespace) -> EventFilter:
    zone = admin.config.zone
    wanted = event_filter(People(admin.database), args.person, [], args.since, args.until, zone)
    return from_today(wanted, zone, whole_month=True)


def _explain_if_unused(admin: Admin) -> None:
    if not (admin.config.keeps_time or Checkins(admin.database).has_any()):
        console.complain("Nobody checks in here. Add [checkin], or counts_as under [door].")


def _print(args: Namespace, kind: type[msgspec.Struct], rows: Sequence[msgspec.Struct]) -> int:
    return print_rows(args, kind.__struct_fields__, list(map(msgspec.structs.astuple, rows)))


def _report(args: Namespace, entry: Entry) -> int:
    earlier = "".join(f"\n{'was':>16}  {_line(each)}" for each in reversed(entry.earlier))
    return console.result(
        args, msgspec.to_builtins(entry), f"{entry.entry}  {_line(entry)}{earlier}"
    )


def _line(version: Version) -> str:
    origin = f"by {version.corrected_by}" if version.corrected_by else version.device
    start = f"{_shown(version.time)}  {version.direction or 'removed':<7}"
    doubt = "(clock untrusted)" * version.clock_untrusted
    return "  ".join(filter(None, [start, origin, doubt, version.note]))


def _shown(time: str) -> str:
    return time[:19].replace("T", " ")
