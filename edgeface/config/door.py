"""`[door]`."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from edgeface.config.checkin import CountsAs
from edgeface.config.section import ConfigError, Gpio, Section, ZoneName, check_zone


class DoorConfig(Section, frozen=True):
    relay_pin: Gpio | None = None
    relay_active: Literal["high", "low"] | None = None
    unlock_s: Annotated[float, Meta(ge=0.1, le=60)] = 5
    exit_button_pin: Gpio | None = None
    contact_pin: Gpio | None = None
    held_open_s: Annotated[float, Meta(ge=1, le=3600)] = 30
    led_pin: Gpio | None = None
    buzzer_pin: Gpio | None = None
    keypad: Path | None = None
    liveness: bool = True
    counts_as: CountsAs | None = None
    timezone: ZoneName | None = None  # Stands for the site's, if that is not set.

    def _check(self) -> None:
        if self.relay_pin is not None and self.relay_active is None:
            raise ConfigError(
                'relay_pin needs relay_active = "high" or "low": the level that unlocks. '
                "A wrong guess would hold the door open"
            )
        for pin in self.pins:
            if self.pins.count(pin) > 1:
                raise ConfigError(f"pin {pin} is used twice")
        check_zone(self.timezone)

    @property
    def pins(self) -> list[int]:
        chosen = (
            self.relay_pin,
            self.exit_button_pin,
            self.contact_pin,
            self.led_pin,
            self.buzzer_pin,
        )
        return [pin for pin in chosen if pin is not None]
