"""Check a discovery payload, given on stdin, against Home Assistant's own schemas and templates.

Run it with a Python that has the package `homeassistant`, on what the daemon retains under
homeassistant/device/
"""

import asyncio
import importlib
import json
import sys

from homeassistant.components.mqtt.schemas import DEVICE_DISCOVERY_SCHEMA, SHARED_OPTIONS
from homeassistant.const import __version__
from homeassistant.core import HomeAssistant

SAMPLE = json.dumps({"type": "identified", "name": "Zoë", "faults": []})


async def main():
    hass, payload = HomeAssistant("."), json.load(sys.stdin)
    DEVICE_DISCOVERY_SCHEMA(payload)
    shared = {key: payload[key] for key in (*SHARED_OPTIONS, "device", "origin") if key in payload}
    for key, component in payload["components"].items():
        platform = importlib.import_module(f"homeassistant.components.mqtt.{component['platform']}")
        if component.keys() != {"platform"}:
            checked = platform.DISCOVERY_SCHEMA(shared | component)
            # The schemas drop keys that they do not know, so a misspelt one would pass unseen.
            assert component.keys() - checked.keys() <= {"platform"}, key
            template = checked.get("value_template")
            print(key, template and template.async_render_with_possible_json_value(SAMPLE))
    print(f"Valid for Home Assistant {__version__}")
    await hass.async_stop(force=True)


if __name__ == "__main__":
    asyncio.run(main())
