"""Fits a published system on some people, and measures how high strangers score with it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import SHIPPED, write_model
from edgeface.errors import EdgefaceError
from edgeface.matchers.base import scores
from edgeface.matchers.calibration import Calibration, read_calibration, write_calibration
from edgeface.matchers.published import SYSTEMS, VERSIONS
from edgeface.matchers.published.layers import Layer, Rows, apply, to_onnx
from edgeface.research.calibration import calibrate, strictest

LEAST_PEOPLE = 4
MOST_FACES = 5000
_FOLDS = 4
_MARGIN = 1.0  # In standard deviations of the strangers' scores: a small folder shows few.


@dataclass(frozen=True)
class Fitted:
    """A published system, ready to be written as a bundle."""

    name: str
    layers: Sequence[Layer]
    features: int
    calibration: Calibration
    fitted_on: str = ""

    def export(self, folder: Path) -> None:
        model = to_onnx(self.layers, self.features)
        write_model(folder, self.name, model, len(VERSIONS[self.name]), self.fitted_on)
        write_calibration(folder, self.calibration)


def fit_layers(name: str, features: Rows, people: Sequence[object] | Rows) -> Sequence[Layer]:
    return SYSTEMS[name].fit(features, np.unique(np.array(people), return_inverse=True)[1])


def fit(name: str, features: Rows, people: Sequence[object] | Rows) -> Fitted:
    """The thresholds are never below the shipped ones, which cover cameras that the folder lacks."""
    labels = np.unique(np.array(people), return_inverse=True)[1]
    if len(set(labels)) < LEAST_PEOPLE or len(labels) > MOST_FACES:
        raise EdgefaceError(
            f"Fitting {name} needs at least {LEAST_PEOPLE} people, and at most {MOST_FACES} photos."
        )
    own = calibrate([unseen_stranger_scores(name, features, labels)], _MARGIN)
    calibration = strictest(own, read_calibration(SHIPPED / name))
    digest = hashlib.sha256(features.tobytes()).hexdigest()[:16]
    return Fitted(name, fit_layers(name, features, labels), features.shape[1], calibration, digest)


def unseen_stranger_scores(name: str, features: Rows, labels: Rows) -> Floats:
    """A model flatters those it was fitted on, so each is scored by one that never saw them."""
    found = []
    for fold in range(_FOLDS):
        unseen = labels % _FOLDS == fold
        templates = apply(fit_layers(name, features[~unseen], labels[~unseen]), features)
        for row in np.flatnonzero(unseen):
            found.append(scores(templates[row], templates)[labels != labels[row]])
    return np.concatenate(found)
