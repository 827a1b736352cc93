"""Questions put to the journal in users' words, and its answers as spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import get_args

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.events import Event, EventType
from edgeface.store.history import EventFilter, History
from edgeface.store.people import People

ATTENDANCE = ("day", "name", "person", "first_seen", "last_seen", "visits")
_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def event_filter(
    people: People, person: str | None, types: Sequence[str], since: str | None, until: str | None
) -> EventFilter:
    kinds = [kind.strip().lower() for listed in types for kind in listed.split(",") if kind]
    for kind in set(kinds) - set(get_args(EventType)):
        raise EdgefaceError(f"There is no event type {kind!r}: {', '.join(get_args(EventType))}.")
    return EventFilter(
        person=people.get(person).id if person else None,
        types=kinds,
        since=read_moment(since, whole_day=False) if since else None,
        until=read_moment(until, whole_day=True) if until else None,
    )


def read_moment(text: str, whole_day: bool) -> datetime:
    """Local time, unless the text names a zone."""
    try:
        if ago := re.fullmatch(r"(\d+)\s*([smhdw])", text.strip()):
            return datetime.now(UTC) - timedelta(seconds=int(ago[1]) * _UNIT_S[ago[2]])
        is_bare_date = len(text.strip()) <= len("2027-01-31")
        extra = timedelta(days=whole_day and is_bare_date)
        return (datetime.fromisoformat(text.strip()) + extra).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise EdgefaceError(
            f"{text!r} is not a time. Write 2027-01-31, 2027-01-31T08:00, 90m, 12h or 7d."
        ) from error


def attendance(history: History, wanted: EventFilter) -> list[tuple[str | int, ...]]:
    """For each local day and person: when they first came, when they last left, and how often."""
    days: dict[tuple[str, str], tuple[str, str, str, int]] = {}
    for _, event in history.oldest_first(replace(wanted, types=("identified", "left"))):
        if event.person and event.name:
            day, time = (
                f"{datetime.fromisoformat(event.time).astimezone():%Y-%m-%d %H:%M:%S}".split()
            )
            _, first, last, visits = days.get((day, event.person), ("", time, time, 0))
            visits += event.type == "identified"
            days[day, event.person] = event.name, min(first, time), max(last, time), visits
    return sorted((day, seen[0], person, *seen[1:]) for (day, person), seen in days.items())


def events_csv(events: Iterable[Event]) -> Iterator[str]:
    rows = (msgspec.structs.astuple(event)[1:] for event in events)
    return csv_lines(Event.__struct_fields__[1:], rows)


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The byte-order mark makes Excel read accents; the apostrophe stops a name running as a formula."""
    line = io.StringIO()
    writer = csv.writer(line)
    yield "\ufeff" + ",".join(header) + "\r\n"
    for row in rows:
        writer.writerow(
            "'" + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell
            for cell in row
        )
        yield line.getvalue()
        line.seek(0)
        line.truncate()
