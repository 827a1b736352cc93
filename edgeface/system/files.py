"""Locks on folders, and files that must stay their folder's owner's even when root makes them."""

import contextlib
import errno
import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

_PROBE_BYTES = 256_000  # More than opening a database and writing an event take.


@contextlib.contextmanager
def locked(folder: Path, patience_s: float = 0.0) -> Iterator[None]:
    """Against other threads and processes. Raises OSError once patience runs out."""
    handle, deadline_s = os.open(folder, os.O_RDONLY), time.monotonic() + patience_s
    try:
        while True:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() >= deadline_s:
                raise OSError(errno.EBUSY, "another program is holding it")
            time.sleep(0.005)
        yield
    finally:
        os.close(handle)


def create_private(path: Path) -> None:
    """Never opens a file that exists, which would drop this process's SQLite locks on it."""
    with contextlib.suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
        if owner := _other_owner(path.parent):
            os.lchown(path, *owner)


def hand_over(folder: Path) -> None:
    """Under sudo, give all that is in the folder to its owner, who could not open it otherwise."""
    with contextlib.suppress(OSError):
        if owner := _other_owner(folder):
            for _, folders, files, handle in os.fwalk(folder):
                for name in folders + files:
                    with contextlib.suppress(OSError):
                        if os.stat(name, dir_fd=handle, follow_symlinks=False).st_uid == 0:
                            os.chown(name, *owner, dir_fd=handle, follow_symlinks=False)


def sync(path: Path) -> None:
    """A file's content, or the names in a folder."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def why_unwritable(folder: Path) -> str | None:
    """Found by trying. The bytes are gone again before they reach the disk."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(_PROBE_BYTES))
            file.flush()
    except OSError as error:
        return error.strerror or str(error)
    return None


def _other_owner(folder: Path) -> tuple[int, int] | None:
    if os.geteuid() == 0 and (status := folder.stat()).st_uid != 0:
        return status.st_uid, status.st_gid
    return None
