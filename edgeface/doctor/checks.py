"""Checks each part of an installation, and names the fix for what fails."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

import cv2

from edgeface.access.readiness import Readiness
from edgeface.admin.repair import find_damage
from edgeface.capture.frame import Frame
from edgeface.capture.sources import open_source
from edgeface.config import Config, DoorConfig
from edgeface.doctor import speed
from edgeface.doctor.service import service_status
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults, Part
from edgeface.hardware.readers import Readers
from edgeface.hardware.wiring import GpioWiring
from edgeface.identity.recogniser import Models
from edgeface.mqtt.broker import Broker
from edgeface.mqtt.check import check_broker
from edgeface.store.clock import Clock
from edgeface.store.database import Database
from edgeface.store.people import People
from edgeface.system.instance import running_faults
from edgeface.vision.hints import light_problem

_CAMERA_PATIENCE_S = 20  # A stream's next key frame may be that far off.
_EXPOSURE_SETTLES_S = 1.0
_READERS_OPEN_S = 1.0
_LEAST_FREE_BYTES = 50_000_000
_SLOWEST_MS = 100

Status = Literal["ok", "warning", "failed", "skipped"]
_Result = tuple[Status, str]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    detail: str


class Doctor:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._running: dict[str, str] | None = None
        self._frame: Frame | None = None
        self._models: Models | None = None
        self._faults = Faults(emit=None)

    def findings(self) -> Iterator[Finding]:
        cv2.setNumThreads(1)
        checks: dict[str, Callable[[], _Result]] = {
            "database": self._database,
            "daemon": self._daemon,
            "models": self._load_models,
            "camera": self._camera,
            "light": self._light,
            "clock": self._clock,
            "broker": self._broker,
            "pins": self._pins,
            "door": self._door,
            "speed": self._speed,
            "load": self._load,
        }
        for name, check in checks.items():
            try:
                yield Finding(name, *check())
            except (EdgefaceError, OSError) as error:
                detail = error.for_terminal() if isinstance(error, EdgefaceError) else str(error)
                yield Finding(name, "failed", detail)

    def _open(self) -> closing[Database]:
        return closing(Database(self._config.data_dir))

    def _database(self) -> _Result:
        with self._open() as database:
            if damage := find_damage(database):
                return (
                    "failed",
                    f"{database.path} is damaged ({damage[:80]!a}). Run: edgeface repair",
                )
            if (free := shutil.disk_usage(database.folder).free) < _LEAST_FREE_BYTES:
                return "failed", f"Only {free // 10**6} MB is free. Make room on that disk."
            if database.path.stat().st_mode & 0o077:
                return "failed", f"Others can read the gallery. Run: chmod 600 {database.path}"
            if count := People(database).count():
                return "ok", f"People enrolled: {count}, in {database.path}."
        return "warning", "Nobody is enrolled. Run: edgeface enroll NAME PHOTO"

    def _daemon(self) -> _Result:
        self._running = running_faults(self._config)
        if self._running is None:
            if status := service_status(self._config):
                return "failed", f"The service is not running. {status} See: journalctl -u edgeface"
            return "skipped", "It is not running."
        return ("failed", " ".join(self._running.values())) if self._running else ("ok", "Running.")

    def _load_models(self) -> _Result:
        self._models = Models(self._config)
        if self._models.has_sface:
            return "ok", "All load, SFace too."
        return (
            "warning",
            "Without SFace fewer members are named. Run: edgeface models install sface",
        )

    def _camera(self) -> _Result:
        if self._running is not None:
            problem = self._running.get("camera")
            return ("failed", problem) if problem else ("ok", "The daemon gets frames from it.")
        with closing(open_source(self._config.camera, self._faults)) as source:
            deadline_s, due_s = time.monotonic() + _CAMERA_PATIENCE_S, source.now_s()
            due_s += _EXPOSURE_SETTLES_S * source.is_live
            while not (self._frame or self._faults.active) and time.monotonic() < deadline_s:
                self._frame = source.read(due_s)
        if self._frame is None:
            return "failed", self._faults.active.get(
                "camera", "It sends no frames. Check its cable."
            )
        return "ok", "It gives {1} × {0} pixels.".format(*self._frame.luma.shape)

    def _light(self) -> _Result:
        if self._frame is None:
            return "skipped", "No picture was taken. The administration page shows it live."
        problem = light_problem(self._frame.luma)
        return ("warning", problem) if problem else ("ok", "There is enough.")

    def _clock(self) -> _Result:
        with self._open() as database:
            clock = Clock(database, self._config.timezone)
            now, source = f"{clock.now():%Y-%m-%d %H:%M %Z}", clock.trusted_by()
        if source:
            return "ok", f"{now}, vouched for by {source}."
        if problems := self._keeping_out("clock"):
            return "failed", problems
        return "warning", (
            f"Nothing vouches for {now}, so time-limited access is denied. "
            "Switch on NTP, fit an RTC, or run: edgeface door confirm-clock"
        )

    def _broker(self) -> _Result:
        if self._config.mqtt.url is None:
            return "skipped", "mqtt.url is not set."
        with self._open() as database:
            shortcomings = check_broker(self._config, database)
        if shortcomings:
            return "warning", f"{Broker(self._config.mqtt)} takes events. {' '.join(shortcomings)}"
        return "ok", f"{Broker(self._config.mqtt)} takes events."

    def _pins(self) -> _Result:
        door = self._config.terminal
        if door is None or not door.pins:
            return "skipped", "No pins are configured."
        if self._running is not None:
            problem = self._running.get("door")
            return ("failed", problem) if problem else ("ok", "The daemon holds them.")
        with closing(GpioWiring(door, self._config.data_dir, self._faults)) as wiring:
            is_pressed, is_open = wiring.read()
        if is_pressed:
            return (
                "warning",
                "The exit button reads as pressed. It must be normally open, to ground.",
            )
        return "ok", "They can be used." + (" The door reads as open." if is_open else "")

    def _door(self) -> _Result:
        door = self._config.terminal
        if door is None or self._models is None:
            return (
                "skipped",
                "There is no [door] section." if door is None else "The models do not load.",
            )
        problem = self._keeping_out("access") or self._reader_problem(door)
        if not problem and not door.liveness:
            return "warning", "A photo opens this door. Remove `liveness = false` from the config."
        return ("failed", problem) if problem else ("ok", "It can prove who is there.")

    def _keeping_out(self, part: Part) -> str:
        """What the daemon would report, at each station with a door."""
        has_sface, problems = bool(self._models and self._models.has_sface), []
        with self._open() as database:
            for station in (each for each in self._config.each_station() if each.terminal):
                faults = Faults(emit=None)
                readiness = Readiness(station, database, has_sface, faults)
                readiness.check()
                if problem := faults.active.get(part) or (part == "access" and readiness.warning):
                    problems.append(f"{station.device}: " * bool(self._config.stations) + problem)
        return " ".join(problems)

    def _reader_problem(self, door: DoorConfig) -> str | None:
        if self._running is not None or not door.has_reader:
            return (self._running or {}).get("reader")
        with closing(Readers(door, lambda _: None, lambda _: None, self._faults)):
            time.sleep(_READERS_OPEN_S)
        return self._faults.active.get("reader")

    def _speed(self) -> _Result:
        if self._models is None:
            return "skipped", "The models do not load."
        times = speed.stage_times_ms(self._models)
        detail = ", ".join(f"{name} {ms:.2f} ms" for name, ms in times.items()).capitalize() + "."
        if times[speed.SEARCH] > _SLOWEST_MS:
            return "warning", f"{detail} That is too slow: check the power supply and the cooling."
        return "ok", detail

    def _load(self) -> _Result:
        if self._models is None:
            return "skipped", "The models do not load."
        load = speed.load(self._models)
        return "ok", (
            f"Watching takes {load.still:.2%} of one core in a still scene, "
            f"and {load.visitor:.2%} with a stranger in view."
        )
