"""Home Assistant entities that work a door, as a package for its configuration.

They are not discovered: they need a key, and whoever reads the broker could read a discovery.
"""

from typing import Any

from edgeface.config import Config, read_secret
from edgeface.errors import EdgefaceError
from edgeface.mqtt.commands import home_assistant_key
from edgeface.mqtt.discovery import device_of
from edgeface.mqtt.topics import LEAST_KEY_CHARACTERS, Topics


def controls_package(config: Config) -> dict[str, Any]:
    """A lock and a mode for each door, and one lockdown for the site."""
    doors = [station for station in config.each_station() if station.door]
    if not (doors and config.mqtt.command_key_file and config.mqtt.home_assistant):
        raise EdgefaceError(
            "This needs a [door] section and mqtt.command_key_file, with mqtt.home_assistant on."
        )
    key = read_secret(config.mqtt.command_key_file, LEAST_KEY_CHARACTERS)
    entities: list[dict[str, Any]] = []
    for door in doors:
        state = Topics(door).state
        lock = {"state_topic": state("lock"), "payload_lock": "lock", "payload_unlock": "unlock"}
        mode: dict[str, Any] = {
            "state_topic": state("mode"),
            "options": ["normal", "lockdown", "release"],
        }
        mode["value_template"] = "{{ 'normal' if value == 'unlocked' else value }}"  # By schedule.
        entities += [
            {"lock": _entity(door, key, "Lock") | lock},
            {"select": _entity(door, key, "Mode") | mode},
        ]
    for name, command in (("Site lockdown", "lockdown"), ("Site normal", "normal")):
        entities.append(
            {"button": _entity(doors[0], key, name, "site") | {"payload_press": command}}
        )
    return {"mqtt": entities}


def _entity(door: Config, key: str, name: str, person: str = "") -> dict[str, Any]:
    topics = Topics(door)
    return {
        "name": name,
        "unique_id": f"edgeface-{door.device}-{name.lower().replace(' ', '_')}",
        "device": device_of(door),
        "availability_topic": topics.status,
        "command_topic": topics.command,
        "qos": 1,
        "command_template": _signing_template(door.device, key, person),
    }


def _signing_template(device: str, key: str, person: str) -> str:
    """What `Command.sign_as_home_assistant` does."""
    return (
        f"{{% set key = '{home_assistant_key(key, device)}\\n' %}}"
        "{% set time = now().timestamp() | int %}"
        "{% set id = now().strftime('%f') ~ '-' ~ range(99999) | random %}"
        f"{{% set text = ['{device}', id, time, value, '{person}'] | join('\\n') %}}"
        "{% set signature = sha256(key ~ sha256(key ~ text)) %}"
        f"{{{{ dict(id=id, time=time, command=value, person='{person}', signature=signature)"
        " | to_json }}"
    )
