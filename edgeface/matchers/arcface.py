"""The 112 × 112 five-point alignment that SFace and most published recognisers expect."""

import numpy as np

from edgeface.arrays import Picture, Points
from edgeface.vision.geometry import sample_square

SIDE_PX = 112
# Right eye, left eye, nose, right and left corner of the mouth.
_TEMPLATE = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)


def align(picture: Picture, five_points: Points) -> Picture:
    source, target = five_points - five_points.mean(), _TEMPLATE - _TEMPLATE.mean()
    step = complex(np.vdot(source, source) / np.vdot(source, target))
    middle = (SIDE_PX - 1) * (0.5 + 0.5j) - _TEMPLATE.mean()
    return sample_square(picture, complex(five_points.mean() + step * middle), step, SIDE_PX)
