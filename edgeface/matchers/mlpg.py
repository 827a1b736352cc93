"""The default matcher: four log-polar images, then Gabor jets and a fitted head in one ONNX graph."""

from edgeface.arrays import Floats
from edgeface.matchers.base import BundledMatcher
from edgeface.matchers.logpolar import LogPolar
from edgeface.vision.geometry import log_luma
from edgeface.vision.landmarks import PUPILS_AND_MOUTH
from edgeface.vision.shot import UPRIGHT_SPAN_PX, Shot

RINGS, ANGLES = 32, 96
RETINA = LogPolar(RINGS, ANGLES, 0.15 * UPRIGHT_SPAN_PX, 1.3 * UPRIGHT_SPAN_PX)


class Mlpg(BundledMatcher):
    """The everyday matcher, cheap enough for every look at a face."""

    def template(self, shot: Shot) -> Floats:
        images = RETINA.sample(log_luma(shot.upright), shot.upright_points[PUPILS_AND_MOUTH])
        return self._cohort.template(self._network(images[None])[0, :-1])
