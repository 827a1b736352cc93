"""Spends one visit's few attempts, and reaches its verdict."""

import math
from dataclasses import replace

from edgeface.identity.index import Match
from edgeface.identity.recogniser import ATTEMPTS, CONFIRMATIONS, Looks, Probe, Recogniser

# Before each attempt. Members are named at once; the rest get three seconds to show a better view.
_WAITS_S = (0.0, 0.0, 0.4, 0.6, 0.9, 1.0)
assert len(_WAITS_S) == ATTEMPTS

_HOPELESS_SHORTFALL = 0.2
_MUCH_BETTER = 1.3
NEAR_SPAN_PX = 24
_APPROACH_WINDOW_S = 0.5
_APPROACH_GROWTH = 1.05


class Evidence:
    """What one visit has shown so far."""

    def __init__(self, recogniser: Recogniser, confirm_all: bool) -> None:
        self._recogniser = recogniser
        self._confirm_all = confirm_all and recogniser.can_confirm
        self.attempts = 0
        self._attempted_s = -math.inf
        self._confirmations = 0
        self._looks: Looks = {}
        self.named: Probe | None = None  # The face that earned a name.
        self._best: Probe | None = None  # The best frame since the confirmer last looked.
        # The confirmer's last answer, and that frame's quality.
        self._refused: tuple[Match, float] | None = None
        self._reason = "no_match"
        self._size_then = (-math.inf, math.inf)
        self._approaching = False

    @property
    def due_s(self) -> float:
        """The earliest time for the next attempt."""
        return self._attempted_s + _WAITS_S[self.attempts]

    def is_due(self, span_px: float, now_s: float) -> bool:
        then_s, span_then = self._size_then
        if now_s - then_s >= _APPROACH_WINDOW_S:
            self._approaching = span_px > span_then * _APPROACH_GROWTH
            self._size_then = now_s, span_px
        # Someone far off or still walking up would be called unknown just before the best view.
        if self.attempts >= ATTEMPTS - 2 and (self._approaching or span_px < NEAR_SPAN_PX):
            return False
        return now_s >= self.due_s

    def weigh(self, probe: Probe, now_s: float) -> Match | None:
        """Make the next attempt. Returns the verdict, or None while it is open."""
        self.attempts += 1
        self._attempted_s = now_s
        match = self._recogniser.attempt(probe, self._looks)
        self._reason = match.reason or self._reason
        if self._best is None or probe.quality > self._best.quality:
            self._best = probe
        verdict = None
        if match.person and not (self._confirm_all or self._refused):
            verdict, self.named = match, probe
        elif match.person:
            verdict = self._confirm(probe, candidate=match.person)
        elif self.attempts % 2 == 0 and self._is_worth_confirming(self._best):
            verdict = self._confirm(self._best)
        verdict = verdict or (self._unknown() if self.attempts == ATTEMPTS else None)
        if verdict:
            self._best = None  # It holds a whole frame.
        return verdict

    def conclude(self) -> Match:
        """The verdict on someone who left before the attempts were spent."""
        if self._best and self._is_worth_confirming(self._best):
            return self._confirm(self._best) or self._unknown()
        return self._unknown()

    def _is_worth_confirming(self, probe: Probe) -> bool:
        if self._refused is None:
            return self._recogniser.can_confirm
        refusal, quality = self._refused
        return refusal.shortfall < _HOPELESS_SHORTFALL or probe.quality > quality * _MUCH_BETTER

    def _confirm(self, probe: Probe, candidate: str | None = None) -> Match | None:
        if self._confirmations == CONFIRMATIONS:
            return None
        self._confirmations += 1
        self._best = None
        match = self._recogniser.confirm(probe, self._looks)
        if match.person is None:
            self._refused = match, probe.quality
            self._reason = match.reason or self._reason
            return None
        if candidate not in (None, match.person):
            return replace(match, person=None, reason="matchers_disagree")
        self.named = probe
        return match

    def _unknown(self) -> Match:
        return Match(None, 0.0, "", self._reason)
