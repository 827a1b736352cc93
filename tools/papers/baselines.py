"""The systems that the papers compare themselves with."""

from dataclasses import dataclass

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

from edgeface.matchers.published.classic import JetReader
from edgeface.matchers.published.layers import ByCosine, ByDistance, unit
from edgeface.matchers.published.subspaces import kernel_pca
from edgeface.vision.landmarks import LEFT_MOUTH_CORNER, LEFT_PUPIL, MOUTH, NOSE, RIGHT_PUPIL

_SIDE_PX, _SPANS = 128, 3.6


@dataclass(frozen=True)
class Pixels:
    """PCA, kernel PCA with a power of the dot product, or Fisherfaces; then minimum distance."""

    method: str = "pca"
    power: float = 1.0
    spans: float = 3.8
    equalised: bool = False

    def features(self, shot):
        face = shot.head(48, self.spans)
        return (cv2.equalizeHist(face) if self.equalised else face).ravel() / 255

    def fit(self, features, labels):
        if self.method == "kernel":
            layers = list(kernel_pca(features, self.power))
        elif self.method == "fisher":
            rank = (len(labels) - len(set(labels))) // 2
            layers = [
                make_pipeline(PCA(rank, svd_solver="full"), LinearDiscriminantAnalysis())
                .fit(features, labels)
                .transform
            ]
        else:
            layers = [PCA().fit(features).transform]
        for layer in layers:
            features = layer(features)
        return [*layers, ByDistance.around(features)]


def _graph(shot):
    """An upright crop, and 16 nodes on it, placed from the landmarks."""
    place = shot.face.place
    points = place.in_crop(shot.face.points, _SIDE_PX, _SPANS)
    right, left, nose, mouth = points[[RIGHT_PUPIL, LEFT_PUPIL, NOSE, MOUTH]]
    across, corners = left - right, points[NOSE + 1 : LEFT_MOUTH_CORNER + 1]
    nodes = [right, left, nose, mouth, *corners, (right + left) / 2, mouth + 0.55j * across]
    for eye, side in ((right, -1), (left, 1)):
        nodes += [eye - 0.35j * across, eye + 0.3 * side * across]
        nodes += [eye + (0.15 * side + 0.6j) * across, nose + 0.3 * side * across]
    return place.crop(shot.frame.luma, _SIDE_PX, _SPANS), np.array(nodes)


class Ebgm:
    """The jets and the similarity of elastic graph matching. Landmarks stand in for its bunch search."""

    def features(self, shot, reader=None):
        picture, nodes = self.view(*_graph(shot))
        limits = np.array(picture.shape) - 1
        places = np.column_stack([nodes.imag, nodes.real]).round().clip(0, limits).astype(int)
        return unit((reader or JetReader()).magnitudes(picture, places)).ravel()

    def view(self, picture, nodes):
        return picture, nodes

    def fit(self, features, labels):
        return [ByCosine()]


class Lpg(Ebgm):
    """The same on one log-polar image, centred between the eyes and the nose."""

    def view(self, picture, nodes):
        centre, radius = (nodes[:2].mean() + nodes[2]) / 2, _SIDE_PX / 2
        flags = cv2.WARP_POLAR_LOG | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        polar = cv2.warpPolar(picture, picture.shape, (centre.real, centre.imag), radius, flags)
        rings = np.log(abs(nodes - centre).clip(1)) / np.log(radius)
        return polar, (rings + 1j * (np.angle(nodes - centre) / (2 * np.pi) % 1)) * _SIDE_PX
