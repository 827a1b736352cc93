"""Save MediaPipe's face mesh for some NUAA frames, from which turning heads are rendered.

Runs in the same environment as tools/train/label_faces.py.
"""

import argparse
import json
from pathlib import Path

import cv2
import mediapipe

from tools.data import datasets


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    mesh = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True)
    for part, each in (("train", 3), ("test", 12)):
        heads = []
        for frames in datasets.nuaa(args.data, "client", part):
            for path in frames[10 :: len(frames) // each][:each]:
                rgb = cv2.imread(str(path))[..., ::-1].copy()
                height, width, _ = rgb.shape
                for found in mesh.process(rgb).multi_face_landmarks or []:
                    points = [[p.x * width, p.y * height, -p.z * width] for p in found.landmark]
                    heads.append({"file": str(path.relative_to(args.data)), "mesh": points})
        (args.work / f"heads-{part}.json").write_text(json.dumps(heads))


if __name__ == "__main__":
    main()
