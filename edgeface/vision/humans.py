"""A second opinion on each new face. The landmark model alone takes many a dog for a person."""

import math
from collections.abc import Callable

import numpy as np

from edgeface.arrays import Floats, Picture
from edgeface.vision.geometry import log_luma
from edgeface.vision.landmarks import FACE_PX, FACE_SPANS, Face

# Set where as many faces are found as by the landmark model alone.
_LEAST_PRESENCE, _MOST_PRESENCE = 0.73, 1 - 1e-9
_PRESENCE_WEIGHT, _LEAST_LOGIT = 0.3, 2.2


class HumanCheck:
    """Says whether a marked face is a person's."""

    def __init__(self, network: Callable[[Floats], Floats]) -> None:
        self._network = network

    def passes(self, picture: Picture, face: Face) -> bool:
        if face.presence < _LEAST_PRESENCE:
            return False
        crop = log_luma(face.place.grey_crop(picture, FACE_PX, FACE_SPANS))
        logit = float(self._network(np.stack([crop, crop[:, ::-1]])[:, None]).mean())
        presence = min(face.presence, _MOST_PRESENCE)
        return logit + _PRESENCE_WEIGHT * math.log(presence / (1 - presence)) > _LEAST_LOGIT
