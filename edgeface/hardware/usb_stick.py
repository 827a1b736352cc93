"""Writes a file to a USB stick, which is mounted only meanwhile."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.hardware.programs import run_program

MEDIA_FOLDERS = ("/media/", "/run/media/")  # A disk that is mounted elsewhere is the system's.
_FILE_SYSTEMS = ("vfat", "exfat", "ntfs", "ext2", "ext3", "ext4")
_in_use = threading.Lock()


class _Device(msgspec.Struct):
    name: str
    size: int | None = None
    tran: str | None = None
    fstype: str | None = None
    mountpoint: str | None = None
    children: list["_Device"] = []

    def with_parts(self) -> Iterator["_Device"]:
        yield self
        for child in self.children:
            yield from child.with_parts()


def save_on_stick(name: str, write: Callable[[IO[bytes]], object]) -> None:
    """Whole or not at all. When this returns, the stick may be pulled out."""
    with _in_use, _mounted() as folder:
        partial = folder / f"{name}.part"
        try:
            with partial.open("wb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(folder / name)
        except OSError as error:
            raise EdgefaceError(f"The stick cannot be written to: {error.strerror}.") from error
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()


@contextlib.contextmanager
def _mounted() -> Iterator[Path]:
    volume = _volume()
    if not volume.mountpoint:
        _udisks("The stick cannot be opened", "mount", volume)
    try:
        if not (folder := _volume().mountpoint):
            raise EdgefaceError("The stick cannot be opened. Take it out, and put it in again.")
        yield Path(folder)
    except BaseException:
        with contextlib.suppress(EdgefaceError):  # The first failure is the one to tell.
            _udisks("", "unmount", volume)
        raise
    _udisks("The file is written, but the stick is not yet safe to take out", "unmount", volume)


def _volume() -> _Device:
    """The largest on the one stick."""
    columns = "--output=NAME,SIZE,TRAN,FSTYPE,MOUNTPOINT"
    listed = run_program("No stick was found", "lsblk", "--json", "--bytes", "--paths", columns)
    sticks = [
        disk
        for disk in msgspec.json.decode(listed, type=dict[str, list[_Device]])["blockdevices"]
        if disk.tran == "usb"
        and disk.size  # An empty card reader has none.
        and all(p.mountpoint.startswith(MEDIA_FOLDERS) for p in disk.with_parts() if p.mountpoint)
    ]
    if len(sticks) != 1:
        raise EdgefaceError(
            "Leave only one USB stick in." if sticks else "Put a USB stick in, and try again."
        )
    if volumes := [part for part in sticks[0].with_parts() if part.fstype in _FILE_SYSTEMS]:
        return max(volumes, key=lambda volume: volume.size or 0)
    raise EdgefaceError("The stick is not formatted. Format it as FAT32 or exFAT.")


def _udisks(failure: str, action: str, volume: _Device) -> None:
    run_program(failure, "udisksctl", action, "--no-user-interaction", "-b", volume.name)
