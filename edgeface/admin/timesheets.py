"""Hours by person and day, and who is here now."""

import functools
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import NamedTuple

import msgspec

from edgeface.access.attendance import DAY_S, Calendar, words_for
from edgeface.config import Config
from edgeface.store.checkins import Checkins, milliseconds, moment_of
from edgeface.store.database import Database
from edgeface.store.history import EventFilter

_LAST_MS = milliseconds(datetime(9000, 1, 1, tzinfo=UTC))
_FIRST_DAY = date(1970, 1, 1)
_SECONDS = [f":{second:02}" for second in range(60)]
_MINUTES = [f"{hour:02}{minute}" for hour in range(24) for minute in _SECONDS]


class Day(msgspec.Struct, frozen=True, gc=False):
    """A row of a timesheet, in the site's zone."""

    day: str
    name: str
    person: str
    first_in: str | None
    last_out: str | None
    shifts: int
    hours: float
    notes: str
    external_id: str | None


class Total(msgspec.Struct, frozen=True):
    """A person's sum, taken before rounding."""

    name: str
    person: str
    days: int
    hours: float
    notes: str  # Those of any of their days.
    external_id: str | None


class Timesheet(NamedTuple):
    """By name, then by day."""

    totals: list[Total]
    days: list[Day]


class Present(msgspec.Struct, frozen=True):
    """Someone who has checked in within the longest shift, and not out."""

    name: str
    person: str
    since: str  # ISO 8601, with the site's offset.
    device: str
    clock_untrusted: bool


def timesheet(
    config: Config, database: Database, wanted: EventFilter, with_days: bool = True
) -> Timesheet:
    """Whole working days: those that the filter's times touch."""
    longest_s, now = config.timesheets.longest_shift_h * 3600, datetime.now(UTC)
    calendar, (since_ms, until_ms) = Calendar(config.zone, longest_s), span_ms(wanted)
    first, last = (_day_number(ms, config.zone) for ms in (since_ms, until_ms - 1))
    margin_ms = int(2 * longest_s + DAY_S) * 1000  # A shift, and the night that it goes on from.
    sheet = Timesheet([], [])
    for person, name, external_id, punches in Checkins(database).punches(
        since_ms - margin_ms, until_ms + margin_ms, wanted.person
    ):
        if days := [d for d in calendar.workdays(punches, now) if first <= d.day <= last]:
            notes = functools.reduce(int.__or__, {day.notes for day in days})
            hours = _hours(sum(day.worked_s for day in days))
            sheet.totals.append(
                Total(name, person, len(days), hours, words_for(notes), external_id)
            )
        sheet.days.extend(
            Day(
                _day_text(day.day),
                name,
                person,
                _time_text(day.first_in),
                _time_text(day.last_out),
                day.shifts,
                _hours(day.worked_s),
                words_for(day.notes),
                external_id,
            )
            for day in (days if with_days else ())
        )
    return sheet


def present(config: Config, database: Database) -> list[Present]:
    """Who is on site now, by name."""
    now_ms, longest_ms = milliseconds(datetime.now(UTC)), config.timesheets.longest_shift_ms
    # Ahead too: a clock that a power cut has set back must not empty the roll-call.
    latest = {
        e.person: e for e in Checkins(database).standing(now_ms - longest_ms, now_ms + longest_ms)
    }
    names = database.query(
        """SELECT id, json_extract(value, '$.name') FROM people
        WHERE id IN (SELECT value FROM json_each(?)) ORDER BY search_key, id""",
        msgspec.json.encode([who for who, e in latest.items() if e.direction == "in"]).decode(),
    )
    return [
        Present(
            name, who, local_iso(entry.time_ms, config.zone), entry.device, bool(entry.is_untrusted)
        )
        for who, name in names
        for entry in [latest[who]]
    ]


def span_ms(wanted: EventFilter) -> tuple[int, int]:
    since_ms = milliseconds(wanted.since) if wanted.since else 0
    until_ms = milliseconds(wanted.until) if wanted.until else _LAST_MS
    return min(max(since_ms, 0), _LAST_MS), min(max(until_ms, 0), _LAST_MS)


def local_iso(time_ms: int, zone: tzinfo | None) -> str:
    return moment_of(time_ms).astimezone(zone).isoformat(timespec="seconds")


def _day_number(time_ms: int, zone: tzinfo | None) -> int:
    return (moment_of(time_ms).astimezone(zone).date() - _FIRST_DAY).days


@functools.lru_cache(4000)
def _day_text(day: int) -> str:
    return (_FIRST_DAY + timedelta(days=day)).isoformat()


def _time_text(local_s: int | None) -> str | None:
    return None if local_s is None else _MINUTES[local_s // 60 % 1440] + _SECONDS[local_s % 60]


def _hours(seconds: int) -> float:
    return (seconds + 18) // 36 / 100  # To the nearest hundredth.
