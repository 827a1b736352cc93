"""Gabor jets on the four log-polar images, and the head that turns them into a face's vector."""

import numpy as np
import torch
from torch import nn

from edgeface.matchers import gabor
from edgeface.matchers.mlpg import ANGLES, RINGS
from tools.train.fitting import conv

DIMENSIONS = 192
_FACES_IN_CACHE = 4


class Jets(nn.Module):
    """Each filter's real part, imaginary part and magnitude, on an even grid over each image."""

    def __init__(self, rings, angles):
        super().__init__()
        self.rings, self.angles = rings, angles
        rows = (np.arange(rings) + 0.5) * RINGS / rings - 0.5
        columns = (np.arange(angles) + 0.5) * ANGLES / angles - 0.5
        down, across = gabor.factors(RINGS, ANGLES, rows.tolist(), columns.tolist())
        down, across = down.reshape(-1, RINGS), across.transpose(0, 2, 1)
        factors = {
            "down_real": down.real,
            "down_imaginary": down.imag,
            "across_real": np.concatenate([across.real, across.imag], 2),
            "across_imaginary": np.concatenate([-across.imag, across.real], 2),
        }
        for name, factor in factors.items():
            self.register_buffer(name, torch.tensor(factor).float().contiguous(), persistent=False)

    def forward(self, images):
        """From (faces, rings, 4, angles) to (faces, 120, jet rings, 4 × jet angles)."""
        if self.training:  # The filters ignore the mean, but in bfloat16 it would cost digits.
            images = images - images.mean((1, 3), keepdim=True)
        return torch.cat([self._respond(part) for part in images.split(_FACES_IN_CACHE)])

    def _respond(self, images):
        sheet = images.transpose(0, 1).reshape(RINGS, -1)
        waves = (self.down_real @ sheet).view(gabor.FILTERS, -1, ANGLES) @ self.across_real
        waves += (self.down_imaginary @ sheet).view(
            gabor.FILTERS, -1, ANGLES
        ) @ self.across_imaginary
        real, imaginary = (
            part.reshape(gabor.FILTERS, self.rings, len(images), -1)
            for part in waves.split(self.angles, 2)
        )
        energy = real * real + imaginary * imaginary
        gain = (energy.mean(0, keepdim=True) + 1e-5).sqrt().rsqrt()
        return (torch.cat([real, imaginary, energy.sqrt()]) * gain).permute(2, 0, 1, 3)


def normed(inputs, outputs, gain=1.0):
    layer = nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs))
    nn.init.constant_(layer[1].weight, gain)
    return layer


class Mixer(nn.Module):
    """Passes evidence between all places of all four images, then works on each place."""

    def __init__(self, places, channels):
        super().__init__()
        self.across = nn.Linear(places, places, bias=False)
        self.norm = nn.BatchNorm1d(channels)
        nn.init.constant_(self.norm.weight, 0.3)
        self.within = nn.Sequential(
            normed(channels, 2 * channels),
            nn.ReLU(inplace=True),
            normed(2 * channels, channels, 0.3),
        )

    def forward(self, x):
        places = self.across.in_features
        x = x + self.norm((self.across.weight @ x.view(-1, places, x.shape[1])).flatten(0, 1))
        return x + self.within(x)


class Network(nn.Module):
    def __init__(self, rings=6, angles=16, widths=(64, 96, 128), mixers=3):
        super().__init__()
        first, second, third = widths
        places = -(-rings // 4) * angles  # Four images side by side, halved twice both ways.
        self.jets = Jets(rings, angles)
        self.reduce = conv(3 * gabor.FILTERS, first, size=1)[:2]
        self.position = nn.Parameter(torch.zeros(1, first, rings, 4 * angles))
        self.local = nn.Sequential(nn.ReLU(), conv(first, second, 2), conv(second, third, 2))
        self.mixers = nn.Sequential(*(Mixer(places, third) for _ in range(mixers)))
        self.out = normed(places * third, DIMENSIONS)

    def forward(self, images):
        x = self.reduce(self.jets(images).contiguous(memory_format=torch.channels_last))
        x = self.local(x + self.position.to(x.dtype))
        x = self.mixers(x.permute(0, 2, 3, 1).flatten(0, 2))
        return self.out(x.view(len(images), -1))
