"""One matcher's templates in memory, and the rule that turns their scores into a name or none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import Calibration
from edgeface.matchers.base import scores

# At the default budget of 1 stranger in 1,000, this holds one comparison to 1 in 100,000.
_LEAST_COMPARISONS = 100


@dataclass(frozen=True)
class Match:
    person: str | None
    score: float  # The best in the gallery, whether or not it earned a name.
    matcher: str
    reason: str | None = None  # Why nobody is named.
    shortfall: float = 0.0  # How far the score lies under the threshold.


@dataclass(frozen=True)
class Index:
    owners: Sequence[str] = ()
    templates: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))

    def threshold(self, calibration: Calibration, budget: float, attempts: int) -> float:
        """Each template and each attempt is another chance for a stranger, so each takes a share."""
        comparisons = max(len(self.owners) * attempts, _LEAST_COMPARISONS)
        return calibration.threshold(budget / comparisons)

    def above(self, template: Floats, least: float) -> dict[str, float]:
        """Everyone who scores at least that, with their best score, highest first."""
        return self._above(scores(template, self.templates), least) if self.owners else {}

    def match(self, template: Floats, matcher: str, threshold: float, tie_margin: float) -> Match:
        if not self.owners:
            return Match(None, 0.0, matcher, "no_match", threshold)
        every = scores(template, self.templates)
        best = float(every.max())
        if not best >= threshold:  # Written so that NaN names nobody.
            return Match(None, best, matcher, "no_match", threshold - best)
        person, *rivals = self._above(every, np.float32(best - tie_margin))
        return Match(None, best, matcher, "ambiguous") if rivals else Match(person, best, matcher)

    def _above(self, every: Floats, least: float | np.float32) -> dict[str, float]:
        rows = np.flatnonzero(every >= least)
        people: dict[str, float] = {}
        for row in rows[np.argsort(-every[rows])].tolist():
            people.setdefault(self.owners[row], float(every[row]))
        return people
