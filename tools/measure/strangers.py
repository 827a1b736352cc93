"""Plays every person of a set as a stranger at galleries of the others, and fits the scores' tail."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from edgeface.arrays import Floats
from edgeface.identity.index import RUNNERS_UP, discounted
from edgeface.identity.recogniser import ATTEMPTS
from edgeface.matchers.base import averaged
from tools.data.face_sets import FaceSet

SIZES = (1, 3, 6, 20, 100, 1000)
# Web sets hold some people twice, under two labels. Only the other matcher's cosine may say which.
OTHER_MATCHER_SAYS_SAME = {"mlpg": ("sface", 0.62), "sface": ("mlpg", 0.45)}
_PHOTOS = (1, 3)  # Enrolled of each member.
_MOST_PEOPLE = 1001
_PAIRS = 2_000_000  # Tried in each set, over all rounds.
_MOST_ROUNDS = 60


class Tail(NamedTuple):
    """The top of the strangers' scores, as a normal distribution's."""

    middle: float
    spread: float

    @classmethod
    def of(cls, best: Floats, size: int, pairs: int) -> "Tail":
        """From each stranger's best score among `size` members. It is fitted where the set's most
        alike pair of people lies, so that it continues from the look-alikes and not the crowd."""
        rare = min(max(0.5 / pairs, 5e-6) * size, 0.02)
        shares = np.array([min(rare * 50, 0.3), rare])
        low, high = np.quantile(best, 1 - shares)
        near, far = (_deviations(1 - (1 - share) ** (1 / size)) for share in shares)
        spread = float((high - low) / (far - near))
        return cls(float(high - far * spread), spread)

    def at(self, rate: float, margin: float) -> float:
        """The score that a stranger passes that often for each member."""
        return self.middle + (_deviations(rate) + margin) * self.spread


Tails = dict[tuple[int, str], Tail]  # By the gallery's size, and "photo" or "visit".


def measure(sets: Mapping[str, FaceSet], matcher: str) -> tuple[Floats, dict[str, Tails]]:
    """The usual runners-up at each of SIZES, which are LFW's, and the tails of each set."""
    table = _round(sets["lfw"], matcher, 1, np.random.default_rng(0), True)[:, :1]
    usual = np.array([_leading(table, max(size, 2))[..., 1:].mean() for size in SIZES])
    return usual, {name: _tails(f, matcher, usual, name == "lfw") for name, f in sets.items()}


def _tails(faces: FaceSet, matcher: str, usual: Floats, is_from_the_web: bool) -> Tails:
    """Only LFW can fill the largest galleries, so a set of 30 or more stands in with its largest."""
    people, rng = min(len(set(faces.people)), _MOST_PEOPLE), np.random.default_rng(0)
    sizes = {size: min(size, people - 1) for size in SIZES if people >= 30 or size < 2 * people}
    best: dict[tuple[int, str], list[Floats]] = defaultdict(list)
    for number in range(min(max(_PAIRS // people**2, 2), _MOST_ROUNDS)):
        table = _round(faces, matcher, _PHOTOS[number % 2], rng, is_from_the_web)
        for size in set(sizes.values()):
            mean = float(np.interp(np.log(size), np.log(SIZES), usual))
            decided = discounted(_leading(table, size), mean)
            best[size, "photo"].append(decided[:, 0].ravel())
            best[size, "visit"].append(decided.max(1).ravel())
    pairs = people * (people - 1) // 2
    return {
        (size, kind): Tail.of(np.concatenate(best[fitted, kind]), fitted, pairs)
        for kind in ("photo", "visit")
        for size, fitted in sizes.items()
    }


def _round(
    faces: FaceSet, matcher: str, photos: int, rng: np.random.Generator, is_from_the_web: bool
) -> Floats:
    """Scores by visitor, look and other person. The looks are each frame, then each running average.

    A frame is any photo of the visitor, which gives more chances than a real visit does.
    """
    everyone = list(faces.rows_by_person().values())
    chosen = [everyone[person] for person in rng.permutation(len(everyone))[:_MOST_PEOPLE]]
    frames, enrolled = (
        np.array([np.resize(rng.permutation(rows), count) for rows in chosen])
        for count in (ATTEMPTS, photos)
    )
    templates = faces.templates[matcher]
    gallery, seen = averaged(templates[enrolled].sum(1)), templates[frames]
    looks = np.concatenate([seen, averaged(seen.cumsum(1))[:, 1:]], 1)
    table = looks[..., :-1] @ gallery[:, :-1].T - looks[..., -1:] - gallery[:, -1]
    if is_from_the_web:
        other, limit = OTHER_MATCHER_SAYS_SAME[matcher]
        vectors = faces.templates[other][:, :-1]
        likeness = (
            vectors[frames] @ averaged(faces.templates[other][enrolled].sum(1))[:, :-1].T
        ).max(1)
        table = np.where(likeness[:, None] > limit, np.median(table[:, 0]), table)
    people = len(chosen)
    others = (np.arange(people)[:, None] + np.arange(1, people)) % people
    return np.take_along_axis(table, others[:, None], 2)


def _leading(table: Floats, size: int) -> Floats:
    """Deals the other people into galleries of that size, and gives each one's highest scores."""
    galleries = table[..., : table.shape[2] // size * size].reshape(*table.shape[:2], -1, size)
    return np.sort(galleries)[..., : -RUNNERS_UP - 2 : -1]


def _deviations(rate: float) -> float:
    return -NormalDist().inv_cdf(rate)
