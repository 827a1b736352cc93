"""`[checkin]` and `[timesheets]`."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edgeface.config.door import CountsAs, DoorConfig, OsdpConfig
from edgeface.config.section import Gpio, Section


class CheckinConfig(Section, frozen=True):
    """A check-in point, in place of a door. All but `consent` are as for a door."""

    liveness: bool = True
    cued: bool = True
    counts_as: CountsAs | None = None  # Without it, a person's check-ins alternate.
    consent: Annotated[str, Meta(max_length=2000)] = ""  # With it, people may ask to be enrolled.
    led_pin: Gpio | None = None
    buzzer_pin: Gpio | None = None
    keypad: Path | None = None
    usb_reader: Path | None = None
    usb_reader_types: Literal["decimal", "hex"] = "decimal"
    wiegand_pins: tuple[Gpio, Gpio] | None = None
    osdp_reader: OsdpConfig | None = None

    def _check(self) -> None:
        self.as_door()

    def as_door(self) -> DoorConfig:
        """One with no lock."""
        own = msgspec.structs.asdict(self)
        return DoorConfig(**{key: value for key, value in own.items() if key != "consent"})


class TimesheetsConfig(Section, frozen=True):
    """How check-ins become hours. It should be the same on every door of a site."""

    longest_shift_h: Annotated[float, Meta(ge=1, le=72)] = 16
    repeat_s: Annotated[float, Meta(ge=0, le=3600)] = 60
    keep_days: Annotated[float, Meta(ge=1, le=3660)] = 1100

    @property
    def longest_shift_ms(self) -> int:
        return int(self.longest_shift_h * 3_600_000)
