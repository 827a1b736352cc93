"""Keeps Home Assistant's entities, and their states, up to date."""

import logging
import threading
import time
from collections.abc import Collection, Mapping

import msgspec

from edgeface.config import Config
from edgeface.events import Event
from edgeface.faults import Faults
from edgeface.mqtt.broker import Limits
from edgeface.mqtt.discovery import MOST_PERSON_SENSORS, REMOVED_AT_ONCE, discovery, names_that_fit
from edgeface.mqtt.link import Feature, Link
from edgeface.mqtt.topics import FRESH_S, Message, Topics

# It subscribes only after it has read the discovery, and until then misses what is not retained.
REPEATS_S = (2.0, 10.0)

log = logging.getLogger(__name__)


class HomeAssistant(Feature):
    """Only what states its own age is retained: a replayed name would look like an arrival."""

    def __init__(
        self, config: Config, link: Link, faults: Faults, last_seen: dict[str, str]
    ) -> None:
        self._config, self._topics = config, Topics(config)
        self._link = link
        self._faults = faults
        self._lock = threading.RLock()
        self._everyone: dict[str, str] = {}
        self._names: dict[str, str] = {}  # Of those who have a sensor.
        self._erased: frozenset[str] = frozenset()
        self._fitted_to = Limits()
        self._last_seen = last_seen
        self._last_person: str | None = None
        self._states = {"presence": "OFF"}
        self._repeats_s: list[float] = []
        self.subscriptions = [self._topics.home_assistant_status]

    def connected(self) -> None:
        self._describe(self._erased, always=True)
        self._send_states(retained_too=True)
        self._repeats_s = [time.monotonic() + delay_s for delay_s in REPEATS_S]

    def received(self, message: Message) -> None:
        if message.topic == self._topics.home_assistant_status and message.payload == b"online":
            self.connected()

    def tick(self, now_s: float) -> None:
        if self._fitted_to != self._link.limits:
            self._describe((), always=True)
        if self._repeats_s and now_s >= self._repeats_s[0]:
            del self._repeats_s[0]
            if not self._link.limits.retains:
                self._link.repeat_status()
            self._send_states(retained_too=not self._link.limits.retains)

    def set_people(self, names: Mapping[str, str], erased: frozenset[str]) -> None:
        if (names, erased) != (self._everyone, self._erased):
            self._everyone, newly, self._erased = dict(names), erased - self._erased, erased
            self._describe(newly)

    def set_state(self, name: str, value: str) -> None:
        if value != self._states.get(name):
            with self._lock:
                self._states[name] = value
                self._send_state(name)

    def observe(self, event: Event) -> None:
        if event.type in ("fault", "recovered"):
            self._send_health()
        elif event.type in ("identified", "unknown"):
            with self._lock:
                self._set_last_person(event.person, event.name)
                if event.person in self._names:
                    self._last_seen[event.person] = event.time
                    self._send_last_seen(event.person)

    def _describe(self, erased: Collection[str], always: bool = False) -> None:
        # Outside the lock, which events wait for.
        self._fitted_to = limits = self._link.limits
        names = names_that_fit(self._config, self._everyone, limits)
        if len(self._everyone) > len(names) != len(self._names):
            log.warning("Only the first %d people get a sensor in Home Assistant.", len(names))
        gone = sorted({*erased, *self._names.keys() - names.keys()})
        if not (always or gone or names != self._names):
            return
        starts = range(0, min(len(gone), MOST_PERSON_SENSORS), REMOVED_AT_ONCE)
        removals = [*(gone[start : start + REMOVED_AT_ONCE] for start in starts), []]
        messages = [discovery(self._config, names, removed) for removed in removals]
        with self._lock:
            self._names = names
            for person_id in gone:
                self._last_seen.pop(person_id, None)
                self._link.send(Message(self._topics.last_seen(person_id), b"", retain=True))
            if self._last_person in erased:
                self._set_last_person(None, None)
            for message in messages:
                self._link.send(message)

    def _send_states(self, retained_too: bool) -> None:
        with self._lock:
            for name in self._states:
                self._send_state(name)
            if retained_too:
                self._send_health()
                for person_id in self._names.keys() & self._last_seen:
                    self._send_last_seen(person_id)

    def _set_last_person(self, person_id: str | None, name: str | None) -> None:
        self._last_person = person_id
        self._states["last_person"] = msgspec.json.encode({"name": name}).decode()
        self._send_state("last_person")

    def _send_state(self, name: str) -> None:
        payload = self._states[name].encode()
        self._link.send(Message(self._topics.state(name), payload, expiry_s=FRESH_S))

    def _send_health(self) -> None:
        payload = msgspec.json.encode({"faults": sorted(self._faults.active)})
        self._link.send(Message(self._topics.state("health"), payload, retain=True))

    def _send_last_seen(self, person_id: str) -> None:
        seen = self._last_seen[person_id].encode()
        self._link.send(Message(self._topics.last_seen(person_id), seen, retain=True))
