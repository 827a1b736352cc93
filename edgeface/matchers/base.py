"""What every matcher offers, and the arithmetic of templates."""

import hashlib
from pathlib import Path
from typing import Protocol

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import Bundle
from edgeface.matchers.calibration import Calibration, read_calibration
from edgeface.matchers.cohort import Cohort
from edgeface.vision.shot import Shot


class Matcher(Protocol):
    """Turns a face into numbers that can be compared."""

    name: str
    checksum: str  # Its name, a colon and a digest of all that shapes a template.
    calibration: Calibration

    def template(self, shot: Shot) -> Floats:
        """A vector, then one more number: a handicap that every score of this face pays."""


def scores(template: Floats, gallery: Floats) -> Floats:
    """The dot product with each row of the gallery, less both handicaps."""
    query = template.copy()
    query[-1] = -1
    return np.asarray(gallery @ query - template[-1])


def averaged(total: Floats) -> Floats:
    """From a sum of templates of one face, a template whose vector has unit length again."""
    return np.asarray(total / (np.linalg.norm(total[..., :-1], axis=-1, keepdims=True) + 1e-12))


class BundledMatcher:
    """A network and its calibration, loaded from a bundle."""

    def __init__(self, folder: Path, calibrated_in: Path | None = None) -> None:
        self._network = Bundle(folder)
        manifest = self._network.manifest
        self.name = manifest.name
        self.calibration = read_calibration(calibrated_in or folder)
        self._cohort = Cohort(self.calibration.cohort)
        made_by = f"{manifest.sha256} {manifest.preprocessing} {manifest.fitted_on}".encode()
        digest = hashlib.sha256(made_by + self.calibration.cohort).hexdigest()
        self.checksum = f"{self.name}:{digest[:12]}"
