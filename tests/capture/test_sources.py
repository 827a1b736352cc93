import math
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edgeface import EdgefaceError
from edgeface.capture import live
from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.capture.live import LiveSource
from edgeface.capture.picamera import PiCamera
from edgeface.capture.sources import open_source
from edgeface.config import CameraConfig
from edgeface.faults import Faults
from tests.support.picamera2 import Picamera2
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
        ("http://u:p@x/", "unlike http://x"),
    ],
)
def test_a_wrong_source_stops_the_start(faults, name, message):
    with pytest.raises(EdgefaceError, match=message):
        open_source(CameraConfig(source=name), faults)


@pytest.fixture
def pi(monkeypatch):
    made = Picamera2()
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=lambda: made))
    return made


def test_the_pi_camera_gives_luma_and_colour_without_the_padding(pi):
    with closing(PiCamera(CameraConfig(width=600, height=400))) as camera:
        for _ in range(10):
            camera.grab()
        frame = camera.retrieve(0)
    expected = np.full((400, 600, 3), pi.COLOUR_BGR, np.uint8)
    assert np.abs(frame.bgr.astype(int) - expected).max() <= 2
    assert np.abs(frame.luma.astype(int) - cv2.cvtColor(expected, cv2.COLOR_BGR2GRAY)).max() <= 2
    assert pi.configuration["sensor"] == {"output_size": (1640, 1232)}
    assert (pi.unreleased, pi.is_closed) == (0, True)


def test_the_pi_camera_is_focused_only_if_it_can_be(pi):
    PiCamera(CameraConfig(focus_m=0.5)).close()
    assert "LensPosition" not in pi.configuration["controls"]
    pi.camera_controls = pi.camera_controls | {"LensPosition": (0, 15, 1)}
    PiCamera(CameraConfig(focus_m=0.5)).close()
    assert pi.configuration["controls"]["LensPosition"] == 2


def test_a_loose_ribbon_cable_times_out_and_still_closes(pi):
    with closing(PiCamera(CameraConfig())) as camera:
        pi.is_cable_loose = True
        with pytest.raises(EdgefaceError, match="Check its cable"):
            camera.grab()
    assert pi.is_closed
