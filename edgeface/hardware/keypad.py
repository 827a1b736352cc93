"""A USB number pad, read as a Linux input device."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal, cast

from edgeface.faults import Faults
from edgeface.hardware.input_device import DIGITS, ENTER, key_codes

# The last two are buttons of the kiosk alone.
Key = Literal[
    "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "erase", "enter", "cancel", "number", "retry"
]
_BACKSPACE, _ESCAPE, _ASTERISK = 14, 1, 55
_OTHERS = {_BACKSPACE: "erase", _ESCAPE: "cancel", _ASTERISK: "cancel"}
_KEYS = cast(dict[int | None, Key], DIGITS | dict.fromkeys(ENTER, "enter") | _OTHERS)


def read_keypad(
    device: Path, on_key: Callable[[Key], object], faults: Faults, stop: threading.Event
) -> None:
    """Until `stop`."""
    for code in key_codes(device, "keypad", faults, stop):
        if code in _KEYS:
            on_key(_KEYS[code])
