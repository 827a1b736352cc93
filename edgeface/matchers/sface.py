"""OpenCV's SFace: slow and accurate, so it is asked only about the faces that need it."""

from pathlib import Path

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import SHIPPED
from edgeface.matchers import arcface
from edgeface.matchers.base import BundledMatcher
from edgeface.vision.shot import Shot

NAME = "sface"


class SFace(BundledMatcher):
    """The confirmer. Its calibration depends on edgeface's alignment, so it ships with edgeface."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, calibrated_in=SHIPPED / NAME)

    def template(self, shot: Shot) -> Floats:
        bgr = arcface.align(shot.frame.bgr, shot.face.points[:5])
        rgb = bgr.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
        vector = self._network(rgb)[0]
        return self._cohort.template(vector / np.linalg.norm(vector))
