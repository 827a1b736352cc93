"""Runs new settings on trial. The file changes only when an administrator keeps them."""

import contextlib
import logging
import os
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgeface.admin.settings import PASSWORDS, Edit
from edgeface.config import Config
from edgeface.config.file import MOST_BYTES, parse_config, read_text
from edgeface.errors import ConflictError, EdgefaceError
from edgeface.system.files import sync

TRIAL_S = 180

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Trial:
    """Settings that run from memory, so that a crash or a power cut undoes them too."""

    saved_text: str  # The file as it was.
    text: str
    config: Config
    changes: dict[str, tuple[Any, Any]]
    passwords: list[Path]
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    ends_s: float = field(default_factory=lambda: time.monotonic() + TRIAL_S)

    @property
    def seconds_left(self) -> int:
        return max(round(self.ends_s - time.monotonic()), 0)


class Supervisor:
    """Says which config the daemon should run with, and restarts it when that changes."""

    def __init__(self, file: Path, config: Config, override: Callable[[Config], Config]) -> None:
        """`override` lays the command line's options over a config."""
        self.file, self.override = file, override
        self.trial: Trial | None = None
        self.undone: str | None = None  # Why the latest trial ended by itself.
        self.restart: Callable[[], None] = lambda: None  # Of the daemon that runs.
        self.lock = threading.RLock()
        self._kept = config
        self.running = config  # That of the daemon that runs, or is starting.
        self._timer: threading.Timer | None = None

    @property
    def config(self) -> Config:
        trial = self.trial
        return trial.config if trial else self._kept

    @property
    def can_save(self) -> bool:
        return os.access(self.file.resolve().parent, os.W_OK)

    def text(self) -> str:
        trial = self.trial
        return trial.text if trial else read_text(self.file, MOST_BYTES)

    def begin(self, edit: Edit, check: Callable[[Config], None]) -> None:
        """On top of any trial that runs. `check` may refuse the config, and then nothing changes."""
        from edgeface.config.editing import edited

        with self.lock:
            before, old_text = self.trial, self.text()
            text = edited(old_text, edit.keys)
            config = self.override(parse_config(text, self.file))
            try:
                for path, password in edit.files.items():
                    _replace(path, password)
                check(config)
            except BaseException:
                _delete(edit.files)
                raise
            self._set(
                Trial(
                    before.saved_text if before else old_text,
                    text,
                    self._deleting_nothing(config),
                    (before.changes if before else {}) | edit.shown,
                    [*(before.passwords if before else ()), *edit.files],
                )
            )

    def keep(self, trial_id: str) -> Trial:
        with self.lock:
            trial = self.trial
            if trial is None or trial.id != trial_id:
                raise ConflictError("Those settings are no longer on trial. Nothing was saved.")
            if read_text(self.file, MOST_BYTES) != trial.saved_text:
                raise ConflictError("The config file was edited meanwhile. Undo, and try again.")
            _replace(self.file.resolve(), trial.text)
            config = self.override(parse_config(trial.text, self.file))
            stored = (config.data_dir / PASSWORDS).glob("*")
            ours = {*trial.passwords, *(p for p in stored if p.name in trial.saved_text)}
            _delete(path for path in ours if path.name not in trial.text)
            self._kept = trial.config if config == trial.config else config  # Then no restart.
            self._set(None)
        return trial

    def undo(self, why: str | None = None, only: Trial | None = None) -> Trial | None:
        with self.lock:
            trial = self.trial
            if trial is None or only not in (None, trial):
                return None
            _delete(trial.passwords)
            self._set(None, why)
        if why:
            log.warning("The new settings are undone. %s", why)
        return trial

    def did_not_start(self, problem: str) -> None:
        """Undo the trial, if that is what was being started."""
        trial = self.trial
        if trial and trial.config is self.running:
            self.undo(f"edgeface could not start with them: {problem}", trial)

    def _set(self, trial: Trial | None, why: str | None = None) -> None:
        running = self.config
        if self._timer:
            self._timer.cancel()
        self.trial, self.undone = trial, why
        if trial:
            late = f"Nobody pressed Keep within {TRIAL_S / 60:g} minutes."
            self._timer = threading.Timer(TRIAL_S, self.undo, (late, trial))
            self._timer.daemon = True
            self._timer.start()
        if self.config is not running:
            self.restart()

    def _deleting_nothing(self, config: Config) -> Config:
        """A shorter retention waits until it is kept, since undoing would bring nothing back."""
        old, new = self._kept.journal, config.journal
        limits = ("keep_days", "most_events", "picture_days")
        longest = {name: max(getattr(old, name), getattr(new, name)) for name in limits}
        return config.changed(journal=new.changed(**longest))


def _replace(path: Path, text: str) -> None:
    """Whole or not at all, even through a power cut. A new file is private; an old one keeps its rights."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=path.parent) as folder:
            partial = Path(folder, path.name)
            with partial.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                partial.chmod(0o600)
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    before = path.stat()
                    partial.chmod(before.st_mode & 0o777)
                    os.chown(partial, before.st_uid, before.st_gid)
                os.fsync(file.fileno())
            partial.replace(path)
        sync(path.parent)
    except OSError as error:
        raise EdgefaceError(f"Cannot write {path}: {error.strerror}. Nothing was saved.") from error


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()
