"""Follows each face with the landmark model, and calls the detector as seldom as it can."""

import itertools
import math

from edgeface.arrays import Picture
from edgeface.vision.detector import DOOR_RANGE
from edgeface.vision.finder import FaceFinder, overlaps
from edgeface.vision.geometry import Placement
from edgeface.vision.landmarks import Face
from edgeface.vision.motion import MotionGate

MOST_TRACKS = 16
_STILL_THERE = 0.5
_FOLLOWED_SPANS = 0.3
# Seconds between searches.
_SWEEP = 1.0
_WHEN_MOVING = 0.09
_BESIDE_A_FACE = 0.39
_FORGET_EVERY_SWEEPS = 4
_SMALLEST_WHEN_MOVING = 0.13  # Of the height. A smaller face waits for the next sweep.


class Tracker:
    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._gate = MotionGate()
        self._faces: dict[int, Face] = {}
        self._numbers = itertools.count(1)
        self._searched_s = self._swept_s = -math.inf
        self._sweeps = 0
        self._turned_down: list[Placement] = []

    def step(self, luma: Picture, now_s: float) -> dict[int, Face]:
        """The faces in view, by track number. A track says where a face went, never whose it is."""
        followed: dict[int, Face] = {}
        for number, before in self._faces.items():
            face = self._finder.landmarks.settle(luma, before.place, _FOLLOWED_SPANS)
            if face.presence > _STILL_THERE and not overlaps(face.place, list(followed.values())):
                followed[number] = face
        has_lost_one, self._faces = len(followed) < len(self._faces), followed
        found = sorted(self._search(luma, now_s, has_lost_one), key=lambda face: -face.place.span)
        for face in found[: MOST_TRACKS - len(followed)]:
            followed[next(self._numbers)] = face
        return followed

    def _search(self, luma: Picture, now_s: float, has_lost_one: bool) -> list[Face]:
        known = list(self._faces.values())
        is_sweep_due = has_lost_one or now_s - self._swept_s >= _SWEEP
        if not is_sweep_due and now_s - self._searched_s < (
            _BESIDE_A_FACE if known else _WHEN_MOVING
        ):
            return []
        if not self._gate.moved(luma, (face.place for face in known)) and not is_sweep_due:
            return []
        self._searched_s = now_s
        self._gate.accept()
        if not is_sweep_due:
            guesses = self._finder.detector.search(luma, _SMALLEST_WHEN_MOVING)
            return self._finder.confirm(luma, list(filter(self._gate.moved_at, guesses)), known)
        self._swept_s = now_s
        guesses = self._finder.detector.search(luma, DOOR_RANGE)
        found = self._finder.confirm(luma, [g for g in guesses if not self._is_furniture(g)], known)
        self._sweeps += 1
        turned_down = [guess for guess in guesses if not overlaps(guess, known + found)]
        self._turned_down = turned_down if self._sweeps % _FORGET_EVERY_SWEEPS else []
        return found

    def _is_furniture(self, guess: Placement) -> bool:
        """The last sweep turned it down, and it has not changed since the last search."""
        was_seen = any(guess.spans_from(old) < 0.3 for old in self._turned_down)
        return was_seen and not self._gate.moved_at(guess)
