"""The thread that keeps a connection to the broker and empties the outbox into it."""

import contextlib
import logging
import math
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from edgeface.events import Event
from edgeface.faults import Faults
from edgeface.mqtt.broker import Broker, BrokerError, Limits, size_of
from edgeface.mqtt.connection import TOO_LARGE, Connection, HungUpError, connect
from edgeface.mqtt.outbox import Outbox
from edgeface.mqtt.topics import FRESH_S, Message, Topics
from edgeface.store.journal import Entry

_RETRY_S = (0.1, 0.2, 0.5, 1.0, 1.0, 2.0)
_ANSWER_S = 15.0
_DISK_PATIENCE_S = 0.05  # A subscriber may be a lock.
_AFTER_REFUSAL_S = 1.0
_GOODBYE_S = 1.0
_MOST_QUEUED = 100_000
_SURELY_SMALL_BYTES = 16_000

log = logging.getLogger(__name__)


class Feature:
    """A user of the link. Its methods run on the link's thread, so they must be quick."""

    subscriptions: Sequence[str] = ()

    def connected(self) -> None:
        """Send again whatever the broker should hold."""

    def received(self, message: Message) -> None:
        """Every feature is given every message."""

    def tick(self, now_s: float) -> None:
        """At least once a second, while connected."""


@dataclass(frozen=True)
class _Flight:
    topic: str
    size: int
    deadline_s: float
    entry: Entry | None


