"""A second copy of who may do what, apart from the database, and written before a change is confirmed.

It holds the edits of every person and rule, the marks of erasure, and which door this is; no pictures.
Both files count their changes, so a database that has lost its latest ones is seen to be behind.
"""

import contextlib
import secrets
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from edgeface.system.files import create_private

FILE_NAME = "ledger.db"
MARK = "ledger_mark"  # The setting that holds the database's count.
# What reading a damaged file may raise. SQLite's message may quote bytes that are not text.
UNREADABLE = (sqlite3.Error, OSError, UnicodeDecodeError)

_IDENTITY = "key IN ('main_door', 'own_doors', 'on_a_site', 'format_1_scope')"
_TABLE = """CREATE TABLE IF NOT EXISTS entries (
    source TEXT, owner TEXT, detail TEXT, value, checksum, PRIMARY KEY (source, owner, detail)
) WITHOUT ROWID"""


class Entry(NamedTuple):
    """What matters of one row of the database."""

    source: str  # Its table.
    owner: str
    detail: str
    value: Any

    @property
    def checksum(self) -> int:
        return zlib.crc32(ascii(tuple(self)).encode())


class Mark(NamedTuple):
    """Which database this is, and how many changes it has seen."""

    lineage: str = ""
    changes: int = 0

    @classmethod
    def read(cls, text: object) -> "Mark":
        lineage, _, changes = str(text).partition(" ")
        return cls(lineage, int(changes)) if changes.isdecimal() else cls()

    def next(self) -> "Mark":
        return Mark(self.lineage or secrets.token_hex(8), self.changes + 1)

    def is_ahead_of(self, other: "Mark") -> bool:
        return bool(self.lineage) and (
            self.lineage != other.lineage or self.changes > other.changes
        )

    def __str__(self) -> str:
        return f"{self.lineage} {self.changes}"


class Columns(NamedTuple):
    """Where in a table the parts of an entry are, as SQL."""

    owner: str
    detail: str
    value: str
    condition: str = "1"


def sources(connection: sqlite3.Connection) -> dict[str, Columns]:
    """By table. Those of things are known by their shape."""
    things = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND sql LIKE '% edits BLOB%'"
    return {name: Columns("id", "''", "edits") for (name,) in connection.execute(things)} | {
        "erased": Columns("person", "''", "dropped_with"),
        "merged": Columns("person", "twin", "NULL"),
        "samples": Columns("person", "digest", "version", "origin != 'learned'"),
        "deleted_photos": Columns("person", "digest", "version"),
        "settings": Columns("key", "''", "value", _IDENTITY),
    }


def watch(connection: sqlite3.Connection, touched: set[tuple[str, str]]) -> None:
    """From now on, add the table and the owner of each row that this connection changes."""
    connection.create_function("touch", 2, lambda *place: touched.add(place))
    for table, columns in sources(connection).items():
        for action, row in (("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")):
            when = columns.condition if columns.condition == "1" else f"{row}.{columns.condition}"
            connection.execute(
                f"""CREATE TEMP TRIGGER IF NOT EXISTS {table}_{action} AFTER {action} ON main.{table}
                WHEN {when} BEGIN SELECT touch('{table}', {row}.{columns.owner}); END"""
            )


def entries_of(
    connection: sqlite3.Connection, only: Iterable[tuple[str, str]] | None = None
) -> Iterator[Entry]:
    """What the ledger of that database should hold: all of it, or for some tables and owners."""
    tables = sources(connection)
    for table, *owner in [(table,) for table in tables] if only is None else only:
        columns = tables[table]
        sql = f"SELECT {', '.join(columns[:3])} FROM main.{table} WHERE {columns.condition}"
        rows = connection.execute(f"{sql} AND {columns.owner} = ?" if owner else sql, owner)
        yield from (Entry(table, *row) for row in rows)


class Ledger:
    """The file. One that cannot be kept up is deleted, as a stale one would give back access."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    def mark(self) -> Mark:
        """Empty if the file is missing or damaged."""
        with contextlib.suppress(*UNREADABLE), self._open() as ledger:
            for *row, checksum in ledger.execute("SELECT * FROM entries WHERE source = ?", (MARK,)):
                if Entry(*row).checksum == checksum:
                    return Mark.read(row[3])
        return Mark()

    def entries(self) -> Iterator[Entry]:
        """Raises one of UNREADABLE, at the latest at the end, unless it is whole."""
        with self._open() as ledger:
            ledger.execute("BEGIN")
            for *row, checksum in ledger.execute("SELECT * FROM entries"):
                if (entry := Entry(*row)).checksum != checksum:
                    raise sqlite3.DatabaseError("an entry is damaged")
                yield entry
            if ledger.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("a page is damaged")

    def follow(
        self, database: sqlite3.Connection, mark: Mark, touched: Collection[tuple[str, str]] | None
    ) -> None:
        """Copy the rows that were touched. With None, or if that fails, begin again with all."""
        for only in (touched, None):
            with contextlib.suppress(*UNREADABLE):
                self._write(database, mark, only)
                return
            self.delete()

    def delete(self) -> None:
        for path in (self.path, Path(f"{self.path}-journal")):
            path.unlink(missing_ok=True)

    def _write(
        self, database: sqlite3.Connection, mark: Mark, only: Collection[tuple[str, str]] | None
    ) -> None:
        if only is None:
            create_private(self.path)
        with self._open() as ledger, ledger:
            ledger.execute("PRAGMA secure_delete = ON")
            # Truncating the journal, unlike deleting it, is a commit that survives a cut in power.
            ledger.execute("PRAGMA journal_mode = TRUNCATE")
            ledger.execute("BEGIN IMMEDIATE")
            if only is None:
                ledger.execute(_TABLE)
                ledger.execute("DELETE FROM entries")
            ledger.executemany("DELETE FROM entries WHERE source = ? AND owner = ?", only or ())
            for entries in (entries_of(database, only), [Entry(MARK, "", "", str(mark))]):
                rows = ((*entry, entry.checksum) for entry in entries)
                ledger.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)

    def _open(self) -> contextlib.closing[sqlite3.Connection]:
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        return contextlib.closing(sqlite3.connect(address, 10, isolation_level=None, uri=True))
