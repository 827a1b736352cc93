"""Wires the parts together and runs the frame loop."""

import logging
import math
import threading
import time
from collections import deque
from contextlib import ExitStack, closing
from typing import Self

import cv2

from edgeface.access.terminal import Terminal, missing_proof
from edgeface.capture.frame import EndOfVideo, Frame, Source
from edgeface.capture.sources import open_source
from edgeface.config import Config, WebConfig
from edgeface.errors import EdgefaceError, explain
from edgeface.gallery.enrolment import Enrolment
from edgeface.gallery.gallery import Gallery
from edgeface.identity.pipeline import Pipeline
from edgeface.identity.recogniser import Models, Recogniser
from edgeface.identity.visits import Visits
from edgeface.mqtt.publisher import Publisher
from edgeface.runtime.outputs import Listener, Outputs
from edgeface.store.database import Database
from edgeface.store.journal import Entry
from edgeface.system import memory
from edgeface.system.instance import Instance
from edgeface.system.notify import Notifier
from edgeface.web.view import FRAME_EVERY_S, LiveView

_WATCH_EVERY_S = 0.5
_TIDY_EVERY_S = 2.0
_HICCUP_S = 1.2
_DRAIN_AFTER_VIDEO_S = 5.0
_DRAIN_ON_STOP_S = 1.0

log = logging.getLogger(__name__)


