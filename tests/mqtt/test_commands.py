import json
import time

import msgspec
import pytest

from edgeface import signed_command
from edgeface.config import DoorConfig
from edgeface.mqtt.commands import Command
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
    eventually(lambda: len(watcher.on("presence")) == 2)
    running.stop()
    assert not running.of("granted") and not watcher.settle().on("reply")
