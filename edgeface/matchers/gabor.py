"""The bank of 5 × 8 Gabor filters. Each is a product of a filter down and a filter across."""

import functools

import numpy as np
from numpy.typing import NDArray

WINDOWS = (8, 12, 16, 22, 32)
ORIENTATIONS = 8
FILTERS = len(WINDOWS) * ORIENTATIONS

Weights = NDArray[np.complex128]


def factors(
    rows: int, columns: int, jet_rows: list[float], jet_columns: list[float], wrap: bool = True
) -> tuple[Weights, Weights]:
    """Matrices such that `down[f] @ image @ across[f].T` is filter f's response at every jet.

    Windows are cut off at the edges, except that columns may wrap round, as angles do.
    """
    row_offsets = np.arange(rows) - np.array(jet_rows)[:, None]
    column_offsets = np.arange(columns) - np.array(jet_columns)[:, None]
    if wrap:
        column_offsets = (column_offsets + columns / 2) % columns - columns / 2
    down, across = [], []
    for scale, window in enumerate(WINDOWS):
        wave_number = np.pi * 2 ** (-(scale + 2) / 2)
        for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
            # Taking the mean out of either factor takes it out of the product.
            steep = abs(np.sin(angle)) > 0.71
            down.append(_factor(row_offsets, wave_number, np.sin(angle), window, steep))
            across.append(_factor(column_offsets, wave_number, np.cos(angle), window, not steep))
    return np.stack(down), np.stack(across)


@functools.cache
def square_kernels() -> list[Weights]:
    """For each scale, a column for each orientation: its whole window, row by row."""
    kernels = []
    for scale, window in enumerate(WINDOWS):
        middle = [(window - 1) / 2]
        down, across = factors(window, window, middle, middle, wrap=False)
        own = slice(scale * ORIENTATIONS, (scale + 1) * ORIENTATIONS)
        kernels.append((down[own].transpose(0, 2, 1) @ across[own]).reshape(ORIENTATIONS, -1).T)
    return kernels


def _factor(
    offsets: NDArray[np.float64], wave_number: float, share: float, window: int, zero_mean: bool
) -> Weights:
    envelope = np.exp(-0.5 * (wave_number * offsets / np.pi) ** 2) * (abs(offsets) <= window / 2)
    envelope /= envelope.sum(axis=1, keepdims=True)
    wave = np.exp(1j * wave_number * share * offsets)
    if zero_mean:
        wave -= (envelope * wave).sum(axis=1, keepdims=True)
    return np.asarray(envelope * wave)
