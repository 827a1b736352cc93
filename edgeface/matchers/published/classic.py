"""MLPG as published (Escobar, Ruiz-del-Solar and Rodríguez): four jets of 40 magnitudes."""

import cmath
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgeface.arrays import Picture
from edgeface.matchers import gabor
from edgeface.matchers.logpolar import LogPolar
from edgeface.matchers.published.layers import ByCosine, Labels, Layer, Rows, unit
from edgeface.vision.geometry import log_luma
from edgeface.vision.landmarks import PUPILS_AND_MOUTH
from edgeface.vision.shot import Shot

SAMPLES = 32
SPAN_PX, SIDE_PX = 32, 176
_REACH = max(gabor.WINDOWS) // 2


class JetReader:
    """Applies the bank in square windows, and counts its multiplications as the paper does."""

    def __init__(self) -> None:
        self.multiplications = 0

    def magnitudes(self, image: Picture, places: Sequence[tuple[int, int]]) -> Rows:
        """A jet at each (row, column). Past the image's edges, windows see each line's mean."""
        padded = np.pad(image, _REACH, "mean")
        jets = []
        for window, kernels in zip(gabor.WINDOWS, gabor.square_kernels(), strict=True):
            corners = np.array(places) + _REACH - window // 2
            patches = np.array([padded[y : y + window, x : x + window].ravel() for y, x in corners])
            jets.append(np.abs(patches @ kernels))
            self.multiplications += len(patches) * kernels.size
        return np.hstack(jets)


@functools.cache
def _retina(inner: float, outer: float, bearing_deg: float) -> LogPolar:
    # The middle of the lowest row lies opposite the seam.
    seam = 1j * cmath.exp(1j * math.radians(bearing_deg))
    return LogPolar(SAMPLES, SAMPLES, inner * SPAN_PX, outer * SPAN_PX, seam)


@dataclass(frozen=True)
class ClassicMlpg:
    inner_spans: float = 0.3
    outer_spans: float = 1.7
    bearing_deg: float = 0  # Where the jet lies, clockwise from straight above the centre.

    def features(self, shot: Shot, reader: JetReader | None = None) -> Rows:
        """Each jet has length 1/2, so a dot product is the mean of the four cosines."""
        place, reader = shot.by_eyes(0.5), reader or JetReader()
        upright = log_luma(place.grey_crop(shot.frame.picture, SIDE_PX, SIDE_PX / SPAN_PX))
        points = place.in_crop(shot.face.points[PUPILS_AND_MOUTH], SIDE_PX, SIDE_PX / SPAN_PX)
        images = (
            _retina(self.inner_spans, self.outer_spans, self.bearing_deg)
            .sample(upright, points)
            .swapaxes(0, 1)
        )
        jets = np.vstack(
            [reader.magnitudes(image, [(SAMPLES - 1, SAMPLES // 2)]) for image in images]
        )
        return unit(jets).ravel() / 2

    def fit(self, features: Rows, labels: Labels) -> list[Layer]:
        return [ByCosine()]
