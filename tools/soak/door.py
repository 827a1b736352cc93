"""The process that is soaked: the real daemon, with a scripted camera and a wall clock that leaps.

It prints each event, and obeys each line of stdin, answering with an empty line.
"""

import logging
import math
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import time_machine

from edgeface import EdgefaceError, load_config
from edgeface.capture import live
from edgeface.capture.frame import Frame
from edgeface.demo.scene import Appearance, Scene
from edgeface.mqtt import link
from edgeface.runtime import safekeeping
from edgeface.runtime.daemon import Daemon
from edgeface.store import clock, journal
from edgeface.system import memory

FPS, FRAMES_A_VISIT, _FRAMES_IN_VIEW = 30, 100, 40
VISITORS = (5, 6, 11, 10, 5, 12, 6)  # ORL's numbers, in turn.
_PLACES = ((0.5, 2.0), (0.3, 1.3), (0.7, 1.6))


def _picture(*cast):
    return cv2.cvtColor(Scene(cast, 9).draw(2), cv2.COLOR_GRAY2BGR)


class Script:
    """A camera on its own fast clock. It waits for its reader, and for more visits to be ordered."""

    def __init__(self):
        self.number = self.last = 0
        self.must_fail = False
        self.reader_waits = lambda: None
        self._empty = _picture()
        self._views = {
            (who, place): _picture(Appearance(who, 6, 0, 9, *place))
            for who in set(VISITORS)
            for place in _PLACES
        }
        self.idle_s = 0.0

    def now_s(self):
        return self.number / FPS + self.idle_s

    def grab(self):
        if self.must_fail:
            self.must_fail = False
            raise EdgefaceError("The camera was unplugged.")
        self.reader_waits()
        if self.number < self.last:
            self.number += 1
        else:
            time.sleep(0.001)
            self.idle_s += 1 / FPS

    def retrieve(self, time_s):
        visit, frame = divmod(self.number - 1, FRAMES_A_VISIT)
        view = self._views[VISITORS[visit % len(VISITORS)], _PLACES[visit % len(_PLACES)]]
        picture = np.copy(view if frame < _FRAMES_IN_VIEW else self._empty)
        picture[0, 0] = math.floor(time_s * FPS) % 251  # Or it would count as frozen.
        return Frame.of(picture, time_s)

    def close(self):
        pass


class ScriptedSource(live.LiveSource):
    def __init__(self, script):
        self.now_s, self._script = script.now_s, script

    def start(self, faults):
        self._script.reader_waits = self._await_reader
        super().__init__(lambda: self._script, faults)

    def read(self, not_before_s):
        with self._changed:
            self._changed.notify_all()
            return super().read(not_before_s)

    def _await_reader(self):
        with self._changed:
            self._changed.wait_for(lambda: self._wanted_from_s is not None and not self._frame, 1)


def obey(script, stop):
    traveller = None
    for line in sys.stdin:
        order, amount = line.split()
        if order == "visits":
            script.last += int(amount) * FRAMES_A_VISIT
        elif order == "unplug":
            script.must_fail = True
        elif order == "leap":
            if traveller:
                traveller.stop()
            traveller = time_machine.travel(datetime.now(UTC) + timedelta(days=float(amount)))
            traveller.start()
        while script.number < script.last or script.must_fail:
            time.sleep(0.002)
        say(b"")
    stop.set()


def say(line):
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def main():
    """Weeks of waiting are cut short: reconnecting is prompt, and an hour of pruning takes less."""
    live.RETRY_S, link._RETRY_S, journal.PRUNE_EVERY_S = 0.005, (0.005,), float(sys.argv[2])
    safekeeping.LOG_EVERY_S = float(sys.argv[2])
    safekeeping._REST_PER_WORK = 0
    clock.kernel_is_synchronised = lambda: False  # As after the clock is set by hand.
    logging.disable()
    memory.share_one_heap()
    config, script, stop = load_config(sys.argv[1]), Script(), threading.Event()
    source = None if config.camera.source else ScriptedSource(script)
    with Daemon(config, lambda event: say(event.to_json()), source) as daemon:
        if source:
            source.start(daemon.main.faults)
        threading.Thread(target=obey, args=(script, stop), daemon=True).start()
        daemon.run(stop)


if __name__ == "__main__":
    main()
