"""OpenCV's SFace: slow and accurate, so it is asked only about the faces that need it."""

from pathlib import Path

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import SHIPPED, Bundle, read_calibration
from edgeface.matchers import arcface
from edgeface.vision.shot import Shot

NAME = "sface"


class SFace:
    name = NAME

    def __init__(self, folder: Path) -> None:
        self._network = Bundle(folder)
        self.checksum = self._network.manifest.sha256[:16]
        # It depends on edgeface's alignment too, so it ships with edgeface, not with the weights.
        self.calibration = read_calibration(SHIPPED / NAME)

    def template(self, shot: Shot) -> Floats:
        bgr = arcface.align(shot.frame.bgr, shot.face.points[:5])
        rgb = bgr.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
        vector = self._network(rgb)[0]
        return np.append(vector / np.linalg.norm(vector), np.float32(0))
