"""Sets the system's clock, and its battery clock if it has one, through systemd."""

import time
from datetime import UTC, datetime

from edgeface.errors import EdgefaceError
from edgeface.hardware.programs import run_program

_TRIES, _BETWEEN_TRIES_S = 5, 0.3


def set_system_clock(moment: datetime) -> None:
    """systemd refuses while NTP is switched on, even with no network, so that pauses meanwhile."""
    uses_ntp = _timedatectl("show", "--property=NTP", "--value").strip() == "yes"
    if uses_ntp:
        _timedatectl("set-ntp", "false")
    try:
        _set_time(f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC")
    finally:
        if uses_ntp:
            _timedatectl("set-ntp", "true")


def _set_time(text: str) -> None:
    for tries_left in reversed(range(_TRIES)):
        try:
            _timedatectl("set-time", text)
            return
        except EdgefaceError:  # NTP takes a moment to stop.
            if not tries_left:
                raise
            time.sleep(_BETWEEN_TRIES_S)


def _timedatectl(*arguments: str) -> str:
    return run_program("The clock was not set", "timedatectl", "--no-ask-password", *arguments)
