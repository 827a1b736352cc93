"""Writes events to the database on a thread, so that nothing else ever waits for the disk."""

import contextlib
import logging
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from edgeface.config import Config
from edgeface.events import Emit, Event
from edgeface.faults import Faults
from edgeface.store.checkins import DIRECTIONS, Checkins
from edgeface.store.clock import Clock
from edgeface.store.database import Database, StorageError
from edgeface.store.history import History
from edgeface.store.retention import Retention
from edgeface.system.instance import running_devices
from edgeface.system.worker import Worker

MOST_UNWRITTEN = 10_000
_NOTE_DELIVERIES_S = 0.25
PRUNE_EVERY_S = 3600

log = logging.getLogger(__name__)


_TRIED = threading.Condition()  # One for all entries: a threading.Event each would take 1.3 kB.


@dataclass(eq=False, slots=True)
class Entry:
    """An event on its way to the outputs."""

    event: Event
    born_s: float = field(default_factory=time.monotonic)
    is_tried: bool = False  # The journal has written it, or has failed to.

    def await_disk(self, patience_s: float) -> None:
        """Outputs call this first, so that the journal has all they told, unless the disk is ill."""
        with _TRIED:
            _TRIED.wait_for(lambda: self.is_tried, self.born_s + patience_s - time.monotonic())


class Journal:
    """Keeps every station's events, and which of them a broker has yet to take."""

    def __init__(self, config: Config, emit: Emit, faults: Faults) -> None:
        self._config = config
        self._emit = emit
        self._database = Database(config.data_dir, survive_power_loss=False)
        self._history = History(self._database)
        self._delivered: deque[Event] = deque(maxlen=10 * MOST_UNWRITTEN)
        self._lost, self._counting = 0, threading.Lock()
        self._clock = Clock(self._database)
        self._retention = Retention(self._database, config.journal)
        self._prune_at_s = 0.0
        self._today: datetime | None = None  # For as long as one round of pruning lasts.
        self._worker = Worker(
            "journal",
            self._work,
            faults,
            "storage",
            batch=MOST_UNWRITTEN,
            most=MOST_UNWRITTEN,
            retries=True,
            on_dropped=self._count_as_lost,
        )
        self.start, self.add = self._worker.start, self._worker.put

    def unsent(self, device: str) -> list[Event]:
        return self._history.unsent(device)

    def mark_sent(self, event: Event) -> None:
        self._delivered.append(event)
        self._worker.wake(_NOTE_DELIVERIES_S)  # It may share a write with whatever comes next.

    def close(self) -> None:
        self._worker.close()
        with contextlib.suppress(StorageError):  # They would only be sent again.
            self._write([])
        if self._lost:
            log.error(
                "%d events could not be written, and are missing from the journal.", self._lost
            )
        self._database.close()

    def _count_as_lost(self, entry: Entry) -> None:
        with self._counting:
            self._lost += entry.event.count or 1

    def _work(self, entries: list[Entry]) -> float:
        try:
            self._write(entries)
        except StorageError as error:
            raise StorageError(f"{error} Events wait in memory.") from error
        with self._counting:
            lost, self._lost = self._lost, 0
        if lost:
            self._emit("gap", reason="journal", count=lost)
        self._prune(is_quiet=not entries)
        return self._prune_at_s - time.monotonic()

    def _write(self, entries: list[Entry]) -> None:
        # An event may be delivered before it is written, if the disk is slow.
        count = len(self._delivered)
        delivered = [self._delivered.popleft() for _ in range(0 if len(self._worker) else count)]
        if not entries and not delivered:
            return
        events = [entry.event for entry in entries]
        try:
            # People are paid by their check-ins, so those are worth the wait and the wear.
            is_timesheet = any(event.type in DIRECTIONS for event in events)
            self._database.query(f"PRAGMA synchronous = {'FULL' if is_timesheet else 'NORMAL'}")
            with self._database.writing():
                self._history.append(events, unsent=self._config.mqtt.url is not None)
                self._history.mark_sent(delivered)
        except StorageError:
            self._delivered.extend(delivered)
            raise
        finally:
            with _TRIED:
                for entry in entries:
                    entry.is_tried = True
                _TRIED.notify_all()

    def _prune(self, is_quiet: bool) -> None:
        """Never with events in hand: if it failed, they would be written twice."""
        if is_quiet and time.monotonic() >= self._prune_at_s:
            self._today = self._today or self._retention.believed_time(
                datetime.now(UTC), is_trusted=bool(self._clock.trusted_by())
            )
            oldest_entry = self._today - timedelta(days=self._config.timesheets.keep_days)
            pruned = self._retention.prune(self._today, self._publishing())
            if not pruned + Checkins(self._database).prune(oldest_entry):
                self._prune_at_s, self._today = time.monotonic() + PRUNE_EVERY_S, None

    def _publishing(self) -> set[str]:
        """Nothing will ever send what a renamed device left, or one that has lost its broker."""
        running = running_devices(self._config.data_dir)
        own = {self._config.device, *self._config.stations}
        return running | own if self._config.mqtt.url else running - own
