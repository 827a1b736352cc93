"""SOM-F (Raja and JosephRaj): a supervised self-organising map of 25 × 25 faces."""

import math
from dataclasses import dataclass

import numpy as np

from edgeface.matchers.published.layers import ByDistance, Labels, Layer, Rows, unit
from edgeface.vision.shot import Shot

SIDE_PX = 25
SMALLEST_MAP = 11
_UNITS_EACH = 3
_SETTLED_RADIUS = 0.5


@dataclass(frozen=True)
class Map:
    codes: Rows  # One face for each unit, row by row.
    people: Labels  # Whom each unit stands for.
    progress: list[float]  # After each epoch, the mean distance from a face to its unit.

    def nearest(self, faces: Rows) -> tuple[Labels, Rows]:
        squares = _square_distances(faces, self.codes)
        return squares.argmin(1), np.sqrt(squares.min(1).clip(0))


def _square_distances(rows: Rows, others: Rows) -> Rows:
    return np.asarray((rows**2).sum(1)[:, None] - 2 * rows @ others.T + (others**2).sum(1))


@dataclass(frozen=True)
class Som:
    spans: float = 3.2
    supervision: float = 1.0
    epochs: int = 40

    def features(self, shot: Shot) -> Rows:
        face = shot.head(SIDE_PX, self.spans).ravel()
        return unit(face - face.mean())

    def fit(self, features: Rows, labels: Labels) -> list[Layer]:
        trained = self.train(features, labels)
        # A unit that no face falls on lies between people, and would only draw probes astray.
        return [ByDistance.around(features, trained.codes[np.unique(trained.nearest(features)[0])])]

    def train(self, faces: Rows, labels: Labels) -> Map:
        """The batch rule, on each face joined to its person's label. The map grows with the gallery."""
        people = int(labels.max()) + 1
        side = max(SMALLEST_MAP, math.ceil(math.sqrt(people * _UNITS_EACH)))
        grid = np.indices((side, side)).reshape(2, -1).T.astype(np.float32)
        apart = _square_distances(grid, grid)
        weight = self.supervision * np.sqrt(faces.var(0).sum())
        joined = np.hstack([faces, np.eye(people)[labels] * weight]).astype(np.float32)
        codes = joined[np.random.default_rng(0).integers(len(joined), size=len(grid))]
        width = faces.shape[1]
        progress: list[float] = []
        for radius in np.geomspace(side / 3, 0.1, self.epochs):
            squares = _square_distances(joined, codes)
            units = squares.argmin(1)
            if radius < _SETTLED_RADIUS:  # Idle units take over the faces that fit worst.
                idle = np.setdiff1d(np.arange(len(grid)), units)[: min(side // 2, len(faces))]
                units[np.argsort(-squares.min(1))[: len(idle)]] = idle
            reach = apart[:, units]
            pull = np.exp((reach.min(1, keepdims=True) - reach) / np.float32(2 * radius**2))
            codes = (pull / pull.sum(1, keepdims=True)) @ joined
            trained = Map(codes[:, :width], codes[:, width:].argmax(1), progress)
            progress.append(float(trained.nearest(faces)[1].mean()))
        return trained
