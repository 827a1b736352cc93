"""Clips of pictures held up to a door: flat, bent, swapped, and NUAA's real prints."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import griddata

from edgeface.arrays import Floats, Picture
from tools.harness.clips import held_flat, turned

FPS = 15
ATTACK_S = 4
NOISE = np.random.default_rng(0).normal(0, 2, 3_000_000).round().astype(np.int8)
PRINT_FPS, PRINT_FRAMES = 10, 20

Timed = list[tuple[float, Callable[[], Picture]]]


def noisy(picture: Picture, rng: np.random.Generator) -> Picture:
    start = rng.integers(len(NOISE) - picture.size)
    return cv2.add(picture, NOISE[start : start + picture.size].reshape(picture.shape), dtype=0)


def head_depth(mesh: Floats, shape: tuple[int, ...]) -> Floats:
    """The mesh's own depth, flattening out beyond the face's outline."""
    grid = tuple(np.meshgrid(*(np.arange(0, side, 2) + 0.5 for side in shape[1::-1])))
    inside = griddata(mesh[:, :2], mesh[:, 2], grid, "linear", mesh[:, 2].min())
    return cv2.resize(cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.8), shape[1::-1])


def timed(draw: Callable[[float], Picture], seconds: int, rng: np.random.Generator) -> Timed:
    times = np.arange(seconds * FPS) / FPS
    return [(time_s, lambda time_s=time_s: noisy(draw(time_s), rng)) for time_s in times]


def attack_clips(
    photo: Picture, mesh: Floats, rng: np.random.Generator
) -> Iterator[tuple[str, Timed]]:
    centre = complex(*mesh[1, :2])
    width = np.ptp(mesh[:, 0])
    phases, speeds = rng.uniform(0, 2 * np.pi, 4), rng.uniform(1.5, 4, 4)
    grid = np.arange(photo.shape[1]) + 1j * np.arange(len(photo))[:, None] - centre
    axis, radius = (
        rng.choice([0, 0, np.pi / 2, rng.uniform(0, np.pi)]),
        rng.uniform(0.6, 1.5) * width,
    )
    other_view = turned(photo, head_depth(mesh, photo.shape), centre.real, 18)

    def wave(time_s, index):
        return np.sin(time_s * speeds[index] + phases[index])

    def bent(time_s, axis):
        across = (grid * np.exp(-1j * axis)).real.clip(-radius * 0.9, radius * 0.9)
        return turned(
            photo, np.sqrt(radius**2 - across**2) - radius, centre.real, 30 * wave(time_s, 0)
        )

    attacks = {
        "waved": lambda t: held_flat(
            photo, centre, roll_deg=15 * wave(t, 0), shift=40 * complex(wave(t, 1), wave(t, 2))
        ),
        "tilted": lambda t: held_flat(photo, centre, 40 * wave(t, 0), 20 * wave(t, 1)),
        "zoomed": lambda t: held_flat(photo, centre, 15 * wave(t, 0), zoom=1.1 + 0.4 * wave(t, 1)),
        "bent": lambda t: bent(t, axis),
        "bent on a changing axis": lambda t: bent(t, axis + 0.8 * wave(t, 1)),
        "swapped": lambda t: held_flat(
            other_view if t % 1.4 > 0.7 else photo, centre, 8 * wave(t, 0), shift=10 * wave(t, 1)
        ),
    }
    return ((name, timed(draw, ATTACK_S, rng)) for name, draw in attacks.items())


def print_clips(frames: list[Path]) -> Iterator[tuple[str, Timed]]:
    def clip(paths):
        return [(n / PRINT_FPS, partial(cv2.imread, str(path))) for n, path in enumerate(paths)]

    yield "NUAA print, whole sequence", clip(frames)
    for start in range(PRINT_FRAMES, len(frames) - PRINT_FRAMES + 1, PRINT_FRAMES):
        yield "NUAA print, 2 s", clip(frames[start : start + PRINT_FRAMES])
