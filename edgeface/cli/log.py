"""`log`."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence

import msgspec

from edgeface.admin.reports import (
    ATTENDANCE,
    SIGHTINGS,
    attendance,
    csv_lines,
    event_filter,
    events_csv,
)
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.events import Event
from edgeface.store.doors import Doors
from edgeface.store.history import EventFilter, History
from edgeface.store.people import People

_FOLLOW_EVERY_S = 0.2
_BEFORE_FOLLOWING = 10
_ONLY_SIGHTINGS = (
    "These rows are sightings, not check-ins: a photo or a suspended member counts too. "
    "For hours, add [checkin] to the config."
)


def log(args: Namespace) -> int:
    if args.csv and args.json:
        args.usage_error("choose --csv or --json")
    if args.last is not None and not 0 <= args.last <= 10**9:
        args.usage_error("--last needs a count from 0 to 1000000000")
    with open_admin(args) as admin:
        database, zone = admin.database, admin.config.zone
        wanted = event_filter(
            People(database), args.person, args.type, args.since, args.until, zone
        )
        if args.attendance and (args.follow or args.last is not None):
            args.usage_error("--attendance goes with neither --follow nor --last")
        if args.csv:
            admin.note_export("attendance" if args.attendance else "events")
        if args.attendance:
            rows = attendance(admin.config, database, wanted)
            if rows and rows[0][ATTENDANCE.index("basis")] == SIGHTINGS:
                console.complain(_ONLY_SIGHTINGS)
            return print_rows(args, ATTENDANCE, rows)
        last = args.last
        if last is None and args.follow and not args.since:
            last = _BEFORE_FOLLOWING
        events = _events(History(database), wanted, last, args.follow)
        if args.csv:
            sys.stdout.buffer.writelines(line.encode() for line in events_csv(events, zone))
        elif args.json:
            sys.stdout.buffer.writelines(event.to_json() + b"\n" for event in events)
        else:
            has_several = len(Doors(database).all()) > 1
            lines = (console.event_line(event, zone, has_several) for event in events)
            sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0


def print_rows(args: Namespace, header: Sequence[str], rows: Sequence[Sequence[object]]) -> int:
    if args.csv:
        sys.stdout.buffer.writelines(lines.encode() for lines in csv_lines(header, rows))
    elif args.json:
        encode = msgspec.json.encode
        sys.stdout.buffer.writelines(
            encode(dict(zip(header, row, strict=True))) + b"\n" for row in rows
        )
    else:
        cells = (["" if cell is None else cell for cell in row] for row in rows)
        console.table([title.upper() for title in header], cells)
    return 0


def _events(
    history: History, wanted: EventFilter, last: int | None, follow: bool
) -> Iterator[Event]:
    start = 0 if last is None else history.position_before_last(wanted, last)
    known = history.last_position()
    yield from (e for at, e in history.oldest_first(wanted, start) if at <= known or not follow)
    while follow:
        sys.stdout.flush()
        latest = history.last_position()
        if fresh := history.written_after(wanted, known):
            yield from (event for _, event in fresh)
        else:
            time.sleep(_FOLLOW_EVERY_S)
        known = fresh[-1][0] if fresh else latest
