"""Clocks for the benchmark: CPU a frame less decoding, wall time, and a command's peak memory."""

import contextlib
import math
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import cv2

from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.runtime.daemon import Daemon
from edgeface.store.database import Database


class Decoded:
    """A video whose decoding is timed, so that it can be taken off. Making luma is not taken off."""

    is_live = False

    def __init__(self, path):
        self._capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        self._fps = self._capture.get(cv2.CAP_PROP_FPS)
        self._decoding_s = 0.0
        self.number, self.bgr = -1, None
        self.spent_before_s = {}  # By the number of each frame that was read.

    def now_s(self):
        return self.number / self._fps

    def spent_s(self):
        """The whole process's CPU, every thread included."""
        return time.process_time() - self._decoding_s

    def advance(self, not_before_s=-math.inf):
        began = time.thread_time()
        while has_more := self._capture.grab():
            self.number += 1
            if self.now_s() >= not_before_s:
                break
        self.bgr = self._capture.retrieve()[1] if has_more else None
        self._decoding_s += time.thread_time() - began
        self.spent_before_s[self.number] = self.spent_s()
        return has_more

    def read(self, not_before_s):
        if not self.advance(not_before_s):
            raise EndOfVideo
        return Frame.of(self.bgr, self.now_s())

    def close(self):
        self._capture.release()

    def ms_per_frame(self, work):
        began = self.spent_s()
        work()
        return (self.spent_s() - began) * 1000 / (self.number + 1)


@dataclass
class Watched:
    ms_per_frame: float
    events: list  # Each with its frame's number and the CPU spent until then.
    spent_before_s: dict


def watch(config, video, repeat=3, keeps_learned=False, open_video=Decoded):
    """The real daemon on a video: the run of median cost. Each starts with nothing learned."""

    def once():
        with contextlib.closing(Database(config.data_dir)) as database, database.revising():
            database.query("DELETE FROM samples WHERE origin = 'learned' AND NOT ?", keeps_learned)
        source, events = open_video(video), []
        with Daemon(config, lambda event: None, source) as daemon:
            daemon.outputs.add_sink(
                lambda entry: events.append((entry.event, source.number, source.spent_s()))
            )
            ms = source.ms_per_frame(lambda: daemon.run(threading.Event()))
        return Watched(ms, events, source.spent_before_s)

    return sorted((once() for _ in range(repeat)), key=lambda run: run.ms_per_frame)[repeat // 2]


def seconds(job, repeat=1):
    def once():
        began = time.perf_counter()
        job()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(repeat))


def start(data_dir, *arguments, module="edgeface"):
    """As installed, with compiled bytecode."""
    environment = os.environ | {"EDGEFACE_DATA_DIR": str(data_dir), "PYTHONDONTWRITEBYTECODE": ""}
    line = [sys.executable, "-m", module, *map(str, arguments)]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(line, env=environment, **quiet)


def command(data_dir, *arguments):
    if status := start(data_dir, *arguments).wait():
        raise SystemExit(f"edgeface {arguments} exited with {status}.")


def memory_mb(process_id, kind="VmRSS"):
    """In 2**20 bytes, as a board's is. `VmHWM` is the peak; getrusage would count the parent's too."""
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(re.search(rf"{kind}:\s+(\d+)", status)[1]) / 1024


def seconds_and_peak_mb(process):
    began, peak_mb = time.perf_counter(), 0
    while process.poll() is None:
        with contextlib.suppress(OSError, TypeError):  # It has just ended.
            peak_mb = memory_mb(process.pid, "VmHWM")
        time.sleep(0.005)
    return time.perf_counter() - began, peak_mb
