"""Measures a matcher on a folder of people, with the daemon's own detector, alignment and thresholds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edgeface.arrays import Floats
from edgeface.capture.photo import read_photo
from edgeface.config import Config
from edgeface.errors import EdgefaceError, PhotoError
from edgeface.identity.index import index_of
from edgeface.identity.recogniser import Models
from edgeface.matchers import registry
from edgeface.matchers.base import scores
from edgeface.matchers.calibration import Calibration
from edgeface.matchers.published import SYSTEMS
from edgeface.matchers.published.layers import Rows, apply
from edgeface.research.fitting import LEAST_PEOPLE, fit, fit_layers

_MOST_SCORES = 200_000  # Kept for the plots.


@dataclass(frozen=True)
class Example:
    person: str
    vector: Rows | None  # A template, or a fitted system's features. None if no face was found.
    is_usable: bool = False


@dataclass
class Tally:
    hits: int = 0
    trials: int = 0
    photos: set[int] = field(default_factory=set)

    def count(self, photo: int, hit: bool) -> None:
        self.hits += hit
        self.trials += 1
        self.photos.add(photo)

    @property
    def share(self) -> float | None:
        return self.hits / self.trials if self.trials else None

    def bounds(self) -> tuple[float, float]:
        """Wilson's 95% interval. Splits reuse photos, so only distinct photos count as evidence."""
        share, count, z = self.share or 0.0, max(len(self.photos), 1e-9), 1.96
        middle, scale = share + z * z / (2 * count), 1 + z * z / count
        reach = z * math.sqrt(share * (1 - share) / count + z * z / (4 * count * count))
        return max((middle - reach) / scale, 0), min((middle + reach) / scale, 1)


@dataclass
class Results:
    rank1: Tally = field(default_factory=Tally)
    members_named: Tally = field(default_factory=Tally)
    members_misnamed: Tally = field(default_factory=Tally)
    strangers_named: Tally = field(default_factory=Tally)
    rank1_by_split: list[float] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    member_scores: list[float] = field(default_factory=list)
    stranger_scores: list[float] = field(default_factory=list)


class Evaluation:
    def __init__(self, config: Config, matcher: str) -> None:
        registry.check_name(matcher)
        self._name = matcher
        self._budget = config.recognition.false_accept_rate
        self._models = Models(
            config.changed(recognition=config.recognition.changed(matcher="mlpg"))
        )
        self._matcher = (
            None if matcher in SYSTEMS else registry.load_matcher(config.data_dir, matcher)
        )
        self.examples: list[Example] = []
        self.skipped: list[str] = []

    def read(self, photos: Iterable[tuple[str, Path]]) -> None:
        """Of several faces in a photo, the largest is taken."""
        for person, path in photos:
            try:
                probes = self._models.faces_in_photo(read_photo(path).frame)
            except PhotoError as error:
                self.skipped.append(f"{path}: skipped: {error}")
                continue
            if not probes:
                self.examples.append(Example(person, None))
                continue
            shot = probes[0].shot
            vector = (
                self._matcher.template(shot)
                if self._matcher
                else SYSTEMS[self._name].features(shot)
            )
            self.examples.append(Example(person, vector.astype(np.float32), not shot.flaw))

    def run(self, train: int, splits: int, seed: int = 0) -> Results:
        people = np.array([example.person for example in self.examples])
        names, counts = np.unique(people, return_counts=True)
        if len(names) < 2 or counts.max() <= train:
            raise EdgefaceError(
                f"Evaluating needs at least two people, and someone with more than {train} photos."
            )
        results = Results()
        for split in range(splits):
            rng = np.random.default_rng([seed, split])
            training = choose_training(people, train, rng)
            self._closed_set(training, results)
            members = set(rng.permutation(names)[: -(-len(names) // 2)].tolist())
            if self._matcher or len(members) >= LEAST_PEOPLE:
                self._open_set(training, members, results)
        return results

    def _closed_set(self, training: Sequence[int], results: Results) -> None:
        """Everyone is enrolled, and each other photo goes to its nearest, however far that is."""
        enrolled = [row for row in training if self.examples[row].vector is not None]
        owners = [self.examples[row].person for row in enrolled]
        if len(set(owners)) < 2:
            raise EdgefaceError("Faces were found for fewer than two people.")
        templates, _ = self._templates(enrolled, calibrated=False)
        gallery, split = templates[enrolled], Tally()
        for row in sorted(set(range(len(self.examples))) - set(training)):
            example = self.examples[row]
            nearest = owners[scores(templates[row], gallery).argmax()]
            for tally in (split, results.rank1):
                tally.count(row, example.vector is not None and nearest == example.person)
        results.rank1_by_split.append(split.hits / split.trials)

    def _open_set(self, training: Sequence[int], members: set[str], results: Results) -> None:
        """Half of the people are enrolled, and the rest are strangers."""
        enrolled = [
            r for r in training if self.examples[r].is_usable and self.examples[r].person in members
        ]
        owners = [self.examples[row].person for row in enrolled]
        if len(set(owners)) < (1 if self._matcher else LEAST_PEOPLE):
            return
        templates, calibration = self._templates(enrolled, calibrated=True)
        assert calibration
        index, spent = index_of(owners, templates[enrolled], calibration.averages), set(training)
        bar = calibration.bar(len(index.owners), self._budget, 1)
        results.thresholds.append(bar.threshold)
        for row, example in enumerate(self.examples):
            is_member = example.person in members
            if is_member and row in spent:
                continue
            match = index.match(templates[row], self._name, bar)
            named = match.person if example.is_usable else None
            if is_member:
                results.members_named.count(row, named == example.person)
                results.members_misnamed.count(row, named not in (None, example.person))
            else:
                results.strangers_named.count(row, named is not None)
            kept = results.member_scores if is_member else results.stranger_scores
            if example.is_usable and len(kept) < _MOST_SCORES:
                kept.append(bar.threshold - match.shortfall)

    def _templates(
        self, enrolled: list[int], calibrated: bool
    ) -> tuple[Floats, Calibration | None]:
        """For every photo, from a model that has seen only the enrolled ones."""
        blank = self.examples[enrolled[0]].vector
        vectors = np.array([blank if e.vector is None else e.vector for e in self.examples])
        if self._matcher:
            return vectors, self._matcher.calibration
        people = [self.examples[row].person for row in enrolled]
        if not calibrated:
            return apply(fit_layers(self._name, vectors[enrolled], people), vectors), None
        fitted = fit(self._name, vectors[enrolled], people)
        return apply(fitted.layers, vectors), fitted.calibration


def choose_training(people: Rows, count: int, rng: np.random.Generator) -> list[int]:
    """That many rows of each person, at random."""
    taken: dict[str, list[int]] = {}
    for row in rng.permutation(len(people)).tolist():
        taken.setdefault(people[row], []).append(row)
    return sorted(row for rows in taken.values() for row in rows[:count])
