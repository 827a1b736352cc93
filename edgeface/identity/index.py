"""One matcher's templates in memory, and the rule that turns their scores into a name or none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from edgeface.arrays import Floats
from edgeface.matchers.base import averaged, scores
from edgeface.matchers.calibration import Bar

RUNNERS_UP = 5
_RUNNERS_UP_SHARE = 0.8
_LEADING_ROWS = 2 * (1 + RUNNERS_UP)  # Where faces are averaged, nobody has more than two rows.


@dataclass(frozen=True)
class Match:
    """The outcome of comparing one face with the gallery."""

    person: str | None
    score: float  # The best member's similarity, from -1 to 1, whether or not it earned a name.
    matcher: str
    reason: str | None = None  # Why nobody is named.
    shortfall: float = 0.0  # How far the corrected score lies under the threshold; negative above.


def discounted(leading: Floats, usual_runners_up: float) -> Floats:
    """The first of some falling scores, less a share of what the next have over the usual.

    A face that resembles many members owes its best score to its looks or the light.
    """
    excess = (leading[..., 1 : 1 + RUNNERS_UP] - usual_runners_up).sum(-1) / RUNNERS_UP
    return np.asarray(leading[..., 0] - _RUNNERS_UP_SHARE * np.maximum(excess, 0))


def index_of(owners: Sequence[str], templates: Floats, averages: bool) -> "Index":
    """For photos that are not in a database."""
    if not averages:
        return Index(owners, templates)
    people, rows = np.unique(owners, return_inverse=True)
    totals = np.zeros((len(people), templates.shape[1]), np.float32)
    np.add.at(totals, rows, templates)
    return Index(people.tolist(), averaged(totals))


@dataclass(frozen=True)
class Index:
    """A row for each photo, or for the average of a person's photos and of their learned views."""

    owners: Sequence[str] = ()
    templates: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    learned: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))  # Their rows.

    def above(self, template: Floats, least: float) -> dict[str, float]:
        """Everyone whose enrolled photos score at least that, highest first."""
        if not self.owners:
            return {}
        every = self._scores(template, enrolled_only=True)
        return self._by_person(every, np.flatnonzero(every >= least))

    def match(self, template: Floats, matcher: str, bar: Bar, enrolled_only: bool = False) -> Match:
        every = self._scores(template, enrolled_only) if self.owners else np.array([-math.inf])
        row = int(every.argmax())
        best = similarity = float(every[row])
        if not math.isfinite(best):
            return Match(None, 0.0, matcher, "no_match", math.inf)
        if bar.usual_runners_up is not None:
            similarity = float(self.templates[row, :-1] @ template[:-1])
            rows = every.argpartition(-min(_LEADING_ROWS, len(every)))[-_LEADING_ROWS:]
            leading = [s for s in self._by_person(every, rows).values() if s > -math.inf]
            best = float(discounted(np.array(leading), bar.usual_runners_up))
        similarity, shortfall = min(max(similarity, -1.0), 1.0), bar.threshold - best
        if not shortfall <= 0:  # Written so that NaN names nobody.
            return Match(None, similarity, matcher, "no_match", shortfall)
        close = np.flatnonzero(every >= every[row] - np.float32(bar.tie_margin))
        if len(self._by_person(every, close)) > 1:
            return Match(None, similarity, matcher, "ambiguous", shortfall)
        return Match(self.owners[row], similarity, matcher, None, shortfall)

    def _scores(self, template: Floats, enrolled_only: bool) -> Floats:
        every = scores(template, self.templates)
        if enrolled_only:
            every[self.learned] = -math.inf
        return every

    def _by_person(self, every: Floats, rows: NDArray[np.intp]) -> dict[str, float]:
        """The best score of each owner of those rows, highest first."""
        people: dict[str, float] = {}
        for row in rows[np.argsort(-every[rows])].tolist():
            people.setdefault(self.owners[row], float(every[row]))
        return people
