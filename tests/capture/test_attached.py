"""Pi and USB cameras, with the hardware faked."""

import importlib.machinery
import json
import math
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edgeface import EdgefaceError
from edgeface.capture import usb_camera
from edgeface.capture.picamera import PiCamera
from edgeface.capture.usb_camera import UsbCamera
from edgeface.cli import main
from edgeface.config import CameraConfig
from tests.support.cameras import watching
from tests.support.picamera2 import Picamera2


@pytest.fixture
def pi(monkeypatch):
    kind = type("Picamera2", (Picamera2,), {})
    spec = importlib.machinery.ModuleSpec("picamera2", None)
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=kind, __spec__=spec))
    return kind


@pytest.fixture
def webcam(monkeypatch, tmp_path):
    """A Pi's devices with one webcam among them. Gives its path, and what OpenCV is asked for."""
    nodes = {10: ("codec", 0), 19: ("codec", 1), 2: ("usb1/1-1", 0), 3: ("usb1/1-1", 1)}
    for folder in ("sys/class/video4linux", "dev/v4l/by-id"):
        (tmp_path / folder).mkdir(parents=True)
    for number, (bus, index) in nodes.items():
        node = tmp_path / f"sys/devices/platform/{bus}/video{number}"
        node.mkdir(parents=True)
        (node / "index").write_text(f"{index}\n")
        (node / "name").write_text("C270 HD WEBCAM\n")
        (tmp_path / "sys/class/video4linux" / node.name).symlink_to(node)
        (tmp_path / "dev" / node.name).touch()
    path, asked = tmp_path / "dev/v4l/by-id/usb-046d-video-index0", {}
    path.symlink_to("../../video2")
    capture = SimpleNamespace(
        set=asked.__setitem__,
        retrieve=lambda: (True, np.zeros((48, 64, 3), np.uint8)),
        **dict.fromkeys(("isOpened", "grab", "release"), lambda: True),
    )
    monkeypatch.setattr(usb_camera, "ROOT", tmp_path)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: capture)
    return str(path), asked


def test_cameras_lists_each_once(pi, webcam, capsys):
    assert main(["cameras", "--json"]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [
        {"source": "picamera", "name": "imx219"},
        {"source": webcam[0], "name": "C270 HD WEBCAM"},
    ]


def test_with_only_a_webcam_it_is_the_default(pi, webcam):
    pi.attached = [pi.WEBCAM]
    with watching(None) as camera:
        assert camera.frame().bgr.shape == (48, 64, 3)
    with watching("picamera") as camera:
        assert "No Pi camera is attached" in camera.fault()


@pytest.mark.parametrize(("width", "height", "is_mjpeg"), [(640, 480, False), (1280, 720, True)])
def test_a_webcam_is_asked_for_mjpeg_where_usb_is_too_slow(webcam, width, height, is_mjpeg):
    path, asked = webcam
    UsbCamera(path, CameraConfig(width=width, height=height))
    assert (next(iter(asked.values())) == cv2.VideoWriter.fourcc(*"MJPG")) == is_mjpeg


@pytest.mark.parametrize("path", ["/dev/video63", "/dev/null"])
def test_opencv_adds_nothing_to_the_log(path, capfd):
    with pytest.raises(EdgefaceError, match=path):
        UsbCamera(path, CameraConfig())
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("trouble", [{"attached": []}, {"is_busy": True}])
def test_failed_opens_leak_no_descriptors(pi, trouble):
    for name, value in trouble.items():
        setattr(pi, name, value)
    before = len(list(Path("/proc/self/fd").iterdir()))
    for _ in range(50):
        with pytest.raises(EdgefaceError, match="Check its cable"):
            PiCamera(CameraConfig())
    assert len(list(Path("/proc/self/fd").iterdir())) < before + 10


def test_the_pi_camera_gives_luma_and_colour_without_the_padding(pi):
    with closing(PiCamera(CameraConfig(width=600, height=400))) as camera:
        for _ in range(10):
            camera.grab()
        frame = camera.retrieve(0)
    expected = np.full((400, 600, 3), pi.COLOUR_BGR, np.uint8)
    assert np.abs(frame.bgr.astype(int) - expected).max() <= 2
    assert np.abs(frame.luma.astype(int) - cv2.cvtColor(expected, cv2.COLOR_BGR2GRAY)).max() <= 2
    assert pi.latest.configuration["sensor"] == {"output_size": (1640, 1232)}
    assert (pi.latest.unreleased, pi.latest.is_open, frame.meter) == (0, False, None)


def test_the_pi_camera_is_focused_only_if_it_can_be(pi):
    PiCamera(CameraConfig(focus_m=0.5)).close()
    assert "LensPosition" not in pi.latest.configuration["controls"]
    pi.camera_controls = pi.camera_controls | {"LensPosition": (0, 15, 1)}
    PiCamera(CameraConfig(focus_m=0.5)).close()
    assert pi.latest.configuration["controls"]["LensPosition"] == 2


def test_a_backlit_face_is_exposed_for_until_it_has_gone(pi):
    pi.camera_controls = {"ExposureValue": (-8, 8, 0)}
    with closing(PiCamera(CameraConfig())) as camera:
        camera.grab()
        levels = []
        for tick in range(30):
            levels.append(40 * math.pow(2, pi.latest.controls.get("ExposureValue", 0) / 2.2))
            camera.retrieve(tick / 10).meter(levels[-1])
        assert levels == sorted(levels) and 75 <= levels[15] == levels[-1] <= 180
        for time_s in (4, 20):
            camera.retrieve(time_s)
        assert pi.latest.controls == {"ExposureValue": 0}


def test_a_loose_ribbon_cable_times_out_and_still_closes(pi):
    with closing(PiCamera(CameraConfig())) as camera:
        pi.latest.is_cable_loose = True
        with pytest.raises(EdgefaceError, match="Check its cable"):
            camera.grab()
    assert not pi.latest.is_open
