"""When and which way to turn, drawn so that a recording cannot foresee it.

Each move must begin inside one window of time, and no two plans share their windows. So however a
recording moves, it fits one plan at most.
"""

import math
import secrets
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

Direction = Literal["left", "right"]  # The person's own.

PLANS = 11
WINDOW_S = 0.85
_SOONEST_S = 0.25  # After the cue: nobody's head is under way before.
_LEAST_HOLD_S = 0.15
_TURN_TIME_S = 3.0
_BEGUN_DEG, MOVED_DEG = 5.0, 8.0
_BEGUN_TO_MOVED_S = 0.3
_BACK_DEG, _BACK_SHARE = 6.0, 0.35


@dataclass(frozen=True)
class Plan:
    """The windows to wait before each move, and the side of the first, if it can be shown."""

    side: Direction | None
    before_turn: int
    before_back: int | None = None


_SIDES: tuple[Direction, ...] = ("left", "right")
# The quickest plans of each kind. A light cannot point, so it asks for a second move instead.
SCREEN_PLANS = [Plan(side, wait) for wait in range(PLANS) for side in _SIDES][:PLANS]
LIGHT_PLANS = [Plan(None, n, total - n) for total in range(PLANS) for n in range(total + 1)][:PLANS]


def draw_plan(has_screen: bool) -> Plan:
    return secrets.choice(SCREEN_PLANS if has_screen else LIGHT_PLANS)


class Cue(Enum):
    """What is asked for now, or how it ended."""

    STILL = auto()
    TURN = auto()
    BACK = auto()
    FOLLOWED = auto()
    MISSED = auto()


class Cues:
    """Gives one plan's cues, and judges the head's yaw against them."""

    def __init__(self, plan: Plan, now_s: float, pace: float = 1.0) -> None:
        """A `pace` above 1 widens every window, for slow people, at the same odds."""
        self.cue = Cue.STILL
        self.side = 0  # Once the turn has begun in time: +1 for left, -1 for right.
        self._plan = plan
        self._window_s = WINDOW_S * pace
        self._cue_s = now_s + plan.before_turn * self._window_s
        self._last = now_s, 0.0
        self._begun_s = now_s
        self._peak_deg = 0.0
        self._is_holding = False

    @property
    def next_cue_s(self) -> float:
        is_waiting = self.cue == Cue.STILL or (self.cue == Cue.TURN and self._is_holding)
        return self._cue_s if is_waiting else math.inf

    def step(self, left_deg: float | None, now_s: float) -> None:
        """Take how far the head is turned to its left since the start, or None if it is out of sight."""
        if self.cue in (Cue.FOLLOWED, Cue.MISSED):
            return
        if now_s >= self.next_cue_s:
            self.cue = Cue.BACK if self._is_holding else Cue.TURN
        if left_deg is not None:
            (self._watch_return if self.side else self._watch_turn)(left_deg, now_s)
            self._last = now_s, left_deg
        is_turning = self.side and not self._is_holding
        patience_s = _TURN_TIME_S if is_turning else _BEGUN_TO_MOVED_S
        if self.cue != Cue.FOLLOWED and now_s > self._cue_s + self._latest_s + patience_s:
            self.cue = Cue.MISSED

    def turn_was_real(self, now_s: float) -> None:
        """The turn that began in time has proved to be the member's own head."""
        if self._plan.before_back is None:
            self.cue = Cue.FOLLOWED
        else:
            self._is_holding = True
            self._cue_s = now_s + _LEAST_HOLD_S + self._plan.before_back * self._window_s

    @property
    def _latest_s(self) -> float:
        return _SOONEST_S + self._window_s

    def _watch_turn(self, left_deg: float, now_s: float) -> None:
        if abs(self._last[1]) < _BEGUN_DEG <= abs(left_deg):
            self._begun_s = self._when(math.copysign(_BEGUN_DEG, left_deg), left_deg, now_s)
        if abs(left_deg) >= MOVED_DEG:
            # A head that had drifted a little did not begin its turn then.
            moved_s = self._when(math.copysign(MOVED_DEG, left_deg), left_deg, now_s)
            is_in_time = self._fits(max(self._begun_s, moved_s - _BEGUN_TO_MOVED_S))
            if is_in_time and self._plan.side in (None, "left" if left_deg > 0 else "right"):
                self.side, self._peak_deg = (1 if left_deg > 0 else -1), abs(left_deg)
            else:
                self.cue = Cue.MISSED

    def _watch_return(self, left_deg: float, now_s: float) -> None:
        self._peak_deg = max(self._peak_deg, left_deg * self.side)
        back_deg = self._peak_deg - max(_BACK_DEG, self._peak_deg * _BACK_SHARE)
        if self._plan.before_back is not None and left_deg * self.side <= back_deg:
            back_s = self._when(back_deg * self.side, left_deg, now_s)
            self.cue = Cue.FOLLOWED if self._is_holding and self._fits(back_s) else Cue.MISSED

    def _fits(self, moved_s: float) -> bool:
        return _SOONEST_S <= moved_s - self._cue_s < self._latest_s

    def _when(self, passed_deg: float, left_deg: float, now_s: float) -> float:
        """When the head passed that angle, between the last look and this one."""
        then_s, then_deg = self._last
        return then_s + (now_s - then_s) * (passed_deg - then_deg) / (left_deg - then_deg)
