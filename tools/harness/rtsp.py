"""A real RTSP server on loopback: GStreamer's, through the system's Python."""

import subprocess
from contextlib import contextmanager

from tools.harness.waiting import eventually, is_listening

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


def is_available():
    return not subprocess.run(["env", SYSTEM_PYTHON, "-c", IMPORTS], capture_output=True).returncode
