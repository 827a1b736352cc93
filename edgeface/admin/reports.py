"""Questions put to the journal in users' words, and its answers as CSV. Times are the site's."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any, get_args

import msgspec

from edgeface.admin.timesheets import Day, timesheet
from edgeface.config import Config
from edgeface.errors import EdgefaceError
from edgeface.events import Event, EventType
from edgeface.store.checkins import Checkins
from edgeface.store.database import Database
from edgeface.store.history import EventFilter, History
from edgeface.store.people import People

ATTENDANCE = (
    *("day", "name", "person", "first_seen", "last_seen", "visits"),
    *("hours", "notes", "basis"),
)
SIGHTINGS = "sightings"
_SIGHTING_TYPES = ("identified", "left")
_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_ROWS_A_PIECE = 500
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MAY_HOLD_A_FORMULA = re.compile(r'[,\n"][=+\-@\t]|"\r[^\n]')


def event_filter(
    people: People,
    person: str | None,
    types: Sequence[str],
    since: str | None,
    until: str | None,
    zone: tzinfo | None,
) -> EventFilter:
    kinds = [kind.strip().lower() for listed in types for kind in listed.split(",") if kind]
    for kind in set(kinds) - set(get_args(EventType)):
        raise EdgefaceError(f"There is no event type {kind!r}: {', '.join(get_args(EventType))}.")
    wanted = EventFilter(
        person=people.get(person).id if person else None,
        types=kinds,
        since=read_moment(since, False, zone) if since else None,
        until=read_moment(until, True, zone) if until else None,
    )
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise EdgefaceError(f"The period would end ({until}) before it begins ({since}).")
    return wanted


def read_moment(text: str, whole_day: bool, zone: tzinfo | None) -> datetime:
    """In the site's zone, unless the text names another."""
    try:
        if ago := re.fullmatch(r"(\d+)\s*([smhdw])", text.strip()):
            return datetime.now(UTC) - timedelta(seconds=int(ago[1]) * _UNIT_S[ago[2]])
        is_bare_date = len(text.strip()) <= len("2027-01-31")
        moment = datetime.fromisoformat(text.strip()) + timedelta(days=whole_day and is_bare_date)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise EdgefaceError(
            f"{text!r} is not a time. Write 2027-01-31, 2027-01-31T08:00, 90m, 12h or 7d."
        ) from error


def from_today(wanted: EventFilter, zone: tzinfo | None, whole_month: bool = False) -> EventFilter:
    """For a filter with no times: from the start of today, or of this month."""
    today = datetime.now(UTC).astimezone(zone).date()
    start = datetime.combine(today.replace(day=1) if whole_month else today, time.min, zone)
    return wanted if wanted.since or wanted.until else replace(wanted, since=start.astimezone(UTC))


def local_time(stamp: str, zone: tzinfo | None) -> str:
    """From an event's time, which is in UTC."""
    return _local_minute(stamp[:16], zone) + stamp[16:19]


@functools.lru_cache(16)
def _local_minute(minute: str, zone: tzinfo | None) -> str:
    return datetime.fromisoformat(f"{minute}Z").astimezone(zone).isoformat(" ")[:16]


def attendance(config: Config, database: Database, wanted: EventFilter) -> list[tuple[Any, ...]]:
    """By day and person. The `basis` is the filter's types, or else the best that the site has."""
    history = History(database)
    if not wanted.types:
        if config.keeps_time or Checkins(database).has_any():
            days = timesheet(config, database, wanted).days
            return sorted(
                ((*msgspec.structs.astuple(day)[:-1], "check-ins") for day in days),
                key=lambda row: row[0],
            )
        has_door = any(station.door for station in config.each_station())
        has_door = has_door or any(
            history.newest(EventFilter(types=[kind]), 1) for kind in ("granted", "denied")
        )
        wanted = replace(wanted, types=("granted",) if has_door else _SIGHTING_TYPES)
    return _first_and_last(history, wanted, config.zone)


def _first_and_last(
    history: History, wanted: EventFilter, zone: tzinfo | None
) -> list[tuple[Any, ...]]:
    days: dict[tuple[str, str], tuple[str, str, str, set[str], bool]] = {}
    for _, event in history.oldest_first(wanted):
        if event.person and event.name:
            day, at = local_time(event.time, zone).split()
            _, first, _, visits, untrusted = days.get((day, event.person)) or (
                "",
                at,
                at,
                set(),
                False,
            )
            if event.type != "left" or len(wanted.types) == 1:
                visits.add(event.visit or event.id)
            days[day, event.person] = event.name, first, at, visits, untrusted or bool(event.clock)
    basis = SIGHTINGS if {*wanted.types} <= {*_SIGHTING_TYPES} else " ".join(wanted.types)
    return sorted(
        (day, name, person, first, last, len(visits), None, "clock_untrusted" * untrusted, basis)
        for (day, person), (name, first, last, visits, untrusted) in days.items()
    )


def events_csv(events: Iterable[Event], zone: tzinfo | None) -> Iterator[str]:
    rows = ((*msgspec.structs.astuple(e)[1:], local_time(e.time, zone)) for e in events)
    return csv_lines((*Event.__struct_fields__[1:], "local_time"), rows)


def timesheet_csv(days: Sequence[Day]) -> Iterator[str]:
    """As `csv_lines` gives it, but several times as fast: a year has a quarter of a million rows."""
    yield from csv_lines(Day.__struct_fields__, [])
    cell = functools.cache(lambda text: _as_csv([[_defused(text)]])[:-2] if text else "")
    number = functools.cache(str)
    for start in range(0, len(days), _ROWS_A_PIECE):
        yield "".join(
            f"{d.day},{cell(d.name)},{cell(d.person)},{d.first_in or ''},{d.last_out or ''},"
            f"{d.shifts},{number(d.hours)},{d.notes},{cell(d.external_id)}\r\n"
            for d in days[start : start + _ROWS_A_PIECE]
        )


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The byte-order mark makes Excel read accents; the apostrophe stops a name running as a formula."""
    yield "\ufeff" + ",".join(header) + "\r\n"
    remaining = iter(rows)
    while piece := list(itertools.islice(remaining, _ROWS_A_PIECE)):
        lines = _as_csv(piece)
        # One search of the text is far quicker than a look at every cell.
        if _MAY_HOLD_A_FORMULA.search(f"\n{lines}"):
            lines = _as_csv(map(_defused, row) for row in piece)
        yield lines


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
