import math
import threading
from contextlib import closing

import av
import numpy as np
import pytest

from edgeface import EdgefaceError
from edgeface.capture.frame import EndOfVideo
from edgeface.capture.strobe import LitFrames
from edgeface.capture.video import VideoFile
from edgeface.config import DoorConfig
from edgeface.runtime.daemon import Daemon
from tests.support.cameras import number_of, numbered
from tools.harness.clips import Clip, write_video
from tools.harness.h264 import write_h264
from tools.harness.stage import EMPTY, FIVE, head_turn, portrait

KINDS = {
    "plain.mp4": {},
    "reordered.mp4": {"bf": "3", "b-pyramid": "normal"},
    "open.mkv": {"bf": "2", "x264-params": "open-gop=1:b-adapt=0"},
    "refreshed.ts": {"intra-refresh": "1"},
    "raw.h264": {},
    "hevc.mp4": {"codec": "libx265", "bf": "3", "x265-params": "log-level=none:pools=none"},
}


def frames_in(path, step_s=-math.inf):
    with closing(VideoFile(path)) as video:
        try:
            while True:
                yield from filter(None, [video.read(video.now_s() + step_s)])
        except EndOfVideo:
            return


@pytest.mark.parametrize("step_s", [-math.inf, 0.11, 1.33])
@pytest.mark.parametrize("name", KINDS)
def test_each_picture_comes_with_its_own_time(tmp_path, name, step_s):
    path = write_h264(tmp_path / name, map(numbered, range(110)), 25, **KINDS[name])
    shown = [(frame.time_s, number_of(frame)) for frame in frames_in(path, step_s)]
    assert shown[-1][1] >= 109 - max(step_s, 0) * 25 * (1 + name.startswith("refreshed"))
    assert [round(time_s * 25) for time_s, _ in shown] == [number for _, number in shown]


def test_a_phone_s_video_is_turned_upright_and_keeps_its_levels(tmp_path):
    upright = np.dstack([portrait(FIVE) // share for share in (3, 2, 1)])
    with av.open(tmp_path / "v.mp4", "w") as file:
        stream = file.add_stream("libx264", 10, width=480, height=640)
        stream.set_display_rotation(-90)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(np.rot90(upright).copy(), "bgr24")))
        file.mux(stream.encode())
    [frame] = frames_in(tmp_path / "v.mp4")
    assert np.abs(frame.bgr.astype(int) - upright).mean() < 3
    assert np.abs(frame.luma - upright @ [0.114, 0.587, 0.299]).mean() < 2


def written(path):
    noise = np.random.default_rng(0).integers(8, size=(60, 96, 160), dtype=np.uint8)
    pictures = [numbered(number) + grain for number, grain in enumerate(noise)]
    (write_video if path.suffix == ".avi" else write_h264)(path, pictures, 10)
    return path.read_bytes()


def holed(content):
    third = len(content) // 3
    return content[:third] + bytes(third // 2) + content[third + third // 2 :]


@pytest.mark.parametrize("spoil", [lambda content: content[: len(content) * 3 // 4], holed])
@pytest.mark.parametrize("name", ["v.avi", "v.mp4", "v.mkv"])
def test_a_damaged_video_is_read_as_far_as_it_goes_and_then_says_so(tmp_path, name, spoil):
    path, numbers = tmp_path / name, []
    content = written(path)
    assert len(list(frames_in(path))) == 60
    path.write_bytes(spoil(content))
    with pytest.raises(EdgefaceError, match="cut short or damaged"):
        numbers.extend(map(number_of, frames_in(path)))
    assert numbers[-1] == 59 if spoil is holed else numbers[-1] > 35


def test_damage_is_noticed_in_a_part_that_is_never_decoded(tmp_path):
    path = tmp_path / "v.mp4"
    path.write_bytes(holed(written(path)))
    with pytest.raises(EdgefaceError, match="cut short or damaged"):
        list(frames_in(path, step_s=100))


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, codec):
    with av.open(tmp_path / "v.mkv", "w") as file:
        video = file.add_stream(codec, 10, width=160, height=96)
        audio = file.add_stream("pcm_s16le", 8000, layout="mono")
        for number in range(10):
            file.mux(video.encode(av.VideoFrame.from_ndarray(numbered(number), "gray")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        file.mux([*video.encode(), *audio.encode(silence), *audio.encode()])
    assert number_of(list(frames_in(tmp_path / "v.mkv"))[-1]) == 9


def test_run_reports_what_it_saw_in_a_cut_video_and_exits_1(edgeface, members, tmp_path):
    path = write_h264(tmp_path / "v.mp4", [portrait(FIVE)] * 60, 10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    done = edgeface("run", "--source", path, "--json")
    assert [event["type"] for event in done.records] == ["identified", "left"]
    assert done.status == 1 and "cut short or damaged" in done.err


@pytest.mark.parametrize("unlit_share", [0.03, 0.4])
@pytest.mark.parametrize("phase", [0, 1])
@pytest.mark.parametrize("fps", [15, 30])
def test_strobing_infrared_gives_one_visit_in_either_phase(
    config, members, fps, phase, unlit_share
):
    lit = [EMPTY // 8] * fps + [portrait(FIVE)] * 3 * fps
    unlit = [EMPTY // 8] * fps + [(portrait(FIVE) * unlit_share).astype(np.uint8)] * 3 * fps
    clip = Clip((n / fps, (lit, unlit)[(n + phase) % 2][n]) for n in range(len(lit)))
    events = []
    with Daemon(config, events.append, LitFrames(clip)) as daemon:
        daemon.run(threading.Event())
    assert [(event.type, event.name) for event in events] == [
        ("identified", "Five"),
        ("left", "Five"),
    ]


@pytest.mark.parametrize("phase", [0, 1])
def test_a_turn_under_strobing_infrared_opens_the_door(sface, config, members, phase):
    lit = [EMPTY] * 3 + head_turn(FIVE) + [EMPTY] * 30
    pictures = [one for picture in lit for one in (picture, picture // 12)][phase:]
    source, events = LitFrames(Clip((n / 30, one) for n, one in enumerate(pictures))), []
    with Daemon(config.changed(door=DoorConfig(cued=False)), events.append, source) as daemon:
        daemon.run(threading.Event())
    assert [event.type for event in events if event.visit] == ["identified", "granted", "left"]


def test_a_reader_of_every_frame_gets_just_the_lit_ones_and_all_of_a_dark_scene():
    def times_s(pictures):
        source = LitFrames(Clip((number / 30, one) for number, one in enumerate(pictures)))
        return [round(source.read(-math.inf).time_s * 30) for _ in range(20)]

    assert times_s([EMPTY // 9, portrait(FIVE)] * 20) == list(range(1, 40, 2))
    assert times_s([EMPTY] * 5 + [EMPTY // 9] * 15) == list(range(20))
