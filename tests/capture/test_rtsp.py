import math
import signal
import threading
import time
from urllib.parse import quote

import pytest

from edgeface.capture.lateness import Lateness
from tests.support.cameras import PASSWORD, login_from_a_file, number_of, numbered, watching
from tools.harness.h264 import write_h264
from tools.harness.rtsp import is_available, serving
from tools.harness.waiting import eventually, free_port

FPS = 20
needs_server = pytest.mark.skipif(
    not is_available(),
    reason="needs python3-gi, gir1.2-gst-rtsp-server-1.0, gstreamer1.0-plugins-good",
)


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def url(port):
    return f"rtsp://127.0.0.1:{port}/door"


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    return write_h264(tmp_path_factory.mktemp("rtsp") / "v.mkv", map(numbered, range(1000)), FPS)


@needs_server
def test_a_stream_that_drops_is_a_fault_and_comes_back(port, url):
    with watching(url) as camera:
        for _ in range(2):
            assert "password" not in camera.fault()
            with serving(port):
                assert camera.frame().bgr.shape == (240, 320, 3)
                eventually(lambda: camera.frame() and not camera.faults.active)


@needs_server
def test_a_camera_that_offers_only_udp(port, url, counting):
    with serving(port, counting, udp_only=True), watching(url) as camera:
        first = number_of(camera.frame())
        eventually(lambda: number_of(camera.frame()) > first)
        assert not camera.faults.active


@needs_server
def test_any_password_works_and_a_wrong_one_is_named(port, url, counting, tmp_path, capfd):
    with serving(port, counting, login=("admin", PASSWORD)):
        with watching(url, **login_from_a_file(tmp_path)) as camera:
            assert camera.frame().luma.shape == (96, 160)
        with watching(url.replace("//", f"//admin:{quote(PASSWORD, safe='')}@")) as camera:
            assert camera.frame().luma.shape == (96, 160)
        with watching(url, **login_from_a_file(tmp_path, "hunter2")) as camera:
            assert "refuses the user name or the password" in camera.fault()
            assert "hunter2" not in camera.fault() + "".join(capfd.readouterr())
        with watching(url, **login_from_a_file(tmp_path, "#" * 41)) as camera:
            assert "too long a login" in camera.fault()
        with watching(url) as camera:
            assert "wants a login" in camera.fault()
        with watching(f"{url}bell") as camera:
            assert "nothing at that path" in camera.fault()


@needs_server
def test_a_key_frame_that_is_further_off_than_any_timeout(port, url, tmp_path):
    video = write_h264(tmp_path / "v.mkv", map(numbered, range(600)), FPS, g=str(7 * FPS))
    with serving(port, video, joins_late=True), watching(url) as camera:
        assert number_of(camera.frame()) >= 7 * FPS
        assert not camera.faults.active


@needs_server
def test_frames_held_up_by_a_stall_are_never_handed_over(port, url, counting):
    frames = []
    with serving(port, counting) as server, watching(url, most_late_s=0.3) as camera:
        frames += [camera.frame() for _ in range(10)]
        server.send_signal(signal.SIGSTOP)
        threading.Timer(1.5, server.send_signal, [signal.SIGCONT]).start()
        resumed_s = time.monotonic() + 1.5
        while sum(frame.time_s > resumed_s for frame in frames) < 5:
            frames += filter(None, [camera.source.read(-math.inf)])
    ages_s = [frame.time_s - number_of(frame) / FPS for frame in frames]
    assert max(ages_s[10:]) - min(ages_s[:10]) < 0.3 + 0.2


@pytest.mark.parametrize(
    ("stamp_at", "is_late"),
    [
        (lambda now_s: now_s * 0.99, False),
        (lambda now_s: now_s % 100, False),
        (lambda now_s: now_s + 50 * (now_s > 70), False),
        (lambda now_s: now_s * 0.9, True),
    ],
    ids=["a slow clock", "stamps that start again", "stamps that leap", "a starved link"],
)
def test_only_a_stream_that_falls_behind_is_late(stamp_at, is_late):
    lateness, worst_s = Lateness(), 0
    for now_s in (tick / 10 for tick in range(6000)):
        lateness.take(stamp_at(now_s), now_s)
        worst_s = max(worst_s, lateness.late_s(now_s))
    assert (worst_s > 1) == is_late
