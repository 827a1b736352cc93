"""Follows changes to people, makes missing templates, and does the daemon's other chores."""

import logging
import math
import time
from collections.abc import Mapping, Sequence

from edgeface.access.readiness import Readiness
from edgeface.admin.actor import DAEMON
from edgeface.admin.service import Admin
from edgeface.gallery.duplicates import Duplicates
from edgeface.runtime.entity_states import EntityStates
from edgeface.runtime.station import SharedParts, Station
from edgeface.system import memory
from edgeface.system.instance import Instance
from edgeface.system.worker import Worker

_WATCH_EVERY_S = 0.5
_TIDY_EVERY_S = 2.0

log = logging.getLogger(__name__)


class Upkeep:
    """One worker for all that may take its time."""

    def __init__(
        self, shared: SharedParts, stations: Sequence[Station], instances: Mapping[str, Instance]
    ) -> None:
        self._gallery = shared.gallery
        self._stations = stations
        self._instances = instances
        admin = Admin(shared.config, shared.database, DAEMON)
        self._duplicates = Duplicates(admin, shared.models)
        self._readiness = [
            Readiness(station.config, shared.database, shared.models.has_sface, station.faults)
            for station in stations
            if station.config.terminal
        ]
        for readiness in self._readiness:
            readiness.check()  # Now, so that a fault comes before the denials that it explains.
            if readiness.warning:
                log.warning("%s", readiness.warning)
        self._entity_states = EntityStates(shared, stations)
        self._revision = -1
        self._tidy_at_s = -math.inf
        self._worker: Worker[None] = Worker("upkeep", self._work, shared.outputs.faults, "gallery")
        self.start, self.close = self._worker.start, self._worker.close

    def _work(self, _: list[None]) -> float:
        for station in self._stations:
            self._instances[station.name].note(station.faults.active)
        self._entity_states.refresh()
        if time.monotonic() >= self._tidy_at_s:
            self._tidy_at_s = time.monotonic() + _TIDY_EVERY_S
            for readiness in self._readiness:
                readiness.check()
            memory.give_back()
        gallery = self._gallery
        gallery.refresh()
        if self._revision != gallery.revision:  # Enrolment on the web refreshes it too.
            if self._revision < 0:
                gallery.drop_superseded()
            self._revision, newcomers = gallery.revision, gallery.take_newcomers()
            for station in self._stations:
                station.reconsider(newcomers)
                if station.publisher:
                    station.publisher.people_changed()
            if gallery.is_complete:
                self._duplicates.merge_all()
        has_more = not gallery.is_complete and gallery.make_some_templates() > 0
        return 0 if has_more else _WATCH_EVERY_S
