"""Writes events to the database on a thread, so that nothing else ever waits for the disk."""

import logging
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime

from edgeface.config import Config
from edgeface.events import Emit, Event
from edgeface.faults import Faults
from edgeface.store.clock import Clock
from edgeface.store.database import Database, StorageError
from edgeface.store.history import History
from edgeface.store.retention import Retention

MOST_UNWRITTEN = 10_000
RETRY_S = 2.0
_NOTE_DELIVERIES_S = 0.25
PRUNE_EVERY_S = 3600

log = logging.getLogger(__name__)


_TRIED = threading.Condition()  # One for all entries: a threading.Event each would take 1.3 kB.


@dataclass(eq=False, slots=True)
class Entry:
    event: Event
    born_s: float = field(default_factory=time.monotonic)
    is_tried: bool = False  # The journal has written it, or has failed to.

    def await_disk(self, patience_s: float) -> None:
        """Outputs call this first, so that the journal has all they told, unless the disk is ill."""
        with _TRIED:
            _TRIED.wait_for(lambda: self.is_tried, self.born_s + patience_s - time.monotonic())


class Journal:
    def __init__(self, config: Config, emit: Emit, faults: Faults) -> None:
        self._config = config
        self._emit = emit
        self._faults = faults
        self._database = Database(config.data_dir, survive_power_loss=False)
        self._history = History(self._database)
        self._changed = threading.Condition()
        self._unwritten: deque[Entry] = deque()
        self._delivered: deque[str] = deque(maxlen=10 * MOST_UNWRITTEN)
        self._lost = 0
        self._closing = False
        self._clock = Clock(self._database)
        self._retention = Retention(self._database, config.journal)
        self._prune_at_s = 0.0
        self._today: datetime | None = None  # For as long as one round of pruning lasts.
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def unsent(self) -> list[Event]:
        return self._history.unsent(self._config.device)

    def add(self, entry: Entry) -> None:
        with self._changed:
            self._unwritten.append(entry)
            self._drop_excess()
            self._changed.notify()

    def mark_sent(self, event: Event) -> None:
        with self._changed:
            self._delivered.append(event.id)
            if len(self._delivered) == 1:
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join()
        if lost := self._lost + sum(entry.event.count or 1 for entry in self._unwritten):
            log.error("%d events could not be written, and are missing from the journal.", lost)
        self._database.close()

    def _drop_excess(self) -> None:
        while len(self._unwritten) > MOST_UNWRITTEN:
            self._lost += self._unwritten.popleft().event.count or 1

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._unwritten or self._closing or self._delivered,
                    self._prune_at_s - time.monotonic(),
                )
                if self._delivered:  # They may share a write with whatever comes next.
                    self._changed.wait_for(
                        lambda: self._unwritten or self._closing, _NOTE_DELIVERIES_S
                    )
                closing = self._closing
            try:
                self._write()
                self._prune()
            except StorageError as error:
                self._faults.report("storage", f"{error} Events wait in memory.")
                with self._changed:
                    self._changed.wait_for(lambda: self._closing, RETRY_S)
            else:
                if closing and self._unwritten:
                    continue
            if closing:
                return

    def _write(self) -> None:
        with self._changed:
            entries, delivered = list(self._unwritten), list(self._delivered)
            self._unwritten.clear()
            self._delivered.clear()
        if not entries and not delivered:
            return
        try:
            with self._database.writing():
                events = [entry.event for entry in entries]
                self._history.append(events, unsent=self._config.mqtt.url is not None)
                self._history.mark_sent(self._config.device, delivered)
        except StorageError:
            with self._changed:
                self._unwritten.extendleft(reversed(entries))
                self._delivered.extend(delivered)
                self._drop_excess()
            raise
        finally:
            with _TRIED:
                for entry in entries:
                    entry.is_tried = True
                _TRIED.notify_all()
        self._faults.clear("storage")
        with self._changed:
            lost, self._lost = self._lost, 0
        if lost:
            self._emit("gap", reason="journal", count=lost)

    def _prune(self) -> None:
        if time.monotonic() >= self._prune_at_s:
            self._today = self._today or self._retention.believed_time(
                datetime.now(UTC), is_trusted=bool(self._clock.trusted_by())
            )
            if not self._retention.prune(self._today):
                self._prune_at_s, self._today = time.monotonic() + PRUNE_EVERY_S, None
