"""What the cost follows: an empty room, pixels, faces, and each stage by itself."""

import itertools
import threading
import time

from edgeface import Config
from edgeface.capture.frame import Frame
from edgeface.capture.live import LiveSource
from edgeface.doctor.speed import stage_times_ms
from edgeface.faults import Faults
from edgeface.identity.recogniser import Models
from edgeface.runtime.daemon import Daemon
from tools.bench import recordings
from tools.bench.recordings import FPS, FULL_HD, NINTH_HD, VGA
from tools.bench.timing import watch
from tools.data import face_sets
from tools.harness.tables import table

_LIVE_S = 20


class _Replay:
    """A camera that gives decoded pictures in real time."""

    def __init__(self, pictures):
        self._pictures = itertools.cycle(pictures)

    def grab(self):
        time.sleep(1 / FPS - time.monotonic() % (1 / FPS))

    def retrieve(self, time_s):
        return Frame.of(next(self._pictures), time_s)

    def close(self):
        pass


def live_ms(config, video):
    """Here the threads that wake by the clock count in full, and caches go cold between frames."""
    pictures = list(itertools.islice(recordings.frames_of(video), 20))
    source, stop = LiveSource(lambda: _Replay(pictures), Faults(emit=None)), threading.Event()
    with Daemon(config, lambda event: None, source) as daemon:
        threading.Timer(_LIVE_S, stop.set).start()
        began_s = time.process_time()
        daemon.run(stop)
        return (time.process_time() - began_s) * 1000 / (_LIVE_S * FPS)


def run(args, folder):
    config = recordings.nuaa(args).gallery(args, folder / "scenes", with_sface=True)

    def row(title, videos, measure=lambda *given: watch(*given).ms_per_frame):
        return [title, *(f"{measure(config, video):.3f}" if video else "" for video in videos)]

    stills = [recordings.still(args, size) for size in (VGA, FULL_HD)]
    rows = [row("A still room", stills), row("The same, in real time", stills, live_ms)]
    for title, faces in (("One face, always in view", 1), ("Five faces", 5)):
        rows.append(row(title, [recordings.group(args, faces, s) for s in (NINTH_HD, FULL_HD)]))
    rows.append(
        row("People who face away; 10 frames a second", [recordings.passers_by(args), None])
    )
    table("Scenes, in CPU ms a frame", ["Scene", "About 640 px wide", "1080p"], rows)
    stages = stage_times_ms(Models(Config(data_dir=face_sets.with_sface(args))))
    table("Stages", ["Stage", "CPU ms"], [[name, f"{ms:.2f}"] for name, ms in stages.items()])
