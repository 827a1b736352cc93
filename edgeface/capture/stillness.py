"""Tells from the sizes of a stream's packets that nothing moves, so that they need no decoding.

What a still scene costs is learnt from pictures that were decoded, and those also show whether
motion makes packets larger at all. Where it does not, no packet is ever called still.
"""

import math
from collections import deque

import cv2
import numpy as np

from edgeface.arrays import Picture

# Packets may exceed their usual size by this much. More adds up, until it wakes the decoder.
_SLACK_SHARE, _SLACK_BYTES = 0.25, 10
_WAKING_SHARE, _WAKING_BYTES = 1.5, 100  # Of a large usual packet.
# A clock in the picture adds a burst now and then. This much of a key frame is put down to that.
_MOST_BURST_OF_A_KEY = 0.01
# A key frame is looked at if its size changes by several times what is usual, within these shares.
_KEY_JITTERS, _LEAST_KEY_CHANGE, _MOST_KEY_CHANGE = 4, 0.0005, 0.01
# At a constant bit rate, a still scene fills its packets with noise or padding, and a small figure
# adds nothing that can be seen. The median still packet may be this share of a key frame's.
_MOST_OF_A_KEY = 0.02
_LEAST_PLACES, _MOST_PLACES = 8, 600
_RECENT_PLACES = 8
# A picture is looked at whatever the packets say: at a key frame, which is cheapest, or else anywhere.
_CHECK_AT_KEY_S, _CHECK_ANYWHERE_S = 2.5, 10.0
_AWAKE_S = 0.15  # After a change, so that the next look shows whether it goes on.
_CALM_S = 0.4
_COLUMNS, _ROWS = 64, 36
_CHANGED_LEVELS = 12
_LEAST_CHANGED_CELLS, _CLEARLY_MOVING_CELLS = 2, 6
_MOST_HIDDEN_LOOKS = 4
_DISTRUST_S = 60.0


class Stillness:
    """Give it every packet's size, and every picture that is decoded."""

    def __init__(self) -> None:
        self._usual: list[float] = []  # Bytes by place after a key frame: early ones are larger.
        self._waking_bytes = self._median_bytes = self._later_bytes = math.inf
        self._unlearnt: deque[tuple[float, int, int]] = deque(maxlen=_MOST_PLACES)
        self._place = self._key_bytes = self._seen_key_bytes = self._hidden_looks = 0
        self._excess = self._burst_bytes = self._key_jitter = self._now_s = 0.0
        self._has_grown = self._is_due = False  # Each since the last look.
        self._looked_s = self._changed_s = self._distrusted_s = -math.inf
        self._cells: Picture | None = None
        self._calm_cells: Picture | None = None

    @property
    def is_still(self) -> bool:
        """Nothing can have changed since the last look."""
        return (
            not (self._has_grown or self._is_due)
            and self._median_bytes <= self._key_bytes * _MOST_OF_A_KEY
            and self._now_s - self._changed_s > _AWAKE_S
            and self._now_s - self._distrusted_s > _DISTRUST_S
        )

    def take_packet(self, size: int, is_key: bool, time_s: float) -> None:
        self._now_s, unseen_s = time_s, time_s - self._looked_s
        if is_key:
            allowed = min(self._key_jitter * _KEY_JITTERS + _LEAST_KEY_CHANGE, _MOST_KEY_CHANGE)
            has_changed = abs(size - self._seen_key_bytes) > size * allowed
            self._is_due |= has_changed or unseen_s >= _CHECK_AT_KEY_S
            jitter = min(abs(size - self._key_bytes) / size, _MOST_KEY_CHANGE / 2)
            self._key_jitter += (jitter - self._key_jitter) * 0.4
            self._place, self._key_bytes = 0, size
            return
        usual = self._usual[self._place] if self._place < len(self._usual) else self._later_bytes
        # The slack of one large packet must not swallow what many small ones have added.
        extra = max(size - usual * (1 + _SLACK_SHARE) - _SLACK_BYTES, -self._waking_bytes / 4)
        self._excess = max(self._excess + extra, 0)
        if self._excess > self._waking_bytes:
            self._excess, self._has_grown = self._waking_bytes, True
        self._is_due |= unseen_s >= _CHECK_ANYWHERE_S
        self._unlearnt.append((time_s, self._place, size))
        self._place += 1

    def take_picture(self, luma: Picture) -> None:
        """The picture of the latest packet."""
        cells = _cells_of(luma)
        if _count_changed(cells, self._cells) < _CLEARLY_MOVING_CELLS or self._has_grown:
            self._hidden_looks = 0
        elif self._median_bytes < math.inf:
            self._hidden_looks += 1
        if self._hidden_looks >= _MOST_HIDDEN_LOOKS:
            self._distrusted_s = self._now_s
        # Against the picture at the last change, so that slow motion adds up.
        if _count_changed(cells, self._calm_cells) >= _LEAST_CHANGED_CELLS:
            self._calm_cells, self._changed_s = cells, self._now_s
            self._unlearnt.clear()
        self._learn()
        self._cells, self._looked_s, self._seen_key_bytes = cells, self._now_s, self._key_bytes
        self._has_grown = self._is_due = False

    def _learn(self) -> None:
        """From packets that had calm after them too: motion begins before it can be seen."""
        usual, unlearnt = self._usual, self._unlearnt
        if not unlearnt or self._now_s - unlearnt[0][0] < _CALM_S:
            return
        while unlearnt and self._now_s - unlearnt[0][0] >= _CALM_S:
            _, place, size = unlearnt.popleft()
            if place < len(usual):  # Quick to fall and slow to rise, which errs towards waking.
                self._burst_bytes = max(self._burst_bytes * 0.995, size - usual[place])
                step = min(size - usual[place], usual[place] + _WAKING_BYTES)
                usual[place] += step * (0.25 if step > 0 else 0.4)
            elif place < _MOST_PLACES:
                usual += [size] * (place + 1 - len(usual))
        if len(usual) >= _LEAST_PLACES:
            by_size = sorted(usual)
            self._median_bytes = by_size[len(usual) // 2]
            self._later_bytes = sum(usual[-_RECENT_PLACES:]) / _RECENT_PLACES
            large = min(by_size[len(usual) * 7 // 8], self._median_bytes * 3)
            burst = min(self._burst_bytes, self._key_bytes * _MOST_BURST_OF_A_KEY)
            self._waking_bytes = max(large, burst) * _WAKING_SHARE + _WAKING_BYTES


def _cells_of(luma: Picture) -> Picture:
    points = cv2.resize(luma, (_COLUMNS * 4, _ROWS * 4), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(points, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)


def _count_changed(cells: Picture, before: Picture | None) -> int:
    if before is None:
        return cells.size
    return int(np.count_nonzero(cv2.absdiff(cells, before) > _CHANGED_LEVELS))
