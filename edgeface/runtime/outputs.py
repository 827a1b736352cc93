"""Stamps each event and hands it to the journal, the broker and any listeners, in one order."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Unpack

from edgeface.config import Config
from edgeface.events import Details, Event, EventType, new_event
from edgeface.faults import Faults
from edgeface.store.database import Database
from edgeface.store.journal import Entry, Journal
from edgeface.store.people import People

Listener = Callable[[Event], object]

_MOST_UNHEARD = 10_000
_DISK_PATIENCE_S = 1.0

log = logging.getLogger(__name__)


class Outputs:
    def __init__(self, config: Config, database: Database) -> None:
        self._device = config.device
        self._people = People(database)
        self._lock = threading.RLock()
        self._followers: list[_Follower] = []
        self.faults = Faults(self.emit)
        self.journal = Journal(config, self.emit, self.faults)
        self._sinks: list[Callable[[Entry], None]] = [self.journal.add]

    def add_sink(self, sink: Callable[[Entry], None]) -> None:
        """A sink is called at once and must not block."""
        self._sinks.append(sink)

    def add_listener(self, listener: Listener) -> None:
        """A listener gets a thread of its own, and may take its time."""
        follower = _Follower(listener, self._device)
        self._followers.append(follower)
        self.add_sink(follower.add)

    def emit(self, type: EventType, /, **details: Unpack[Details]) -> None:
        if person_id := details.get("person"):
            if person := self._people.with_id(person_id):
                details["name"] = person.name
            elif type == "identified":  # Erased a moment ago, and still in the index.
                type, details = "unknown", {"visit": details.get("visit"), "reason": "no_match"}
            else:
                details |= {"person": None, "score": None}
        with self._lock:
            entry = Entry(new_event(self._device, type, **details))
            for sink in self._sinks:
                sink(entry)

    def close(self) -> None:
        self.journal.close()
        for follower in self._followers:
            follower.close()


class _Follower:
    def __init__(self, listener: Listener, device: str) -> None:
        self._listener = listener
        self._device = device
        self._changed = threading.Condition()
        self._unheard: deque[Entry] = deque()
        self._missed = 0
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="listener", daemon=True)
        self._thread.start()

    def add(self, entry: Entry) -> None:
        with self._changed:
            self._unheard.append(entry)
            if len(self._unheard) > _MOST_UNHEARD:
                self._unheard.popleft()
                self._missed += 1
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._unheard or self._closing)
                if not self._unheard:
                    return
                entry, missed, self._missed = self._unheard.popleft(), self._missed, 0
            entry.await_disk(_DISK_PATIENCE_S)
            if missed:
                self._tell(new_event(self._device, "gap", reason="listener", count=missed))
            self._tell(entry.event)

    def _tell(self, event: Event) -> None:
        try:
            self._listener(event)
        except Exception:
            log.exception("An event listener failed.")
