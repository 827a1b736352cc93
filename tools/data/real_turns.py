"""Turns of real heads, cut from the labelled clips and framed as a door's camera would see them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgeface.arrays import Floats, Picture

LEAST_TURN_DEG = 15
_FACING_DEG = 12
_LONGEST_TURN_S = 2.5
_WAVER_DEG = 4
_HOLD_S = 0.2
_SPAN_PX = 55


@dataclass(frozen=True)
class RealTurn:
    """From facing the camera to the furthest point of one turn, and a moment more."""

    person: str
    fps: float
    pictures: list[Picture]
    yaws: Floats  # Up to the furthest point. Positive is to the picture's right.
    portraits: list[Picture]  # Five frontal frames from across the whole clip, to enrol.


def real_turns(data: Path, work: Path, part: str) -> Iterator[RealTurn]:
    """A turn back to the camera counts too, played backwards. Turns never share a movement."""
    for file, clip in json.loads((work / f"turns-{part}.json").read_text()).items():
        labels = np.array([frame or [np.nan] * 4 for frame in clip["frames"]])
        yaws, fps = labels[:, 0], clip["fps"]
        person = Path(file).name.partition(".")[0]
        pictures = _framed(data / file, len(labels), *np.nanmedian(labels[:, 1:], axis=0))
        fifths = np.array_split(np.arange(len(yaws)), 5)
        aside = np.nan_to_num(np.abs(yaws), nan=90)
        portraits = [pictures[fifth[aside[fifth].argmin()]] for fifth in fifths]
        for way in (1, -1):
            for start, peak in _turns(yaws[::way], fps):
                shown = pictures[::way][start : peak + 1 + round(_HOLD_S * fps)]
                yield RealTurn(person, fps, shown, yaws[::way][start : peak + 1], portraits)


def _turns(yaws: Floats, fps: float) -> Iterator[tuple[int, int]]:
    """Each swing away from the camera, from its most frontal frame to its peak."""
    for side in (1, -1):
        away = yaws * side
        low = high = 0
        for now in range(1, len(away) + 1):
            if now < len(away) and away[now] > away[high] - _WAVER_DEG:
                high = now if away[now] > away[high] else high
                if away[now] <= away[low]:
                    low = high = now
                continue
            low = max(low, high - round(_LONGEST_TURN_S * fps))
            start = low + int(np.argmin(np.abs(away[low : high + 1])))
            if abs(away[start]) <= _FACING_DEG and away[high] - away[start] >= LEAST_TURN_DEG:
                yield start, high
            low = high = now


def _framed(path: Path, count: int, x: float, y: float, span: float) -> list[Picture]:
    scale = min(_SPAN_PX / span, 1.0)
    shift = np.array([[1, 0, 320 - round(x * scale)], [0, 1, 200 - round(y * scale)]], float)
    video, pictures = cv2.VideoCapture(str(path)), []
    for _ in range(count):
        small = cv2.resize(video.read()[1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        pictures.append(cv2.warpAffine(small, shift, (640, 480), borderValue=(110, 110, 110)))
    return pictures
