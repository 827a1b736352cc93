"""Frames in, visits out."""

import math

from edgeface.capture.frame import Frame
from edgeface.identity.recogniser import Models, Probe
from edgeface.identity.visits import Visits
from edgeface.vision.tracking import Tracker

# Ten looks a second follow a face well. Just under 0.1, so that jitter does not cost a frame.
_RESTING_S = 0.095


class Pipeline:
    def __init__(self, models: Models, visits: Visits) -> None:
        self.visits = visits
        self.next_due_s = -math.inf  # Frames before this time need not be looked at.
        self._models = models
        self._tracker = Tracker(models.finder)

    def step(self, frame: Frame | None, now_s: float) -> None:
        """With no frame, time still passes."""
        if frame is None:
            self.visits.step({}, now_s)
            return
        faces = self._tracker.step(frame, now_s)
        probes = {track: Probe(self._models, frame, face) for track, face in faces.items()}
        self.visits.step(probes, now_s)
        self.next_due_s = now_s + (0 if self.visits.wants_next_frame else _RESTING_S)
