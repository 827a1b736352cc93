import hashlib
import json
import time
from datetime import datetime

import jinja2
import msgspec
import pytest

from edgeface import signed_command
from edgeface.config import DoorConfig
from edgeface.mqtt.commands import Command, home_assistant_key
from edgeface.mqtt.controls import controls_package
from tools.harness.waiting import eventually

KEY = "a key of more than sixteen characters"
TOPIC = "edgeface/porch/command"


@pytest.fixture
def start(config, broker, subscribe, start_daemon, tmp_path):
    (tmp_path / "key").write_text(KEY)

    def start(**settings):
        watcher = subscribe(broker)
        mqtt = broker.settings(**{"command_key_file": tmp_path / "key"} | settings)
        running = start_daemon(config.changed(mqtt=mqtt, door=DoorConfig()))
        eventually(lambda: b"online" in watcher.payloads("porch/status"))
        return watcher, running

    return start


def ask(watcher, command, person=""):
    payload = signed_command(KEY, "porch", command, person)
    watcher.publish(TOPIC, payload)
    id = json.loads(payload)["id"]
    return eventually(lambda: [reply for reply in watcher.records("reply") if reply["id"] == id])[0]


def test_each_command_acts_and_replies(start, app, members):
    watcher, running = start()
    assert ask(watcher, "suspend", "five")["ok"] and ask(watcher, "remove", members["Six"].id)["ok"]
    assert ask(watcher, "list")["people"] == [
        {"person": members["Five"].id, "name": "Five", "suspended": True}
    ]
    assert "Nobody is enrolled" in ask(watcher, "suspend", "Six")["error"]
    assert not ask(watcher, "explode")["ok"]
    assert ask(watcher, "unlock")["ok"] and running.await_event("granted").reason == "command"


def test_modes_are_set_by_command_and_a_lockdown_refuses_unlock(start):
    watcher, _ = start()
    assert ask(watcher, "lockdown", "site")["doors"] == {"porch": "lockdown"}
    assert "lockdown" in ask(watcher, "unlock")["error"]
    assert ask(watcher, "release")["doors"] == {"porch": "release"}
    assert ask(watcher, "lock")["ok"] and not ask(watcher, "unlock")["ok"]
    assert ask(watcher, "normal")["doors"] == {"porch": "normal"}


def test_home_assistants_key_works_the_door_and_nothing_else(start, app, members, caplog):
    watcher, running = start()
    package = controls_package(running.daemon.config)
    assert KEY not in json.dumps(package)
    templates = jinja2.Environment()
    templates.filters["to_json"] = json.dumps
    templates.globals |= {
        "now": datetime.now,
        "sha256": lambda text: hashlib.sha256(text.encode()).hexdigest(),
    }
    template = package["mqtt"][0]["lock"]["command_template"]
    for command, signing in (("remove", template.replace("''", "'Five'")), ("unlock", template)):
        watcher.publish(TOPIC, templates.from_string(signing).render(value=command))
    assert running.await_event("granted").reason == "command"
    assert app.person("Five") and caplog.text.count("signature is wrong") == 1
    assert home_assistant_key(KEY, "porch").encode() not in b"".join(watcher.payloads(""))


def dated(offset_s):
    plain = Command(f"id{offset_s}", int(time.time()) + offset_s, "unlock")
    return msgspec.json.encode(msgspec.structs.replace(plain, signature=plain.sign(KEY, "porch")))


def test_bad_commands_do_nothing_and_are_logged(start, caplog):
    watcher, running = start()
    good = signed_command(KEY, "porch", "unlock")
    watcher.publish(TOPIC, good, retain=True)
    for payload in (
        dated(-60),
        dated(60),
        good + b" " * 5000,
        signed_command("another key", "porch", "unlock"),
        signed_command(KEY, "another-door", "unlock"),
        signed_command(KEY, "porch", "list").replace(b"list", b"unlock"),
        b"unlock",
        b'{"id": "\xff"}',
    ):
        watcher.publish(TOPIC, payload)
    ask(watcher, "list")
    assert not running.of("granted") and caplog.text.count("was ignored") == 9
    assert all(
        cause in caplog.text for cause in ("retained", "stale", "larger", "signature", "malformed")
    )


def test_a_repeat_does_nothing_even_after_a_restart(start, caplog):
    payload, grants = signed_command(KEY, "porch", "unlock"), []
    for _ in range(2):
        watcher, running = start()
        watcher.publish(TOPIC, payload)
        watcher.publish(TOPIC, payload)
        ask(watcher, "list")
        running.stop()
        grants += running.of("granted")
    assert len(grants) == 1 and caplog.text.count("was ignored") == 3


def test_commands_are_off_by_default(start):
    watcher, running = start(command_key_file=None)
    watcher.publish(TOPIC, signed_command(KEY, "porch", "unlock"))
    watcher.publish("homeassistant/status", b"online")
    eventually(lambda: len(watcher.on("config")) == 2)
    running.stop()
    assert not running.of("granted") and not watcher.settle().on("reply")
