"""Make up people from the eyes, nose and mouth of others, and have the teacher label them.

After Hu and others, "Frankenstein", 2016.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from edgeface.arrays import Floats, Picture, Points
from edgeface.capture.frame import grey
from edgeface.vision.geometry import Placement
from edgeface.vision.landmarks import placement_of
from tools.train import teach
from tools.train.fitting import arguments

PER_FILE = 10_000
_SIDE_PX, _SPANS = 132, 132 / 36
_MOST_YAW_DEG = 38  # Further round, the parts would spill over the outline.
_DONORS_NEARBY = 2000  # Places away in the order of yaw.
# The marks at each part's middle, then its offset down, half width and half height in spans.
_PARTS = (([0, 1], -0.1, 1.0, 0.42), ([2], -0.08, 0.42, 0.4), ([5], 0.1, 0.65, 0.4))
_GRID = (np.arange(_SIDE_PX) + 1j * np.arange(_SIDE_PX)[:, None]).astype(np.complex64)


def _shading(picture: Floats) -> Floats:
    return cv2.blur(cv2.blur(picture, (25, 25)), (25, 25)) + 4


def blended(host: tuple[Picture, Points], donors: list[tuple[Picture, Points]]) -> Picture:
    """An upright head with one donor for each part, in the host's own colour and light."""
    place = placement_of(host[1])
    marks = place.in_crop(host[1], _SIDE_PX, _SPANS)
    result = place.crop(host[0], _SIDE_PX, _SPANS).astype(np.float32)
    shading = _shading(result)
    for (picture, points), (anchors, down, wide, tall) in zip(donors, _PARTS, strict=True):
        own = placement_of(points)
        # Halfway between where the host and the donor have the part, so that proportions vary too.
        shift = (own.in_crop(points, _SIDE_PX, _SPANS) - marks)[anchors].mean() / 2
        moved = Placement(own.centre + own.axis * shift * _SPANS / _SIDE_PX, own.axis)
        part = moved.crop(picture, _SIDE_PX, _SPANS).astype(np.float32)
        away = (_GRID - complex(marks[anchors].mean() + shift)) * (_SPANS / _SIDE_PX)
        reach = np.hypot(away.real / wide, (away.imag - down) / tall)
        mask = np.clip((1.2 - reach) / 0.45, 0, 1)[..., None]
        result += (part * shading / _shading(part) - result) * mask
    return result.clip(0, 255).astype(np.uint8)


def lessons(data: Path, real: teach.Table, name: str, seed: int) -> Iterator[teach.Lesson]:
    room, rng = teach.Classroom(data), np.random.default_rng(seed)
    by_yaw = np.argsort(real["yaw_deg"])
    # CelebA's crops cut off the head, so they only give parts.
    is_whole = ~np.char.startswith(real["photo"][by_yaw], "celeba")
    yaw_deg = real["yaw_deg"][by_yaw]
    weights = is_whole * (abs(yaw_deg) < _MOST_YAW_DEG) * (1 + teach.is_turned(yaw_deg))
    for number, rank in enumerate(rng.choice(len(by_yaw), PER_FILE, p=weights / weights.sum())):
        near = by_yaw[max(rank - _DONORS_NEARBY, 0) : rank + _DONORS_NEARBY]
        rows = [by_yaw[rank], *rng.choice(near, len(_PARTS))]
        host, *donors = ((cv2.imread(str(data / real["photo"][r])), real["marks"][r]) for r in rows)
        picture = blended(host, donors)
        middle = Placement((_SIDE_PX - 1) * (0.5 + 0.5j), _SIDE_PX / _SPANS)
        face = room.finder.landmarks.settle(grey(picture), middle, 0.08)
        if face.presence > 0.9:
            yield room.lesson("", f"{name}/{number}", picture, face)


def main() -> None:
    args = arguments(__doc__, steps=50_000)  # Here a step is a face.
    real = teach.load(args.work, teach.SETS, ("photo", "marks", "yaw_deg"))
    for seed in range(args.steps // PER_FILE):
        teach.save(args.work, f"blend{seed}", lessons(args.data, real, f"blend{seed}", seed))


if __name__ == "__main__":
    main()
