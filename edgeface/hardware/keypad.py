"""A USB number pad, read as a Linux input device."""

import contextlib
import fcntl
import os
import select
import struct
import threading
import time
from collections.abc import Callable
from pathlib import Path

from edgeface.faults import Faults
from edgeface.passwords import MOST_PIN_DIGITS

# From linux/input.h and linux/input-event-codes.h.
INPUT_EVENT = struct.Struct("llHHi")
_EVIOCGRAB = 0x40044590
_KEY_PRESSED = (1, 1)
_TOP_ROW = dict(zip(range(2, 12), "1234567890", strict=True))
_DIGITS = _TOP_ROW | dict(zip((82, 79, 80, 81, 75, 76, 77, 71, 72, 73), "0123456789", strict=True))
_ENTER, _BACKSPACE = (28, 96), 14
_FORGET_AFTER_S = 10


def read_keypad(
    device: Path, on_pin: Callable[[str], object], faults: Faults, stop: threading.Event
) -> None:
    """Until `stop`. A keypad that is unplugged is a fault, and is picked up again."""
    while not stop.is_set():
        try:
            with os.fdopen(os.open(device, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as keys:
                with contextlib.suppress(OSError):  # Keeps PINs from reaching the console.
                    fcntl.ioctl(keys, _EVIOCGRAB, 1)
                faults.clear("keypad")
                _listen(keys.fileno(), on_pin, stop)
        except OSError as error:
            faults.report("keypad", f"The keypad {device} cannot be read: {error.strerror}.")
            stop.wait(1)


def _listen(keys: int, on_pin: Callable[[str], object], stop: threading.Event) -> None:
    typed, typed_s = "", 0.0
    while not stop.is_set():
        if not select.select([keys], [], [], 0.25)[0]:
            continue
        record = os.read(keys, INPUT_EVENT.size)
        if len(record) != INPUT_EVENT.size:
            raise OSError(0, "it is not an input device")
        _, _, kind, code, value = INPUT_EVENT.unpack(record)
        if (kind, value) != _KEY_PRESSED:
            continue
        if time.monotonic() - typed_s > _FORGET_AFTER_S:
            typed = ""
        typed_s = time.monotonic()
        if code in _DIGITS:
            typed = (typed + _DIGITS[code])[: MOST_PIN_DIGITS + 1]
        elif code == _BACKSPACE:
            typed = typed[:-1]
        elif code in _ENTER and typed:
            on_pin(typed)
            typed = ""
