"""Administrators' corrections to a person's check-ins."""

import secrets
from datetime import UTC, datetime, timedelta, tzinfo

import msgspec

from edgeface.admin.editor import Editor
from edgeface.admin.timesheets import local_iso, span_ms
from edgeface.errors import ConflictError, EdgefaceError, NotFoundError
from edgeface.store.checkins import Checkin, Checkins, Direction, milliseconds
from edgeface.store.clock import EARLIEST
from edgeface.store.history import EventFilter
from edgeface.store.people import People, Person

MOST_NOTE_CHARACTERS = 200
MOST_ENTRIES = 5000  # Listed at once.
_NEAR_MS = 120_000  # A clock is set by hand only to the minute.
_CLOCK_NOTE = "moved with the clock"


class Version(msgspec.Struct, frozen=True):
    """What an entry said at one time. With no direction, it was struck out."""

    version: str
    time: str  # ISO 8601, with the site's offset.
    direction: Direction | None
    device: str
    clock_untrusted: bool
    corrected_by: str | None
    note: str | None


class Entry(Version, frozen=True):
    """A check-in or check-out as it stands, with what it said before, oldest first."""

    entry: str
    person: str
    earlier: list[Version]


class Entries:
    """A person's entries, and changes to them. Each change is a line of the audit, and a new row."""

    def __init__(self, editor: Editor, name_or_id: str) -> None:
        self._editor, self._zone = editor, editor.config.zone
        self._checkins = Checkins(editor.database)
        self.person: Person = People(editor.database).get(name_or_id)

    def between(self, wanted: EventFilter) -> list[Entry]:
        """Oldest first, each with its `earlier` versions."""
        ids = self._checkins.entries_between(self.person.id, *span_ms(wanted))
        if len(ids) > MOST_ENTRIES:
            raise EdgefaceError(f"That is over {MOST_ENTRIES:,} entries. Choose fewer days.")
        found = sorted(map(self._versions, ids), key=lambda versions: versions[-1].time_ms)
        return list(map(self._describe, found))

    def add(self, direction: Direction, time: str, note: str = "") -> Entry:
        entry, time_ms = secrets.token_hex(8), self._read_time(time)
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
    ) -> Entry:
        """It also brings back one that was removed. `was` is the `version` that the caller saw."""
        with self._editor.database.writing():
            old = self._latest(entry, was)
            before = next(v.direction for v in reversed(self._versions(entry)) if v.direction)
            # A form sends the time back as it was shown, even one that the clocks showed twice.
            is_same = time is None or time == local_iso(old.time_ms, self._zone)[:19]
            time_ms = old.time_ms if is_same else self._read_time(time or "")
            self._refuse_double(entry, direction or before, time_ms)
            return self._save("timesheet.correct", entry, old, direction or before, time_ms, note)

    def follow_clock(self, entry: str, moment: datetime) -> bool:
        """Move it to when it really was, unless that is near, or someone has corrected it."""
        with self._editor.database.writing():
            old, time_ms = self._latest(entry, None), milliseconds(moment)
            is_far = abs(time_ms - old.time_ms) > _NEAR_MS
            if is_far and old.direction and (not old.version or old.note == _CLOCK_NOTE):
                self._save("timesheet.correct", entry, old, old.direction, time_ms, _CLOCK_NOTE)
                return True
        return False

    def remove(self, entry: str, note: str = "", was: str | None = None) -> Entry:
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
    ) -> Entry:
        self._editor.require_everything()
        if len(note) > MOST_NOTE_CHARACTERS or not note.isprintable():
            raise EdgefaceError(f"A note is one line of at most {MOST_NOTE_CHARACTERS} characters.")
        changes = {
            "direction": (old and old.direction, direction),
            "time": (old and local_iso(old.time_ms, self._zone), local_iso(time_ms, self._zone)),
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

    def _describe(self, versions: list[Checkin]) -> Entry:
        *earlier, latest = (
            (
                v.id,
                local_iso(v.time_ms, self._zone),
                v.direction,
                v.device,
                bool(v.is_untrusted),
                v.actor,
                v.note,
            )
            for v in versions
        )
        return Entry(
            *latest, versions[0].entry, self.person.id, [Version(*each) for each in earlier]
        )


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
