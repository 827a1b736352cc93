"""The motion gate: has the scene changed since the detector last looked?"""

from collections.abc import Iterable

import cv2

from edgeface.arrays import Picture
from edgeface.vision.geometry import Placement, log_luma, shrink

_COLUMNS, _ROWS = 48, 36
_CHANGE = 0.12  # In log luma, so that a dim scene is watched as keenly as a bright one.
_LEAST_CELLS = 3  # The smallest face in range covers about nine.


class MotionGate:
    def __init__(self) -> None:
        self._reference: Picture | None = None
        self._latest: Picture | None = None

    def moved(self, luma: Picture, followed: Iterable[Placement]) -> bool:
        """Whether anything but the followed heads differs from the reference."""
        self._latest = log_luma(shrink(luma, _COLUMNS, _ROWS))
        if self._reference is None:
            return True
        changed = cv2.absdiff(self._latest, self._reference) > _CHANGE
        across, down = _COLUMNS / luma.shape[1], _ROWS / luma.shape[0]
        for place in followed:
            x, y, reach = place.centre.real, place.centre.imag, 2 * place.span
            rows = slice(max(int((y - 1.5 * reach) * down), 0), max(int((y + reach) * down) + 1, 0))
            columns = slice(
                max(int((x - reach) * across), 0), max(int((x + reach) * across) + 1, 0)
            )
            changed[rows, columns] = False
        return int(changed.sum()) >= _LEAST_CELLS

    def accept(self) -> None:
        """Make the picture last seen the reference."""
        self._reference = self._latest
