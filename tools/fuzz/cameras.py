"""What cameras and recordings send."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from random import Random

import cv2

from edgeface import EdgefaceError
from edgeface.capture.frame import EndOfVideo
from edgeface.capture.jpeg_stream import JpegSplitter
from edgeface.capture.video import VideoFile
from tools.fuzz.mutations import damaged, flipped
from tools.fuzz.site import Attempt
from tools.harness.h264 import write_h264
from tools.harness.stage import FIVE, jpeg, portrait

_SMALL = cv2.resize(portrait(FIVE), (160, 120))


@contextlib.contextmanager
def mjpeg(_: Path) -> Iterator[Attempt]:
    """However a stream is cut into pieces it gives the same pictures, and it recovers from damage."""
    picture = jpeg(_SMALL)
    part = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + picture + b"\r\n"
    longest_segment = part * math.ceil(3 * 2**16 / len(part))

    def attempt(rng: Random) -> None:
        stream, splitter = damaged(rng, part * 2) + longest_segment, JpegSplitter()
        size = rng.choice((97, 1460, 65536))
        found = [j for at in range(0, len(stream), size) for j in splitter.feed(stream[at:][:size])]
        assert found == JpegSplitter().feed(stream) and found[-1] == picture
        if found[:2] != [picture] * 2:
            raise EdgefaceError("damaged")

    yield attempt


@contextlib.contextmanager
def videos(folder: Path) -> Iterator[Attempt]:
    """H.264 in each container, with frames skipped as the daemon skips them."""
    pictures = [_SMALL] * 20 + [_SMALL[:, ::-1].copy(), _SMALL] * 10
    files = [write_h264(folder / f"sound.{kind}", pictures, 10) for kind in ("mp4", "mkv", "ts")]

    def attempt(rng: Random) -> None:
        sound = rng.choice(files)
        file = sound.with_stem("damaged")
        file.write_bytes(rng.choice((damaged, flipped))(rng, sound.read_bytes()))
        with contextlib.closing(VideoFile(file)) as video, contextlib.suppress(EndOfVideo):
            while frame := video.read(video.now_s() + rng.choice((0, 0.1, 1.5))):
                assert frame.luma.shape == frame.bgr.shape[:2]

    yield attempt
