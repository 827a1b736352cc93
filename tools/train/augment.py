"""Turns web photos into what a door camera sees: harsh or dim light, blur, noise and things in front."""

import functools

import cv2
import numpy as np
import torch
from torch.nn import functional

from edgeface.vision.geometry import log_luma
from tools.train.fitting import DEVICE


def grey(bgr, rng):
    """Luma, or now and then the red channel, whose pale lips and skin resemble infrared."""
    return bgr[..., 2].copy() if rng.random() < 0.15 else cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def jitter(rng, shift, zoom, roll_deg):
    """A random offset in spans, and a random complex factor for the axis."""
    x, y, size, roll = rng.standard_normal(4).clip(-2.5, 2.5).tolist()
    return complex(x, y) * shift, complex(np.exp(complex(size * zoom, np.radians(roll * roll_deg))))


def soften(picture, rng, chance, worst):
    """Defocus or shake, up to `worst` pixels wide."""
    if rng.random() > chance:
        return picture
    if rng.random() < 0.7:
        return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, worst / 2.5))
    length = int(rng.integers(1, max(2, worst // 2 + 1))) * 2 + 1
    return cv2.blur(picture, (length, 1) if rng.random() < 0.7 else (1, length))


def obstruct(picture, rng, chance, largest):
    if rng.random() < chance:
        side = len(picture)
        width, height = (rng.uniform(0.1, largest, 2) * side).astype(int)
        x, y = rng.integers(0, side - width), rng.integers(0, side - height)
        picture[y : y + height, x : x + width] = rng.integers(256)
    return picture


@functools.cache
def _noise():
    return torch.randn(1 << 22, generator=torch.Generator().manual_seed(0))


def relight(pictures, rng, strength=1.0, light=None):
    """Square uint8 pictures, relit and noisy, as the batch of log luma that a model takes."""
    batch = torch.from_numpy(np.stack(pictures)).float().unsqueeze(1)
    count, side = len(batch), batch.shape[-1]

    def sometimes(chance, low, high):
        values = rng.uniform(low, high, count) * (rng.random(count) < chance) * strength
        return torch.from_numpy(values).float().view(-1, 1, 1, 1)

    patches = torch.from_numpy(rng.standard_normal((count, 1, 3, 3))).float()
    field = functional.interpolate(patches * sometimes(0.6, 0, 0.5), side, mode="bilinear")
    line = torch.linspace(-1, 1, side)
    angle = torch.from_numpy(rng.uniform(0, 2 * np.pi, (count, 1, 1, 1))).float()
    across = angle.cos() * line + angle.sin() * line[:, None] + sometimes(1, -0.5, 0.5)
    field -= torch.sigmoid(across * (4 + sometimes(1, 0, 20))) * sometimes(0.2, 0, 1.3)
    if light is not None:
        field += light
    gamma = sometimes(0.7, -0.5, 0.5).exp()
    exposure = sometimes(0.7, -0.4, 0.45) - sometimes(0.2, 0, 1.7)
    batch = ((batch + 1).div_(256).log_() * gamma + field + exposure).exp_().mul_(256)
    haze = sometimes(0.2, 0, 0.5)
    batch = batch * (1 - haze) + haze * sometimes(1, 30, 200)
    start = int(rng.integers(len(_noise()) - batch.numel()))
    batch += _noise()[start : start + batch.numel()].view_as(batch) * sometimes(0.5, 0, 4)
    pixels = batch.clamp_(0, 255).byte().view(-1, side).numpy()
    return torch.from_numpy(log_luma(pixels)).view_as(batch).to(DEVICE)