class Daemon:
    """Use it in a `with` block, and call `run`."""

    def __init__(
        self,
        config: Config,
        on_event: Listener | None = None,
        source: Source | None = None,
        models: Models | None = None,
    ) -> None:
        cv2.setNumThreads(1)  # Its workers would cost more than these small pictures do.
        self.config = config
        self.models = models or Models(config)
        self._stopping = threading.Event()
        self._drain_s = 0.0
        self._frame_s = self._tidy_at_s = -math.inf
        self._revision = -1
        self._newcomers: deque[set[str]] = deque()
        self._notifier = Notifier()
        self.view = LiveView()
        with ExitStack() as self._parts:
            self._assemble(on_event, source)
            self._parts = self._parts.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set or the video ends."""
        self._notifier.send("READY=1")
        self._drain_s = _DRAIN_ON_STOP_S
        try:
            while not stop.is_set():
                self._step(self.source.read(self._next_due_s()))
        except EndOfVideo:
            self._drain_s = _DRAIN_AFTER_VIDEO_S
        finally:
            self._notifier.send("STOPPING=1")
            self.visits.close_all()
            if self._publisher:
                self._publisher.set_occupied(False)

    def unlock(self, reason: str) -> None:
        if self.door is None:
            raise EdgefaceError("There is no [door] section in the config.")
        self.door.unlock(reason)

    def _next_due_s(self) -> float:
        if self.view.is_watched and self.view.frame:
            return min(self._next_look_s(), self.view.frame.time_s + FRAME_EVERY_S)
        return self._next_look_s()

    def _next_look_s(self) -> float:
        needs_every_frame = self.door and self.door.access.is_prompting
        return -math.inf if needs_every_frame else self._pipeline.next_due_s

    def _step(self, frame: Frame | None) -> None:
        now_s = frame.time_s if frame else self.source.now_s()
        if frame:
            self._frame_s = now_s
        elif now_s - self._frame_s < _HICCUP_S:  # A late frame does not mean that the faces went.
            return
        if frame and self.config.web:
            self.view.offer(frame)
            if now_s < self._next_look_s():
                return
        while self._newcomers:
            self.visits.reconsider(self._newcomers.popleft())
        self._pipeline.step(frame, now_s)
        if self.door:
            self.door.step(self.visits.open, now_s)
        if self._publisher:
            self._publisher.set_occupied(bool(self.visits.open))
        self._notifier.feed_watchdog()

    def _assemble(self, on_event: Listener | None, source: Source | None) -> None:
        config, keep = self.config, self._parts.enter_context
        # Three connections: the frame loop's reads must never queue behind a write or a reload.
        lookups, self.database, reloads = (
            keep(closing(Database(config.data_dir))) for _ in range(3)
        )
        self._instance = keep(closing(Instance(config)))
        self.outputs = keep(closing(Outputs(config, lookups)))
        self.faults = self.outputs.faults
        if on_event:
            self.outputs.add_listener(on_event)
        self.gallery = Gallery(reloads, self.models.matchers)
        settings = config.recognition
        recogniser = Recogniser(self.models, self.gallery.indexes, settings.false_accept_rate)
        emit = self.outputs.emit
        self._publisher = self._prepare_publisher() if config.mqtt.url else None
        self.source = keep(closing(source or open_source(config.camera, self.faults)))
        self.door = None
        if config.door:
            door = Terminal(
                config, config.door, self.source, recogniser, lookups, emit, self.faults
            )
            self.door = keep(closing(door))
            if problem := missing_proof(
                config.door, recogniser.has_sface, bool(config.web), lookups
            ):
                log.warning("%s", problem)
        leaving = self.door.access.leaving if self.door else lambda _: None
        self.visits = Visits(recogniser, emit, settings.leave_after_s, bool(self.door), leaving)
        self._pipeline = Pipeline(self.models, self.visits)
        if self.source.is_live:
            self.gallery.refresh()  # The housekeeper makes any missing templates meanwhile.
        else:
            self.gallery.complete()
        self.outputs.journal.start()
        if self._publisher:
            self._publisher.link.start()
        self._start_housekeeper()
        if config.web:
            self._serve_pages(config.web)

    def _serve_pages(self, web: WebConfig) -> None:
        from edgeface.web.context import Context
        from edgeface.web.server import serving

        database = self._parts.enter_context(closing(Database(self.config.data_dir)))
        budget = self.config.recognition.false_accept_rate
        context = Context(
            config=self.config,
            web=web,
            database=database,
            models=self.models,
            enrolment=Enrolment(database, self.models, self.gallery, budget),
            visits=self.visits,
            view=self.view,
            faults=self.faults,
            door=self.door,
            unlock=self.unlock,
        )
        if self.door:
            self.door.access.has_display = self.view.has_kiosk
        self._parts.enter_context(serving(context))

    def _prepare_publisher(self) -> Publisher:
        outputs = self.outputs
        publisher = Publisher(
            self.config,
            self.database,
            outputs.journal,
            outputs.emit,
            self.faults,
            lambda: self.unlock("command"),
        )
        outputs.add_sink(publisher.publish)
        if self.config.mqtt.snapshots:
            outputs.add_sink(lambda entry: self._send_snapshot(publisher, entry))
        self._parts.callback(lambda: publisher.close(self._drain_s))
        return publisher

    def _send_snapshot(self, publisher: Publisher, entry: Entry) -> None:
        if entry.event.type in ("identified", "unknown"):
            for visit in self.visits.open:
                if visit.id == entry.event.visit:
                    crop = visit.probe.face.place.crop(visit.probe.frame.bgr, 256, 5)
                    publisher.publish_snapshot(cv2.imencode(".jpg", crop)[1].tobytes())

    def _start_housekeeper(self) -> None:
        def repeat() -> None:
            has_more = True
            while not self._stopping.wait(0 if has_more else _WATCH_EVERY_S):
                has_more = self._keep_house()

        thread = threading.Thread(target=repeat, name="housekeeper", daemon=True)
        thread.start()
        self._parts.callback(thread.join)
        self._parts.callback(self._stopping.set)

    def _keep_house(self) -> bool:
        self._instance.note(self.faults.active)
        if time.monotonic() >= self._tidy_at_s:
            self._tidy_at_s = time.monotonic() + _TIDY_EVERY_S
            memory.give_back()
        try:
            has_more = self._follow_gallery()
        except Exception as error:  # A dead thread would leave the gallery stale for good.
            self.faults.report("gallery", explain(error, "Reading the gallery"))
            self._stopping.wait(2)
            return False
        self.faults.clear("gallery")
        return has_more

    def _follow_gallery(self) -> bool:
        """True while there are templates to make."""
        self.gallery.refresh()
        if self._revision != self.gallery.revision:  # Enrolment on the web refreshes it too.
            self._revision = self.gallery.revision
            self._newcomers.append(self.gallery.newcomers)
            if self._publisher:
                self._publisher.people_changed()
        return not self.gallery.is_complete and self.gallery.make_some_templates() > 0
