"""Galleries of every size: the start, a search, and changes while frames go by."""

import shutil
import threading
import time

import numpy as np

from edgeface import Config
from edgeface.capture.frame import Frame
from edgeface.demo.scene import Appearance, Scene, photo_path
from edgeface.runtime.daemon import Daemon
from tools.bench.sites import crowd
from tools.bench.timing import command, seconds
from tools.data import face_sets
from tools.harness.clips import write_video
from tools.harness.tables import table


class _Paced:
    """A member who stays in view. It notes how long the loop takes to come back for each frame."""

    is_live = True

    def __init__(self):
        self.picture = Scene([Appearance(5, 1, 0, 9)], 9).draw(2)
        self.steps_s, self._gave_s = [], None

    def now_s(self):
        return time.monotonic()

    def read(self, _):
        if self._gave_s:
            self.steps_s.append(self.now_s() - self._gave_s)
        time.sleep(0.002)
        self._gave_s = self.now_s()
        return Frame.of(self.picture, self._gave_s)

    def close(self):
        pass


def measure(args, folder, templates):
    config, source, stop = Config(data_dir=folder), _Paced(), threading.Event()
    face_sets.lend_sface(args, folder)
    crowd(config, templates)
    write_video(folder / "one-frame.avi", [source.picture], 30)
    ready_s = seconds(lambda: command(folder, "run", "--source", folder / "one-frame.avi"), 3)
    with Daemon(config, source=source) as daemon:
        index = daemon.gallery.indexes["mlpg"]
        bar = daemon.shared.models.mlpg.calibration.bar(templates, 0.001, 1)
        search_s = seconds(lambda: index.match(index.templates[0], "", bar), 50)
        loop = threading.Thread(target=daemon.run, args=[stop])
        loop.start()

        def longest_step_ms(*commands):
            source.steps_s.clear()
            for arguments in commands:
                command(folder, *arguments)
                time.sleep(1)
            return f"{np.max(source.steps_s) * 1000:.1f}"

        time.sleep(1)
        remove, add = ("people", "remove", "--yes"), ("enroll", "New", photo_path(6, 1))
        steps = [
            longest_step_ms(*[["--help"]] * 4),
            longest_step_ms(*[(*remove, f"Person {number}") for number in (7, 8, 9)]),
            longest_step_ms(add, (*add[:2], photo_path(6, 2)), (*add[:2], photo_path(6, 3))),
        ]
        stop.set()
        loop.join()
    shutil.rmtree(folder)
    return [f"{templates:,}", f"{ready_s:.2f}", f"{search_s * 1000:.2f}", *steps]


def run(args, folder):
    header = ["Templates", "Start, name one frame and exit, s", "Search, ms"]
    header += ["Longest frame at rest, ms", "While removing people", "While adding"]
    rows = [measure(args, folder / "gallery", count) for count in (100, 10_000, 100_000)]
    table("Galleries", header, rows)
