"""Doubly nonlinear kernel PCA on Gabor features (after Xie and Lam). The mappings' forms are our own."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from edgeface.matchers import gabor
from edgeface.matchers.published.layers import ByCosine, Labels, Layer, PowerKernel, Rows
from edgeface.matchers.published.subspaces import kernel_pca
from edgeface.vision.geometry import halve
from edgeface.vision.shot import Shot

GRID = 16
MOST_BASIS_FACES = 400
_PLACES = GRID * GRID
_BINS, _LOWEST, _HIGHEST = 256, -3, 5


@functools.cache
def _factors(side_px: int) -> tuple[Rows, Rows]:
    places = ((np.arange(2 * GRID) + 0.5) * side_px / (2 * GRID) - 0.5).tolist()
    down, across = gabor.factors(side_px, side_px, places, places, wrap=False)
    return down.astype(np.complex64), across.transpose(0, 2, 1).astype(np.complex64)


def by_likelihood(values: Rows) -> Rows:
    """Ψ1: the values' own cumulative histogram, which spreads out likely values and squeezes rare ones."""
    bins = ((values - _LOWEST) / (_HIGHEST - _LOWEST) * _BINS).astype(np.intp).clip(0, _BINS - 1)
    counts = np.bincount(bins.ravel(), minlength=_BINS)
    return np.asarray(((counts.cumsum() - counts / 2) / values.size - 0.5)[bins] * 12**0.5)


def eigenmask(faces: Rows) -> Rows:
    """Ψ2: the first eigenface, left uncentred and made symmetric, weighs its dark features most."""
    first = np.abs(np.linalg.svd(faces, full_matrices=False)[2][0]).reshape(GRID, GRID)
    detail = cv2.GaussianBlur(first, (0, 0), 3) - first
    detail = cv2.GaussianBlur(detail + detail[:, ::-1], (0, 0), 0.8)
    return np.asarray(1 + 0.2 * (detail / (detail.std() + 1e-12)).clip(-2, 2).ravel())


@dataclass(frozen=True)
class Dkpca:
    likelihood: bool = True
    mask: bool = True
    power: float = 0.6
    whitening: float = 0.5
    spans: float = 2.1
    side_px: int = 96
    below_spans: float = 0.1

    def features(self, shot: Shot) -> Rows:
        """Forty channels of magnitudes, then the small picture that the eigenmask is fitted on."""
        crop = shot.by_eyes(self.below_spans).grey_crop(
            shot.frame.picture, self.side_px, self.spans
        )
        face = cv2.equalizeHist(crop).astype(np.float32) / 255
        down, across = _factors(self.side_px)
        magnitudes = np.abs(down @ face @ across).reshape(-1, 2 * GRID)
        channels = halve(magnitudes).reshape(gabor.FILTERS, -1)
        channels = (channels - channels.mean(1, keepdims=True)) / (
            channels.std(1, keepdims=True) + 1e-6
        )
        channels = by_likelihood(channels) if self.likelihood else channels
        small = cv2.resize(face, (GRID, GRID), interpolation=cv2.INTER_AREA)
        return np.append(channels / channels.size**0.5, small)

    def fit(self, features: Rows, labels: Labels) -> list[Layer]:
        basis = features[:: -(-len(features) // MOST_BASIS_FACES)]
        mask = eigenmask(basis[:, -_PLACES:]) if self.mask else np.ones(_PLACES)
        weights = np.append(np.tile(mask, gabor.FILTERS), np.zeros(_PLACES)).astype(np.float32)
        kernel, projection = kernel_pca(basis * weights, self.power, self.whitening)
        # The probe's share of the mask is folded into the rows that it is compared with.
        return [PowerKernel(kernel.rows * weights, self.power), projection, ByCosine()]
