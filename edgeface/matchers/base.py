"""What every matcher offers."""

from pathlib import Path
from typing import Protocol

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import Bundle, Calibration, read_calibration
from edgeface.vision.shot import Shot


class Matcher(Protocol):
    name: str
    checksum: str  # Templates are cached under it.
    calibration: Calibration

    def template(self, shot: Shot) -> Floats:
        """A vector, then one more number: a handicap that every score of this face pays."""


def scores(template: Floats, gallery: Floats) -> Floats:
    """The dot product with each row of the gallery, less both handicaps."""
    query = template.copy()
    query[-1] = -1
    return np.asarray(gallery @ query - template[-1])


class BundledMatcher:
    def __init__(self, folder: Path) -> None:
        self._network = Bundle(folder)
        self.name = self._network.manifest.name
        self.checksum = self._network.manifest.sha256[:16]
        self.calibration = read_calibration(folder)
