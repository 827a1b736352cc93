"""Copies each door's events and audit to the others, so that a dead card loses neither.

A door numbers its rows in the order of writing. The others remember how far they have read them.
"""

import contextlib
import secrets
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from edgeface.config import Config, PlainWord
from edgeface.events import Event, check_timestamp
from edgeface.store.audit import AUDIT_COLUMNS, Audit, AuditEntry, read_entry
from edgeface.store.database import Database
from edgeface.store.history import EVENT_COLUMNS, History
from edgeface.store.own_doors import OwnDoors

_MOST_ROWS = 2000  # Looked at for one batch.
_MOST_BYTES = 48_000

Kind = Literal["events", "audit"]
KINDS: tuple[Kind, ...] = ("events", "audit")
Position = Annotated[int, Meta(ge=0, le=2**62)]


class Batch(msgspec.Struct, frozen=True, tag=True):
    """A door's rows that follow `after`, up to `upto`. With none, it only says how far it has come."""

    source: PlainWord
    kind: Kind
    after: Position
    upto: Position
    head: Position  # How far there is to read.
    is_whole: bool  # Else it leaves out what the source itself only copied.
    rows: tuple[Any, ...] = ()


class Request(msgspec.Struct, frozen=True, tag=True):
    """For the batch that follows `after`."""

    source: PlainWord
    kind: Kind
    after: Position
    is_whole: bool
    reader: PlainWord


class Logs:
    """When two doors first meet, each reads all that the other has. After that, only its own rows."""

    def __init__(self, config: Config, database: Database) -> None:
        self._database = database
        self._devices = {config.device, *config.stations}
        if not (mark := database.setting("log_mark")):
            database.set_setting("log_mark", mark := secrets.token_hex(4))
        # Another card at this door, or this card copied for another door, is another source.
        self.name = f"{OwnDoors(database).id_of(config.device)}-{mark}"
        self._told = {kind: self._head(kind) for kind in KINDS}
        self._seen = dict(self._told)

    def news(self, even_if_none: bool) -> Iterator[Batch]:
        """This door's own new rows, for everyone."""
        for kind in KINDS:
            while self._seen[kind] < (head := self._head(kind)):
                rows, self._seen[kind] = self._rows(kind, self._seen[kind], head, is_whole=False)
                if rows:
                    yield self._tell(kind, rows)
            if even_if_none:
                yield self._tell(kind, ())

    def answer(self, request: Request) -> Batch:
        kind, after = request.kind, request.after
        rows, upto = self._rows(kind, after, self._told[kind], request.is_whole)
        return Batch(self.name, kind, after, upto, self._told[kind], request.is_whole, rows)

    def take(self, batch: Batch) -> Request | None:
        """Returns what to ask for next, if anything."""
        key = f"log:{batch.source}:{batch.kind}"
        stored = self._database.setting(key)
        if stored and int(stored.split()[0]) > batch.head:  # The source went back, as in a repair.
            stored = None
        read, whole_until = map(int, stored.split()) if stored else (0, batch.head)
        if batch.after <= read < batch.upto and (batch.is_whole or read >= whole_until):
            read = batch.upto
        elif stored:
            return self._request(batch, read, whole_until)
        with self._database.writing():
            if read == batch.upto:
                self._append(batch)
            self._database.set_setting(key, f"{read} {whole_until}")
        return self._request(batch, read, whole_until)

    def _tell(self, kind: Kind, rows: tuple[Any, ...]) -> Batch:
        after, upto = self._told[kind], self._seen[kind]
        self._told[kind] = upto
        return Batch(self.name, kind, after, upto, upto, False, rows)

    def _request(self, batch: Batch, read: int, whole_until: int) -> Request | None:
        is_behind = read < batch.head
        return (
            Request(batch.source, batch.kind, read, read < whole_until, self.name)
            if is_behind
            else None
        )

    def _append(self, batch: Batch) -> None:
        """A row that this release cannot read is passed over, so that it holds up no other."""
        rows: list[Any] = []
        for row in batch.rows:
            with contextlib.suppress(msgspec.ValidationError, ValueError):
                read: Any = msgspec.convert(row, Event if batch.kind == "events" else AuditEntry)
                check_timestamp(read.time)
                rows.append(read)
        if batch.kind == "events":
            History(self._database).append(rows, unsent=False)
        else:
            for entry in rows:
                Audit(self._database).append(entry)

    def _rows(
        self, kind: Kind, after: int, last: int, is_whole: bool
    ) -> tuple[tuple[Any, ...], int]:
        columns = EVENT_COLUMNS if kind == "events" else AUDIT_COLUMNS
        sql = f"SELECT seq, device, {columns} FROM {kind} WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?"
        rows, size, upto = list[Any](), 0, after
        with self._database.reading() as connection:
            for position, device, *cells in connection.execute(sql, (after, last, _MOST_ROWS)):
                upto = position
                if is_whole or device in self._devices:
                    rows.append(Event(1, *cells) if kind == "events" else read_entry(tuple(cells)))
                    size += len(msgspec.msgpack.encode(rows[-1]))
                    if size > _MOST_BYTES:
                        break
            return tuple(rows), upto if upto > after else last

    def _head(self, kind: Kind) -> int:
        """It never falls, even when rows are pruned."""
        rows = self._database.query("SELECT seq FROM sqlite_sequence WHERE name = ?", kind)
        return int(rows[0][0]) if rows else 0
