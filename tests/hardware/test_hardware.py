"""The relay's real process and the real daemon, on gpiozero's mock pins."""

import os
import signal
import subprocess
import sys

import pytest
from gpiozero import Device

from edgeface import EdgefaceError
from edgeface.admin.actor import Actor
from edgeface.config import DoorConfig
from edgeface.hardware.input_device import INPUT_EVENT
from edgeface.hardware.relay import Relay
from tools.harness.stage import FIVE, head_turn
from tools.harness.waiting import eventually


@pytest.mark.parametrize(("active", "off", "on"), [("high", 0, 1), ("low", 1, 0)])
def test_no_pulse_at_start_one_when_asked_and_off_on_stopping(history, tmp_path, active, off, on):
    relay = Relay(17, active, tmp_path)
    assert history() == [off]
    assert relay.pulse(0.1)
    eventually(lambda: history() == [off, on, off])
    relay.pulse(600)
    relay.close()
    assert history() == [off, on, off, on, off]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGABRT, signal.SIGSTOP])
def test_a_daemon_that_dies_or_freezes_in_mid_pulse_leaves_it_locked(history, tmp_path, ending):
    script = f"""if True:
        from edgeface.hardware.relay import Relay
        relay = Relay(17, "high", ".")
        print(relay.pulse({0.5 if ending == signal.SIGSTOP else 600}), flush=True)
        input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as daemon:
        assert daemon.stdout.readline() == b"True\n"
        daemon.send_signal(ending)
        eventually(lambda: history() == [0, 1, 0])
        daemon.kill()


def test_a_killed_relay_process_is_replaced_and_the_relay_released(history, config, start_daemon):
    running = start_daemon(
        config.changed(door=DoorConfig(relay_pin=17, relay_active="high", unlock_s=60))
    )
    running.daemon.main.unlock(Actor("key", "mqtt"))
    running.daemon.main.door._wiring._relay._process.kill()
    running.await_event("recovered")
    assert history() == [0, 1, 0]


def test_the_exit_button_works_while_recognition_hangs(history, config, start_daemon):
    door = DoorConfig(
        relay_pin=17, relay_active="low", unlock_s=0.2, exit_button_pin=27, led_pin=22
    )
    running = start_daemon(config.changed(door=door))
    running.stage.is_hung = True
    Device.pin_factory.pin(27).drive_low()
    running.await_event("exit_button")
    eventually(lambda: (history(), history(22)) == ([1, 0, 1], [0, 1, 0]))


def test_face_turn_and_keypad_open_the_door_and_all_records_agree(
    history, config, app, members, broker, subscribe, start_daemon, tmp_path
):
    app.update("Five", pin="2580")
    app.remove("Six")  # With no PIN and no SFace, they would be a fault.
    os.mkfifo(tmp_path / "keypad")
    keypad = os.open(tmp_path / "keypad", os.O_RDWR)
    door = DoorConfig(relay_pin=17, relay_active="high", unlock_s=0.2, keypad=tmp_path / "keypad")
    watcher, running = (
        subscribe(broker),
        start_daemon(config.changed(door=door, mqtt=broker.settings())),
    )
    running.stage.show(*[head_turn(FIVE)[0]] * 3, *head_turn(FIVE))
    eventually(lambda: running.daemon.main.state.prompt.step == "pin")
    assert history() == [0]
    for code in (80, 76, 71, 14, 72, 82, 96):  # 2 5 7 Backspace 8 0 Enter
        os.write(keypad, INPUT_EVENT.pack(0, 0, 1, code, 1) + INPUT_EVENT.pack(0, 0, 1, code, 0))
    granted = running.await_event("granted")
    running.stop()
    os.close(keypad)
    assert history() == [0, 1, 0] and granted.reason == "face_and_pin"
    assert [event.type for event in app.events()] == ["identified", "granted", "left"]
    assert watcher.settle().payloads("event") == [event.to_json() for event in app.events()]


def test_without_a_pi_the_relay_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "no-such-driver")
    with pytest.raises(EdgefaceError, match="python3-lgpio"):
        Relay(17, "high", tmp_path)


def test_a_door_with_no_proof_says_how_to_mend_it(config, start_daemon, caplog):
    start_daemon(config.changed(door=DoorConfig()))
    assert "edgeface models install sface" in caplog.text
