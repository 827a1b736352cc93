"""The entities that Home Assistant finds by itself. None of them can change anything."""

import bisect
from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any, get_args

import msgspec

from edgeface.config import Config
from edgeface.events import EventType
from edgeface.mqtt.broker import Limits
from edgeface.mqtt.topics import Message, Topics

MOST_PERSON_SENSORS = 1000
REMOVED_AT_ONCE = 100


def device_of(config: Config) -> dict[str, Any]:
    return {"name": f"edgeface {config.device}", "identifiers": [f"edgeface-{config.device}"]}


def discovery(config: Config, names: Mapping[str, str], removed: Collection[str] = ()) -> Message:
    """`names` and `removed` are of people, by id."""
    topics = Topics(config)
    components = _station_entities(config, topics)
    for person_id, name in names.items():
        components[person_id] = {
            "platform": "sensor",
            "name": f"{name} last seen",
            "device_class": "timestamp",
            "state_topic": topics.last_seen(person_id),
        }
    for key, component in components.items():
        component["unique_id"] = f"edgeface-{config.device}-{key}"
    # A component with nothing but its platform is how an entity is removed.
    components |= {person_id: {"platform": "sensor"} for person_id in removed}
    software = {"name": "edgeface", "sw_version": version("edgeface")}
    payload = {
        "device": software | device_of(config),
        "origin": software,
        "availability_topic": topics.status,
        "qos": 1,
        "components": components,
    }
    return Message(topics.discovery, msgspec.json.encode(payload), retain=True)


def names_that_fit(config: Config, names: Mapping[str, str], limits: Limits) -> dict[str, str]:
    """The first, as many as one packet holds with room for removals."""
    people, room = (
        list(names.items())[:MOST_PERSON_SENSORS],
        [f"{n:013}" for n in range(REMOVED_AT_ONCE)],
    )

    def is_too_many(count: int) -> bool:
        return not limits.fit(discovery(config, dict(people[:count]), room))

    if not is_too_many(len(people)):
        return dict(people)
    return dict(people[: bisect.bisect(range(1, len(people)), False, key=is_too_many)])


def _station_entities(config: Config, topics: Topics) -> dict[str, dict[str, Any]]:
    entities: dict[str, dict[str, Any]] = {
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
            "state_topic": topics.state("last_person"),
            "value_template": "{{ value_json.name }}",
        },
        "presence": {
            "platform": "binary_sensor",
            "name": "Presence",
            "device_class": "occupancy",
            "state_topic": topics.state("presence"),
        },
        "health": {
            "platform": "binary_sensor",
            "name": "Health",
            "device_class": "problem",
            "entity_category": "diagnostic",
            "state_topic": topics.state("health"),
            "value_template": "{{ 'ON' if value_json.faults else 'OFF' }}",
            "json_attributes_topic": topics.state("health"),
        },
    }
    if config.keeps_time:
        entities["present"] = {
            "platform": "sensor",
            "name": "People present",
            "icon": "mdi:account-group",
            "state_class": "measurement",
            "state_topic": topics.state("present"),
        }
    if config.mqtt.snapshots:
        entities["snapshot"] = {
            "platform": "image",
            "name": "Snapshot",
            "image_topic": topics.snapshot,
            "content_type": "image/jpeg",
            "json_attributes_topic": topics.snapshot_visit,
        }
    return entities
