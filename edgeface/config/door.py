"""`[door]`."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from edgeface.config.section import ConfigError, Gpio, Section, ZoneName, check_zone

CountsAs = Literal["entrance", "exit"]
CardBits = Literal[26, 34, 37, 58]


class OsdpConfig(Section, frozen=True):
    """An RS-485 line, which is only ever used through its secure channel."""

    port: Path
    key_file: Path
    address: Annotated[int, Meta(ge=0, le=126)] = 0
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600


class OsdpPanelConfig(OsdpConfig, frozen=True):
    """The line to a panel that takes edgeface for one of its readers."""

    card_bits: CardBits = 26


class DoorConfig(Section, frozen=True):
    """A door's wiring. Its rules are in the database, which the site shares."""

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
    cued: bool = True
    counts_as: CountsAs | None = None
    timezone: ZoneName | None = None  # Stands for the site's, if that is not set.
    lockdown_pin: Gpio | None = None
    release_pin: Gpio | None = None
    inputs_reach: Literal["door", "site"] = "door"
    usb_reader: Path | None = None
    usb_reader_types: Literal["decimal", "hex"] = "decimal"
    wiegand_pins: tuple[Gpio, Gpio] | None = None
    osdp_reader: OsdpConfig | None = None
    osdp_panel: OsdpPanelConfig | None = None

    def _check(self) -> None:
        if self.relay_pin is not None and self.relay_active is None:
            raise ConfigError(
                'relay_pin needs relay_active = "high" or "low": the level that unlocks. '
                "A wrong guess would hold the door open"
            )
        for pin in self.pins:
            if self.pins.count(pin) > 1:
                raise ConfigError(f"pin {pin} is used twice")
        for device in self.devices:
            if self.devices.count(device) > 1:
                raise ConfigError(f"{device} is used twice")
        if self.osdp_panel and self.relay_pin is not None:
            raise ConfigError("with osdp_panel the panel opens the door: remove relay_pin")
        if self.osdp_panel and self.counts_as:
            raise ConfigError("with osdp_panel only the panel knows who came in: remove counts_as")
        check_zone(self.timezone)

    @property
    def has_reader(self) -> bool:
        return bool(self.usb_reader or self.wiegand_pins or self.osdp_reader)

    @property
    def devices(self) -> list[Path]:
        ports = (line.port for line in (self.osdp_reader, self.osdp_panel) if line)
        return [path for path in (self.keypad, self.usb_reader, *ports) if path]

    @property
    def pins(self) -> list[int]:
        chosen = (
            self.relay_pin,
            self.exit_button_pin,
            self.contact_pin,
            self.led_pin,
            self.buzzer_pin,
            self.lockdown_pin,
            self.release_pin,
            *(self.wiegand_pins or ()),
        )
        return [pin for pin in chosen if pin is not None]
