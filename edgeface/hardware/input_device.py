"""Key presses from something that Linux takes for a keyboard: a number pad, or a USB card reader."""

import contextlib
import fcntl
import os
import select
import struct
import threading
from collections.abc import Iterator
from pathlib import Path

from edgeface.faults import Faults, Part

# From linux/input.h and linux/input-event-codes.h.
INPUT_EVENT = struct.Struct("llHHi")
_EVIOCGRAB = 0x40044590
_KEY_PRESSED = (1, 1)
_TOP_ROW = dict(zip(range(2, 12), "1234567890", strict=True))
DIGITS = _TOP_ROW | dict(zip((82, 79, 80, 81, 75, 76, 77, 71, 72, 73), "0123456789", strict=True))
ENTER = (28, 96)
_PAUSE_S = 0.25


def key_codes(
    device: Path, part: Part, faults: Faults, stop: threading.Event
) -> Iterator[int | None]:
    """Until `stop`, with None for each pause. Unplugged, it is a fault, and is picked up again."""
    while not stop.is_set():
        try:
            with os.fdopen(os.open(device, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as keys:
                with contextlib.suppress(OSError):  # Keeps PINs and cards from the console.
                    fcntl.ioctl(keys, _EVIOCGRAB, 1)
                yield from _listen(keys.fileno(), part, faults, stop)
        except OSError as error:
            faults.report(part, f"The {part} {device} cannot be read: {error.strerror}.", "device")
            stop.wait(1)
            yield None


def _listen(keys: int, part: Part, faults: Faults, stop: threading.Event) -> Iterator[int | None]:
    while not stop.is_set():
        code = None
        if select.select([keys], [], [], _PAUSE_S)[0]:
            record = os.read(keys, INPUT_EVENT.size)
            if len(record) != INPUT_EVENT.size:
                raise OSError(0, "it is not an input device")
            _, _, kind, code, value = INPUT_EVENT.unpack(record)
            if (kind, value) != _KEY_PRESSED:
                continue
        faults.clear(part, "device")
        yield code
