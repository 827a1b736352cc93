"""Hours by person and day, who is here now, and administrators' corrections."""

import functools
import uuid
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import msgspec

from edgeface.access.attendance import DAY_S, Calendar, words_for
from edgeface.admin.editor import Editor
from edgeface.config import Config
from edgeface.errors import ConflictError, EdgefaceError, NotFoundError
from edgeface.store.checkins import Checkin, Checkins, Direction, milliseconds, moment_of
from edgeface.store.clock import EARLIEST
from edgeface.store.database import Database
from edgeface.store.history import EventFilter
from edgeface.store.people import People, Person

MOST_NOTE_CHARACTERS = 200
MOST_ENTRIES = 5000  # Listed at once.
_LAST_MS = milliseconds(datetime(9000, 1, 1, tzinfo=UTC))
_FIRST_DAY = date(1970, 1, 1)


class Day(NamedTuple):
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


class Total(NamedTuple):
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


def timesheet(config: Config, database: Database, wanted: EventFilter) -> Timesheet:
    """Whole working days: those that the filter's times touch."""
    longest_s, now = config.timesheets.longest_shift_h * 3600, datetime.now(UTC)
    calendar, (since_ms, until_ms) = Calendar(config.zone, longest_s), _span_ms(wanted)
    first, last = (_day_number(ms, config.zone) for ms in (since_ms, until_ms - 1))
    margin_ms = int(2 * longest_s + DAY_S) * 1000  # A shift, and the night that it goes on from.
    day_text, time_text = functools.cache(_day_text), functools.cache(_time_text)
    sheet, new = Timesheet([], []), tuple.__new__  # Twice as quick as calling Day.
    for person, name, external_id, punches in Checkins(database).punches(
        since_ms - margin_ms, until_ms + margin_ms, wanted.person
    ):
        if days := [d for d in calendar.workdays(punches, now) if first <= d.day <= last]:
            notes = functools.reduce(int.__or__, {day.notes for day in days})
            hours = _hours(sum(day.worked_s for day in days))
            sheet.totals.append(
                Total(name, person, len(days), hours, words_for(notes), external_id)
            )
        for day in days:
            row = (
                day_text(day.day),
                name,
                person,
                None if day.first_in is None else time_text(day.first_in % DAY_S),
                None if day.last_out is None else time_text(day.last_out % DAY_S),
                day.shifts,
                _hours(day.worked_s),
                words_for(day.notes),
                external_id,
            )
            sheet.days.append(new(Day, row))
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
            name, who, _local(entry.time_ms, config.zone), entry.device, bool(entry.is_untrusted)
        )
        for who, name in names
        for entry in [latest[who]]
    ]


