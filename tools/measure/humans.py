"""Measure the human check: faces in photos of animals and things, and people's faces still found."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from edgeface.vision.finder import FaceFinder
from tools.data import datasets
from tools.harness.tables import table
from tools.measure.vision import is_found

_MOST_PORTRAITS = 600
# Photos in which all that is found is a real person, often the animal's owner. Model-labelled.
_WITH_PEOPLE = Path(__file__).with_name("humans_with_people.txt")


def held_out(args: argparse.Namespace, name: str) -> Iterator[Path]:
    for path in datasets.split(args.data, name)[1]:
        if not datasets.one_in(3, str(path.relative_to(args.data))):  # That third is for tuning.
            yield path


def read_grey(path: Path) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY)


def false_faces(args: argparse.Namespace, finders: list[FaceFinder], name: str) -> list[object]:
    with_people = set(_WITH_PEOPLE.read_text().split())
    paths = [p for p in held_out(args, name) if f"{p.parent.name}/{p.name}" not in with_people]
    fired = [[bool(f.in_photo(luma)) for f in finders] for luma in map(read_grey, paths)]
    return [name, len(paths), *np.sum(fired, 0)]


def portraits(args: argparse.Namespace, finders: list[FaceFinder], name: str) -> list[object]:
    paths = list(held_out(args, name))
    paths = paths[:: len(paths) // _MOST_PORTRAITS + 1]
    found = [[bool(f.in_photo(luma)) for f in finders] for luma in map(read_grey, paths)]
    return [name, len(paths), *np.sum(found, 0)]


def in_scenes(args: argparse.Namespace, finders: list[FaceFinder]) -> list[object]:
    ellipses, found = datasets.fddb_annotations(args.data), []
    for path in held_out(args, "fddb"):
        luma = read_grey(path)
        by_each = [finder.in_frame(luma) for finder in finders]
        found += [
            [is_found(faces, complex(x, y), radius) for faces in by_each]
            for radius, _, _, x, y in ellipses[path]
            if 2 * radius >= 0.1 * len(luma)
        ]
    return ["fddb", len(found), *np.sum(found, 0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    finders = [FaceFinder(), FaceFinder()]
    finders[0].humans = SimpleNamespace(passes=lambda _, face: face.presence > 0.97)
    header = ["Set", "Of", "Without the check", "With it"]
    others = ("animals", "imagenet", "caltech", "backgrounds")
    table("Photos that show a face", header, [false_faces(args, finders, n) for n in others])
    rows = [portraits(args, finders, name) for name in ("fairface", "lfw", "yaleb", "nuaa")]
    table("Faces found", header, [in_scenes(args, finders), *rows])


if __name__ == "__main__":
    main()
