"""Starts the parts, and stops them in the opposite order."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Self

import cv2

from edgeface.admin.actor import DAEMON
from edgeface.admin.repair import mend, read_notice
from edgeface.admin.service import Admin
from edgeface.capture.frame import Source
from edgeface.config import Config
from edgeface.gallery.gallery import Gallery
from edgeface.gallery.learning import Learner
from edgeface.identity.recogniser import Models
from edgeface.runtime.fallbacks import going_on, load_models
from edgeface.runtime.outputs import Listener, Outputs
from edgeface.runtime.pictures import PictureKeeper
from edgeface.runtime.safekeeping import Safekeeping
from edgeface.runtime.standby import Standby
from edgeface.runtime.station import SharedParts, Station
from edgeface.runtime.upkeep import Upkeep
from edgeface.store.database import FILE_NAME, Database, StorageError
from edgeface.system.files import why_unwritable
from edgeface.system.instance import Instance, running_devices
from edgeface.system.notify import Notifier, is_unattended
from edgeface.system.worker import Worker

if TYPE_CHECKING:
    from edgeface.runtime.supervisor import Supervisor

_DRAIN_AFTER_VIDEO_S = 5.0
_DRAIN_ON_STOP_S = 1.0
_STALLED_S = 5.0
_SMALL_BYTES = 10_000_000


class Daemon:
    """Use it in a `with` block, and call `run`."""

    def __init__(
        self,
        config: Config,
        on_event: Listener | None = None,
        source: Source | Mapping[str, Source] | None = None,
        models: Models | None = None,
        standby: Standby | None = None,
        supervisor: "Supervisor | None" = None,
    ) -> None:
        """`source` stands in for the main station's camera, or for several by name."""
        cv2.setNumThreads(1)  # Its workers would cost more than these small pictures do.
        self.config, self._supervisor = config, supervisor
        self.must_restart = False  # Then `run` has ended early, and a new daemon must follow.
        self._drain_s = 0.0
        self._notifier = Notifier()
        sources = source if isinstance(source, Mapping) else {config.device: source}
        with ExitStack() as self._parts:
            standby = standby or self._parts.enter_context(closing(Standby(config)))
            instances = self._open_data_folder(standby)
            self.shared = self._open_shared_parts(models)
            self.outputs, self.gallery = self.shared.outputs, self.shared.gallery
            if on_event:
                self.outputs.add_listener(on_event)
            standby.close()
            self.stations = {
                each.device: self._open_station(each, sources.get(each.device))
                for each in self.config.each_station()
            }
            self.main = self.stations[config.device]
            self._start_workers(instances)
            self._parts = self._parts.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set or every video has ended. The main station runs on this thread."""
        self._notifier.send(f"READY=1\nSTATUS={self._status()}")
        stop = Ending(stop, lambda: self.must_restart)
        self._drain_s = _DRAIN_ON_STOP_S
        others = [station for station in self.stations.values() if station is not self.main]
        with ThreadPoolExecutor(len(others) or 1, "station") as threads:
            running = [threads.submit(station.run, stop) for station in others]
            try:
                self.main.run(stop, self._feed_watchdog)
                while wait(running, timeout=1).not_done:
                    self._feed_watchdog()
            except BaseException:
                stop.set()
                raise
            finally:
                if not self.must_restart:
                    self._notifier.send("STOPPING=1")
        for station in running:
            station.result()
        if not stop.is_set():
            self._drain_s = _DRAIN_AFTER_VIDEO_S

    def restart(self) -> None:
        """From any thread."""
        self.must_restart = True

    def _status(self) -> str:
        """For systemd to show. The installer goes back to the old version if it gets worse."""
        stations = self.stations.values()
        missing = {
            "a model": self._lack_of_a_model,
            "the broker": any(s.config.mqtt.url and not s.publisher for s in stations),
            "the door": any(s.config.terminal and not s.door for s in stations),
        }
        names = " and ".join(name for name, is_missing in missing.items() if is_missing)
        return f"Running, without {names}." if names else "Running."

    def _feed_watchdog(self) -> None:
        if time.monotonic() - min(s.stepped_s for s in self.stations.values()) < _STALLED_S:
            self._notifier.feed_watchdog()

    def _open_data_folder(self, standby: Standby) -> dict[str, Instance]:
        """Take each station's name, then leave a sound database that can be written."""
        config, keep = self.config, self._parts.enter_context
        folder, self._memory_copy = config.data_dir, None
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        cause = why_unwritable(folder) if folder.is_dir() else None
        is_alone = not running_devices(folder)
        try:
            instances = {s.device: keep(closing(Instance(s))) for s in config.each_station()}
        except OSError as error:
            if not cause:
                raise StorageError(f"Cannot use the folder {folder}: {error.strerror}.") from error
            instances = {}
        if cause:
            from edgeface.runtime.memory_copy import MemoryCopy

            self._memory_copy = keep(closing(MemoryCopy(config, cause)))
            self.config = config = self._memory_copy.config
            return instances or {
                s.device: keep(closing(Instance(s))) for s in config.each_station()
            }
        # A large one is read through later, so that the door does not wait for that.
        self._is_checked = sum(f.stat().st_size for f in folder.glob(FILE_NAME)) < _SMALL_BYTES
        mend(
            config,
            is_thorough=self._is_checked,
            is_alone=is_alone,
            on_damage=lambda: standby.begin("Repairing the database."),
        )
        return instances

    def _open_shared_parts(self, models: Models | None) -> SharedParts:
        config, keep = self.config, self._parts.enter_context
        models, lack = (models, None) if models else load_models(config)
        # Three connections: a frame loop's reads must never queue behind a write or a reload.
        lookups, database, reloads = (keep(closing(Database(config.data_dir))) for _ in range(3))
        Admin(config, database, DAEMON).doors.register()
        outputs = keep(closing(Outputs(config, lookups)))
        self._lack_of_a_model = lack
        gallery = Gallery(reloads, models.matchers)
        pictures = keep(
            closing(PictureKeeper(config.journal.picture_days, database, outputs.faults))
        )
        learner, budget = None, config.recognition.false_accept_rate
        if config.recognition.learn:
            learner = keep(closing(Learner(database, models, gallery, budget, outputs.faults)))
        return SharedParts(config, models, gallery, outputs, lookups, database, pictures, learner)

    def _open_station(self, config: Config, source: Source | None) -> Station:
        station = Station(config, self.shared, source)
        self._parts.callback(lambda: station.close_publisher(self._drain_s))
        self._parts.callback(station.close)
        return station

    def _start_workers(self, instances: dict[str, Instance]) -> None:
        shared, stations = self.shared, list(self.stations.values())
        if all(station.source.is_live for station in stations):
            shared.gallery.refresh()  # Upkeep makes any missing templates meanwhile.
        else:
            shared.gallery.complete()
        if shared.learner and any(station.source.is_live for station in stations):
            shared.learner.start()
        shared.outputs.journal.start()
        if self.main.publisher and self.config.mqtt.site_key_file:
            from edgeface.mqtt.sync import Sync

            with going_on(is_unattended(self.config), shared.outputs.faults, "sync"):
                sync = Sync(self.config, self.main.publisher.link, shared.outputs.faults)
                self._parts.callback(sync.close)
        for station in stations:
            if station.publisher:
                station.publisher.start()
        upkeep = self._parts.enter_context(closing(Upkeep(shared, stations, instances)))
        upkeep.start()
        if self.config.web:
            from edgeface.web.server import serving

            with going_on(is_unattended(self.config), shared.outputs.faults, "web"):
                pages = serving(self.config.web, shared, self.stations, self._supervisor)
                self._parts.enter_context(pages)
        self._start_safeguards()

    def _start_safeguards(self) -> None:
        faults, stations = self.outputs.faults, self.stations.values()
        faults.set("model", self._lack_of_a_model, "start")
        for station in stations:
            if station.config.door and not station.door:
                self._parts.enter_context(closing(Standby(station.config, self.restart))).begin()
        worker: Worker[None] | Safekeeping | None = None
        if self._memory_copy:
            worker = self._memory_copy.watch(faults, self.restart)
        else:
            faults.set("storage", read_notice(self.config.data_dir), "repair")
            if any(station.source.is_live for station in stations):
                worker = Safekeeping(self.config, faults, self.restart, self._is_checked)
        if worker is not None:
            self._parts.callback(worker.close)
            worker.start()


class Ending(threading.Event):
    """Set once the caller's event is, or once the daemon wants to end by itself."""

    def __init__(self, stop: threading.Event, is_wanted: Callable[[], bool]) -> None:
        super().__init__()
        self._stop, self._is_wanted = stop, is_wanted

    def is_set(self) -> bool:
        return super().is_set() or self._stop.is_set() or self._is_wanted()

    def wait(self, timeout: float | None = None) -> bool:
        return self.is_set() or self._stop.wait(timeout)
