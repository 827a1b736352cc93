"""Stamps each event and hands it to the journal, the broker and any listeners, in one order."""

import functools
import logging
import threading
from collections.abc import Callable
from typing import Unpack

from edgeface.config import Config
from edgeface.events import Details, Emit, Event, EventType, new_event
from edgeface.faults import Faults
from edgeface.store.clock import Clock
from edgeface.store.database import Database
from edgeface.store.journal import Entry, Journal
from edgeface.store.people import People
from edgeface.system.worker import Worker

Listener = Callable[[Event], object]

_DISK_PATIENCE_S = 1.0

log = logging.getLogger(__name__)


class Outputs:
    """Shared by all stations. `emit` and `faults` are the daemon's own, under the main name."""

    def __init__(self, config: Config, database: Database) -> None:
        self._device = config.device
        self._people = People(database)
        self._clock = Clock(database)
        self._lock = threading.RLock()
        self._listeners: list[_Listening] = []
        self.emit = self.emitter(config.device)
        self.faults = Faults(self.emit)
        self.journal = Journal(config, self.emit, self.faults)
        self._sinks: list[Callable[[Entry], None]] = [self.journal.add]

    def emitter(self, device: str) -> Emit:
        return functools.partial(self._emit, device)

    def add_sink(self, sink: Callable[[Entry], None]) -> None:
        """A sink is called under the lock that orders events, so it may only queue them."""
        self._sinks.append(sink)

    def add_listener(self, listener: Listener) -> None:
        """A listener gets a thread of its own, and may take its time."""
        self._listeners.append(_Listening(listener, self._device, self.faults))
        self.add_sink(self._listeners[-1].worker.put)

    def close(self) -> None:
        self.journal.close()
        for listening in self._listeners:
            listening.worker.close()

    def _emit(self, device: str, type: EventType, /, **details: Unpack[Details]) -> None:
        if person_id := details.get("person"):
            if person := self._people.with_id(person_id):
                details |= {"person": person.id, "name": person.name}
                details["clock"] = None if self._clock.trusted_by() else "untrusted"
            elif type == "identified":  # Erased a moment ago, and still in the index.
                type, details = "unknown", {"visit": details.get("visit"), "reason": "no_match"}
            else:
                details |= {"person": None, "score": None}
        with self._lock:
            entry = Entry(new_event(device, type, **details))
            for sink in self._sinks:
                sink(entry)


class _Listening:
    def __init__(self, listener: Listener, device: str, faults: Faults) -> None:
        self._listener = listener
        self._device = device
        self._missed = self._told_of = 0  # Each is written by one thread at a time.
        self.worker = Worker("listener", self._work, faults, "storage", on_dropped=self._miss)
        self.worker.start()

    def _miss(self, _: Entry) -> None:
        self._missed += 1

    def _work(self, entries: list[Entry]) -> None:
        for entry in entries:
            entry.await_disk(_DISK_PATIENCE_S)
            if missed := self._missed - self._told_of:
                self._told_of += missed
                self._tell(new_event(self._device, "gap", reason="listener", count=missed))
            self._tell(entry.event)

    def _tell(self, event: Event) -> None:
        try:
            self._listener(event)
        except Exception:  # As a fault it would be an event, on which the listener might fail too.
            log.exception("An event listener failed.")
