"""Frames in, visits out."""

import math

from edgeface.capture.frame import Frame
from edgeface.identity.recogniser import Models, Probe
from edgeface.identity.visits import Visits
from edgeface.vision.tracking import Tracker

# Ten looks a second follow a face well. Just under 0.1, so that jitter does not cost a frame.
_RESTING_S = 0.095


class Pipeline:
    """Finds and follows the faces of one camera, and keeps its visits up to date."""

    def __init__(self, models: Models, visits: Visits) -> None:
        self.visits = visits
        self.next_due_s = -math.inf  # Frames before this time need not be looked at.
        self.is_repeat = False  # The latest frame showed a face, exactly as the one before did.
        self._models = models
        self._tracker = Tracker(models.finder)
        self._rows: bytes | None = None  # Of the last frame, if it had a face.
        self._was_silent = False

    def step(self, frame: Frame | None, now_s: float) -> None:
        """With no frame, time still passes."""
        self.is_repeat = frame is not None and self._repeats(frame)
        # A frozen camera that is opened again sends its old picture, which is no new visit.
        self._was_silent = frame is None or (self._was_silent and self.is_repeat)
        if frame is None or self._was_silent:
            self.visits.step({}, now_s)
            return
        faces = self._tracker.step(frame, now_s)
        self._rows = _some_rows(frame) if faces else None
        probes = {track: Probe(self._models, frame, face) for track, face in faces.items()}
        self.visits.step(probes, now_s)
        self.next_due_s = max(
            now_s + (0 if self.visits.wants_next_frame else _RESTING_S),
            min(now_s + self._tracker.rest_s(frame), self.visits.needed_s),
        )

    def _repeats(self, frame: Frame) -> bool:
        """A working sensor's noise alters some pixels of every frame."""
        return self._rows is not None and not frame.may_repeat and _some_rows(frame) == self._rows


def _some_rows(frame: Frame) -> bytes:
    """Whole rows are far quicker to copy than scattered pixels."""
    return frame.given[::16].tobytes()
