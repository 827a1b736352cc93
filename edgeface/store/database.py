"""Opens the database: private to its owner, migrated, and safe to share between processes."""

import contextlib
import fcntl
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from edgeface.errors import EdgefaceError
from edgeface.store import schema

FILE_NAME = "edgeface.db"
_BUSY_S = 10.0
_SCRATCH = ".scratch-"


class StorageError(EdgefaceError):
    """The database could not be read or written. The change that failed was undone."""


class Database:
    """One connection, which threads take turns on."""

    def __init__(self, folder: Path, *, survive_power_loss: bool = True) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self._lock = threading.RLock()
        with self._failures():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives its side files the same mode. Opening an existing database here
            # would drop the locks that other connections of this process hold on it.
            with contextlib.suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
            self._connection = sqlite3.connect(
                self.path, timeout=_BUSY_S, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare(survive_power_loss)
            except BaseException:
                self._connection.close()
                raise

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._lock, self._failures():
            return self._connection.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Queries inside see one state of the database."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Whole or not at all. One inside another is part of the outer."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextlib.contextmanager
    def revising(self) -> Iterator[sqlite3.Connection]:
        """A write to people or rules, which running daemons must notice."""
        with self.writing() as connection:
            yield connection
            connection.execute("UPDATE settings SET value = value + 1 WHERE key = 'revision'")

    @contextlib.contextmanager
    def attempting(self) -> Iterator[None]:
        """A part of a write that is undone by itself if it fails."""
        with self.writing() as connection:
            connection.execute("SAVEPOINT attempt")
            try:
                yield
            except EdgefaceError:
                if connection.in_transaction:
                    connection.execute("ROLLBACK TO attempt")
                    connection.execute("RELEASE attempt")
                raise
            connection.execute("RELEASE attempt")

    def revision(self) -> int:
        return int(self.setting("revision"))

    def setting(self, key: str) -> Any:
        rows = self.query("SELECT value FROM settings WHERE key = ?", key)
        return rows[0][0] if rows else None

    def set_setting(self, key: str, value: str | bytes | int) -> None:
        with self.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))

    def scrub(self) -> bool:
        """Empty the write-ahead log, where deleted rows linger. False if a reader prevented it."""
        for folder in self.folder.glob(f"{_SCRATCH}*"):  # Copies that a killed restore left.
            with contextlib.suppress(OSError), _locked(folder):
                shutil.rmtree(folder)
        # It does not wait for another connection's checkpoint, so it is tried a few times.
        for _ in range(3):
            if not self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                return True
            time.sleep(0.1)
        return False

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """Room for a copy. Beside the database, which is private and, unlike /tmp on a Pi, not memory."""
        with (
            tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=self.folder) as name,
            _locked(Path(name)),
        ):
            yield Path(name)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self, survive_power_loss: bool) -> None:
        version = self._version()
        self._use_write_ahead_log()
        self.query(f"PRAGMA synchronous = {'FULL' if survive_power_loss else 'NORMAL'}")
        self.query("PRAGMA secure_delete = ON")
        self.query("PRAGMA cache_size = -400")  # In kB. The daemon has up to six connections.
        self.query("PRAGMA journal_size_limit = 8000000")
        if version < schema.VERSION:
            with self.writing():
                self._migrate(schema.MIGRATIONS[self._version() :])
        self.query("PRAGMA foreign_keys = ON")

    def _migrate(self, steps: Sequence[schema.Step]) -> None:
        for step in steps:
            for part in step:
                self.query(part) if isinstance(part, str) else part(self)
        self.query(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        self.query(f"PRAGMA user_version = {schema.VERSION}")

    def _use_write_ahead_log(self) -> None:
        # This pragma ignores the busy timeout, and two first runs can meet here.
        deadline = time.monotonic() + _BUSY_S
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _version(self) -> int:
        [(version, application, tables)] = self.query(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != schema.APPLICATION_ID:
            raise StorageError(f"{self.path} is not an edgeface database.")
        if version > schema.VERSION:
            raise StorageError(f"{self.path} was written by a newer edgeface. Upgrade this one.")
        return int(version)

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._failures():
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute(begin)
            with self._connection:
                yield self._connection

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        # SQLite's own message may quote damaged bytes, which Python then cannot decode.
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StorageError(f"Cannot use the database {self.path}: {cause}.") from error


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)
