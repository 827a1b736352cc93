"""Home Assistant's device discovery, and the states of the entities that it describes."""

import logging
import threading
from collections.abc import Callable, Collection, Mapping
from importlib.metadata import version
from typing import Any, get_args

import msgspec

from edgeface.events import Event, EventType
from edgeface.faults import Faults
from edgeface.mqtt.topics import FRESH_S, Message, Topics

MOST_PERSON_SENSORS = 1000

log = logging.getLogger(__name__)


def discovery(
    device: str, names: Mapping[str, str], removed: Collection[str], snapshots: bool
) -> dict[str, Any]:
    topics = Topics(device)
    components: dict[str, dict[str, Any]] = {
        "event": {
            "platform": "event",
            "name": "Event",
            "state_topic": topics.event,
            "event_types": list(get_args(EventType)),
            "value_template": "{{ dict(value_json, event_type=value_json.type) | to_json }}",
        },
        "last_person": {
            "platform": "sensor",
            "name": "Last person",
            "icon": "mdi:face-recognition",
            "state_topic": topics.last_person,
            "value_template": "{{ value_json.name }}",
        },
        "presence": {
            "platform": "binary_sensor",
            "name": "Presence",
            "device_class": "occupancy",
            "state_topic": topics.presence,
        },
        "health": {
            "platform": "binary_sensor",
            "name": "Health",
            "device_class": "problem",
            "entity_category": "diagnostic",
            "state_topic": topics.health,
            "value_template": "{{ 'ON' if value_json.faults else 'OFF' }}",
            "json_attributes_topic": topics.health,
        },
    }
    if snapshots:
        components["snapshot"] = {
            "platform": "image",
            "name": "Snapshot",
            "image_topic": topics.snapshot,
            "content_type": "image/jpeg",
        }
    for person_id, name in names.items():
        components[person_id] = {
            "platform": "sensor",
            "name": f"{name} last seen",
            "device_class": "timestamp",
            "state_topic": topics.last_seen(person_id),
        }
    for key, component in components.items():
        component["unique_id"] = f"edgeface-{device}-{key}"
    # A component with nothing but its platform is how an entity is removed.
    components |= {person_id: {"platform": "sensor"} for person_id in removed}
    software = {"name": "edgeface", "sw_version": version("edgeface")}
    return {
        "device": software | {"name": f"edgeface {device}", "identifiers": [f"edgeface-{device}"]},
        "origin": software,
        "availability_topic": topics.status,
        "qos": 1,
        "components": components,
    }


class HomeAssistant:
    """Only what states its own age is retained: a replayed name would look like an arrival."""

    def __init__(
        self,
        device: str,
        snapshots: bool,
        send: Callable[[Message], None],
        faults: Faults,
        last_seen: dict[str, str],
    ) -> None:
        self._device, self._snapshots = device, snapshots
        self._topics = Topics(device)
        self._send = send
        self._faults = faults
        self._lock = threading.RLock()
        self._names: dict[str, str] = {}
        self._erased: frozenset[str] = frozenset()
        self._last_seen = last_seen
        self._last_person: str | None = None
        self._is_occupied = False
        self.subscriptions = [self._topics.home_assistant_status]

    def connected(self) -> None:
        with self._lock:
            self._clear(self._erased)
            self._send_discovery(self._erased)
            self._send_health()
            self._send_presence()
            for person_id in self._names.keys() & self._last_seen:
                self._send_last_seen(person_id)

    def received(self, message: Message) -> None:
        if message.topic == self._topics.home_assistant_status and message.payload == b"online":
            self.connected()

    def set_people(self, names: Mapping[str, str], erased: frozenset[str]) -> None:
        if len(names) > MOST_PERSON_SENSORS > len(self._names):
            log.warning("Only %d people get a sensor in Home Assistant.", MOST_PERSON_SENSORS)
        names = dict(list(names.items())[:MOST_PERSON_SENSORS])
        with self._lock:
            if (names, erased) != (self._names, self._erased):
                gone = (erased - self._erased) | (self._names.keys() - names.keys())
                self._names, self._erased = names, erased
                self._clear(gone)
                self._send_discovery(gone)

    def set_occupied(self, is_occupied: bool) -> None:
        if is_occupied != self._is_occupied:
            self._is_occupied = is_occupied
            self._send_presence()

    def observe(self, event: Event) -> None:
        if event.type in ("fault", "recovered"):
            self._send_health()
        elif event.type == "identified" and event.person:
            with self._lock:
                self._last_person, self._last_seen[event.person] = event.person, event.time
                self._send_last_person(event.name)
                if event.person in self._names:
                    self._send_last_seen(event.person)

    def _clear(self, person_ids: Collection[str]) -> None:
        for person_id in person_ids:
            self._last_seen.pop(person_id, None)
            self._send(Message(self._topics.last_seen(person_id), b"", retain=True))
        if self._last_person in person_ids:
            self._send_last_person(None)

    def _send_discovery(self, removed: Collection[str]) -> None:
        for removals in (list(removed)[:MOST_PERSON_SENSORS], []) if removed else ([],):
            payload = discovery(self._device, self._names, removals, self._snapshots)
            self._send(Message(self._topics.discovery, msgspec.json.encode(payload), retain=True))

    def _send_health(self) -> None:
        payload = msgspec.json.encode({"faults": sorted(self._faults.active)})
        self._send(Message(self._topics.health, payload, retain=True))

    def _send_presence(self) -> None:
        state = b"ON" if self._is_occupied else b"OFF"
        self._send(Message(self._topics.presence, state, expiry_s=FRESH_S))

    def _send_last_person(self, name: str | None) -> None:
        payload = msgspec.json.encode({"name": name})
        self._send(Message(self._topics.last_person, payload, expiry_s=FRESH_S))

    def _send_last_seen(self, person_id: str) -> None:
        seen = self._last_seen[person_id].encode()
        self._send(Message(self._topics.last_seen(person_id), seen, retain=True))
