"""A USB card reader that types the card's number."""

import threading
from collections.abc import Callable
from pathlib import Path

from edgeface.faults import Faults
from edgeface.hardware.input_device import DIGITS, ENTER, key_codes

_CHARACTERS = DIGITS | dict(zip((30, 48, 46, 32, 18, 33), "abcdef", strict=True))
_ENDS = (*ENTER, 15, None)  # Some end with Tab, and some with nothing.
_MOST_CHARACTERS = 32


class UsbReader:
    """Reads on a thread of its own, until it is closed."""

    def __init__(
        self, device: Path, is_hex: bool, on_card: Callable[[int], object], faults: Faults
    ) -> None:
        self._device, self._is_hex = device, is_hex
        self._on_card, self._faults = on_card, faults
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._read, name="USB reader", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _read(self) -> None:
        typed = ""
        for code in key_codes(self._device, "reader", self._faults, self._stop):
            if code in _CHARACTERS:
                typed = (typed + _CHARACTERS[code])[: _MOST_CHARACTERS + 1]
            elif code in _ENDS:
                if 0 < len(typed) <= _MOST_CHARACTERS:
                    self._take(typed)
                typed = ""

    def _take(self, typed: str) -> None:
        if self._is_hex or typed.isdecimal():
            self._faults.clear("reader", "hex")
            self._on_card(int(typed, 16 if self._is_hex else 10))
        else:
            problem = 'The USB reader types letters. Set usb_reader_types = "hex" under [door].'
            self._faults.report("reader", problem, "hex")
