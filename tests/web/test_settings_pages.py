"""A first run, and changing settings, with no terminal."""

import contextlib
import gc
import http.client
import re
import secrets
import socket
import subprocess
import sys
import threading
import weakref

import pytest
from playwright.sync_api import expect

from edgeface import load_config
from edgeface.errors import EdgefaceError
from edgeface.runtime import supervisor as supervising
from edgeface.runtime.daemon import Daemon
from edgeface.runtime.serve import supervise
from edgeface.system.notify import is_service
from tests.support.web import PASSWORD, PHONE, Client, fill, looks_right, press, sees
from tools.harness import http_camera
from tools.harness.stage import FIVE, Stage, jpeg, portrait
from tools.harness.waiting import eventually, free_port, is_listening


def keep(page):
    press(page, "Keep")
    sees(page, "The settings are saved.")


def test_a_first_run(tmp_path, broker, subscribe, open_page, monkeypatch):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    port, camera_port, file, log = (
        free_port(),
        free_port(),
        tmp_path / "config.toml",
        tmp_path / "log",
    )
    file.write_text(
        f'# Ours.\ndevice = "porch"\n[web]\nlisten = "127.0.0.1:{port}"\n'
        f'[camera]\nsource = "http://127.0.0.1:{camera_port}/stream"  # In the hall.\n'
    )
    picture = jpeg(portrait(FIVE))
    command = [sys.executable, "-m", "edgeface", "run", "--config", file]
    with (
        http_camera.serving(camera_port, lambda: picture, ("viewer", "hunter2")),
        log.open("w") as written,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=written) as daemon,
    ):
        try:
            eventually(lambda: is_listening(port), 90)
            page = open_page(f"http://127.0.0.1:{port}/admin", PHONE)
            code = re.search(r"code: (\S+)", log.read_text())[1]
            fill(page, **{"Set-up": code}, New_password=PASSWORD, The_same=PASSWORD)
            looks_right(page, "setup")
            press(page, "Set password")

            press(page, "Next: camera")
            sees(page, "wants a login")
            fill(page, User_name="viewer", Password="hunter2")
            press(page, "Try these settings: Camera")
            expect(page.locator("#view img")).to_be_visible()
            sees(page, "New settings are on trial.")
            looks_right(page, "trial")
            assert "viewer" not in file.read_text()
            keep(page)

            press(page, "Next: first person")
            fill(page, Name="Five")
            press(page, "Add person")
            press(page, "Use the camera")
            press(page, "Yes, enrol this face")
            sees(page.locator("#outcomes"), "Added")

            press(page, "Next: broker")
            broker.stop()
            fill(page, Address=broker.url)
            press(page, "Try these settings: MQTT broker")
            expect(page.locator("#broker [role=alert]")).to_be_visible()
            broker.start()
            watcher = subscribe(broker)
            press(page, "Try these settings: MQTT broker")
            keep(page)
            eventually(lambda: watcher.records("event", "identified"))

            press(page, "Next: door")
            page.get_by_label("This camera is for").select_option("door")
            fill(page, Relay="17")
            press(page, "Try these settings: Door")
            sees(page, "A wrong guess would hold the door open")
            page.get_by_label("Level that unlocks").select_option(label="High")
            press(page, "Try these settings: Door")
            keep(page)
            press(page, "Finish")
            press(page, "Unlock: porch", confirm=True)
            sees(page, "Unlocked for 5 seconds.")
            eventually(lambda: watcher.records("event", "granted"))
            page.goto(f"http://127.0.0.1:{port}/admin/settings")
            looks_right(page, "settings")
            assert "hunter2" not in page.content() + file.read_text() + log.read_text()
        finally:
            daemon.terminate()
    assert daemon.returncode == 0 and "Traceback" not in log.read_text()
    assert load_config(file).door.relay_pin == 17
    assert "# Ours." in file.read_text() and "# In the hall." in file.read_text()


@pytest.fixture(params=["by hand", "as a service"])
def told_systemd(request, monkeypatch):
    """All that systemd has been told so far."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name, told = f"edgeface-test-{secrets.token_hex(4)}", []
        systemd.bind(f"\0{name}")
        systemd.settimeout(0.05)
        if request.param == "as a service":
            monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")

        def listen():
            while systemd.fileno() >= 0:
                with contextlib.suppress(OSError):
                    told.append(systemd.recv(1000))

        threading.Thread(target=listen, daemon=True).start()
        yield told


@pytest.fixture
def supervised(tmp_path, admin, told_systemd):
    """A client of a daemon that cannot start with a camera turned upside down."""
    port, file, stop = free_port(), tmp_path / "config.toml", threading.Event()
    file.write_text(f'device = "porch"\n[web]\nlisten = "127.0.0.1:{port}"\n')
    supervisor = supervising.Supervisor(file, load_config(file), lambda config: config)
    models = weakref.WeakSet()

    def start(config, standby):
        if config.camera.rotate == 180:
            raise EdgefaceError("This camera cannot be turned.")
        daemon = Daemon(config, source=Stage(), standby=standby, supervisor=supervisor)
        models.add(daemon.shared.models)
        return daemon

    thread = threading.Thread(target=supervise, args=(supervisor, stop, start))
    thread.start()
    admin.accounts.set_password(PASSWORD)
    eventually(lambda: is_listening(port))
    yield Client(port).log_in(), file, models
    stop.set()
    thread.join()


def settled(client, check):
    def ask():
        try:
            settings = client("GET", "/api/settings")[1]
        except (OSError, http.client.HTTPException):
            return None
        return not settings["restarting"] and check(settings) and settings

    return eventually(ask)


def test_settings_that_fail_or_are_abandoned_undo_themselves(supervised, told_systemd, monkeypatch):
    client, file, daemons_models = supervised
    before = file.read_text()
    assert client("PATCH", "/api/settings", {"camera.rotate": 180})[0] == 200
    undone = settled(client, lambda settings: settings["undone"])
    assert (
        "This camera cannot be turned." in undone["undone"]
        and undone["values"]["camera.rotate"] == 0
    )

    client("PATCH", "/api/settings", {"device": "hall"})
    trial = settled(client, lambda settings: settings["trial"])["trial"]
    assert client("GET", "/api/health")[1]["device"] == "hall"
    assert (
        client("PATCH", "/api/settings", {"device": "lobby", "was": {"device": "porch"}})[0] == 409
    )
    monkeypatch.setattr(supervising, "TRIAL_S", 0.2)
    client("PATCH", "/api/settings", {"camera.mirror": True})
    assert "Nobody pressed Keep" in settled(client, lambda settings: settings["undone"])["undone"]
    assert client("GET", "/api/health")[1]["device"] == "porch"
    assert client("POST", "/api/settings/keep", {"trial": trial["id"]})[0] == 409
    assert file.read_text() == before
    eventually(lambda: gc.collect() >= 0 and len(daemons_models) == 1)  # The others are let go.
    assert b"STOPPING=1" not in told_systemd and bool(told_systemd) == is_service()
