"""Turns strangers' measured scores into the thresholds that a false-match rate needs."""

from collections.abc import Iterable, Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from edgeface.arrays import Floats
from edgeface.matchers.base import scores
from edgeface.matchers.calibration import Calibration

RATES = tuple(10.0**-exponent for exponent in range(1, 11))
_LEAST_EXCEEDING = 10  # Scores that must lie above a quantile for it to count as measured.
_TIE_SHARE = 0.6  # Of the strangers' spread.


def stranger_scores(templates: Floats, people: Sequence[object]) -> Floats:
    """The score of every pair of faces of two different people."""
    labels = np.unique(np.array(people), return_inverse=True)[1]
    rows = [
        scores(template, templates[:row])[labels[:row] != labels[row]]
        for row, template in enumerate(templates)
    ]
    return np.concatenate(rows)


def calibrate(sets: Iterable[Floats], margin: float) -> Calibration:
    """The worst set at each rate, raised by `margin` times its spread. Scores lie within ±1."""
    curves, spreads = zip(*(_tail(strangers, margin) for strangers in sets), strict=True)
    worst = np.tanh(np.maximum.accumulate(np.max(curves, 0))).round(6).tolist()
    tie_margin = max(spreads) * _TIE_SHARE * (1 - worst[4] ** 2)
    return Calibration(tuple(zip(RATES, worst, strict=True)), round(tie_margin, 6))


def strictest(*calibrations: Calibration) -> Calibration:
    thresholds = tuple((rate, max(c.threshold(rate) for c in calibrations)) for rate in RATES)
    return Calibration(thresholds, max(c.tie_margin for c in calibrations))


def _tail(strangers: Floats, margin: float) -> tuple[NDArray[np.float64], float]:
    """Thresholds on Fisher's scale, where a cosine's tail is near normal and can be extended.

    Past the rarest rate that the set can show, the tail goes on at the slope it had up to there.
    """
    stretched = np.arctanh(np.clip(strangers.astype(np.float64), -1 + 1e-9, 1 - 1e-9))
    rarest = min(_LEAST_EXCEEDING / len(stretched), 0.1)
    deviations = np.array([-NormalDist().inv_cdf(rate) for rate in (*RATES, rarest)])
    measured = np.quantile(stretched, [1 - max(rate, rarest) for rate in (*RATES, rarest)])
    spread = float((measured[-1] - np.median(stretched)) / deviations[-1])
    beyond = np.maximum(deviations[:-1] - deviations[-1], 0)
    return measured[:-1] + (beyond + margin) * spread, spread
