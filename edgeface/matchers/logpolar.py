"""MLPG's four log-polar images: round each pupil, the mouth's centre and between the eyes."""

import cv2
import numpy as np

from edgeface.arrays import Picture, Points


class LogPolar:
    """Rows are rings, from the inside out; columns are angles, starting and ending at `seam`."""

    def __init__(
        self, rings: int, angles: int, inner_px: float, outer_px: float, seam: complex = -1j
    ) -> None:
        radii = np.geomspace(inner_px, outer_px, rings)[:, None]
        ring = seam * np.exp(2j * np.pi * (np.arange(angles) + 0.5) / angles)
        grid = radii * ring
        # The left eye's image is mirrored, so that both eyes look alike to what reads them.
        self._grids = np.stack([grid, -grid.conj(), grid, grid], 1).astype(np.complex64)

    def sample(self, upright: Picture, pupils_and_mouth: Points) -> Picture:
        """Shape (rings, 4, angles), from a picture in which the face is upright."""
        right, left, mouth = pupils_and_mouth
        centres = np.array([right, left, mouth, (right + left) / 2], np.complex64)
        positions = (self._grids + centres[:, None]).view(np.float32)
        flat = positions.reshape(-1, self._grids.shape[2], 2)
        samples = cv2.remap(upright, flat, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return samples.reshape(self._grids.shape)
