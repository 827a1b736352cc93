"""Whether a member in view is still waiting to be let in, or has had their answer."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from edgeface.access.attention import FRONT_ROW, span_of
from edgeface.identity.visits import Visit

MOST_TRIES = 3
_STEPPED_BACK = 0.7
_JUST_IN_S = 6.0


@dataclass
class Stay:
    """One visit's tries so far."""

    tries: int = 0
    motionless_tries: int = 0
    next_try_s: float = -math.inf  # Infinite once they have had their answer.
    span_px: float = 0.0  # Their size at that moment.
    has_stepped_back: bool = False


class Stays:
    """Keeps a `Stay` for each visit."""

    def __init__(self) -> None:
        self._stays: dict[Visit, Stay] = {}
        self._just_in: tuple[str | None, float] = None, -math.inf

    def of(self, visit: Visit) -> Stay:
        return self._stays.setdefault(visit, Stay())

    def step(self, visits: Collection[Visit], now_s: float) -> None:
        """Whoever steps back and comes up again starts afresh, without leaving the picture."""
        self._stays = {visit: stay for visit, stay in self._stays.items() if visit in visits}
        for visit in visits:
            stay, (person, until_s) = self.of(visit), self._just_in
            if visit.person == person and now_s < until_s and stay.next_try_s < math.inf:
                self.answered(visit)
            elif span_of(visit) < stay.span_px * _STEPPED_BACK:
                stay.has_stepped_back = True
            elif stay.has_stepped_back and span_of(visit) >= stay.span_px * FRONT_ROW:
                self.restart(visit)

    def answered(self, visit: Visit, next_try_s: float = math.inf) -> None:
        stay = self.of(visit)
        stay.next_try_s, stay.span_px, stay.has_stepped_back = next_try_s, span_of(visit), False

    def came_in_unseen(self, person_id: str, now_s: float) -> None:
        """As by card, or bent over the pad: their face is not asked for a turn when it shows."""
        self._just_in = person_id, now_s + _JUST_IN_S

    def restart(self, visit: Visit) -> None:
        self._stays.pop(visit, None)
        self._just_in = None, -math.inf
