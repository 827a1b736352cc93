"""The small colour crop that the gallery keeps, from which any model can make a template."""

import functools
import math

import cv2
import numpy as np

from edgeface.capture.frame import Frame
from edgeface.errors import EdgefaceError
from edgeface.store.samples import Sample
from edgeface.vision.finder import FaceFinder
from edgeface.vision.landmarks import Face, placement_of
from edgeface.vision.shot import Shot

_SIDE_PX = 200
_SPANS = 5.0  # The whole head, which some matchers use.


def to_sample(shot: Shot) -> Sample:
    place = shot.face.place
    crop = place.crop(shot.frame.bgr, _SIDE_PX, _SPANS)
    points = place.in_crop(shot.face.points, _SIDE_PX, _SPANS)
    jpeg = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
    return Sample(jpeg.tobytes(), points.astype("<c8").tobytes())


def to_shot(sample: Sample) -> Shot:
    crop = cv2.imdecode(np.frombuffer(sample.jpeg, np.uint8), cv2.IMREAD_COLOR)
    if crop is None:
        raise EdgefaceError("A picture in the gallery is damaged. Restore a backup.")
    points = np.frombuffer(sample.points, "<c8").astype(np.complex128)
    return _StoredShot(Frame.of(crop), Face(points, placement_of(points)))


class _StoredShot(Shot):
    @functools.cached_property
    def yaw_deg(self) -> float:
        """It is not stored, and only the published matchers ask for it."""
        return _finder().landmarks.settle(self.frame.picture, self.face.place, math.inf).yaw_deg


_finder = functools.cache(FaceFinder)
