"""The exit button, on mock pins, when the service can do little or nothing else."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from gpiozero import Device

from edgeface import EdgefaceError, load_config
from edgeface.config import CameraConfig, DoorConfig, StationConfig
from edgeface.runtime import station
from edgeface.runtime.daemon import Daemon
from edgeface.runtime.last_pins import remember_pins
from edgeface.runtime.serve import await_config, serve
from tools.harness.waiting import eventually

DOOR = DoorConfig(relay_pin=17, relay_active="high", unlock_s=0.1, exit_button_pin=27)


def press_until_it_opens(history):
    eventually(history)
    button = Device.pin_factory.pin(27)
    eventually(lambda: button.pull == "up")
    for _ in range(100):  # One that is down as the lock first looks counts as stuck.
        for drive in (button.drive_high, button.drive_low):
            drive()
            time.sleep(0.15)
        if 1 in history():
            break
    eventually(lambda: history()[:3] == [0, 1, 0])


def test_it_works_while_the_daemon_cannot_start(history, config, monkeypatch, caplog):
    def start(_):
        raise EdgefaceError("The detector is damaged.")

    monkeypatch.setenv("NOTIFY_SOCKET", str(config.data_dir / "nobody"))
    config.data_dir.mkdir()
    stop = threading.Event()
    service = threading.Thread(target=serve, args=(config.changed(door=DOOR), stop, start))
    service.start()
    try:
        press_until_it_opens(history)
    finally:
        stop.set()
        service.join()
    assert "The detector is damaged." in caplog.text


def test_it_works_while_the_config_cannot_be_read(history, config, monkeypatch, tmp_path):
    monkeypatch.setenv("NOTIFY_SOCKET", str(config.data_dir / "nobody"))
    monkeypatch.setenv("STATE_DIRECTORY", str(config.data_dir))
    monkeypatch.setattr("edgeface.runtime.serve.RETRY_S", 0.05)
    config.data_dir.mkdir()
    yard = StationConfig(CameraConfig("rtsp://admin:secret@yard/"), DOOR)
    remember_pins(config.changed(stations={"yard": yard}))
    assert b"secret" not in (config.data_dir / "pins.json").read_bytes()

    (file := tmp_path / "default.toml").write_text("[door\n")
    stop = threading.Event()
    with ThreadPoolExecutor() as service:
        mended = service.submit(await_config, load_config, stop)
        try:
            press_until_it_opens(history)
            (draft := tmp_path / "draft").write_text('device = "mended"')
            draft.replace(file)
            assert mended.result(20).device == "mended"
        finally:
            stop.set()


def test_it_works_when_the_camera_and_the_rest_of_the_door_will_not_start(
    history, config, monkeypatch
):

    def refuse(*_, **__):
        raise EdgefaceError("The reader's key is missing.")

    monkeypatch.setenv("NOTIFY_SOCKET", str(config.data_dir / "nobody"))
    monkeypatch.setattr(station, "Terminal", refuse)
    camera = config.camera.changed(source="ftp://camera")
    with Daemon(config.changed(door=DOOR, camera=camera)) as daemon:
        press_until_it_opens(history)
        eventually(lambda: daemon.main.faults.active.keys() >= {"camera", "door"})
