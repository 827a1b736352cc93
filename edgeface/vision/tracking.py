"""Follows each face with the landmark model, and calls the detector as seldom as it can."""

import itertools
import math
from collections.abc import Iterable

from edgeface.capture.frame import Frame
from edgeface.vision.detector import DOOR_RANGE, LEAST_SCORE, usable_range
from edgeface.vision.finder import FaceFinder, overlaps
from edgeface.vision.geometry import Box, Placement
from edgeface.vision.hints import skin_level
from edgeface.vision.landmarks import Face
from edgeface.vision.motion import Change, MotionGrid

MOST_TRACKS = 16
_STILL_THERE = 0.5
_FOLLOWED_SPANS = 0.3
# Seconds between searches: of everything, finely where anything changed, and quickly where much did.
_WHOLE_EVERY_S = 4.0
_FINE_EVERY_S = 1.0
_WHOLE_AND_FAR_EVERY_S = 30.0  # Far faces in a large frame are else left to the fine search.
_QUICK_EVERY_S = 0.09
# A face that scores lower, or is a smaller share of the height, waits for a more thorough search.
_FINE_LEAST_SCORE = 0.2
_QUICK_LEAST_SCORE, _QUICK_SMALLEST = 0.3, 0.13
_QUICK_LEAST_CELLS = 3  # The smallest face in range covers about nine.
_BESIDE_A_FACE_EVERY_S = 0.39  # Its owner's hands and shadow would else keep the detector busy.
_FAR_SPAN_SHARE = 0.03  # Of the height: near the end of door range.
# A face can go unwatched for as long as it would take to move or turn this far.
_SAFE_SPANS, _SAFE_DEG = 0.3, 10.0
_LONGEST_REST_S = 0.39
_LONGEST_WAIT_FOR_KEY_S = 0.5


