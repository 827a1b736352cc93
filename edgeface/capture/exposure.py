"""Exposes for the face. By itself a camera exposes for the whole scene, bright doorway and all."""

import math

_GOOD_LEVELS = 75, 180
_TARGET_LEVEL = 115
_GAMMA = 2.2
_LEAST_STOPS, _MOST_STOPS = -2.0, 3.0
_LARGEST_STEP_STOPS = 1.0
_SETTLES_S = 0.4
_KEPT_FOR_S = 10.0


class FaceExposure:
    """Says how many stops to add to the camera's own exposure."""

    def __init__(self) -> None:
        self._stops = 0.0
        self._level: float | None = None
        self._changed_s = self._face_s = -math.inf

    def meter(self, level: float) -> None:
        """The brightness of a face, from 0 to 255. For any thread."""
        self._level = level

    def step(self, now_s: float) -> float | None:
        """The new number of stops, or None to leave it."""
        level, self._level = self._level, None
        stops = self._stops
        if level is not None:
            self._face_s = now_s
            is_good = _GOOD_LEVELS[0] <= level <= _GOOD_LEVELS[1]
            if not is_good and now_s - self._changed_s >= _SETTLES_S:
                lacking = _GAMMA * math.log2(_TARGET_LEVEL / max(level, 1))
                stops += min(max(lacking, -_LARGEST_STEP_STOPS), _LARGEST_STEP_STOPS)
                stops = min(max(stops, _LEAST_STOPS), _MOST_STOPS)
        elif now_s - self._face_s > _KEPT_FOR_S:
            stops = 0.0
        if stops == self._stops:
            return None
        self._stops, self._changed_s = stops, now_s
        return stops
