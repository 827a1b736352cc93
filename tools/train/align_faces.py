"""Crop the taught faces as the daemon would, with the project's own landmark models."""

import re
from pathlib import Path

import cv2
import numpy as np

from edgeface.capture.frame import Frame
from edgeface.vision.finder import FaceFinder
from edgeface.vision.geometry import Placement
from edgeface.vision.landmarks import PUPILS_AND_MOUTH
from edgeface.vision.shot import Shot
from tools.train import augment
from tools.train.fitting import arguments
from tools.train.teach import SETS

SAME_PERSON = 0.5  # The teacher's cosine.


class Identities:
    """Who a training photo shows. One without a known identity is a person of its own."""

    def __init__(self, data):
        lines = (data / "celeba/identity_CelebA.txt").read_text().splitlines()
        self._celeba = dict(line.split() for line in lines)

    def of(self, file):
        path = Path(file)
        match path.parts[0]:
            case "celeba":
                return f"celeba/{self._celeba[path.name]}"
            case "fiw":
                return str(path.parent)
            case "cfp":
                return "cfp/" + re.search(r"/(\d{3})/", file)[1]
        return file


def people_in_lfw(work, people, embeddings):
    """LFW is a test, so nobody whom the teacher takes for one of its people is trained on."""
    lfw = np.load(work / "taught/lfw.npz")["embeddings"].astype(np.float32)
    parts = np.array_split(embeddings.astype(np.float32), 40)
    closest = np.concatenate([(part @ lfw.T).max(1) for part in parts])
    return set(people[closest > SAME_PERSON])


def aligned(finder, path, five, rng):
    frame = Frame.of(augment.grey(cv2.imread(str(path)), rng))
    guess = Placement.of(five[0], five[1], five[3:].mean())
    face = finder.landmarks.settle(frame.luma, guess, 0.08)
    if face.presence < 0.7 or abs(face.yaw_deg) > 55 or face.place.spans_from(guess) > 0.3:
        return None
    shot = Shot(frame, finder.landmarks.refine_pupils(frame.luma, face))
    return shot.upright, shot.upright_points[PUPILS_AND_MOUTH]


def main():
    args = arguments(__doc__, steps=0)
    taught = [np.load(args.work / f"taught/{name}.npz") for name in SETS]
    files, fives, embeddings = (
        np.concatenate([part[key] for part in taught]) for key in ("files", "points", "embeddings")
    )
    people = np.array(list(map(Identities(args.data).of, files)))
    left_out = people_in_lfw(args.work, people, embeddings)
    finder, rng = FaceFinder(), np.random.default_rng(0)
    faces = {
        row: face
        for row, file in enumerate(files)
        if people[row] not in left_out
        and (face := aligned(finder, args.data / file, fives[row], rng))
    }
    crops, points = zip(*faces.values(), strict=True)
    rows = list(faces)
    np.savez(
        args.work / "aligned.npz",
        crops=crops,
        points=points,
        people=people[rows],
        embeddings=embeddings[rows],
    )
    print(f"{len(rows)} of {len(files)} faces kept; {len(left_out)} people left out as in LFW")


if __name__ == "__main__":
    main()
