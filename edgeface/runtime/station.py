"""A camera, with or without a door, and the loop that watches it."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from edgeface.access.policy import Credential
from edgeface.access.reasons import Reason
from edgeface.access.terminal import Terminal
from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.capture.frame import EndOfVideo, Frame, Source
from edgeface.config import Config
from edgeface.errors import EdgefaceError, explain
from edgeface.events import Details, EventType
from edgeface.faults import Faults
from edgeface.gallery.gallery import Gallery
from edgeface.gallery.learning import Learner
from edgeface.identity.pipeline import Pipeline
from edgeface.identity.recogniser import Models, Recogniser
from edgeface.identity.visits import Visit, Visits
from edgeface.mqtt.publisher import Publisher
from edgeface.runtime.door_equipment import DoorEquipment
from edgeface.runtime.fallbacks import going_on, open_camera
from edgeface.runtime.outputs import Outputs
from edgeface.runtime.pictures import PictureKeeper
from edgeface.runtime.state import StationState
from edgeface.runtime.view import FRAME_EVERY_S, LiveView
from edgeface.store.database import Database
from edgeface.system.notify import is_service, is_unattended

if TYPE_CHECKING:
    from edgeface.access.checkin_point import CheckinPoint

_HICCUP_S = 1.2
_AFTER_FAILURE_S = 1.0
_MOST_COMMANDS = 1000
_FACE_AND_MORE = (Reason.FACE_AND_PIN, Reason.FACE_AND_CARD)
_SNAPSHOT_PX, _SNAPSHOT_SPANS = 256, 5

Command = Callable[[float], object]  # Takes the station's time.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SharedParts:
    """What all the stations of one daemon use."""

    config: Config
    models: Models
    gallery: Gallery
    outputs: Outputs
    lookups: Database  # For quick reads only: no frame loop may queue behind a write.
    database: Database
    pictures: PictureKeeper
    learner: Learner | None


class Station:
    """Its visits and attempts belong to the thread in `run`. Others read `state`, and `send`."""

    def __init__(self, config: Config, shared: SharedParts, source: Source | None = None) -> None:
        """`config` is one of `Config.each_station`."""
        self.name, self.config = config.device, config
        self.state = StationState()
        self.view = LiveView()
        self.stepped_s = time.monotonic()  # When the loop last made progress.
        self._emit = shared.outputs.emitter(self.name)
        prefix = f"{self.name}: " if shared.config.stations else ""
        self.faults = Faults(self.emit, shared.outputs.faults, prefix)
        self._shared = shared
        self._commands: deque[Command] = deque(maxlen=_MOST_COMMANDS)
        self._frame_s = -math.inf
        self._last_visits: list[Visit] = []
        settings = config.recognition
        recogniser = Recogniser(shared.models, shared.gallery.indexes, settings.false_accept_rate)
        with ExitStack() as parts:
            self.publisher: Publisher | None = None
            self.door: Terminal | None = None
            with going_on(is_unattended(shared.config), self.faults, "broker"):
                self.publisher = self._new_publisher() if config.mqtt.url else None
            parts.callback(self.close_publisher, 0)
            self.source = parts.enter_context(
                closing(source or open_camera(config.camera, self.faults))
            )
            with going_on(is_service(), self.faults, "door"):
                self.door = self._new_door(recogniser)
            if self.door:
                parts.callback(self.door.close)
            self.equipment = self._new_equipment()
            self.checkin = self._new_checkin_point()
            parts.pop_all()
        leaving = self.door.access.leaving if self.door else lambda _: None
        self._visits = Visits(
            recogniser, self._emit_of_visit, settings.leave_after_s, bool(self.door), leaving
        )
        self._pipeline = Pipeline(shared.models, self._visits)

    def run(self, stop: threading.Event, on_step: Callable[[], None] = lambda: None) -> None:
        """Until `stop` is set or the video ends."""
        try:
            while not stop.is_set():
                try:
                    self._step(self.source.read(self._next_due_s()))
                except EndOfVideo:
                    return
                except Exception as error:
                    if not self.source.is_live:
                        raise
                    # The exit button and the other stations must outlive it.
                    log.debug("A step failed.", exc_info=True)
                    self.faults.report("camera", explain(error, "Watching the camera"), "loop")
                    stop.wait(_AFTER_FAILURE_S)
                self.stepped_s = time.monotonic()
                on_step()
        finally:
            self.stepped_s = math.inf
            self._visits.close_all()
            self._publish_state()

    def emit(self, type: EventType, /, **details: Unpack[Details]) -> None:
        """A face that was named, or granted with a card or PIN, is also offered to the learner."""
        self._emit(type, **details)
        has_more = details.get("reason") in _FACE_AND_MORE and type != "card_sent"
        if (learner := self._shared.learner) and (has_more or type == "identified"):
            for visit in {*self._visits.open, *self._last_visits}:
                is_theirs = (visit.id, visit.person) == (
                    details.get("visit"),
                    details.get("person"),
                )
                if is_theirs and visit.person and visit.evidence.named:
                    learner.offer(visit.person, visit.evidence.named, has_second_factor=has_more)

    def send(self, command: Command) -> None:
        """Have it run on the station's thread, before the next look."""
        self._commands.append(command)

    def reconsider(self, newcomers: set[str]) -> None:
        self.send(lambda _: self._visits.reconsider(newcomers))

    def unlock(self, actor: Actor) -> None:
        """From any thread, so that it works while recognition hangs."""
        admin = Admin(self.config, self._shared.database, actor)
        admin.require_everything()
        if self.door is None or self.config.checkin:
            raise EdgefaceError("There is no [door] section in the config.")
        self.door.unlock(Credential.COMMAND if actor.via == "mqtt" else Credential.ADMINISTRATOR)
        admin.note_if_possible("door.unlock")

    def close(self) -> None:
        with ExitStack() as parts:
            for part in (self.source, self.door, self.equipment):
                if part:
                    parts.callback(part.close)

    def close_publisher(self, patience_s: float) -> None:
        if self.publisher:
            self.publisher.close(patience_s)

    def _new_publisher(self) -> Publisher:
        outputs, database = self._shared.outputs, self._shared.database
        publisher = Publisher(
            self.config, database, outputs.journal, self.emit, self.faults, self.unlock
        )
        outputs.add_sink(publisher.publish)
        return publisher

    def _new_door(self, recogniser: Recogniser) -> Terminal | None:
        config, lookups = self.config, self._shared.lookups
        if config.terminal is None:
            return None
        parts = self.source, recogniser, lookups, self.emit, self.faults
        return Terminal(config, config.terminal, *parts, self.send, self.view.has_kiosk)

    def _new_equipment(self) -> DoorEquipment | None:
        if not (self.door and self.source.is_live):
            return None
        databases = self._shared.lookups, self._shared.database
        equipment = DoorEquipment(
            self.config, self.door, self.source.now_s, *databases, self.emit, self.faults
        )
        self._shared.outputs.add_sink(equipment.hear)
        return equipment

    def _new_checkin_point(self) -> "CheckinPoint | None":
        if not (self.door and self.config.keeps_time):
            return None
        from edgeface.access.checkin_point import CheckinPoint

        return CheckinPoint(self.config, self.door, self._shared.lookups, self.emit)

    def _next_due_s(self) -> float:
        if self.view.is_watched and self.view.frame:
            return min(self._next_look_s(), self.view.frame.time_s + FRAME_EVERY_S)
        return self._next_look_s()

    def _next_look_s(self) -> float:
        return min(self._pipeline.next_due_s, self.door.access.due_s if self.door else math.inf)

    def _step(self, frame: Frame | None) -> None:
        now_s = frame.time_s if frame else self.source.now_s()
        while self._commands:
            self._commands.popleft()(now_s)
        if frame:
            self._frame_s = now_s
        elif now_s - self._frame_s < _HICCUP_S:  # A late frame does not mean that the faces went.
            return
        if frame and self.config.web:
            self.view.offer(frame)
            if now_s < self._next_look_s():
                return
        frame = None if self.view.is_borrowed else frame
        self._pipeline.step(frame, now_s)
        if self.door:
            is_frozen = self.source.is_live and self._pipeline.is_repeat
            self.door.step(self._visits.open, now_s, frame is not None and not is_frozen)
        if self.checkin:
            self.checkin.step(now_s)
        self._publish_state()
        self.faults.clear("camera", "loop")

    def _publish_state(self) -> None:
        receipt = self.checkin.shown if self.checkin else None
        self.state = StationState.of(self._visits.nearest(), self.door, receipt)
        self._last_visits = self._visits.open.copy()
        if self.publisher:
            self.publisher.set_occupied(bool(self._visits.open))

    def _emit_of_visit(self, type: EventType, /, **details: Unpack[Details]) -> None:
        publisher = self.publisher if self.config.mqtt.snapshots else None
        pictures = self._shared.pictures
        if (publisher or pictures.is_wanted) and type in ("identified", "unknown"):
            # Someone who is decided as they leave is no longer among the open visits.
            for visit in {*self._visits.open, *self._last_visits}:
                if visit.id == details.get("visit"):
                    frame, place = visit.probe.frame, visit.probe.face.place
                    crop = place.crop(frame.bgr, _SNAPSHOT_PX, _SNAPSHOT_SPANS)
                    if publisher:
                        publisher.hold_snapshot(visit.id, crop)
                    if pictures.is_wanted:
                        pictures.keep(visit.id, self.name, details.get("person"), crop)
        self.emit(type, **details)
