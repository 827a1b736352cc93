"""Run Home Assistant itself against the daemon: discovery, the blueprint, the controls, a restart.

PYTHON is that of an environment with the packages `homeassistant`, `aiohasupervisor`,
`paho-mqtt` and `pillow`.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from edgeface import Config, Edgeface
from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from edgeface.mqtt.controls import controls_package
from tools.harness.broker import Mosquitto, Subscriber
from tools.harness.stage import EMPTY, FIVE, STRANGER, Running, portrait
from tools.harness.waiting import eventually, free_port

BLUEPRINT = Path(__file__).parents[2] / "docs/who-is-at-the-door.yaml"
_PATIENCE_S = 40


class Home:
    """Home Assistant in a process of its own, driven through `home_assistant_host.py`."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def shows(self, entity: str, state: str) -> None:
        eventually(lambda: self.ask("state", entity) == state, _PATIENCE_S)
        print(f"{entity} is {state}")


@contextmanager
def home_assistant(python: Path, folder: Path, broker: Mosquitto) -> Iterator[Home]:
    host = Path(__file__).with_name("home_assistant_host.py")
    command = [python, "-P", host, folder, str(broker.port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        yield Home(run)


def configure(folder: Path, config: Config) -> None:
    (folder / "blueprints/automation").mkdir(parents=True)
    (folder / "media").mkdir()
    shutil.copy(BLUEPRINT, folder / "blueprints/automation")
    inputs = {
        "events": "event.edgeface_porch_event",
        "snapshot": "image.edgeface_porch_snapshot",
        "notify": "notify.phone",
        "media_folder": str(folder / "media"),
    }
    settings = {
        "homeassistant": {
            "media_dirs": {"local": str(folder / "media")},
            "packages": {"edgeface": controls_package(config)},
        },
        "http": {"server_host": "127.0.0.1", "server_port": free_port()},
        "automation": [{"use_blueprint": {"path": BLUEPRINT.name, "input": inputs}}],
    }
    (folder / "configuration.yaml").write_text(json.dumps(settings))


def check_visits(home: Home, running: Running, watcher: Subscriber, media: Path) -> None:
    for count, (subject, name) in enumerate(((STRANGER, "Someone unknown"), (FIVE, "Five")), 1):
        running.stage.show(portrait(subject))
        [told] = eventually(lambda: home.ask("notifications")[count - 1 :], _PATIENCE_S)  # noqa: B023
        picture = media / told["data"]["image"].removeprefix("/media/local/")
        assert told["message"] == f"{name} is at porch", told
        assert picture.read_bytes() == watcher.payloads("snapshot")[count - 1]
        print(f"Notified: {told['message']}, with that visit's picture")
        running.stage.show(EMPTY)
        running.await_event("left", count)


def check_controls(home: Home, running: Running) -> None:
    lock, mode = "lock.edgeface_porch_lock", "select.edgeface_porch_mode"
    home.shows(lock, "locked")
    home.ask("call", "lock.unlock", {"entity_id": lock})
    home.shows(lock, "unlocked")
    assert running.of("granted")[-1].reason == "command"
    home.ask("call", "button.press", {"entity_id": "button.edgeface_porch_site_lockdown"})
    home.shows(mode, "lockdown")
    home.ask("call", "select.select_option", {"entity_id": mode, "option": "normal"})
    home.shows(mode, "normal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path)
    python = parser.parse_args().python
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback((broker := Mosquitto(folder / "broker")).stop)
        stack.callback((watcher := Subscriber(broker)).close)
        (folder / "key").write_text("a key for the commands")
        mqtt = broker.settings(snapshots=True, command_key_file=folder / "key")
        config = Config(
            device="porch",
            data_dir=folder / "data",
            mqtt=mqtt,
            door=DoorConfig(counts_as="entrance"),
        )
        with Edgeface(config) as app:
            for number in range(1, 6):
                app.enroll("Five", photo_path(FIVE, number))
        configure(folder / "home", config)
        stack.callback((running := Running(config)).stop)
        with home_assistant(python, folder / "home", broker) as home:
            print("Home Assistant", home.ask("version"))
            home.shows("binary_sensor.edgeface_porch_presence", "off")
            home.shows("sensor.edgeface_porch_people_present", "0")
            check_visits(home, running, watcher, folder / "home/media")
            check_controls(home, running)
        with home_assistant(python, folder / "home", broker) as home:
            print("After its restart:")
            home.shows("sensor.edgeface_porch_last_person", "Five")
            assert home.ask("notifications") == [], "an old event was taken for a new one"


if __name__ == "__main__":
    main()
