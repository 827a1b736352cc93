"""Opens the database: private to its owner, migrated, and safe to share between processes."""

import contextlib
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from edgeface.errors import EdgefaceError
from edgeface.store import ledger, schema
from edgeface.store.ledger import UNREADABLE, Ledger, Mark
from edgeface.system.files import create_private, hand_over, locked

FILE_NAME = "edgeface.db"
SUSPECT = ".check"  # Left by whoever meets damage, for whoever can repair it.
FROZEN = ".frozen"  # In a folder whose changes would be lost. It holds the reason.
_BUSY_S = 10.0
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_READ", "SQLITE_IOERR_SHORT_READ")
_SCRATCH = ".scratch-"


class StorageError(EdgefaceError):
    """The database could not be read or written. The change that failed was undone."""


class DamagedError(StorageError):
    """The database is damaged, or has lost changes. `admin.repair` mends it."""


class Database:
    """One connection, which threads take turns on."""

    def __init__(
        self, folder: Path, *, survive_power_loss: bool = True, is_copy: bool = False
    ) -> None:
        """A copy has no ledger, and no copies of its own."""
        self.folder = folder
        self.path = folder / FILE_NAME
        self._lock = threading.RLock()
        self._is_copy = is_copy
        self._ledger = Ledger(folder)
        self._touched: set[tuple[str, str]] = set()
        self._must_watch = False  # Not while migrating.
        with self._failures():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            create_private(self.path)  # SQLite gives its side files the same mode and owner.
            self._inode = self.path.stat().st_ino
            self._connection = sqlite3.connect(
                self.path.absolute().as_uri(),
                timeout=_BUSY_S,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            try:
                self._prepare(survive_power_loss)
            except BaseException:
                self._connection.close()
                raise
        self._must_watch = not is_copy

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

    @contextlib.contextmanager
    def attached(self, file: Path | str, name: str) -> Iterator[None]:
        """Queries inside also reach the database at that path or URI, under that name."""
        with self._lock:
            self.query(f"ATTACH ? AS {name}", str(file))
            try:
                yield
            finally:
                self.query(f"DETACH {name}")

    def revision(self) -> int:
        self._check_in_place()
        return int(self.setting("revision"))

    def mark(self) -> Mark:
        return Mark.read(self.setting(ledger.MARK))

    def is_behind(self) -> bool:
        """It lacks changes that were confirmed."""
        return self._ledger.mark().is_ahead_of(self.mark())

    def is_replaced(self) -> bool:
        """By a repair. This connection would go on with the old file."""
        try:
            return self.path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    def is_recorded(self) -> bool:
        """The ledger is in step with it."""
        mark = self._ledger.mark()
        return bool(mark.lineage) and mark == self.mark()

    def rewrite_ledger(self) -> None:
        with self.writing() as connection:
            self._commit_and_record(connection, None)

    def setting(self, key: str) -> Any:
        rows = self.query("SELECT value FROM settings WHERE key = ?", key)
        return rows[0][0] if rows else None

    def set_setting(self, key: str, value: str | bytes | int) -> None:
        with self.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))

    def scrub(self) -> bool:
        """Reach what was erased wherever it lingers: in copies, and in the write-ahead log.

        False if a reader prevented the last.
        """
        if not self._is_copy:
            from edgeface.store.copies import forget_erased  # It is built on this class.

            with self._failures():
                forget_erased(self)
        for folder in self.folder.glob(f"{_SCRATCH}*"):  # Copies that a killed restore left.
            with contextlib.suppress(OSError), locked(folder):
                shutil.rmtree(folder)
        # It does not wait for another connection's checkpoint, so it is tried a few times.
        for _ in range(3):
            if not self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                return True
            time.sleep(0.1)
        return False

    def scratch(self) -> contextlib.AbstractContextManager[Path]:
        return scratch_in(self.folder)

    def interrupt(self) -> None:
        """From any thread: the query that is running fails."""
        with contextlib.suppress(sqlite3.ProgrammingError):  # It was closed meanwhile.
            self._connection.interrupt()

    def close(self) -> None:
        with self._lock:
            self._connection.close()
        hand_over(self.folder)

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
            self._check_in_place()
            is_write = begin != "BEGIN"
            if is_write and self._must_watch:
                ledger.watch(self._connection, self._touched)
                self._must_watch = False
            self._connection.execute(begin)
            try:
                with self._connection:
                    yield self._connection
                    if is_write and self._touched:
                        self._commit_and_record(self._connection, self._touched)
            finally:
                if is_write:
                    self._touched.clear()

    def _commit_and_record(
        self, connection: sqlite3.Connection, touched: set[tuple[str, str]] | None
    ) -> None:
        """The ledger comes second, so that it never holds a change that was reported as failed."""
        with contextlib.suppress(FileNotFoundError):
            raise StorageError((self.folder / FROZEN).read_text())
        with locked(self.folder, _BUSY_S):
            self._check_in_place()
            recorded, before = self._ledger.mark(), self.mark()
            if recorded.is_ahead_of(before):
                raise self._damaged("it has lost its latest changes")
            self.set_setting(ledger.MARK, str(after := before.next()))
            connection.commit()
            is_in_step = recorded.lineage and recorded == before
            self._ledger.follow(connection, after, touched if is_in_step else None)

    def _check_in_place(self) -> None:
        if self.is_replaced():
            raise StorageError(f"{self.path} was replaced while it was open. Start again.")

    def _damaged(self, cause: object) -> DamagedError:
        with contextlib.suppress(OSError):
            create_private(self.folder / SUSPECT)
        return DamagedError(
            f"The database {self.path} is damaged: {cause}.", cli_hint="Run: edgeface repair"
        )

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except UNREADABLE as error:
            cause = getattr(error, "strerror", None) or error
            if _is_damage(error):
                raise self._damaged(cause) from error
            raise StorageError(f"Cannot use the database {self.path}: {cause}.") from error


@contextlib.contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Room for a copy. Beside the database, which is private and, unlike /tmp on a Pi, not memory."""
    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as name, locked(Path(name)):
        (room := Path(name, "room")).mkdir()  # A database there locks its own folder.
        yield room


def _is_damage(error: Exception) -> bool:
    if isinstance(error, UnicodeDecodeError):
        return True
    is_garbled = str(error).startswith(("malformed JSON", "Could not decode to UTF-8"))
    return is_garbled or getattr(error, "sqlite_errorname", "").startswith(_DAMAGE)