class Entries:
    """A person's entries, and changes to them. Each change is a line of the audit, and a new row."""

    def __init__(self, editor: Editor, name_or_id: str) -> None:
        self._editor, self._zone = editor, editor.config.zone
        self._checkins = Checkins(editor.database)
        self.person: Person = People(editor.database).get(name_or_id)

    def between(self, wanted: EventFilter) -> list[dict[str, Any]]:
        """Oldest first, each with its `earlier` versions."""
        ids = self._checkins.entries_between(self.person.id, *_span_ms(wanted))
        if len(ids) > MOST_ENTRIES:
            raise EdgefaceError(f"That is over {MOST_ENTRIES:,} entries. Choose fewer days.")
        found = sorted(map(self._versions, ids), key=lambda versions: versions[-1].time_ms)
        return list(map(self._describe, found))

    def add(self, direction: Direction, time: str, note: str = "") -> dict[str, Any]:
        entry, time_ms = uuid.uuid4().hex[:16], self._read_time(time)
        with self._editor.database.writing():
            self._refuse_double(entry, direction, time_ms)
            return self._save("timesheet.add", entry, None, direction, time_ms, note)

    def correct(
        self,
        entry: str,
        direction: Direction | None = None,
        time: str | None = None,
        note: str = "",
        was: str | None = None,
    ) -> dict[str, Any]:
        """It also brings back one that was removed. `was` is the `version` that the caller saw."""
        with self._editor.database.writing():
            old = self._latest(entry, was)
            before = next(v.direction for v in reversed(self._versions(entry)) if v.direction)
            time_ms = old.time_ms if time is None else self._read_time(time)
            self._refuse_double(entry, direction or before, time_ms)
            return self._save("timesheet.correct", entry, old, direction or before, time_ms, note)

    def remove(self, entry: str, note: str = "", was: str | None = None) -> dict[str, Any]:
        with self._editor.database.writing():
            old = self._latest(entry, was)
            return self._save("timesheet.remove", entry, old, None, old.time_ms, note)

    def _save(
        self,
        action: str,
        entry: str,
        old: Checkin | None,
        direction: Direction | None,
        time_ms: int,
        note: str,
    ) -> dict[str, Any]:
        self._editor.require_everything()
        if len(note) > MOST_NOTE_CHARACTERS or not note.isprintable():
            raise EdgefaceError(f"A note is one line of at most {MOST_NOTE_CHARACTERS} characters.")
        changes = {
            "direction": (old and old.direction, direction),
            "time": (old and _local(old.time_ms, self._zone), _local(time_ms, self._zone)),
            "note": (None, note or None),
            "entry": (old and entry, entry),
            "version": (old and old.version, old.version + 1 if old else 1),
        }
        # Looked up again, since they may have been erased meanwhile.
        self._editor.note(action, People(self._editor.database).get(self.person.id), changes)
        return self._describe(self._versions(entry))

    def _versions(self, entry: str) -> list[Checkin]:
        if versions := self._checkins.versions(
            self.person.id, entry.encode(errors="replace").decode()
        ):
            return versions
        raise NotFoundError(f'"{self.person.name}" has no entry {entry!a}.')

    def _latest(self, entry: str, was: str | None) -> Checkin:
        latest = self._versions(entry)[-1]
        if was not in (None, latest.id):
            raise ConflictError(
                "Someone else has changed that entry meanwhile. Nothing was saved. Look at it again."
            )
        return latest

    def _refuse_double(self, entry: str, direction: Direction, time_ms: int) -> None:
        """Two administrators may each mend the same forgotten check-out."""
        for other in self._checkins.standing(time_ms - 59_999, time_ms + 60_000, self.person.id):
            if other.direction == direction and other.entry != entry:
                raise ConflictError(f'"{self.person.name}" already has a check-{direction} then.')

    def _read_time(self, text: str) -> int:
        moment = read_exact_time(text, self._zone)
        if not EARLIEST - timedelta(days=1) <= moment <= datetime.now(UTC) + timedelta(minutes=1):
            raise EdgefaceError(f"An entry must lie between {EARLIEST:%Y-%m-%d} and now.")
        return milliseconds(moment)

    def _describe(self, versions: list[Checkin]) -> dict[str, Any]:
        *earlier, latest = self._each(versions)
        return {"entry": versions[0].entry, "person": self.person.id, **latest, "earlier": earlier}

    def _each(self, versions: list[Checkin]) -> Iterator[dict[str, Any]]:
        for each in versions:
            yield {
                "version": each.id,
                "time": _local(each.time_ms, self._zone),
                "direction": each.direction,
                "device": each.device,
                "clock_untrusted": bool(each.is_untrusted),
                "corrected_by": each.actor,
                "note": each.note,
            }


def read_exact_time(text: str, zone: tzinfo | None) -> datetime:
    """A date and a time on the site's clock, which must have shown it exactly once."""
    try:
        moment = datetime.fromisoformat(text.strip())
        if len(text.strip()) < len("2027-01-31 08:00"):
            raise ValueError("no time of day")
        if moment.tzinfo:
            return moment.astimezone(UTC)
        readings = {moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
        real = sorted(r for r in readings if r.astimezone(zone).replace(tzinfo=None) == moment)
    except (ValueError, OverflowError) as error:
        raise EdgefaceError(f"{text!r} is not a date and time. Write 2027-01-31 17:30.") from error
    if not real:
        raise EdgefaceError(f"The clocks skipped {text.strip()}, as summer time began.")
    if len(real) > 1:
        both = " or ".join(r.astimezone(zone).isoformat(" ", "minutes") for r in real)
        raise EdgefaceError(f"The clocks showed {text.strip()} twice. Write {both}.")
    return real[0]


def _span_ms(wanted: EventFilter) -> tuple[int, int]:
    since_ms = milliseconds(wanted.since) if wanted.since else 0
    until_ms = milliseconds(wanted.until) if wanted.until else _LAST_MS
    return min(max(since_ms, 0), _LAST_MS), min(max(until_ms, 0), _LAST_MS)


def _local(time_ms: int, zone: tzinfo | None) -> str:
    return moment_of(time_ms).astimezone(zone).isoformat(timespec="seconds")


def _day_number(time_ms: int, zone: tzinfo | None) -> int:
    return (moment_of(time_ms).astimezone(zone).date() - _FIRST_DAY).days


def _day_text(day: int) -> str:
    return (_FIRST_DAY + timedelta(days=day)).isoformat()


def _time_text(second: int) -> str:
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


def _hours(seconds: int) -> float:
    return (seconds + 18) // 36 / 100  # To the nearest hundredth.
