"""The table of events: appending and searching."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

import msgspec

from edgeface.events import Event, EventType, timestamp
from edgeface.store.checkins import Checkins
from edgeface.store.database import Database
from edgeface.store.people import People

_FIELDS = Event.__struct_fields__[1:]
EVENT_COLUMNS = ", ".join(_FIELDS)
_PAGE = 2000
_TIME_AT = "SELECT time FROM events WHERE seq = ?"


@dataclass(frozen=True)
class EventFilter:
    person: str | None = None  # An id.
    types: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None  # Exclusive.
    device: str | None = None

    def as_sql(self) -> tuple[str, list[Any]]:
        terms: dict[str, Sequence[Any]] = {}
        if self.person:
            terms["person = ?"] = [self.person]
        # A device's index is by type, then time. Given every type, SQLite merges their ends.
        if types := self.types or (get_args(EventType) if self.device else ()):
            # The plus keeps SQLite on the person's index, which is the more selective.
            column = "+type" if self.person or (len(types) > 1 and not self.device) else "type"
            terms[f"{column} IN ({', '.join('?' * len(types))})"] = types
        if self.device:
            terms["+device = ?" if self.person else "device = ?"] = [self.device]
        if self.since:
            terms["time >= ?"] = [timestamp(self.since)]
        if self.until:
            terms["time < ?"] = [timestamp(self.until)]
        return " AND ".join(terms) or "1", [value for values in terms.values() for value in values]


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, events: Sequence[Event], unsent: bool) -> None:
        """One that is here already is passed over, since another door may send it twice."""
        values = ", ".join(f":{name}" for name in _FIELDS)
        with self._database.writing() as connection:
            kept = list(map(self._as_kept, events))
            connection.executemany(
                f"""INSERT INTO events ({EVENT_COLUMNS}, unsent) SELECT {values}, {int(unsent)}
                WHERE NOT EXISTS (SELECT 1 FROM events WHERE time = :time AND id = :id)""",
                map(msgspec.structs.asdict, kept),
            )
            Checkins(self._database).take_events(kept)

    def _as_kept(self, event: Event) -> Event:
        """An event can arrive after its person was merged or erased, as when they leave the view."""
        if not event.person:
            return event
        person_id = People(self._database).id_to_keep(event.person)
        return msgspec.structs.replace(event, person=person_id) if person_id else event.anonymous()

    def mark_sent(self, events: Iterable[Event]) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                "UPDATE events SET unsent = 0 WHERE unsent AND device = ? AND id = ?",
                [(event.device, event.id) for event in events],
            )

    def unsent(self, device: str) -> list[Event]:
        sql = f"SELECT {EVENT_COLUMNS} FROM events WHERE unsent AND device = ? ORDER BY +seq"
        return [Event(1, *row) for row in self._database.query(sql, device)]

    def newest(
        self, wanted: EventFilter, limit: int, before: int | None = None
    ) -> list[tuple[int, Event]]:
        """Events with their positions, newest first, from the one before that position."""
        return self._page(wanted, "DESC", before, limit)

    def oldest_first(self, wanted: EventFilter, after: int = 0) -> Iterator[tuple[int, Event]]:
        """Read a page at a time, so that a long export holds neither memory nor a lock."""
        time = None  # Its row may be pruned between two pages.
        while page := self._page(wanted, "ASC", after, _PAGE, time):
            yield from page
            after, time = page[-1][0], page[-1][1].time

    def position_before_last(self, wanted: EventFilter, count: int) -> int:
        where, values = wanted.as_sql()
        sql = f"SELECT seq FROM events WHERE {where} ORDER BY time DESC, seq DESC LIMIT 1 OFFSET ?"
        rows = self._database.query(sql, *values, count)
        return int(rows[0][0]) if rows else 0

    def last_position(self) -> int:
        return int(self._database.query("SELECT coalesce(max(seq), 0) FROM events")[0][0])

    def written_after(self, wanted: EventFilter, position: int) -> list[tuple[int, Event]]:
        """In the order of writing, whatever their times."""
        where, values = wanted.as_sql()
        sql = f"SELECT seq, {EVENT_COLUMNS} FROM events NOT INDEXED WHERE {where} AND seq > ?"
        rows = self._database.query(f"{sql} ORDER BY seq LIMIT {_PAGE}", *values, position)
        return [(row[0], Event(1, *row[1:])) for row in rows]

    def last_seen(self, device: str, person_ids: Iterable[str]) -> dict[str, str]:
        rows = self._database.query(
            """SELECT value, (SELECT time FROM events WHERE person = value AND +type = 'identified'
                AND +device = ? ORDER BY time DESC LIMIT 1) FROM json_each(?)""",
            device,
            msgspec.json.encode(list(person_ids)).decode(),
        )
        return {person: time for person, time in rows if time}

    def _page(
        self, wanted: EventFilter, order: str, past: int | None, limit: int, time: str | None = None
    ) -> list[tuple[int, Event]]:
        """By time, since a restore adds old events after new ones."""
        where, values = wanted.as_sql()
        if past:
            rows = [(time,)] if time else self._database.query(_TIME_AT, past)
            where += f" AND (time, seq) {'<' if order == 'DESC' else '>'} (?, ?)"
            values += [rows[0][0] if rows else "", past]
        sql = f"SELECT seq, {EVENT_COLUMNS} FROM events WHERE {where}"
        rows = self._database.query(
            f"{sql} ORDER BY time {order}, seq {order} LIMIT ?", *values, limit
        )
        return [(row[0], Event(1, *row[1:])) for row in rows]
