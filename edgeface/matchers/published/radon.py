"""Radon projections with a minimum-distance classifier, with or without a fitted discriminant."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from edgeface.arrays import Picture
from edgeface.matchers.published.layers import ByCosine, ByDistance, Labels, Layer, Rows
from edgeface.matchers.published.subspaces import discriminant
from edgeface.vision.shot import Shot

SIDE_PX = 48


@functools.cache
def _lines(count: int) -> Picture:
    """For each angle, the points along every line through the picture."""
    offsets = np.arange(SIDE_PX) - (SIDE_PX - 1) / 2
    turns = np.exp(1j * np.pi * np.arange(count) / count)[:, None, None]
    points = (offsets[:, None] + 1j * offsets) * turns + (SIDE_PX - 1) * (0.5 + 0.5j)
    return np.asarray(points, np.complex64).view(np.float32).reshape(-1, SIDE_PX, 2)


def project(picture: Picture, count: int) -> Rows:
    samples = cv2.remap(picture.astype(np.float32), _lines(count), None, cv2.INTER_LINEAR)
    return np.asarray(samples.mean(1))


@dataclass(frozen=True)
class Radon:
    discriminant: bool = True
    projections: int = 45
    spans: float = 3.2
    shrinkage: float = 0.03

    def features(self, shot: Shot) -> Rows:
        return project(shot.head(SIDE_PX, self.spans) / 255, self.projections)

    def fit(self, features: Rows, labels: Labels) -> list[Layer]:
        if self.discriminant:
            return [discriminant(features, labels, self.shrinkage), ByCosine()]
        return [ByDistance.around(features)]
