"""Starts the parts, and stops them in the opposite order."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from typing import Self

import cv2

from edgeface.admin.actor import DAEMON
from edgeface.admin.service import Admin
from edgeface.capture.frame import Source
from edgeface.config import Config
from edgeface.gallery.gallery import Gallery
from edgeface.gallery.learning import Learner
from edgeface.identity.recogniser import Models
from edgeface.runtime.outputs import Listener, Outputs
from edgeface.runtime.pictures import PictureKeeper
from edgeface.runtime.station import SharedParts, Station
from edgeface.runtime.upkeep import Upkeep
from edgeface.store.database import Database
from edgeface.system.instance import Instance
from edgeface.system.notify import Notifier

_DRAIN_AFTER_VIDEO_S = 5.0
_DRAIN_ON_STOP_S = 1.0
_STALLED_S = 5.0


class Daemon:
    """Use it in a `with` block, and call `run`."""

    def __init__(
        self,
        config: Config,
        on_event: Listener | None = None,
        source: Source | Mapping[str, Source] | None = None,
        models: Models | None = None,
    ) -> None:
        """`source` stands in for the main station's camera, or for several by name."""
        cv2.setNumThreads(1)  # Its workers would cost more than these small pictures do.
        self.config = config
        self._drain_s = 0.0
        self._notifier = Notifier()
        sources = source if isinstance(source, Mapping) else {config.device: source}
        with ExitStack() as self._parts:
            self.shared, instances = self._open_shared_parts(models or Models(config))
            self.outputs, self.gallery = self.shared.outputs, self.shared.gallery
            if on_event:
                self.outputs.add_listener(on_event)
            self.stations = {
                each.device: self._open_station(each, sources.get(each.device))
                for each in config.each_station()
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
        self._notifier.send("READY=1")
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
                self._notifier.send("STOPPING=1")
        for station in running:
            station.result()
        if not stop.is_set():
            self._drain_s = _DRAIN_AFTER_VIDEO_S

    def _feed_watchdog(self) -> None:
        if time.monotonic() - min(s.stepped_s for s in self.stations.values()) < _STALLED_S:
            self._notifier.feed_watchdog()

    def _open_shared_parts(self, models: Models) -> tuple[SharedParts, dict[str, Instance]]:
        config, keep = self.config, self._parts.enter_context
        # Three connections: a frame loop's reads must never queue behind a write or a reload.
        lookups, database, reloads = (keep(closing(Database(config.data_dir))) for _ in range(3))
        instances = {each.device: keep(closing(Instance(each))) for each in config.each_station()}
        Admin(config, database, DAEMON).doors.register()
        outputs = keep(closing(Outputs(config, lookups)))
        gallery = Gallery(reloads, models.matchers)
        pictures = keep(
            closing(PictureKeeper(config.journal.picture_days, database, outputs.faults))
        )
        learner, budget = None, config.recognition.false_accept_rate
        if config.recognition.learn:
            learner = keep(closing(Learner(database, models, gallery, budget, outputs.faults)))
        shared = SharedParts(config, models, gallery, outputs, lookups, database, pictures, learner)
        return shared, instances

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

            sync = Sync(self.config, self.main.publisher.link, shared.outputs.faults)
            self._parts.callback(sync.close)
        for station in stations:
            if station.publisher:
                station.publisher.start()
        upkeep = self._parts.enter_context(closing(Upkeep(shared, stations, instances)))
        upkeep.start()
        if self.config.web:
            from edgeface.web.server import serving

            self._parts.enter_context(serving(self.config.web, shared, self.stations))
