"""Tells Home Assistant what no single event says: each door's mode and lock, and who is here."""

import math
import time
from collections.abc import Sequence

from edgeface.runtime.station import SharedParts, Station

_COUNT_EVERY_S = 60.0  # A shift with no check-out lapses with time alone.


class EntityStates:
    """`refresh` is cheap while nothing changes."""

    def __init__(self, shared: SharedParts, stations: Sequence[Station]) -> None:
        self._shared = shared
        self._stations = stations if shared.config.mqtt.home_assistant else ()
        self._counted: object = None
        self._counted_s = -math.inf
        self._count = 0

    def refresh(self) -> None:
        for station in self._stations:
            if not (publisher := station.publisher):
                continue
            if station.door and station.equipment and station.equipment.modes:
                is_unlocked = station.door.lock.is_unlocked(station.source.now_s())
                publisher.set_state("lock", "UNLOCKED" if is_unlocked else "LOCKED")
                publisher.set_state("mode", station.equipment.modes.state)
            if station.config.keeps_time:
                publisher.set_state("present", str(self._people_present()))

    def _people_present(self) -> int:
        from edgeface.admin.timesheets import present

        database = self._shared.database
        written = database.query(
            "SELECT seq FROM sqlite_sequence WHERE name IN ('events', 'audit')"
        )
        if written != self._counted or time.monotonic() - self._counted_s > _COUNT_EVERY_S:
            self._counted, self._counted_s = written, time.monotonic()
            self._count = len(present(self._shared.config, database))
        return self._count
