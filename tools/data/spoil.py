"""Spoils a photo in the ways that make different people look alike to a matcher."""

import cv2
import numpy as np

from edgeface.arrays import Picture
from edgeface.capture.frame import grey
from edgeface.vision.landmarks import Face

_CHANCE = 0.4


def spoilt(bgr: Picture, face: Face, rng: np.random.Generator) -> Picture:
    """Some of: glasses, side light, grey, blur and a tight crop."""
    span, result = face.place.span, bgr.copy()
    height, width = bgr.shape[:2]
    at = (np.arange(width) + 1j * np.arange(height)[:, None] - face.place.centre) / face.place.axis
    if rng.random() < _CHANCE:
        size = round(span * rng.uniform(0.38, 0.46)), round(span * rng.uniform(0.22, 0.36))
        rim = [rng.uniform(0, 70)] * 3, max(round(span * rng.uniform(0.02, 0.06)), 1)
        for pupil in face.points[:2] + 0.06j * face.place.axis:
            centre = round(pupil.real), round(pupil.imag)
            cv2.ellipse(result, centre, size, np.angle(face.place.axis, True), 0, 360, *rim)
    if rng.random() < _CHANCE:
        towards = (at * np.exp(1j * rng.normal(rng.choice((0, np.pi)), 0.5))).real
        light = np.exp(rng.uniform(0.3, 0.9) * (np.tanh(towards * rng.uniform(1, 6)) - 0.6))
        result = (result * light[..., None]).clip(0, 255).astype(np.uint8)
    if rng.random() < _CHANCE:
        result = cv2.cvtColor(grey(result), cv2.COLOR_GRAY2BGR)
    if rng.random() < _CHANCE:
        result = cv2.GaussianBlur(result, (0, 0), span * rng.uniform(0.015, 0.05))
    if rng.random() < _CHANCE / 2:
        left, top, right, bottom = np.rint(face.place.around(rng.uniform(0.9, 1.2))).astype(int)
        rows, columns = np.arange(height).clip(top, bottom), np.arange(width).clip(left, right)
        result = result[rows.clip(0, height - 1)][:, columns.clip(0, width - 1)]
    return np.ascontiguousarray(result)
