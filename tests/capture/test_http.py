import io
import itertools
import math
import ssl
import time

import cv2
import numpy as np
import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from edgeface import EdgefaceError
from edgeface.capture import http_camera, jpeg_stream
from edgeface.capture.jpeg_stream import JpegSplitter
from tests.support.cameras import PASSWORD, login_from_a_file, number_of, numbered, watching
from tools.harness.http_camera import serving
from tools.harness.waiting import eventually, free_port


def jpeg(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


def counting():
    return (jpeg(numbered(number % 1024)) for number in itertools.count()).__next__


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def url(port):
    return f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
@pytest.mark.parametrize("path", ["/stream", "/stream?chunked", "/snapshot?size=2"])
def test_streams_and_snapshots_with_either_login(port, url, tmp_path, path, scheme):
    with (
        serving(port, counting(), ("admin", PASSWORD), scheme) as server,
        watching(url + path, **login_from_a_file(tmp_path)) as camera,
    ):
        first = number_of(camera.frame())
        eventually(lambda: number_of(camera.frame()) > first)
        assert camera.frame().bgr.shape == (96, 160, 3) and not camera.faults.active
    assert {offer.split()[0] for offer in server.offers if offer} == {scheme}


@pytest.mark.parametrize(
    ("path", "password", "advice"),
    [
        ("/stream?pwd=hunter2", "hunter2", "refuses the user name or the password"),
        ("/", PASSWORD, "not of its page"),
        ("/nothing", PASSWORD, "nothing at that path"),
        ("/moved", PASSWORD, "redirects"),
    ],
)
def test_each_mistake_has_its_own_advice(port, url, tmp_path, path, password, advice):
    with (
        serving(port, counting(), ("admin", PASSWORD), "Digest"),
        watching(url + path, **login_from_a_file(tmp_path, password)) as camera,
    ):
        assert advice in camera.fault() and password not in camera.fault()


def test_a_camera_that_drops_comes_back(port, url):
    with watching(f"{url}/stream?pwd=hunter2") as camera:
        assert "cannot be reached" in camera.fault() and "hunter2" not in camera.fault()
        with serving(port, counting()):
            eventually(lambda: camera.frame() and not camera.faults.active)


def test_https_needs_a_certificate_that_is_trusted(port, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(port, counting(), tls=tls):
        with watching(f"https://127.0.0.1:{port}/stream") as camera:
            assert "ca_file" in camera.fault()
        with watching(f"https://127.0.0.1:{port}/stream", ca_file=tmp_path / "ca.pem") as camera:
            assert camera.frame().luma.shape == (96, 160)


def test_frames_that_nobody_asks_for_are_not_decoded(port, url, monkeypatch):
    decoded, decode = [], http_camera._decode
    monkeypatch.setattr(http_camera, "_decode", lambda *given: decoded.append(1) or decode(*given))
    sent = itertools.count()
    with (
        serving(port, lambda: jpeg(numbered(next(sent)))),
        watching(f"{url}/stream") as camera,
    ):
        eventually(lambda: next(sent) > 30)
        assert not decoded
        assert number_of(camera.frame()) > 20


def test_what_queued_behind_a_stall_is_dropped(port, url):
    numbers = itertools.count()

    def stalling():
        number = next(numbers)
        time.sleep(1.0 * (number == 8))
        return jpeg(numbered(number))

    seen = [0]
    with serving(port, stalling), watching(f"{url}/stream", most_late_s=0.2) as camera:
        while seen[-1] < 12:
            seen += map(number_of, filter(None, [camera.source.read(-math.inf)]))
    assert 8 not in seen


def test_pictures_that_are_too_large_are_refused(port, url, monkeypatch):
    header = bytearray(jpeg(numbered(1)))
    size_at = header.index(b"\xff\xc0") + 5
    header[size_at : size_at + 4] = b"\x20\x00\x20\x00"
    with serving(port, lambda: bytes(header)), watching(f"{url}/stream") as camera:
        assert "36 megapixels" in camera.fault()
    with pytest.raises(EdgefaceError, match="over 20 MB"):
        JpegSplitter().feed(bytes(header[:-2]) + bytes(jpeg_stream.MOST_BYTES))


def with_thumbnail():
    file = io.BytesIO()
    noise = np.random.default_rng(0).integers(256, size=(24, 24, 3), dtype=np.uint8)
    exif = b"Exif\0\0" + jpeg(noise[:8, :8])
    Image.fromarray(noise).save(file, "JPEG", exif=exif, progressive=True)
    return file.getvalue()


@given(st.lists(st.integers(1, 700), min_size=1), st.binary(max_size=40))
def test_pictures_come_out_whole_however_the_stream_is_cut(sizes, between):
    pictures = [with_thumbnail(), jpeg(numbered(5)), with_thumbnail()]
    stream = io.BytesIO(between.replace(b"\xd8", b"").join([b"", *pictures, b""]))
    splitter, chunks = JpegSplitter(), map(stream.read, itertools.cycle(sizes))
    assert [one for part in iter(chunks.__next__, b"") for one in splitter.feed(part)] == pictures


@given(
    st.lists(st.sampled_from([b"\xff\xd8\xff", b"\xff\xda", b"\xff\xd9", b"\xff", b"\0", b"\2"]))
)
def test_any_bytes_give_only_things_shaped_like_pictures(chunks):
    splitter = JpegSplitter()
    for one in (one for chunk in chunks for one in splitter.feed(chunk)):
        assert one.startswith(b"\xff\xd8") and one.endswith(b"\xff\xd9")
