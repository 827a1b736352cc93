"""CPU time a frame, less decoding."""

import math
import threading
import time

import cv2

from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.daemon import Daemon
from tools import nuaa_video


class Decoded:
    """A video whose decoding is timed, so that it can be taken off. Making luma is not taken off."""

    is_live = False

    def __init__(self, path):
        self._capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        self.frames, self.decoding_s, self.bgr = 0, 0.0, None

    def now_s(self):
        return self.frames / nuaa_video.FPS

    def advance(self, not_before_s=-math.inf):
        began = time.thread_time()
        while (
            has_more := self._capture.grab()
        ) and self.now_s() + 1 / nuaa_video.FPS < not_before_s:
            self.frames += 1
        self.frames += has_more
        self.bgr = self._capture.retrieve()[1] if has_more else None
        self.decoding_s += time.thread_time() - began
        return has_more

    def read(self, not_before_s):
        if not self.advance(not_before_s):
            raise EndOfVideo
        return Frame.of(self.bgr, self.now_s())

    def close(self):
        self._capture.release()

    def ms_per_frame(self, work):
        """The whole process's CPU, every thread included."""
        began = time.process_time()
        work()
        return (time.process_time() - began - self.decoding_s) * 1000 / self.frames


def edgeface_ms(config, video):
    source = Decoded(video)
    with Daemon(config, lambda event: None, source) as daemon:
        return source.ms_per_frame(lambda: daemon.run(threading.Event()))
