"""Whether the wall clock can be believed. A Pi without a battery boots with yesterday's time."""

import time
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from edgeface.store.database import Database

EARLIEST = datetime(2027, 1, 1, tzinfo=UTC)  # No release is older.
_TOLERANCE_S = 120
_TIME_ERROR = 5
_CONFIRMED = "clock_confirmed"


class Clock:
    def __init__(self, database: Database, zone: str | None = None, root: Path = Path("/")) -> None:
        self._database = database
        self._zone = ZoneInfo(zone) if zone else None
        self._root = root
        self._vouched: tuple[str, float] | None = None  # Who, and the boot time that they implied.

    def local_time(self) -> datetime | None:
        return self.now() if self.trusted_by() else None

    def now(self) -> datetime:
        return datetime.fromtimestamp(time.time(), UTC).astimezone(self._zone)

    def trusted_by(self) -> str | None:
        """Trust outlasts the network, but not a jump of the clock."""
        if self.now() < EARLIEST:
            return None
        if self._vouched and abs(self._vouched[1] - _booted_at_s()) < _TOLERANCE_S:
            return self._vouched[0]
        checks = {
            "NTP": self._ntp_agrees,
            "RTC": self._rtc_agrees,
            "an administrator": self._confirmed,
        }
        source = next((name for name, check in checks.items() if check()), None)
        self._vouched = (source, _booted_at_s()) if source else None
        return source

    def confirm(self) -> None:
        """An administrator's word that the clock is right, good until the next boot."""
        self._database.set_setting(_CONFIRMED, f"{self._boot_id()} {_booted_at_s()}")

    def _confirmed(self) -> bool:
        boot_id, _, booted_at_s = str(self._database.setting(_CONFIRMED) or "none 0").partition(" ")
        return (
            boot_id == self._boot_id() and abs(float(booted_at_s) - _booted_at_s()) < _TOLERANCE_S
        )

    def _ntp_agrees(self) -> bool:
        return kernel_is_synchronised()

    def _rtc_agrees(self) -> bool:
        """It set the clock at boot, and to a time that it could only have kept with a battery."""
        for rtc in self._root.glob("sys/class/rtc/rtc*"):
            try:
                set_the_clock = (rtc / "hctosys").read_text().strip() == "1"
                gap_s = abs(int((rtc / "since_epoch").read_text()) - time.time())
            except (OSError, ValueError):
                continue
            if set_the_clock and gap_s < _TOLERANCE_S:
                return True
        return False

    def _boot_id(self) -> str:
        try:
            return (self._root / "proc/sys/kernel/random/boot_id").read_text().strip()
        except OSError:
            return "unknown"


def kernel_is_synchronised() -> bool:
    """Any NTP client tells the kernel so, and setting the clock by hand takes it back."""
    import ctypes

    adjtimex = getattr(ctypes.CDLL(None), "adjtimex", None)
    return bool(adjtimex) and 0 <= adjtimex(ctypes.create_string_buffer(512)) < _TIME_ERROR  # type: ignore[misc]


def _booted_at_s() -> float:
    return time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
