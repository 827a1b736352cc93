"""Light from one side, as it would fall on an average head, cast shadows included."""

import functools

import cv2
import numpy as np
import torch

from edgeface.vision.shot import UPRIGHT_PX, UPRIGHT_SPAN_PX

_LIGHTS = 600


def _head_depth(nose, sockets, width):
    """In spans, over the upright crop."""
    line = (np.arange(UPRIGHT_PX) - (UPRIGHT_PX - 1) / 2) / UPRIGHT_SPAN_PX
    x, y = line, line[:, None]

    def bump(at_x, at_y, wide, tall):
        return np.exp(-(((abs(x) - at_x) / wide) ** 2) - ((y - at_y) / tall) ** 2)

    skull = np.sqrt(np.maximum(1 - (x / width) ** 2 - ((y + 0.3) / 1.9) ** 4, 0)) * 0.9
    ridge = bump(0, 0.05, 0.2, 0.16) * 0.7 + bump(0, -0.2, 0.13, 0.3) * 0.55
    lips = bump(0, 0.55, 0.4, 0.2) * 0.06
    return skull + ridge * nose - bump(0.45, -0.53, 0.28, 0.17) * sockets + lips


def _log_light(rng):
    depth = _head_depth(rng.uniform(0.2, 0.4), rng.uniform(0.06, 0.18), rng.uniform(1.1, 1.35))
    depth *= UPRIGHT_SPAN_PX
    side, above = np.radians([rng.uniform(-85, 85), rng.uniform(-25, 55)])
    lamp = np.array([np.sin(side) * np.cos(above), -np.sin(above), np.cos(side) * np.cos(above)])
    down, across = np.gradient(depth)
    facing = (lamp[2] - across * lamp[0] - down * lamp[1]) / np.sqrt(1 + across**2 + down**2)
    lit = np.ones_like(depth)
    for distance in range(2, 30, 2):
        shift = np.array([[1, 0, -lamp[0] * distance], [0, 1, -lamp[1] * distance]])
        lit *= cv2.warpAffine(depth, shift, depth.shape) < depth + lamp[2] * distance + 0.3
    direct = cv2.GaussianBlur(facing.clip(0) * lit, (0, 0), rng.uniform(0.8, 2.5))
    light = np.log(direct + rng.uniform(0.06, 0.7))
    return light - np.quantile(light[24:64, 24:64], 0.8)


@functools.cache
def _bank():
    rng = np.random.default_rng(0)
    return torch.tensor(np.array([_log_light(rng) for _ in range(_LIGHTS)])).float().unsqueeze(1)


def random_light(count, rng, chance):
    """Fields to add to the log of `count` upright crops."""
    strength = rng.uniform(0.4, 1, count) * (rng.random(count) < chance)
    return _bank()[rng.integers(_LIGHTS, size=count)] * torch.tensor(strength).float().view(
        -1, 1, 1, 1
    )
