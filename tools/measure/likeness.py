"""Measures that compare two faces, with no gallery: LFW's pairs, turned heads, and enrolment's refusals."""

import json
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np

from edgeface import Config
from edgeface.arrays import Floats
from edgeface.capture.frame import Frame
from edgeface.gallery.likeness import WRONG_FACE_RATES
from edgeface.identity.recogniser import Models
from edgeface.identity.visits import SAME_FACE
from edgeface.matchers.base import scores
from edgeface.matchers.calibration import Calibration
from tools.data import face_sets
from tools.harness.tables import table


def pairs(args: Namespace, shipped: Mapping[str, Calibration]) -> None:
    """The usual ten folds, each with the threshold that suits the other nine. No pair is left out."""
    faces = face_sets.load(args, "lfw")
    row_of, listed = {path.stem: row for row, path in enumerate(faces.files)}, []
    for words in map(str.split, (args.data / "lfw/pairs.txt").read_text().splitlines()[1:]):
        first, one, second, other = (
            words if len(words) == 4 else (words[0], words[1], words[0], words[2])
        )
        listed.append(
            (row_of[f"{first}_{int(one):04}"], row_of[f"{second}_{int(other):04}"], first == second)
        )
    left, right, same = np.array(listed).T
    rows = []
    for name in shipped:
        vectors = faces.templates[name][:, :-1]
        cosines = (vectors[left] * vectors[right]).sum(1)
        is_right = (cosines > np.linspace(0, 0.7, 281)[:, None]) == same
        right_at = is_right.reshape(281, 10, -1).mean(2)
        folds = [right_at[np.delete(right_at, f, 1).mean(1).argmax(), f] for f in range(10)]
        rows.append([name, f"{np.mean(folds):.2%}"])
    table("LFW pairs", ["Matcher", "Accuracy"], rows)


def second_photos(args: Namespace, shipped: Mapping[str, Calibration]) -> None:
    """A photo is offered under a name that has one already."""
    rows = []
    for name in face_sets.HALVED:
        faces = face_sets.load(args, name).half(for_calibration=False).usable()
        faces = faces[np.concatenate([own[:6] for own in faces.rows_by_person().values()][:1500])]
        is_same = faces.people[:, None] == faces.people
        for matcher, rate in WRONG_FACE_RATES.items():
            templates, least = faces.templates[matcher], shipped[matcher].threshold(rate)
            passes = np.array([scores(template, templates) >= least for template in templates])
            own = passes[is_same & ~np.eye(len(faces), dtype=bool)].mean()
            rows.append([name, matcher, f"{own:.1%}", f"{passes[~is_same].mean():.4%}"])
    table("Second photos accepted", ["Set", "Matcher", "Their own", "Someone else's"], rows)


def turned_heads(args: Namespace, _: Mapping[str, Calibration]) -> None:
    """Frames of real clips at 30° to 40°, each against the clip's most frontal one, by MLPG."""
    models, by_clip = Models(Config(data_dir=args.work)), []
    for part in ("train", "test"):  # Those names are liveness's. MLPG saw neither.
        for file, clip in json.loads((args.work / f"turns-{part}.json").read_text()).items():
            yaws = {at: abs(labels[0]) for at, labels in enumerate(clip["frames"]) if labels}
            front = min(yaws, key=yaws.__getitem__)
            if turned := [at for at, yaw in yaws.items() if 30 <= yaw <= 40]:
                seen = dict(_signatures(models, args.data / file, {front, *turned}))
                if (straight := seen.pop(front, None)) is not None and seen:
                    by_clip.append(np.array(list(seen.values())) @ straight)
    median = np.median([np.median(cosines) for cosines in by_clip])
    share = np.mean([(cosines >= SAME_FACE).mean() for cosines in by_clip])
    row = [len(by_clip), sum(map(len, by_clip)), f"{median:.2f}", f"{share:.0%}"]
    table("Turned heads", ["Clips", "Frames", "Median cosine", "Taken for the same face"], [row])


def _signatures(models: Models, file: Path, numbers: set[int]) -> Iterator[tuple[int, Floats]]:
    video = cv2.VideoCapture(str(file))
    for number in range(max(numbers) + 1):
        if video.grab() and number in numbers:
            for probe in models.faces_in_photo(Frame.of(video.retrieve()[1]))[:1]:
                yield number, probe.signature


PARTS = (pairs, second_photos, turned_heads)
