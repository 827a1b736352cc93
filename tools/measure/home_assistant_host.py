"""Runs Home Assistant's core with MQTT and automations, and answers JSON lines on stdin.

It is started by home_assistant.py, in Home Assistant's own environment.
"""

import asyncio
import json
import sys
from typing import Any

from homeassistant import bootstrap, config, config_entries, core_config, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.const import __version__
from homeassistant.core import HomeAssistant
from homeassistant.setup import async_setup_component


async def start(folder: str, broker_port: int, notifications: list[Any]) -> HomeAssistant:
    hass = HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    settings = await config.async_hass_config_yaml(hass)
    await core_config.async_process_ha_core_config(hass, settings["homeassistant"])
    hass.auth = await auth_manager_from_config(hass, [], [])
    hass.services.async_register(
        "notify", "phone", lambda call: notifications.append(dict(call.data))
    )
    for domain in ("homeassistant", "http", "mqtt", "image", "automation"):
        assert await async_setup_component(hass, domain, settings), domain
    if not hass.config_entries.async_entries("mqtt"):
        entry = config_entries.ConfigEntry(
            domain="mqtt",
            title="Broker",
            data={"broker": "127.0.0.1", "port": broker_port, "protocol": "5"},
            options={},
            source="user",
            version=2,
            minor_version=1,
            unique_id=None,
            discovery_keys={},
            subentries_data=[],
        )
        await hass.config_entries.async_add(entry)
    await hass.async_start()
    return hass


async def main(folder: str, broker_port: str) -> None:
    notifications: list[Any] = []
    hass = await start(folder, int(broker_port), notifications)
    while line := await asyncio.to_thread(sys.stdin.readline):
        answer: Any = None
        match json.loads(line):
            case ["version"]:
                answer = __version__
            case ["notifications"]:
                answer = notifications
            case ["state", entity]:
                answer = getattr(hass.states.get(entity), "state", None)
            case ["call", action, data]:
                await hass.services.async_call(*action.split("."), data, blocking=True)
        print(json.dumps(answer), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
