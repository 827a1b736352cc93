import math
import threading
from contextlib import closing, suppress

import cv2
import numpy as np
import pytest

from edgeface.capture.decoder import Decoder
from edgeface.capture.frame import EndOfVideo
from edgeface.capture.stillness import Stillness
from edgeface.capture.video import VideoFile
from edgeface.runtime.daemon import Daemon
from edgeface.vision.finder import FaceFinder
from edgeface.vision.tracking import Tracker
from tools.harness.h264 import write_h264
from tools.harness.stage import EMPTY, FIVE, SIX, portrait

FPS = 30
_GRAIN = np.random.default_rng(0).integers(30, 200, (45, 80), dtype=np.uint8)
ROOM = cv2.resize(_GRAIN, (640, 360), interpolation=cv2.INTER_CUBIC)
HEAD = portrait(FIVE, zoom=1.0)[140:270, 265:375]


def room_with_a_visit(arrival, frames, sways):
    for number in range(frames):
        picture, left = ROOM.copy(), 300 + round(8 * math.sin(number / 5)) * sways
        if arrival <= number < arrival + FPS:
            picture[100:230, left : left + 110] = HEAD
        yield picture


@pytest.fixture
def decoded(monkeypatch):
    calls, decode = [], Decoder._decode_one
    monkeypatch.setattr(Decoder, "_decode_one", lambda self: calls.append(1) or decode(self))
    return calls


def times_with_a_face(path):
    tracker, times_s = Tracker(FaceFinder()), []
    with closing(VideoFile(path)) as video, suppress(EndOfVideo):
        while frame := video.read(video.now_s() + 0.095):
            times_s += [frame.time_s] * len(tracker.step(frame, frame.time_s))
    return times_s


@pytest.mark.parametrize(
    ("arrival", "sways", "options"),
    [(227, True, {}), (240, False, {}), (227, True, {"bf": "3"})],
    ids=["between key frames", "motionless from a key frame on", "with reordered frames"],
)
def test_a_still_room_is_not_decoded_and_a_visit_is_seen_at_once(
    tmp_path, decoded, arrival, sways, options
):
    path = write_h264(tmp_path / "v.mp4", room_with_a_visit(arrival, 400, sways), FPS, **options)
    times_s = times_with_a_face(path)
    assert times_s[0] == pytest.approx(arrival / FPS + 0.1, abs=0.11) and len(times_s) >= 9
    assert len(decoded) < 400 / 3


def test_beside_a_named_face_frames_are_skipped_and_a_second_is_named_in_time(
    config, members, tmp_path, decoded
):
    def pictures():
        for number in range(4 * FPS):
            picture = np.roll(portrait(FIVE, x=0.25), number % 6, 1)
            picture[:, 330:] = (portrait(SIX, x=0.75) if number >= 79 else EMPTY)[:, 330:]
            yield picture

    video, named_s = VideoFile(write_h264(tmp_path / "v.mp4", pictures(), FPS)), []
    with Daemon(config, source=video) as daemon:
        daemon.outputs.add_sink(lambda entry: named_s.append((entry.event.name, video.now_s())))
        daemon.run(threading.Event())
    assert [name for name, _ in named_s] == ["Five", "Six", "Five", "Six"]
    assert named_s[1][1] - 79 / FPS < 0.5 and len(decoded) < 4 * FPS * 0.8


def test_a_constant_bit_rate_is_decoded_whole(tmp_path, decoded):
    rate = dict.fromkeys(("b", "maxrate", "bufsize"), "1M") | {"nal-hrd": "cbr"}
    path = write_h264(tmp_path / "v.mkv", room_with_a_visit(137, 180, True), FPS, **rate)
    assert times_with_a_face(path)[0] == pytest.approx(137 / FPS + 0.1, abs=0.11)
    assert len(decoded) > 180 * 0.9


def test_a_still_frame_that_is_asked_for_shows_the_present(tmp_path):
    ticking = (cv2.rectangle(ROOM.copy(), (0, 0), (3, 3), n // 50 * 90, -1) for n in range(150))
    with closing(VideoFile(write_h264(tmp_path / "v.mp4", ticking, FPS))) as video:
        frames = (video.read(tick / 10) for tick in range(45))
        *_, last = (frame for frame in frames if frame.is_still and frame.time_s < 3.3)
    assert last.luma[1, 1] == pytest.approx(180, abs=25)


def play(stillness, numbers, size_of, picture_of):
    """The numbers of the frames that were called still, of every third."""
    for number in numbers:
        is_key = number % FPS == 0
        stillness.take_packet(50_000 if is_key else size_of(number), is_key, number / FPS)
        if number % 3 == 0 and stillness.is_still:
            yield number
        elif number % 3 == 0:
            stillness.take_picture(picture_of(number))


def test_a_stream_whose_packets_hide_motion_is_no_longer_believed():
    def sliding(number):
        return np.roll(ROOM, number * (150 <= number < 300), 1)

    still = list(play(Stillness(), range(900), lambda _: 200, sliding))
    assert still[0] < FPS and still[-1] < 150 + 3 * FPS


def test_motion_from_the_start_is_not_learnt_as_stillness():
    sliding = play(Stillness(), range(300), lambda _: 900, lambda n: np.roll(ROOM, n // 4, 1))
    assert list(sliding) == []


def test_a_slight_but_lasting_growth_wakes_it():
    still = set(play(Stillness(), range(200), lambda n: 200 + 150 * (n > 155), lambda _: ROOM))
    assert 153 in still and {159, 162, 165} - still


def test_a_ticking_clock_soon_stops_waking_it():
    still = set(play(Stillness(), range(900), lambda n: 60 + 400 * (n % 31 == 5), lambda _: ROOM))
    assert len(still & set(range(300, 900))) >= 190
