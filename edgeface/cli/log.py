"""`log`."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator

from edgeface.admin.reports import ATTENDANCE, attendance, csv_lines, event_filter, events_csv
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.events import Event
from edgeface.store.history import EventFilter, History
from edgeface.store.people import People

_FOLLOW_EVERY_S = 0.2
_BEFORE_FOLLOWING = 10


def log(args: Namespace) -> int:
    if args.csv and args.json:
        args.usage_error("choose --csv or --json")
    if args.last is not None and not 0 <= args.last <= 10**9:
        args.usage_error("--last needs a count from 0 to 1000000000")
    with open_admin(args) as admin:
        database = admin.database
        wanted = event_filter(People(database), args.person, args.type, args.since, args.until)
        if args.csv:
            admin.note_export("attendance" if args.attendance else "events")
        if args.attendance:
            return _attendance(attendance(History(database), wanted), args)
        last = args.last
        if last is None and args.follow and not args.since:
            last = _BEFORE_FOLLOWING
        events = _events(History(database), wanted, last, args.follow)
        if args.csv:
            sys.stdout.buffer.writelines(line.encode() for line in events_csv(events))
        elif args.json:
            sys.stdout.buffer.writelines(event.to_json() + b"\n" for event in events)
        else:
            sys.stdout.writelines(console.event_line(event) + "\n" for event in events)
    return 0


def _attendance(rows: list[tuple[str | int, ...]], args: Namespace) -> int:
    if args.csv:
        sys.stdout.buffer.writelines(line.encode() for line in csv_lines(ATTENDANCE, rows))
    elif args.json:
        for row in rows:
            console.say_json(dict(zip(ATTENDANCE, row, strict=True)))
    else:
        console.table([title.upper() for title in ATTENDANCE], rows)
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
