"""One daemon for each station's name, and a way for other commands to ask how it is."""

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edgeface.config import Config
from edgeface.errors import EdgefaceError

# Always this long, so that a note needs no new space on a full disk.
_NOTE_BYTES = 4096


class Instance:
    """Holds a station's name for as long as it runs."""

    def __init__(self, config: Config) -> None:
        lock_file = _lock_file(config.data_dir, config.device)
        self._file = os.open(lock_file, os.O_RDWR | os.O_CREAT, 0o600)
        if not any(self._lock() for _ in range(5)):
            os.close(self._file)
            raise EdgefaceError(
                f'edgeface is already running as the device "{config.device}". Stop it, '
                "or give this one another `device` in its config."
            )
        self._noted: Mapping[Any, str] | None = None
        self.note({})

    def _lock(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)  # `running_faults` holds the lock for an instant.
            return False
        return True

    def note(self, faults: Mapping[Any, str]) -> None:
        if faults != self._noted:
            self._noted = faults
            text = json.dumps({part: message[:400] for part, message in faults.items()})
            with contextlib.suppress(OSError):
                os.pwrite(self._file, text.encode().ljust(_NOTE_BYTES)[:_NOTE_BYTES], 0)

    def close(self) -> None:
        os.close(self._file)


def running_faults(config: Config) -> dict[str, str] | None:
    """The running station's faults by part, or None if it is not running."""
    return _read_note(_lock_file(config.data_dir, config.device))


def running_devices(data_dir: Path) -> set[str]:
    """The stations that run on this data folder, in any process."""
    return {path.stem for path in data_dir.glob("*.lock") if _read_note(path) is not None}


def _lock_file(data_dir: Path, device: str) -> Path:
    return data_dir / f"{device}.lock"


def _read_note(path: Path) -> dict[str, str] | None:
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            with contextlib.suppress(ValueError):
                return dict(json.loads(file.read()))
            return {}
    return None
