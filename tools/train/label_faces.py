"""Label faces with the teachers: YuNet finds them, MediaPipe's mesh marks pupils, mouth and pose.

Needs an environment of its own, with mediapipe==0.10.21, which pins an old numpy.
"""

import argparse
import json
import random
from pathlib import Path

import cv2
import mediapipe
import numpy as np

from tools.data import datasets
from tools.data.yunet import create_yunet, find_faces

# Set: the most training photos to label, and the longer side at which YuNet looks at them.
PLAN = {
    "fddb": (30_000, 352),
    "backgrounds": (14_000, 160),
    "fairface": (16_000, 96),
    "utkface": (5_000, 96),
    "fiw": (4_000, 96),
    "cfp": (4_000, 96),
    "nuaa": (0, 320),
}
TIGHT_CROPS = {"fairface", "utkface", "fiw", "cfp"}
MOST_HELD_OUT = {"fddb": 3_000, "backgrounds": 4_000, "fairface": 1_000, "nuaa": 500}
MESH_PX = 256
MIN_MESH_FACE_PX = 44


def mark_face(mesh, image, row):
    """Six points and the pose in degrees, or None where the teachers disagree."""
    five = row[4:14].astype(float).view(complex)
    down = five[3:].mean() - five[:2].mean()
    across = five[1] - five[0] - 1j * down
    step = across / abs(across) * row[3] * 1.9 / MESH_PX
    origin = complex(row[0] + row[2] / 2, row[1] + row[3] / 2) - step * MESH_PX * (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(image, matrix, (MESH_PX, MESH_PX), flags=flags)
    found = mesh.process(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB)).multi_face_landmarks
    if not found:
        return None
    marks = found[0].landmark
    # MediaPipe measures from a pixel's corner, OpenCV from its centre.
    at = {
        index: np.array([marks[index].x, marks[index].y, marks[index].z]) * MESH_PX - 0.5
        for index in (468, 473, 1, 61, 291, 13, 14, 33, 263, 10, 152)
    }
    chosen = [at[468], at[473], at[1], at[61], at[291], (at[13] + at[14]) / 2]
    points = np.array([origin + step * complex(x, y) for x, y, _ in chosen])
    if np.abs(points[:5] - five).mean() > 0.25 * abs(down):
        return None
    eyes, height = at[263] - at[33], at[152] - at[10]
    return {
        "points": points.view(float).round(2).tolist(),
        "yaw": round(float(np.degrees(np.arctan2(eyes[2], np.hypot(*eyes[:2])))), 1),
        "pitch": round(float(np.degrees(np.arctan2(height[2], np.hypot(*height[:2])))), 1),
    }


def label_photo(yunet, mesh, path, name):
    image = cv2.imread(str(path))
    faces = []
    for row in find_faces(yunet, image, PLAN[name][1], 16 if name in TIGHT_CROPS else 0):
        face = {"yunet": row.astype(float).round(2).tolist()}
        if name != "backgrounds" and row[14] > 0.7 and row[3] >= MIN_MESH_FACE_PX:
            face |= mark_face(mesh, image, row) or {}
        faces.append(face)
    return faces


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", nargs="+", choices=PLAN, default=list(PLAN))
    args = parser.parse_args()
    cv2.setNumThreads(1)
    yunet = create_yunet(args.data)
    mesh = mediapipe.solutions.face_mesh.FaceMesh(
        static_image_mode=True, refine_landmarks=True, min_detection_confidence=0.3
    )
    (args.work / "labels").mkdir(parents=True, exist_ok=True)
    for name in args.sets:
        limits = PLAN[name][0], MOST_HELD_OUT.get(name, 0)
        parts = zip(("train", "test"), datasets.split(args.data, name), limits, strict=True)
        for part, paths, most in parts:
            with (args.work / f"labels/{name}-{part}.jsonl").open("w") as out:
                for path in random.Random(0).sample(paths, min(most, len(paths))):
                    faces = label_photo(yunet, mesh, path, name)
                    record = {"file": str(path.relative_to(args.data)), "faces": faces}
                    print(json.dumps(record), file=out)


if __name__ == "__main__":
    main()
