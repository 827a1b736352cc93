"""Lets a door start on a full or read-only disk: it runs on a copy in memory, and refuses changes."""

import contextlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from edgeface.admin.repair import mend
from edgeface.config import Config
from edgeface.faults import Faults
from edgeface.store import copies, ledger
from edgeface.store.audit import Audit
from edgeface.store.database import FILE_NAME, FROZEN, Database, StorageError
from edgeface.store.history import EventFilter, History
from edgeface.system.files import why_unwritable
from edgeface.system.worker import Worker

_WATCH_EVERY_S = 2.0
_DATABASES = (FILE_NAME, f"{FILE_NAME}-wal", ledger.FILE_NAME, f"{ledger.FILE_NAME}-journal")
_MEMORY = Path("/dev/shm")

log = logging.getLogger(__name__)


class MemoryCopy:
    """`config` names the copy as its data folder. Events return to the disk once that works."""

    def __init__(self, config: Config, cause: str) -> None:
        self._disk = config.data_dir
        self._problem = f"{self._disk} cannot be written ({cause}), so nothing can be changed."
        self._state = self._state_of_disk()
        self._began = datetime.now(UTC).replace(microsecond=0)
        room = os.environ.get("RUNTIME_DIRECTORY") or (_MEMORY if _MEMORY.is_dir() else None)
        with contextlib.ExitStack() as self._parts:
            name = self._parts.enter_context(tempfile.TemporaryDirectory("", "edgeface-", room))
            self.config = config.changed(data_dir=Path(name))
            try:
                self._fill(Path(name))
            except OSError as error:
                raise StorageError(f"{self._problem} Nor can it be copied: {error}.") from error
            self._notice = mend(self.config, is_alone=True, on_damage=self._bring_backups)
            with contextlib.closing(Database(Path(name))) as database:
                self._last_event = History(database).last_position()
            self._parts.callback(self._return_events)
            self._parts = self._parts.pop_all()

    def watch(self, faults: Faults, restart: Callable[[], None]) -> Worker[None]:
        """From now on changes are refused: one that a restart undid could give back access."""
        (self.config.data_dir / FROZEN).write_text(self._problem)
        faults.report("storage", f"{self._problem} Events wait in memory.", "copy")
        faults.set("storage", self._notice, "repair")

        def work(_: list[None]) -> float:
            if not why_unwritable(self._disk) or self._state != self._state_of_disk():
                restart()
            return _WATCH_EVERY_S

        return Worker("disk", work, faults, "storage")

    def close(self) -> None:
        self._parts.close()

    def _fill(self, folder: Path) -> None:
        for path in self._disk.iterdir():
            if path.name in _DATABASES:
                shutil.copyfile(path, folder / path.name)
            elif path.name in ("models", "secrets", "web.pem"):
                (folder / path.name).symlink_to(path)

    def _bring_backups(self) -> None:
        """They are large, and only a repair needs them."""
        for backup in copies.existing_backups(self._disk):
            with contextlib.suppress(OSError):
                shutil.copytree(backup, self.config.data_dir / backup.relative_to(self._disk))

    def _state_of_disk(self) -> list[tuple[int, int] | None]:
        """A command may get a change in while there is room for a moment."""
        return [_state_of(self._disk / name) for name in (FILE_NAME, ledger.FILE_NAME)]

    def _return_events(self) -> None:
        try:
            with (
                contextlib.closing(Database(self.config.data_dir)) as copy,
                contextlib.closing(Database(self._disk)) as disk,
                disk.writing(),
            ):
                history, position = History(copy), self._last_event
                unsent = {
                    e.id for s in self.config.each_station() for e in history.unsent(s.device)
                }
                while page := history.written_after(EventFilter(), position):
                    for _, event in page:
                        History(disk).append([event], unsent=event.id in unsent)
                    position = page[-1][0]
                for entry in Audit(copy).oldest_first(since=self._began):
                    Audit(disk).append(entry)
        except StorageError as error:
            log.error("The events since %s are missing from the journal. %s", self._began, error)


def _state_of(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        return path.stat().st_ino, path.stat().st_mtime_ns
    return None