class Link:
    """Owns one connection at a time. `send`, `subscribe` and `wake` are safe from any thread."""

    def __init__(
        self,
        broker: Broker,
        client_id: str,
        topics: Topics,
        outbox: Outbox,
        faults: Faults,
        before_event: Callable[[Event], Sequence[Message]] = lambda _: (),
    ) -> None:
        self._before_event = before_event
        self.features: list[Feature] = []
        self._broker, self._client_id, self._topics = broker, client_id, topics
        self._outbox = outbox
        self._faults = faults
        self._queued: deque[Message | str] = deque(maxlen=_MOST_QUEUED)
        self._flights: dict[int, _Flight] = {}
        self.limits = Limits()
        self._too_large: tuple[float, float] = (math.inf, math.inf)  # Suspected, and believed.
        self._is_connected = False
        self._refused: set[str] = set()
        self._paused_until_s = -math.inf
        self._progress_s = time.monotonic()
        self._closing = threading.Event()
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)
        self._bell.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def send(self, message: Message) -> None:
        """For state and replies, which are dropped while there is no connection."""
        if self._is_connected:
            self._queued.append(message)
            self.wake()

    def subscribe(self, topic: str) -> None:
        """For this connection only, and in order with what is sent."""
        if self._is_connected:
            self._queued.append(topic)
            self.wake()

    def repeat_status(self) -> None:
        """Online must mean that events get through."""
        self.send(self._topics.status_message(online=self.is_sound))

    @property
    def is_sound(self) -> bool:
        return self._refused.isdisjoint(self._essential)

    @property
    def _essential(self) -> set[str]:
        return {self._topics.event, self._topics.backlog, self._topics.status}

    @property
    def backlog(self) -> int:
        return len(self._queued)

    def wake(self) -> None:
        with contextlib.suppress(OSError):
            self._ringer.send(b"!")

    def close(self, patience_s: float) -> None:
        """Deliver what waits, giving up once the broker has taken nothing for that long."""
        began_s = time.monotonic()
        while self._thread.is_alive() and (
            self._outbox or self._queued or self._flights or not self._is_connected
        ):
            if time.monotonic() > max(began_s, self._progress_s) + patience_s:
                break
            time.sleep(0.005)
        if self._outbox:
            log.warning("%d events wait in the journal for the next run.", len(self._outbox))
        self._closing.set()
        self.wake()
        if self._is_connected:
            self._thread.join(_GOODBYE_S * 2)
        self._bell.close()
        self._ringer.close()

    def _run(self) -> None:
        failures = 0
        while not self._closing.is_set():
            began_s = time.monotonic()
            try:
                self._serve()
            except BrokerError as error:
                self._report(str(error))
            except Exception as error:  # A dead thread would look like a quiet door.
                log.debug("The MQTT thread failed.", exc_info=True)
                self._report(f"The MQTT thread failed ({error!r}) and starts again.")
            failures = 0 if time.monotonic() - began_s > 5 else min(failures + 1, len(_RETRY_S) - 1)
            self._closing.wait(_RETRY_S[failures])

    def _report(self, problem: str) -> None:
        if not self._closing.is_set():
            self._faults.report("broker", problem)

    def _serve(self) -> None:
        offline = self._topics.status_message(online=False)
        connection = connect(self._broker, self._client_id, will=offline)
        try:
            self._heed(connection.limits)
            self._queued.clear()
            self._refused.clear()
            self._is_connected = True
            for topic in (topic for feature in self.features for topic in feature.subscriptions):
                connection.subscribe(topic)
            self._publish(connection, self._topics.status_message(online=True))
            for feature in self.features:
                feature.connected()
            while not self._closing.is_set():
                for feature in self.features:
                    feature.tick(time.monotonic())
                self._fill_window(connection)
                self._listen(connection)
            self._publish(connection, offline)
            deadline_s = time.monotonic() + _GOODBYE_S
            while self._flights and time.monotonic() < deadline_s:
                self._listen(connection)
            if not self._flights:
                connection.close()
        except HungUpError:
            self._suspect_size()
            raise
        finally:
            self._is_connected = False
            self._flights.clear()
            connection.abort()

    def _heed(self, limits: Limits) -> None:
        limits = replace(limits, packet_bytes=min(limits.packet_bytes, self._too_large[1] * 0.75))
        for shortcoming in set(limits.shortcomings()) - set(self.limits.shortcomings()):
            log.warning("%s: %s", self._broker, shortcoming)
        self.limits = limits

    def _suspect_size(self) -> None:
        """A broker that states no limit hangs up on a packet past it. Twice is taken for proof."""
        size = max((flight.size for flight in self._flights.values()), default=0)
        suspected, believed = self._too_large
        if size > _SURELY_SMALL_BYTES:
            self._too_large = size, size if abs(size - suspected) < size / 10 else believed

    def _fill_window(self, connection: Connection) -> None:
        # One place stays free for the goodbye.
        while len(self._flights) < max(connection.window - 1, 1):
            in_flight = [flight.entry for flight in self._flights.values() if flight.entry]
            is_paused = time.monotonic() < self._paused_until_s
            if not is_paused and (entry := self._outbox.next_after(in_flight)):
                entry.await_disk(_DISK_PATIENCE_S)
                message = self._topics.event_message(entry.event, time.monotonic() - entry.born_s)
                for first in self._before_event(entry.event) if message.expiry_s else ():
                    self._publish(connection, first)
                self._publish(connection, message, entry)
            elif self._queued:
                job = self._queued.popleft()
                if isinstance(job, str):
                    connection.subscribe(job)
                else:
                    self._publish(connection, job)
            else:
                return

    def _publish(
        self, connection: Connection, message: Message, entry: Entry | None = None
    ) -> None:
        deadline_s = time.monotonic() + _ANSWER_S
        if entry and message.expiry_s:
            deadline_s = entry.born_s + FRESH_S
        flight = _Flight(message.topic, size_of(message), deadline_s, entry)
        if self.limits.fit(message):
            self._flights[connection.publish(message)] = flight
        else:
            self._answered(flight, TOO_LARGE)

    def _listen(self, connection: Connection) -> None:
        deadline_s = min((flight.deadline_s for flight in self._flights.values()), default=math.inf)
        if time.monotonic() >= deadline_s:
            # Dropping the connection is the only way to call back an event that is going stale.
            raise BrokerError(f"{self._broker} stopped answering.")
        answers, inbox = connection.exchange(
            min(max(deadline_s - time.monotonic(), 0), 1), self._bell
        )
        with contextlib.suppress(BlockingIOError):
            self._bell.recv(4096)
        for number, refusal in answers:
            self._answered(self._flights.pop(number), refusal)
        for message in inbox:
            for feature in self.features:
                feature.received(message)

    def _answered(self, flight: _Flight, refusal: str | None) -> None:
        was_sound = self.is_sound
        if refusal is None:
            self._refused.discard(flight.topic)
            self._progress_s = time.monotonic()
            if flight.entry:
                self._outbox.remove(flight.entry)
        else:
            problem = f"{self._broker} denied publishing to {flight.topic}: {refusal}. "
            is_size = refusal == TOO_LARGE
            problem += f"Let it take {flight.size:,} bytes." if is_size else "Check its ACL."
            if is_size and self.limits.packet_bytes >= flight.size > _SURELY_SMALL_BYTES:
                self._too_large = flight.size, flight.size
                self._heed(self.limits)
            if flight.topic in self._essential:
                self._report(problem)
            elif flight.topic not in self._refused and len(self._refused) < 10:
                log.warning("%s", problem)
            self._refused.add(flight.topic)
            if flight.entry:
                self._paused_until_s = time.monotonic() + _AFTER_REFUSAL_S
        if self.is_sound != was_sound:
            self._queued.appendleft(self._topics.status_message(online=self.is_sound))
        if self.is_sound:
            self._faults.clear("broker")
