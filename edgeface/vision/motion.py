"""The motion gate: where has the scene changed since the detector last looked?"""

from collections.abc import Iterable

import cv2
import numpy as np

from edgeface.arrays import Picture
from edgeface.vision.geometry import Placement, log_luma, shrink

_COLUMNS, _ROWS = 48, 36
_CHANGE = 0.12  # In log luma, so that a dim scene is watched as keenly as a bright one.
_LEAST_CELLS = 3  # The smallest face in range covers about nine.


class MotionGate:
    def __init__(self) -> None:
        self._reference = self._latest = np.zeros((_ROWS, _COLUMNS), np.float32)
        self._changed = np.ones((_ROWS, _COLUMNS), bool)
        self._cells_per_px = (1.0, 1.0)

    def moved(self, luma: Picture, followed: Iterable[Placement]) -> bool:
        """Whether anything but the followed heads differs from the reference."""
        self._cells_per_px = _COLUMNS / luma.shape[1], _ROWS / luma.shape[0]
        self._latest = log_luma(shrink(luma, _COLUMNS, _ROWS))
        self._changed = cv2.absdiff(self._latest, self._reference) > _CHANGE
        elsewhere = self._changed.copy()
        for place in followed:
            elsewhere[self._cells(place, reach_spans=2.5)] = False
        return int(np.count_nonzero(elsewhere)) >= _LEAST_CELLS

    def moved_at(self, place: Placement) -> bool:
        return bool(self._changed[self._cells(place, reach_spans=0.8)].any())

    def accept(self) -> None:
        """Make the picture last seen the reference."""
        self._reference = self._latest

    def _cells(self, place: Placement, reach_spans: float) -> tuple[slice, slice]:
        def between(middle: float, scale: float) -> slice:
            reach = reach_spans * place.span
            return slice(
                max(int((middle - reach) * scale), 0), max(int((middle + reach) * scale) + 1, 0)
            )

        across, down = self._cells_per_px
        return between(place.centre.imag, down), between(place.centre.real, across)
