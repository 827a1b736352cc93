"""Keeps the automatic backups and the ledger up, and watches for damage."""

import contextlib
import logging
import math
import shutil
import time
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from pathlib import Path

from edgeface.admin.repair import find_damage, read_notice
from edgeface.config import Config
from edgeface.faults import Faults
from edgeface.store import copies
from edgeface.store.database import FILE_NAME, SUSPECT, DamagedError, Database, StorageError
from edgeface.store.integrity import damage_in
from edgeface.store.ledger import FILE_NAME as LEDGER
from edgeface.store.ledger import Mark
from edgeface.system.files import create_private
from edgeface.system.worker import Worker

LOG_EVERY_S = 3600.0  # How often the backup gains the new events.
LEAST_REST_S = 5.0
_WATCH_EVERY_S = 2.0
_SETTLES_S = 60.0  # The first people after a start must not wait for a large database to be read.
_REST_PER_WORK = 200
_AFTER_FAILURE_S = 600.0
_ROOM_TO_SPARE = 20_000_000

log = logging.getLogger(__name__)


class Safekeeping:
    """It calls `restart` on finding damage, since a daemon repairs as it starts."""

    def __init__(
        self, config: Config, faults: Faults, restart: Callable[[], None], is_checked: bool
    ) -> None:
        self._folder, self._faults, self._restart = config.data_dir, faults, restart
        self._database = Database(self._folder)
        self._backup: Database | None = None
        self._checked_on = _today() if is_checked else None
        self._saved: tuple[object, ...] = ()
        self._saved_events: object = None
        self._seen: Mark | None = None
        self._settled_s = time.monotonic() + _SETTLES_S
        self._rests_until_s = self._events_due_s = -math.inf
        self._is_closing = False
        self._worker: Worker[None] = Worker("safekeeping", self._work, faults, "storage")
        self.start = self._worker.start

    def close(self) -> None:
        """Reading a large database may take longer than systemd waits."""
        self._is_closing = True
        for database in filter(None, (self._database, self._backup)):
            database.interrupt()
        self._worker.close()
        self._database.close()

    def _work(self, _: list[None]) -> float:
        self._faults.set("storage", read_notice(self._folder), "repair")
        try:
            if self._database.is_replaced():
                self._restart()
            elif cause := self._damage():
                self._give_up(cause)
            elif time.monotonic() >= self._rests_until_s:
                self._save()
        except DamagedError as error:
            self._give_up(str(error.__cause__ or error))
        except StorageError:
            if not self._is_closing:
                raise
        return _WATCH_EVERY_S

    def _damage(self) -> str | None:
        suspect = self._folder / SUSPECT
        is_due = self._checked_on != _today() and time.monotonic() >= self._settled_s
        if not (suspect.exists() or is_due or (self._has_news() and self._database.is_behind())):
            return None
        # A new connection, as this one's cache may hold pages that the card has lost since.
        self._database.close()
        self._database = Database(self._folder)
        if not (cause := find_damage(self._database)):
            self._checked_on = _today()
            suspect.unlink(missing_ok=True)
        return cause

    def _has_news(self) -> bool:
        """Opening the ledger at every look would cost more than watching a still scene."""
        seen, self._seen = self._seen, self._database.mark()
        return seen != self._seen

    def _give_up(self, cause: str) -> None:
        if not self._is_closing:
            log.error("The database is damaged (%a). Starting again, to repair it.", cause[:100])
            with contextlib.suppress(OSError):
                create_private(self._folder / SUSPECT)
            self._restart()

    def _save(self) -> None:
        database, started_s = self._database, time.monotonic()
        try:
            state = (_today(), database.mark())
            is_in_doubt = state != self._saved or not (self._folder / LEDGER).exists()
            if is_in_doubt and not database.is_recorded():
                database.rewrite_ledger()
                state = (_today(), database.mark())
            events = database.query("SELECT seq FROM sqlite_sequence ORDER BY name")
            is_log_due = started_s >= self._events_due_s and events != self._saved_events
            if state != self._saved or is_log_due:
                self._back_up()
                self._saved, self._saved_events = state, events
                self._events_due_s = started_s + LOG_EVERY_S
                rest_s = _REST_PER_WORK * (time.monotonic() - started_s)
                self._rests_until_s = time.monotonic() + min(max(rest_s, LEAST_REST_S), LOG_EVERY_S)
            self._faults.clear("storage", "backup")
        except (StorageError, OSError) as error:
            if not self._is_closing:
                self._faults.report("storage", f"No automatic backup was made. {error}", "backup")
            self._rests_until_s = started_s + min(_AFTER_FAILURE_S, LOG_EVERY_S)

    def _back_up(self) -> None:
        folder = copies.backup_folder(self._folder, _today())
        if (file := folder / FILE_NAME).exists():
            is_new_day = datetime.fromtimestamp(file.stat().st_mtime, UTC).date() != _today()
            with contextlib.suppress(StorageError), self._opened(folder) as backup:
                if not (is_new_day and damage_in(backup)):
                    self._bring_up_to_date(backup)
                    return
            # Only a database that is known to be sound may replace a backup.
            if self._is_closing or not self._has_room(0) or find_damage(self._database):
                raise StorageError(f"{folder} cannot be brought up to date.")
            shutil.rmtree(folder)
        if not self._has_room(3 * self._database.path.stat().st_size):
            raise StorageError("The disk is too full.")
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        with self._opened(folder) as backup:
            self._bring_up_to_date(backup)

    def _bring_up_to_date(self, backup: Database) -> None:
        copies.bring_up_to_date(backup, self._database)
        copies.forget_erased(self._database)  # In case whoever erased was killed before doing so.

    def _has_room(self, wanted_bytes: int) -> bool:
        return shutil.disk_usage(self._folder).free > wanted_bytes + _ROOM_TO_SPARE

    @contextlib.contextmanager
    def _opened(self, folder: Path) -> Iterator[Database]:
        self._backup = Database(folder, is_copy=True)
        with contextlib.closing(self._backup):
            yield self._backup


def _today() -> date:
    return datetime.now(UTC).date()
