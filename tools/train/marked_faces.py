"""The training faces that MediaPipe marked."""

import cv2
import numpy as np

from tools.train import augment
from tools.train.fitting import as_points, labelled


def marked_faces(data, work):
    """Yield each face's grey photo, its six points and its label."""
    rng = np.random.default_rng(0)
    for name in ("fddb", "fairface", "utkface", "fiw", "cfp"):
        for record in labelled(work, name):
            faces = [face for face in record["faces"] if "points" in face]
            if faces:
                luma = augment.grey(cv2.imread(str(data / record["file"])), rng)
                yield from ((luma, as_points(face["points"]), face) for face in faces)
