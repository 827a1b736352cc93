"""The events that the broker has not yet accepted, in order. The journal holds their lasting copy."""

import itertools
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable

from edgeface.events import Event
from edgeface.store.journal import Entry

MOST_WAITING = 20_000
_DROPPED_AT_ONCE = 1000


class Outbox:
    def __init__(self, left_over: Iterable[Event], settle: Callable[[Event], None]) -> None:
        self._settle = settle
        self._lock = threading.Lock()
        # What an earlier run left has an age that no clock here can vouch for: it counts as old.
        self._waiting = OrderedDict(
            (event.id, Entry(event, -math.inf, is_tried=True)) for event in left_over
        )

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, entry: Entry) -> int:
        """Returns how many of the oldest events were given up to make room."""
        with self._lock:
            self._waiting[entry.event.id] = entry
            if len(self._waiting) <= MOST_WAITING:
                return 0
            dropped = list(itertools.islice(self._waiting.values(), _DROPPED_AT_ONCE))
        for old in dropped:
            self.remove(old)
        return sum(old.event.count or 1 for old in dropped)

    def next_after(self, in_flight: Collection[Entry]) -> Entry | None:
        with self._lock:
            return next((entry for entry in self._waiting.values() if entry not in in_flight), None)

    def remove(self, entry: Entry) -> None:
        with self._lock:
            self._waiting.pop(entry.event.id, None)
        self._settle(entry.event)

    def forget(self, person_ids: Collection[str]) -> None:
        with self._lock:
            for entry in self._waiting.values():
                if entry.event.person in person_ids:
                    entry.event = entry.event.anonymous()
