"""Reads what is left of a damaged database."""

import contextlib
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edgeface.store import schema
from edgeface.store.ledger import UNREADABLE

_BATCH = 500
_SINGLE_STEPS = 400  # A page holds fewer rows. Past that, each leap is twice the last.
_LOG_HEADER = struct.Struct(">I4xI4x8s8x")  # Magic, page size and salt.
_FRAME_HEADER = struct.Struct(">II8s8x")  # Page, size of the database if it commits, and salt.
_LOG_MAGIC = (0x377F0682, 0x377F0683)


class Salvage:
    """A database file that may be damaged anywhere, or missing."""

    def __init__(self, path: Path) -> None:
        self.incomplete: set[str] = set()  # Tables of which some rows could not be read.
        self._connection: sqlite3.Connection | None = None
        with contextlib.suppress(*UNREADABLE):
            connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)
            self._connection = connection
            connection.execute("PRAGMA query_only = ON")
        if self._fetch("PRAGMA user_version") != [(schema.VERSION,)]:
            self.close()

    def rows(self, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
        """In the order of writing, leaping over what cannot be read."""
        if self._fetch(f"SELECT rowid FROM {table} LIMIT 0") is None:
            rows = self._fetch(f"SELECT {columns} FROM {table}")
            self.incomplete |= {table} if rows is None else set()
            yield from rows or ()
            return
        sql = f"SELECT rowid, {columns} FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT ?"
        start, batch, failures = 0, _BATCH, 0
        while start < 2**62:
            if rows := self._fetch(sql, start, batch):
                yield from (row[1:] for row in rows)
                start, failures = max(start, rows[-1][0]) + 1, 0
                batch = min(2 * batch, _BATCH)
            elif rows is not None:
                return
            elif batch > 1:
                batch = 1
            else:
                self.incomplete.add(table)
                failures += 1
                start += 2 ** max(failures - _SINGLE_STEPS, 0)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _fetch(self, sql: str, *values: int) -> list[Any] | None:
        with contextlib.suppress(*UNREADABLE, MemoryError):  # A damaged length may be vast.
            return self._connection.execute(sql, values).fetchall() if self._connection else None
        return None


def frames_written(database: Path) -> int:
    """How far the write-ahead log once went. SQLite stops at damage there, and says nothing.

    Ask before the database is opened, and compare with the frames that SQLite then accepts.
    """
    with (
        contextlib.suppress(FileNotFoundError, struct.error),
        Path(f"{database}-wal").open("rb") as log,
    ):
        magic, page_bytes, salt = _LOG_HEADER.unpack(log.read(_LOG_HEADER.size))
        if magic not in _LOG_MAGIC:
            return 1
        count, written, last_salt = 0, 0, salt
        while len(frame := log.read(_FRAME_HEADER.size + min(page_bytes, 2**16))) > page_bytes:
            count += 1
            page, commits, frame_salt = _FRAME_HEADER.unpack_from(frame)
            # Frames with another salt are left over from before. A blank one may have been a commit.
            if (frame_salt == salt and commits) or (page == 0 and last_salt == salt):
                written = count
            last_salt = frame_salt
        return written
    return 0
