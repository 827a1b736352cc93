import math
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from edgeface import EdgefaceError
from edgeface.capture import live
from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.capture.live import LiveSource
from edgeface.capture.sources import open_source
from edgeface.config import CameraConfig
from edgeface.faults import Faults
from tools.harness.clips import write_video
from tools.harness.waiting import eventually, free_port


@pytest.fixture
def faults():
    events = []
    made = Faults(lambda type, **_: events.append(type))
    made.events = events
    return made


class Webcam:
    """Each frame's pixels hold its number."""

    def __init__(self):
        self.number, self.state = 0, "working"

    def open(self):
        if self.state == "unplugged":
            raise EdgefaceError("It does not open.")
        return self

    def grab(self):
        time.sleep(0.005)
        while self.state == "hung":
            time.sleep(0.01)
        if self.state == "unplugged":
            raise EdgefaceError("It stopped.")
        if self.state == "buggy":
            raise ValueError("from deep in a driver")
        self.number += self.state != "frozen"

    def retrieve(self, time_s):
        return Frame(np.full((32, 32), self.number + 100), None, time_s)

    def close(self):
        pass


def test_a_slow_reader_gets_the_newest_frame(faults):
    camera = Webcam()
    with closing(LiveSource(camera.open, faults)) as source:
        eventually(lambda: source.read(-math.inf))
        eventually(lambda: camera.number > 30)
        newest = camera.number
        assert eventually(lambda: source.read(-math.inf)).luma[0, 0] - 100 >= newest


@pytest.mark.parametrize("trouble", ["unplugged", "hung", "frozen", "buggy"])
def test_a_failed_camera_is_one_fault_and_recovers(faults, trouble, monkeypatch):
    assert max(live.SILENT_S, live.FROZEN_S) < 10
    for name in ("SILENT_S", "FROZEN_S", "RETRY_S"):
        monkeypatch.setattr(live, name, 0.3)
    camera = Webcam()
    with closing(LiveSource(camera.open, faults)) as source:
        eventually(lambda: source.read(-math.inf))
        faults.events.clear()
        camera.state = trouble
        eventually(lambda: [source.read(-math.inf)] and faults.events)
        camera.state = "working"
        eventually(lambda: source.read(-math.inf) and not faults.active)
    assert faults.events[:2] == ["fault", "recovered"]


def test_a_stream_that_is_down_never_shows_its_password(faults, capfd, caplog):
    url = f"rtsp://admin:p%40ss@127.0.0.1:{free_port()}/live?token=p%40ss"
    with closing(open_source(CameraConfig(source=url), faults)):
        assert "rtsp://127.0.0.1" in eventually(lambda: faults.active)["camera"]
    assert "p%40ss" not in "".join(capfd.readouterr()) + caplog.text


def test_a_video_keeps_its_own_time_and_can_be_aimed(faults, tmp_path):
    picture = np.zeros((120, 160), np.uint8)
    picture[:60, :80] = 200
    write_video(tmp_path / "v.avi", [picture] * 20, fps=10)
    aim = CameraConfig(
        source=str(tmp_path / "v.avi"), rotate=90, mirror=True, region=(0, 0, 0.5, 0.5)
    )
    with closing(open_source(aim, faults)) as source:
        frames = [source.read(time_s) for time_s in (-math.inf, -math.inf, 1.45)]
        assert [frame.time_s for frame in frames] == pytest.approx([0, 0.1, 1.5])
        assert frames[0].bgr.shape == (80, 60, 3) and frames[0].luma.mean() > 190
        with pytest.raises(EndOfVideo):
            source.read(5)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.mp4", "no video file"),
        ("pyproject.toml", "not a video"),
        ("ftp://u:p@127.0.0.1/", r"unlike ftp://127\.0\.0\.1\.$"),
        ("rtsp://admin:pass#word@127.0.0.1/", "password_file"),
        ("http://admin:pass/word@127.0.0.1/", "password_file"),
        ("rtsp://", "not like rtsp://host"),
    ],
)
def test_a_wrong_source_stops_the_start(faults, name, message):
    with pytest.raises(EdgefaceError, match=message):
        open_source(CameraConfig(source=name), faults)


def test_a_dead_camera_is_logged_once_for_each_way_it_fails(faults, monkeypatch, caplog):
    for name in ("SILENT_S", "RETRY_S", "_PATIENCE_S"):
        monkeypatch.setattr(live, name, 0.001)
    tries = []

    def fail():
        tries.append(1)
        raise EdgefaceError(["It does not open.", "It stopped."][len(tries) % 2])

    with closing(LiveSource(fail, faults)) as source:
        eventually(lambda: faults.active)
        eventually(lambda: source.read(-math.inf) is None and len(tries) > 30)
    assert caplog.messages == ["It stopped.", "It does not open."] and faults.events == ["fault"]


def test_no_library_for_streams_is_loaded_without_one(tmp_path):
    write_video(tmp_path / "v.avi", [np.zeros((120, 160), np.uint8)] * 5, fps=10)
    script = """import sys; from edgeface.cli import main
print(main(["run", "--source", sys.argv[1]]), {"av", "requests"} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "v.avi"], capture_output=True)
    assert done.stdout == b"0 set()\n"
