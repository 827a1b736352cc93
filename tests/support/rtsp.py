"""Against a real RTSP server on loopback: GStreamer's, through the system's Python."""

import math
import subprocess
from contextlib import closing, contextmanager

import pytest

from edgeface.capture.sources import open_source
from edgeface.config import CameraConfig
from edgeface.faults import Faults
from tests.support.waiting import eventually, free_port, is_listening

SYSTEM_PYTHON = "/usr/bin/python3"
IMPORTS = """import gi
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer"""
SERVER = """
Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="{port}")
stream = GstRtspServer.RTSPMediaFactory()
stream.set_launch(
    "videotestsrc is-live=1 pattern=ball ! video/x-raw,format=I420,width=320,height=240 "
    "! jpegenc ! rtpjpegpay name=pay0"
)
server.get_mount_points().add_factory("/door", stream)
server.attach()
GLib.MainLoop().run()"""


@contextmanager
def serving(port):
    with subprocess.Popen([SYSTEM_PYTHON, "-c", IMPORTS + SERVER.format(port=port)]) as server:
        try:
            eventually(lambda: is_listening(port))
            yield
        finally:
            server.kill()


def test_a_stream_that_drops_is_a_fault_and_comes_back():
    if subprocess.run(["env", SYSTEM_PYTHON, "-c", IMPORTS], capture_output=True).returncode:
        pytest.skip("needs python3-gi, gir1.2-gst-rtsp-server-1.0 and gstreamer1.0-plugins-good")
    port, faults = free_port(), Faults(emit=None)
    with closing(
        open_source(CameraConfig(source=f"rtsp://127.0.0.1:{port}/door"), faults)
    ) as source:
        for _ in range(2):
            eventually(lambda: [source.read(-math.inf)] and "camera" in faults.active)
            with serving(port):
                assert eventually(lambda: source.read(-math.inf)).bgr.shape == (240, 320, 3)
                eventually(lambda: source.read(-math.inf) and not faults.active)