class Tracker:
    """The faces before one camera, from frame to frame."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._faces: dict[int, Face] = {}
        self._numbers = itertools.count(1)
        self._whole_s = self._fine_s = self._quick_s = -math.inf
        self._looked_s = self._far_s = -math.inf
        self._moved, self._elapsed_s = math.inf, 0.0  # Between the last two looks.
        self._seen: tuple[MotionGrid, MotionGrid] | None = (
            None  # By the last fine and quick searches.
        )

    def step(self, frame: Frame, now_s: float) -> dict[int, Face]:
        """The faces in view, by track number. A track says where a face went, never whose it is."""
        if frame.is_still and not self._faces and self._seen:
            if self._fine_s >= self._looked_s:
                return {}  # With the picture never asked for, it is never decoded.
            self._fine_s = -math.inf  # What last moved may be a face that only this search finds.
        self._elapsed_s, self._looked_s = now_s - self._looked_s, now_s
        followed: dict[int, Face] = {}
        for number, before in self._faces.items():
            face = self._finder.landmarks.settle(frame.picture, before.place, _FOLLOWED_SPANS)
            if face.presence > _STILL_THERE and not overlaps(face.place, list(followed.values())):
                followed[number] = face
            elif before.place.span < _FAR_SPAN_SHARE * len(frame.picture):
                self._far_s = -math.inf
        moves = [_movement(self._faces[number], face) for number, face in followed.items()]
        has_lost_one, self._faces = len(followed) < len(self._faces), followed
        found = self._search(frame, now_s, has_lost_one)
        self._moved = max(moves) if moves and not found else math.inf
        found.sort(key=lambda face: -face.place.span)
        for face in found[: MOST_TRACKS - len(followed)]:
            followed[next(self._numbers)] = face
        if frame.meter and followed:
            nearest = max((face.place for face in followed.values()), key=lambda place: place.span)
            frame.meter(skin_level(frame.picture, nearest))
        return followed

    def rest_s(self, frame: Frame) -> float:
        """How long the faces of the last step can go unwatched. A key frame is worth a wait."""
        if self._moved == math.inf:  # No face, or a new one.
            return 0.0
        if 0 < frame.key_in_s < _LONGEST_WAIT_FOR_KEY_S and self._moved < 0.5:
            return frame.key_in_s
        rest_s = min(self._elapsed_s / self._moved, _LONGEST_REST_S)
        until_the_wait_s = frame.key_in_s - _LONGEST_WAIT_FOR_KEY_S
        return min(rest_s, until_the_wait_s) if until_the_wait_s > 0 else rest_s

    def _search(self, frame: Frame, now_s: float, has_lost_one: bool) -> list[Face]:
        is_whole_due = now_s - self._whole_s >= _WHOLE_EVERY_S
        if self._seen is None or has_lost_one:
            return self._search_whole(
                frame, now_s, _FINE_LEAST_SCORE if self._seen else LEAST_SCORE
            )
        is_fine_due = now_s - self._fine_s >= _FINE_EVERY_S
        every_s = _BESIDE_A_FACE_EVERY_S if self._faces else _QUICK_EVERY_S
        is_quick_due = now_s - self._quick_s >= every_s
        if self._faces and (is_whole_due or is_fine_due):
            is_quick_due = False
        # Whoever has just come is not kept waiting by a more thorough search.
        if is_quick_due and (found := self._search_quickly(frame, *self._seen, now_s)):
            return found
        if is_whole_due and (found := self._search_whole(frame, now_s, LEAST_SCORE)):
            return found
        is_fine_due = now_s - self._fine_s >= _FINE_EVERY_S
        return self._search_finely(frame, self._seen[0], now_s) if is_fine_due else []

    def _search_whole(self, frame: Frame, now_s: float, least_score: float) -> list[Face]:
        self._whole_s = self._quick_s = now_s
        grid, smallest = MotionGrid(frame.given), usable_range(frame.picture)
        if self._seen and smallest < DOOR_RANGE and now_s - self._far_s < _WHOLE_AND_FAR_EVERY_S:
            self._seen, smallest = (self._seen[0], grid), DOOR_RANGE
        else:
            self._seen, self._fine_s, self._far_s = (grid, grid), now_s, now_s
        guesses = self._finder.detector.search(frame.picture, smallest, None, least_score)
        return self._confirm(frame, guesses)

    def _search_finely(self, frame: Frame, before: MotionGrid, now_s: float) -> list[Face]:
        change = Change(before, grid := MotionGrid(frame.given))
        self._fine_s, window = now_s, change.outside(self._heads(), least_cells=1)
        if window is None:
            return []
        self._quick_s, self._seen = now_s, (grid, grid)
        guesses = self._finder.detector.search(
            frame.picture, usable_range(frame.picture), window, _FINE_LEAST_SCORE
        )
        return self._confirm(frame, filter(change.touches, guesses))

    def _search_quickly(
        self, frame: Frame, fine: MotionGrid, before: MotionGrid, now_s: float
    ) -> list[Face]:
        change = Change(before, grid := MotionGrid(frame.given))
        window = change.outside(self._heads() + self._bodies(len(frame.given)), _QUICK_LEAST_CELLS)
        if window is None:
            return []
        self._quick_s, self._seen = now_s, (fine, grid)
        guesses = self._finder.detector.search(
            frame.picture, _QUICK_SMALLEST, window, _QUICK_LEAST_SCORE
        )
        return self._confirm(frame, filter(change.touches, guesses))

    def _confirm(self, frame: Frame, guesses: Iterable[Placement]) -> list[Face]:
        return self._finder.confirm(frame.picture, list(guesses), list(self._faces.values()))

    def _heads(self) -> list[Box]:
        return [face.place.around(2.5) for face in self._faces.values()]

    def _bodies(self, height: int) -> list[Box]:
        """Someone in front of another's chest, as a child may be, waits for a fine search."""
        return [
            face.place.around(3.5)._replace(
                top=face.place.centre.imag + 1.5 * face.place.span, bottom=height
            )
            for face in self._faces.values()
        ]


def _movement(before: Face, now: Face) -> float:
    """As a share of what is safe between two looks."""
    turn_deg = math.hypot(now.yaw_deg - before.yaw_deg, now.pitch_deg - before.pitch_deg)
    return max(now.place.spans_from(before.place) / _SAFE_SPANS, turn_deg / _SAFE_DEG, 1e-3)
