"""Handicaps a face for looking common: grey, blurred or side-lit faces all drift the same way."""

import numpy as np

from edgeface.arrays import Floats

_NEAREST = 16
_SHARE = 0.4


class Cohort:
    """The centres of clusters of many people's faces. An empty one gives no handicap."""

    def __init__(self, stored: bytes) -> None:
        self._values = np.frombuffer(stored, "<f2", len(stored) // 2).astype(np.float32)

    def template(self, vector: Floats) -> Floats:
        """A unit vector, followed by its handicap."""
        handicap = 0.0
        if len(self._values):
            likeness = self._values.reshape(-1, len(vector)) @ vector
            handicap = _SHARE * float(np.sort(likeness)[-_NEAREST:].sum()) / _NEAREST
        return np.append(vector, np.float32(handicap))
