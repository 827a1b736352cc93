"""Give each training face the teacher's embedding, for the MLPG head to learn from."""

import itertools

import cv2
import numpy as np

from edgeface.matchers import arcface
from tools.data import datasets
from tools.data.yunet import create_yunet, find_faces
from tools.train.fitting import arguments
from tools.train.teacher import Teacher

SETS = ("celeba", "fiw", "cfp", "fairface", "utkface")


def central_face(yunet, path):
    """The photo and the five points of the face nearest its middle, if there is one."""
    image = cv2.imread(str(path))
    rows = [row for row in find_faces(yunet, image, 80, margin=8) if row[14] > 0.6]
    faces = [row[4:14].astype(float).view(complex) for row in rows]
    middle = complex(image.shape[1], image.shape[0]) / 2
    return image, min(faces, key=lambda points: abs(points.mean() - middle), default=None)


def teach(data, paths, out):
    teacher, yunet = Teacher(data), create_yunet(data)
    found = ((path, *central_face(yunet, path)) for path in paths)
    found = (face for face in found if face[2] is not None)
    files, points, embeddings = [], [], []
    while batch := list(itertools.islice(found, 4)):
        files += [str(path.relative_to(data)) for path, _, _ in batch]
        points += [five for _, _, five in batch]
        aligned = [arcface.align(image, five)[..., ::-1] for _, image, five in batch]
        embeddings.append(teacher.embed(aligned).astype(np.float16))
    np.savez(out, files=files, points=points, embeddings=np.concatenate(embeddings))


def main():
    args = arguments(__doc__, steps=0)
    folder = args.work / "taught"
    folder.mkdir(exist_ok=True)
    jobs = {name: datasets.split(args.data, name)[0] for name in SETS}
    # One photo of each LFW person, only so that training can leave those people out.
    jobs["lfw"] = [p for p in datasets.photos(args.data, "lfw") if p.stem.endswith("_0001")]
    for name, paths in jobs.items():
        if not (folder / f"{name}.npz").exists():
            teach(args.data, paths, folder / f"{name}.npz")


if __name__ == "__main__":
    main()
