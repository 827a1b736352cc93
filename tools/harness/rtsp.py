"""A real RTSP server on loopback: GStreamer's, through the system's Python."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.harness.waiting import eventually, is_listening

SYSTEM_PYTHON = "/usr/bin/python3"
IMPORTS = """import gi, json, sys
gi.require_versions(dict.fromkeys(("Gst", "GstRtsp", "GstRtspServer"), "1.0"))
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer as Rtsp"""
SERVER = """
port, launch, udp_only, login, joins_late = json.loads(sys.argv[1])
Gst.init(None)
server = Rtsp.RTSPServer(address="127.0.0.1", service=str(port))
stream = Rtsp.RTSPMediaFactory()
stream.set_launch(launch)
if udp_only:
    stream.set_protocols(GstRtsp.RTSPLowerTrans.UDP)
if login:
    guard, token = Rtsp.RTSPAuth(), Rtsp.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    guard.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    guard.add_digest(*login, token)
    server.set_auth(guard)
    rights = "viewer, media.factory.access=(boolean)true, media.factory.construct=(boolean)true"
    stream.add_role_from_structure(Gst.Structure.new_from_string(rights))
def skip_first(_, media):
    keep, drop = Gst.PadProbeReturn.OK, Gst.PadProbeReturn.DROP
    pad = media.get_element().get_by_name("pay0").get_static_pad("sink")
    pad.add_probe(Gst.PadProbeType.BUFFER, lambda _, at: keep if at.get_buffer().pts else drop)
if joins_late:
    stream.connect("media-configure", skip_first)
server.get_mount_points().add_factory("/door", stream)
server.attach()
GLib.MainLoop().run()"""
_BALL = (
    "videotestsrc is-live=1 pattern=ball ! video/x-raw,format=I420,width=320,height=240 "
    "! jpegenc ! rtpjpegpay name=pay0"
)


@contextmanager
def serving(
    port: int,
    video: Path | None = None,
    udp_only: bool = False,
    login: tuple[str, str] | None = None,
    joins_late: bool = False,
) -> Iterator[subprocess.Popen[bytes]]:
    """At /door: a ball in MJPEG, or H.264 from a Matroska file in real time.

    A viewer who joins late misses the first key frame.
    """
    launch = (
        f'filesrc location="{video}" ! matroskademux ! rtph264pay name=pay0' if video else _BALL
    )
    settings = json.dumps([port, launch, udp_only, login, joins_late])
    with subprocess.Popen([SYSTEM_PYTHON, "-c", IMPORTS + SERVER, settings]) as server:
        try:
            eventually(lambda: is_listening(port))
            yield server
        finally:
            server.kill()


def is_available() -> bool:
    return not subprocess.run(["env", SYSTEM_PYTHON, "-c", IMPORTS], capture_output=True).returncode
