import socket
import sqlite3
import subprocess
import sys
import threading

import pytest

from edgeface import EdgefaceError
from edgeface.demo.scene import photo_path
from edgeface.store import journal
from edgeface.store.database import StorageError
from edgeface.store.history import History
from tools.harness.clips import write_video
from tools.harness.stage import EMPTY, FIVE, SIX, TEN, film, portrait
from tools.harness.waiting import eventually


def test_people_come_and_go_while_it_runs(config, app, members, start_daemon):
    running = start_daemon(config)
    running.stage.show(portrait(TEN))
    running.await_event("unknown")
    app.enroll("Ten", photo_path(TEN, 1))
    assert running.await_event("identified").name == "Ten"
    app.remove("Ten")
    running.stage.show(EMPTY)
    assert running.await_event("left", 2).name is None
    running.stage.show(portrait(TEN))
    running.await_event("unknown", 2)
    assert len(running.of("identified")) == 1


def test_a_second_daemon_needs_another_device_name(config, start_daemon):
    start_daemon(config)
    with pytest.raises(EdgefaceError, match="already running"):
        start_daemon(config)
    start_daemon(config.changed(device="back"))


def test_the_api_runs_a_video_and_keeps_its_events(app, members, tmp_path):
    write_video(tmp_path / "v.avi", [picture for _, picture in film((portrait(SIX), 1))], 15)
    heard = []
    app.run(str(tmp_path / "v.avi"), on_event=heard.append, stop=threading.Event())
    assert [(event.type, event.name) for event in heard] == [("identified", "Six"), ("left", "Six")]
    assert list(app.events("six")) == heard


def test_a_full_disk_is_reported_and_loses_nothing(config, app, members, start_daemon):
    running = start_daemon(config)
    database = running.daemon.outputs.journal._database
    database.query(f"PRAGMA max_page_count = {database.query('PRAGMA page_count')[0][0]}")
    for _ in range(500):
        running.daemon.outputs.emit("test")
    assert running.await_event("fault").reason == "storage"
    running.stage.show(portrait(FIVE))
    running.await_event("identified")
    database.query("PRAGMA max_page_count = 1000000")
    running.await_event("recovered")
    running.stop()
    assert list(app.events()) == running.events


def test_what_memory_cannot_hold_is_counted(config, app, start_daemon, monkeypatch):
    def refuse(*_, **__):
        raise StorageError(sqlite3.OperationalError("disk I/O error"))

    monkeypatch.setattr(journal, "MOST_UNWRITTEN", 20)
    running = start_daemon(config)
    with monkeypatch.context() as broken:
        broken.setattr(History, "append", refuse)
        for _ in range(100):
            running.daemon.outputs.emit("test")
        running.await_event("fault")
    gap = running.await_event("gap")
    running.stop()
    assert len(list(app.events())) + gap.count == len(running.events)


def test_systemd_hears_ready_then_a_watchdog_fed_only_by_the_loop(
    config, start_daemon, monkeypatch, tmp_path
):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = f"edgeface-test-{tmp_path.name}-{id(systemd)}"
        systemd.bind("\0" + address)
        systemd.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + address)
        monkeypatch.setenv("WATCHDOG_USEC", "200000")
        running = start_daemon(config)
        assert [systemd.recv(100) for _ in range(3)] == [
            b"READY=1\nSTATUS=Running.",
            *[b"WATCHDOG=1"] * 2,
        ]
        running.stage.is_hung = True
        systemd.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(20):
                systemd.recv(100)
        running.stop()
        assert eventually(lambda: systemd.recv(100) == b"STOPPING=1")


def test_telemetry_is_off_and_light_commands_load_no_models():
    script = """if True:
        import os, sys
        os.environ["ORT_DISABLE_TELEMETRY"] = "0"
        from edgeface.cli import main
        main(["people", "list"])
        print(os.environ["ORT_DISABLE_TELEMETRY"], {"onnxruntime", "cv2", "numpy"} & set(sys.modules))"""
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert out.splitlines()[-1] == "1 set()"
