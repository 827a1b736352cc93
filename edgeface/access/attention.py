"""Whom the door attends to: the nearest face, steadily, and never a poster."""

import math
from collections import deque
from collections.abc import Callable, Sequence

from edgeface.identity.evidence import NEAR_SPAN_PX
from edgeface.identity.visits import Visit
from edgeface.vision.landmarks import Face

# Shares of the largest face's size. Faces in the front row differ by this much, side by side.
FRONT_ROW, _STILL_IN_FRONT = 0.85, 0.8
_STEPPED_UP = 0.7  # Of the size of whoever stood there before.
_NEAR_SHARE = 0.04  # Of the picture's shorter side.
_FACING_DEG = 35
_BLINK_S = 0.5
SCENERY_AFTER_S = 30.0
_SAME_SPOT_SPANS, _SAME_SPOT_DEG = 0.06, 3.0
_MOST_SPOTS = 32


def span_of(visit: Visit) -> float:
    return visit.probe.face.place.span


def is_near(visit: Visit) -> bool:
    """Close enough to be at the door, rather than passing it."""
    return span_of(visit) >= max(NEAR_SPAN_PX, min(visit.probe.frame.given.shape[:2]) * _NEAR_SHARE)


def is_facing(visit: Visit) -> bool:
    in_sight = visit.track is not None
    return in_sight and is_near(visit) and abs(visit.probe.face.yaw_deg) <= _FACING_DEG


def is_same_spot(face: Face, other: Face) -> bool:
    place, then = face.place, other.place
    shift = abs(place.centre - then.centre) + abs(place.axis - then.axis)
    return (
        shift < _SAME_SPOT_SPANS * place.span and abs(face.yaw_deg - other.yaw_deg) < _SAME_SPOT_DEG
    )


class Attention:
    """Picks one visit at each step."""

    def __init__(self) -> None:
        self.visit: Visit | None = None
        self.since_s = 0.0
        self.scenery: set[Visit] = set()
        self._first_px: dict[Visit, float] = {}
        self._still: dict[Visit, tuple[float, Face]] = {}
        # Kept by place, since a poster is a new visit each time that someone has walked past it.
        self._spots: deque[tuple[str | None, Face]] = deque(maxlen=_MOST_SPOTS)

    def step(
        self, visits: Sequence[Visit], now_s: float, is_waiting: Callable[[Visit], bool]
    ) -> Visit | None:
        """In the front row, someone who `is_waiting` comes before someone who is not."""
        people = [visit for visit in visits if visit not in self.scenery]
        here = [visit for visit in people if now_s - visit.seen_s <= _BLINK_S]
        largest = max(map(span_of, here), default=0.0)
        front = [v for v in here if v.track is not None and span_of(v) >= largest * FRONT_ROW]
        current = self.visit if self.visit in people else None
        if current in here and current and span_of(current) >= largest * _STILL_IN_FRONT:
            front.append(current)
        elif current and not any(map(is_near, here)):
            front = [current]  # Out of sight for a moment, and nobody has taken their place.
        chosen = max(front, key=lambda v: (is_waiting(v), v is current, span_of(v)), default=None)
        if chosen is not self.visit:
            self.visit, self.since_s = chosen, now_s
        return chosen

    def has_replaced(self, owner: Visit | None) -> bool:
        """Somebody else has stepped up, rather than come into view as the owner bent down."""
        if owner is None or self.visit is None or self.visit is owner:
            return False
        # The owner was last seen leaning in, perhaps.
        owners_px = min(span_of(owner), self._first_px.get(owner, math.inf))
        return is_near(self.visit) and span_of(self.visit) >= owners_px * _STEPPED_UP

    def asks(self, visit: Visit) -> None:
        """Note how near they stand as they are asked for something."""
        self._first_px = {visit: span_of(visit)}

    def ignore(self, visit: Visit) -> None:
        """Take it for a picture on the wall, for as long as it stays just where it is."""
        self._spots.append((visit.person, visit.probe.face))

    def _is_at_a_spot(self, visit: Visit) -> bool:
        spots = [
            spot for person, spot in self._spots if person == visit.person or not visit.verdict
        ]
        return any(is_same_spot(visit.probe.face, spot) for spot in spots)

    def find_scenery(self, visits: Sequence[Visit], now_s: float, is_new_picture: bool) -> None:
        """A face that is still because the camera has frozen is no poster."""
        still, self._still, self.scenery = self._still, {}, set()
        for visit in visits:
            face = visit.probe.face
            since_s, then = still.get(visit, (now_s, face))
            if self._is_at_a_spot(visit):
                self.scenery.add(visit)
            elif not (is_new_picture and is_same_spot(face, then)):
                self._still[visit] = now_s, face
            elif visit.seen_s - since_s >= SCENERY_AFTER_S:
                self.ignore(visit)
            else:
                self._still[visit] = since_s, then
