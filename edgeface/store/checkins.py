"""The table of check-ins and check-outs, from which timesheets are made.

No row is ever edited: a correction is another row of the same entry, and the newest stands.
The rows come from events and from the audit, so they reach every door that those reach.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from edgeface.events import Event
from edgeface.store.clock import EARLIEST
from edgeface.store.database import Database

Direction = Literal["in", "out"]
DIRECTIONS: dict[str, Direction] = {"checked_in": "in", "checked_out": "out"}
UNDONE = "undone"  # The reason of an event by which someone takes back their entry.
CORRECTING = ("timesheet.add", "timesheet.correct", "timesheet.remove")  # In the audit.

# A punch is an entry as one number, since a year holds half a million: its time, then these bits.
UNTRUSTED, CORRECTED, IS_IN, PUNCH_BITS = 1, 2, 4, 3
_PUNCH = "(time_ms << 3) + (direction = 'in') * 4 + (version > 0) * 2 + is_untrusted"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PEOPLE_A_PAGE, _PRUNED_A_BATCH = 200, 2000

Milliseconds = Annotated[int, Meta(ge=0, le=250_000_000_000_000)]


class Checkin(msgspec.Struct, frozen=True, array_like=True):
    """One version of an entry: as a station took it, or as someone corrected it."""

    id: str  # Of the event, or of the line in the audit.
    entry: Annotated[str, Meta(max_length=64)]
    person: str | None
    time_ms: Milliseconds
    direction: Direction | None  # None strikes the entry out.
    device: str
    made_ms: Milliseconds
    is_untrusted: Literal[0, 1] = 0  # Nothing vouched for the station's clock.
    version: Annotated[int, Meta(ge=0, le=10**6)] = 0  # Counts administrators' corrections.
    actor: str | None = None
    note: str | None = None

    @property
    def punch(self) -> int:
        flags = IS_IN * (self.direction == "in") + CORRECTED * (self.version > 0)
        return (self.time_ms << PUNCH_BITS) + flags + self.is_untrusted


CHECKIN_COLUMNS = ", ".join(Checkin.__struct_fields__)
# Marks the newest row of each entry that the condition picks.
SETTLE = """UPDATE main.checkins AS this SET stands = direction IS NOT NULL AND seq = (
    SELECT seq FROM main.checkins WHERE (entry, person) = (this.entry, this.person)
    ORDER BY version DESC, made_ms DESC, seq DESC LIMIT 1) WHERE person IS NOT NULL AND {}"""


def milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def moment_of(time_ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=time_ms)


class Checkins:
    """Takes in entries and corrections, any number of times and in any order."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def take_events(self, events: Iterable[Event]) -> None:
        """A person's own correction is a later event of the same visit."""
        for event in events:
            if event.type in DIRECTIONS and event.person:
                entry = event.visit or event.id
                direction = None if event.reason == UNDONE else DIRECTIONS[event.type]
                row = event.id, entry, event.person, event.time, direction, event.device, event.time
                self._take(*row, int(event.clock is not None))

    def take_correction(self, line: Any) -> None:
        """`line` is an AuditEntry."""
        if line.action in CORRECTING and line.subject and line.changes:
            new = {name: value for name, (_, value) in line.changes.items()}.get
            row = line.id, new("entry"), line.subject, new("time"), new("direction"), line.device
            self._take(*row, line.time, 0, new("version"), line.actor, new("note"))

    def standing(self, since_ms: int, until_ms: int, person_id: str | None = None) -> list[Checkin]:
        """The entries as they now stand, oldest first."""
        who, values = ("person = ?", [person_id]) if person_id else ("+person IS NOT NULL", [])
        where = f"stands = 1 AND {who} AND time_ms >= ? AND time_ms < ?"
        return self._select(f"{where} ORDER BY time_ms, seq", *values, since_ms, until_ms)

    def versions(self, person_id: str, entry: str) -> list[Checkin]:
        """The original first."""
        return self._select(
            "(entry, +person) = (?, ?) ORDER BY version, made_ms, seq", entry, person_id
        )

    def entries_between(self, person_id: str, since_ms: int, until_ms: int) -> list[str]:
        """With those that were struck out, or moved away."""
        sql = """SELECT entry FROM checkins WHERE person = ? AND stands IN (0, 1)
            AND time_ms >= ? AND time_ms < ? GROUP BY entry"""
        return [entry for (entry,) in self._database.query(sql, person_id, since_ms, until_ms)]

    def punches(
        self, since_ms: int, until_ms: int, person_id: str | None = None
    ) -> Iterator[tuple[str, str, str | None, list[int]]]:
        """By name, each person's id, name, external id and punches. No lock is held between pages."""
        sql = f"""SELECT search_key, id, json_extract(value, '$.name'),
            json_extract(value, '$.external_id'), (
                SELECT json_group_array({_PUNCH}) FROM checkins
                WHERE person = people.id AND stands = 1 AND time_ms >= ? AND time_ms < ?)
            FROM people WHERE {"id = ?" if person_id else "? IS NULL"} AND (search_key, id) > (?, ?)
            ORDER BY search_key, id LIMIT {_PEOPLE_A_PAGE}"""
        past = "", ""
        while page := self._database.query(sql, since_ms, until_ms, person_id, *past):
            for _, person, name, external_id, punches in page:
                if punches != "[]":
                    yield person, name, external_id, sorted(msgspec.json.decode(punches))
            past = page[-1][:2]

    def has_any(self) -> bool:
        return bool(self._database.query("SELECT 1 FROM checkins LIMIT 1"))

    def prune(self, before: datetime) -> int:
        """Delete a batch of whole entries. One from a clock never set goes when a later one does."""
        with self._database.writing() as connection:
            return connection.execute(
                f"""DELETE FROM checkins WHERE entry IN (
                    SELECT entry FROM checkins AS old WHERE time_ms < :before AND (time_ms >= :earliest
                        OR seq < (SELECT max(+seq) FROM checkins
                            WHERE time_ms >= :earliest AND time_ms < :before))
                    AND NOT EXISTS (
                        SELECT 1 FROM checkins WHERE entry = old.entry AND +time_ms >= :before)
                    LIMIT {_PRUNED_A_BATCH})""",
                {"before": milliseconds(before), "earliest": milliseconds(EARLIEST)},
            ).rowcount

    def _take(self, *values: Any) -> None:
        row = list(values)
        try:
            row[3], row[6] = (milliseconds(datetime.fromisoformat(row[at])) for at in (3, 6))
            checkin = msgspec.convert(row, Checkin)
        except (TypeError, ValueError, msgspec.ValidationError):
            return  # Another door's malformed line must not hold up the journal.
        marks = ", ".join("?" * len(Checkin.__struct_fields__))
        with self._database.writing() as connection:
            sql = f"INSERT OR IGNORE INTO checkins ({CHECKIN_COLUMNS}) VALUES ({marks})"
            connection.execute(sql, msgspec.structs.astuple(checkin))
            connection.execute(SETTLE.format("entry = ?"), (checkin.entry,))

    def _select(self, condition: str, *values: Any) -> list[Checkin]:
        sql = f"SELECT {CHECKIN_COLUMNS} FROM checkins WHERE {condition}"
        return msgspec.convert(self._database.query(sql, *values), list[Checkin])
