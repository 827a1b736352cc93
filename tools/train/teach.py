"""Crop each training face as the daemon would, and give it the teacher's vector."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeface.arrays import Picture, Points
from edgeface.capture.frame import Frame
from edgeface.matchers import arcface
from edgeface.vision.finder import FaceFinder
from edgeface.vision.landmarks import PUPILS_AND_MOUTH, Face
from edgeface.vision.shot import Shot
from tools.data import datasets
from tools.train import augment
from tools.train.fitting import arguments
from tools.train.teacher import Teacher

SETS = ("celeba", "fiw", "cfp", "fairface", "utkface")
MOST_YAW_DEG = 60
# CelebA's crops are small, so a person's mean vector is a better target than a photo's own.
TAUGHT_PER_CELEBRITY = 4
SAME_PERSON = 0.5  # The teacher's cosine.

Table = dict[str, NDArray[Any]]


class Lesson(NamedTuple):
    """One training face. Its embedding is zero if the teacher was not asked."""

    photo: str
    person: str
    marks: Points  # In the photo.
    yaw_deg: float
    crop: Picture
    points: Points  # In the crop.
    embedding: NDArray[np.float16]


class Classroom:
    """Turns pictures into lessons."""

    def __init__(self, data: Path) -> None:
        self.finder, self.rng = FaceFinder(), np.random.default_rng(0)
        self._teacher = Teacher(data)

    def lesson(self, file: str, person: str, bgr: Picture, face: Face, ask: bool = True) -> Lesson:
        frame = Frame.of(augment.grey(bgr, self.rng))
        face = self.finder.landmarks.refine_pupils(frame.luma, face)
        shot = Shot(frame, face)
        embedding = np.zeros(512, np.float16)
        if ask:
            embedding[:] = self._teacher.embed(arcface.align(bgr, face.points[:5]))
        points = shot.upright_points[PUPILS_AND_MOUTH]
        return Lesson(file, person, face.points, face.yaw_deg, shot.upright, points, embedding)


class Identities:
    """Who a training photo shows. One without a known identity is a person of its own."""

    def __init__(self, data: Path) -> None:
        lines = (data / "celeba/identity_CelebA.txt").read_text().splitlines()
        self._celeba = dict(line.split() for line in lines)

    def of(self, file: str) -> str:
        path = Path(file)
        match path.parts[0]:
            case "celeba":
                return f"celeba/{self._celeba[path.name]}"
            case "fiw":
                return str(path.parent)
            case "cfp":
                return "cfp/" + re.findall(r"/(\d{3})/", file)[0]
        return file


def lessons(data: Path, paths: list[Path]) -> Iterator[Lesson]:
    room, identities, seen = Classroom(data), Identities(data), Counter[str]()
    for path in paths:
        bgr = cv2.imread(str(path))
        middle = complex(bgr.shape[1], bgr.shape[0]) / 2
        faces = room.finder.in_photo(Frame.of(bgr).luma)
        face = min(faces, key=lambda face: abs(face.place.centre - middle), default=None)
        if face and abs(face.yaw_deg) < MOST_YAW_DEG:
            file = str(path.relative_to(data))
            person = identities.of(file)
            seen[person] += 1
            ask = not file.startswith("celeba") or seen[person] <= TAUGHT_PER_CELEBRITY
            yield room.lesson(file, person, bgr, face, ask)


def is_turned(yaw_deg: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Such faces are common at a door and scarce in photos, so they are drawn twice as often."""
    return (abs(yaw_deg) > 22) & (abs(yaw_deg) < 45)


def save(work: Path, name: str, made: Iterable[Lesson]) -> None:
    """Does nothing if an earlier run got this far."""
    path = work / f"taught/{name}.npz"
    if not path.exists():
        columns = dict(zip(Lesson._fields, zip(*made, strict=True), strict=True))
        path.parent.mkdir(exist_ok=True)
        np.savez(path.with_suffix(".partial.npz"), **columns)
        path.with_suffix(".partial.npz").replace(path)
        print(f"{name}: {len(columns['photo'])} faces", flush=True)


def load(work: Path, names: Iterable[str], fields: Iterable[str] = Lesson._fields) -> Table:
    """LFW is a test, so nobody whom the teacher takes for one of its people is in the result."""
    parts = [np.load(work / f"taught/{name}.npz") for name in names]
    table = {
        field: np.concatenate([part[field] for part in parts])
        for field in {*fields, "person", "embedding"}
    }
    lfw = np.load(work / "taught/lfw.npz")["embedding"].astype(np.float32)
    pieces = np.array_split(table["embedding"], 100)
    closest = np.concatenate([(piece.astype(np.float32) @ lfw.T).max(1) for piece in pieces])
    in_lfw = set(table["person"][closest > SAME_PERSON])
    is_kept = np.array([person not in in_lfw for person in table["person"]])
    print(f"{is_kept.sum()} faces; {len(in_lfw)} people left out as in LFW", flush=True)
    return {field: column[is_kept] for field, column in table.items()}


def main() -> None:
    args = arguments(__doc__, steps=100_000)  # The most photos to take from one set.
    for name in SETS:
        paths = datasets.split(args.data, name)[0]
        save(args.work, name, lessons(args.data, paths[:: math.ceil(len(paths) / args.steps)]))
    # One photo of each LFW person, only so that training can leave those people out.
    firsts = [p for p in datasets.photos(args.data, "lfw") if p.stem.endswith("_0001")]
    save(args.work, "lfw", lessons(args.data, firsts))


if __name__ == "__main__":
    main()
