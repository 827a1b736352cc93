"""Measures that compare two faces, with no gallery: LFW's pairs, and enrolment's refusals."""

from argparse import Namespace
from collections.abc import Mapping

import numpy as np

from edgeface.gallery.likeness import WRONG_FACE_RATES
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


PARTS = (pairs, second_photos)
