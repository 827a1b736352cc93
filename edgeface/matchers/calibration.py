"""How high strangers score with one matcher, and so how high a face must score to be named."""

import itertools
import math
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from edgeface.bundle import CALIBRATION_FILE, read_record, write_record

# At the default budget of 1 stranger in 1,000, this holds one comparison to 1 in 100,000.
LEAST_CHANCES = 100
# A smaller gallery gets no more of the budget for each member: its one look-alike comes every day.
_LEAST_MEMBERS = 10

# Pairs of a rate and the score that strangers pass that often, rarest last.
Curve = tuple[tuple[float, float], ...]


class Bar(NamedTuple):
    """What a face must reach in one gallery."""

    threshold: float
    tie_margin: float  # A runner-up this close to the best makes a tie.
    usual_runners_up: float | None = None  # None if scores are taken as they are.


class GalleryCurves(msgspec.Struct, frozen=True):
    """Strangers' whole decisions against galleries of one size. Rates are for each member."""

    people: Annotated[int, Meta(ge=1, le=10**9)]
    usual_runners_up: float  # Their mean score for an ordinary stranger.
    photo: Curve
    visit: Curve


class Calibration(msgspec.Struct, frozen=True, omit_defaults=True):
    """A matcher's measured thresholds. Format 1 and the published systems have the first two."""

    thresholds: Curve  # For one comparison of two faces.
    tie_margin: float
    may_grant_alone: bool = False
    galleries: tuple[GalleryCurves, ...] = ()  # Smallest first.
    cohort: bytes = b""  # Rows of little-endian float16.

    def __post_init__(self) -> None:
        for curve in (self.thresholds, *(c for g in self.galleries for c in (g.photo, g.visit))):
            steps = list(itertools.pairwise(curve))
            if not steps or not all(1 >= a[0] > b[0] > 1e-30 and a[1] <= b[1] for a, b in steps):
                raise ValueError("thresholds must rise as their rates fall")
        if self.tie_margin < 0:
            raise ValueError("tie_margin cannot be negative")
        if any(a.people >= b.people for a, b in itertools.pairwise(self.galleries)):
            raise ValueError("galleries must be in order of size")

    @property
    def averages(self) -> bool:
        """Whether it was measured with a person's photos, and a visit's frames, averaged."""
        return bool(self.galleries)

    def threshold(self, false_match_rate: float) -> float:
        return _score_at(self.thresholds, false_match_rate)

    def bar(self, templates: int, budget: float, attempts: int) -> Bar:
        """For naming at most `budget` of the strangers who each get that many attempts."""
        if not self.galleries:  # Unmeasured, so every comparison counts as a chance of its own.
            chances = max(templates * attempts, LEAST_CHANCES)
            return Bar(self.threshold(budget / chances), self.tie_margin)
        rate = budget / max(templates, _LEAST_MEMBERS)
        size, sizes = math.log(templates or 1), [math.log(g.people) for g in self.galleries]
        scores = [_score_at(g.visit if attempts > 1 else g.photo, rate) for g in self.galleries]
        usual = np.interp(size, sizes, [g.usual_runners_up for g in self.galleries])
        return Bar(float(np.interp(size, sizes, scores)), self.tie_margin, float(usual))


def read_calibration(folder: Path) -> Calibration:
    return read_record(folder / CALIBRATION_FILE, Calibration)


def write_calibration(folder: Path, calibration: Calibration) -> None:
    write_record(folder / CALIBRATION_FILE, calibration)


def _score_at(curve: Curve, wanted: float) -> float:
    """Linear in the rate's logarithm, between the entries and past the last."""
    for (rate, score), (rarer, higher) in itertools.pairwise(curve):  # noqa: B007
        if wanted >= rarer:
            break
    return score + (higher - score) * max(math.log(rate / wanted) / math.log(rate / rarer), 0)
