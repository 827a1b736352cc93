"""The top level of the config, and the stations that it describes."""

import os
import re
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, field

from edgeface.config.camera import CameraConfig
from edgeface.config.checkin import CheckinConfig, TimesheetsConfig
from edgeface.config.door import DoorConfig
from edgeface.config.journal import JournalConfig
from edgeface.config.mqtt import MqttConfig
from edgeface.config.recognition import RecognitionConfig
from edgeface.config.section import (
    ConfigError,
    PlainWord,
    Section,
    ZoneName,
    check_zone,
)
from edgeface.config.web import WebConfig

MOST_STATIONS = 16


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", os.uname().nodename.split(".")[0])[:64] or "edgeface"


def _usual_data_dir() -> Path:
    if chosen := os.environ.get("EDGEFACE_DATA_DIR"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_data_path("edgeface")


class StationConfig(Section, frozen=True):
    """A further camera, with or without a door."""

    camera: CameraConfig = CameraConfig()
    door: DoorConfig | None = None
    checkin: CheckinConfig | None = None


class Config(Section, frozen=True):
    """All settings. `device`, `camera` and `door` are those of the main station."""

    device: PlainWord = field(default_factory=_host_name)
    data_dir: Path = field(default_factory=_usual_data_dir)
    timezone: ZoneName | None = None
    camera: CameraConfig = CameraConfig()
    recognition: RecognitionConfig = RecognitionConfig()
    mqtt: MqttConfig = MqttConfig()
    journal: JournalConfig = JournalConfig()
    door: DoorConfig | None = None
    web: WebConfig | None = None
    stations: Annotated[dict[PlainWord, StationConfig], Meta(max_length=MOST_STATIONS)] = field(
        default_factory=dict
    )
    checkin: CheckinConfig | None = None
    timesheets: TimesheetsConfig = TimesheetsConfig()

    def _check(self) -> None:
        check_zone(self.timezone)
        stations: list[Config | StationConfig] = [self, *self.stations.values()]
        doors = list(filter(None, map(_terminal, stations)))
        zones = {self.timezone, *(door.timezone for door in doors)} - {None}
        if len(zones) > 1:
            raise ConfigError("a site has one timezone: set it at the top, and not under [door]")
        msgspec.structs.force_setattr(self, "timezone", next(iter(zones), None))
        pins = [pin for door in doors for pin in door.pins]
        if shared := {pin for pin in pins if pins.count(pin) > 1}:
            raise ConfigError(f"pin {min(shared)} is used by two doors")
        devices = [device for door in doors for device in door.devices]
        if twice := {device for device in devices if devices.count(device) > 1}:
            raise ConfigError(f"{min(twice)} is used by two doors")
        if len({name.lower() for name in (self.device, *self.stations)}) <= len(self.stations):
            raise ConfigError("each station needs a name of its own, other than the device's")
        if any(station.door and station.checkin for station in stations):
            raise ConfigError(
                'a station has [door] or [checkin], not both: give the door counts_as = "entrance"'
            )
        for name, station in self.stations.items():
            if station.camera.source is None:
                raise ConfigError(f"stations.{name}.camera needs a source")

    @property
    def zone(self) -> ZoneInfo | None:
        """None is the system's, as it is for `datetime.astimezone`."""
        return ZoneInfo(self.timezone) if self.timezone else None

    @property
    def terminal(self) -> DoorConfig | None:
        """How the main station decides and takes cards, be it a door or a check-in point."""
        return _terminal(self)

    @property
    def keeps_time(self) -> bool:
        """Whether any station checks people in or out."""
        stations: list[Config | StationConfig] = [self, *self.stations.values()]
        return any(s.checkin or (s.door and s.door.counts_as) for s in stations)

    def each_station(self) -> list["Config"]:
        """For every station, the main one first, a config in which it is the only one."""
        return [self.changed(stations={})] + [
            self.changed(device=name, stations={}, **msgspec.structs.asdict(station))
            for name, station in self.stations.items()
        ]

    def with_overrides(
        self, source: str | None = None, mqtt: str | None = None, web: str | None = None
    ) -> "Config":
        """From the command line. A `source` runs the main station alone."""
        return self.changed(
            camera=self.camera.changed(source=source or self.camera.source),
            stations={} if source else self.stations,
            mqtt=self.mqtt.changed(url=mqtt or self.mqtt.url),
            web=(self.web or WebConfig()).changed(listen=web) if web else self.web,
        )


def _terminal(station: Config | StationConfig) -> DoorConfig | None:
    return station.checkin.as_door() if station.checkin else station.door
