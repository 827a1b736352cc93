"""How far a stream has fallen behind, from when its packets were stamped and when they came."""

import math

_DRIFT = 0.02  # A camera's clock may run this much slower than ours.
_JUMP_S = 1.0  # Stamps that go back by more than reordering explains have started again.


class Lateness:
    """Counts from the quickest that any packet has come, so a delay that was always there is unseen."""

    def __init__(self) -> None:
        self._offset_s = math.inf
        self._stamp_s = -math.inf
        self._came_s = 0.0

    def take(self, stamp_s: float, now_s: float) -> None:
        if stamp_s < self._stamp_s - _JUMP_S:
            self._offset_s, self._stamp_s = math.inf, -math.inf
        self._stamp_s = max(stamp_s, self._stamp_s)
        allowed_s = self._offset_s + _DRIFT * (now_s - self._came_s)
        self._offset_s, self._came_s = min(allowed_s, now_s - self._stamp_s), now_s

    def late_s(self, now_s: float) -> float:
        """The age of the latest packet's picture."""
        return now_s - self._stamp_s - self._offset_s if self._offset_s < math.inf else 0.0
