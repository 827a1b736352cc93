"""libosdp's own reader and panel, on the far end of a pseudo-terminal."""

import os
import tty
from pathlib import Path
from typing import Any

import osdp

from edgeface.hardware.card_bits import bits_of

KEY = bytes(range(100, 116))


class Cable(osdp.Channel):
    """edgeface opens `port`, and finds the key in `key_file`."""

    def __init__(self, folder: Path, name: str = "rs485") -> None:
        self.port, self.key_file = folder / name, folder / f"{name}-key"
        self.key_file.write_text(KEY.hex() + "\n")
        self.is_cut = False
        self.plug_in()

    def plug_in(self) -> None:
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        os.set_blocking(self._far, False)
        self.port.symlink_to(os.ttyname(self._near))

    def close(self) -> None:
        ends, self._far = (self._far, self._near), -1
        self.port.unlink()
        for end in ends:
            os.close(end)

    def read(self, max_bytes: int) -> bytes:
        try:
            return os.read(self._far, max_bytes)
        except OSError:
            return b""

    def write(self, buf: bytes) -> int:
        return len(buf) if self.is_cut or self._far < 0 else os.write(self._far, buf)

    def flush(self) -> None:
        pass


def start_reader(cable: Cable, key: bytes | None = KEY, is_new: bool = False) -> Any:
    abilities = (osdp.Capability.LEDControl, osdp.Capability.AudibleControl)
    reader = osdp.PeripheralDevice(
        osdp.PDInfo(0, cable, key, flags=[osdp.LibFlag.InstallMode] * is_new),
        osdp.PDCapabilities([osdp.PDCapability(each) for each in abilities]),
        osdp.LogLevel.Error,
    )
    reader.start()
    return reader


def start_panel(cable: Cable, key: bytes | None = KEY) -> Any:
    flags = [osdp.LibFlag.EnforceSecure] * bool(key)
    panel = osdp.ControlPanel([osdp.PDInfo(0, cable, key, flags=flags)], osdp.LogLevel.Error)
    panel.start()
    return panel


def card_read(number: int) -> Any:
    """In the 26-bit format."""
    return osdp.events.CardRead(data=int(f"{bits_of(number, 26)}000000", 2).to_bytes(4), bits=26)
