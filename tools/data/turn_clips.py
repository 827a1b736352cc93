"""Label each frame of the clips in DATA/turns with the yaw that MediaPipe, an independent model, sees.

Runs in the same environment as tools/train/label_faces.py.
"""

import argparse
import json
import math
from pathlib import Path

import cv2
import mediapipe

_EYE_CORNERS = 33, 263
_SPANS_PER_CORNERS = 0.7
_LONGEST_S = 40


def label(path: Path) -> dict[str, object]:
    """For each frame its yaw in degrees, the eyes' midpoint and the span in pixels, or None."""
    video, mesh = cv2.VideoCapture(str(path)), mediapipe.solutions.face_mesh.FaceMesh()
    fps = video.get(cv2.CAP_PROP_FPS)
    frames: list[list[float] | None] = []
    while len(frames) < _LONGEST_S * fps and (bgr := video.read()[1]) is not None:
        found = mesh.process(bgr[..., ::-1].copy()).multi_face_landmarks
        if not found:
            frames.append(None)
            continue
        height, width, _ = bgr.shape
        right, left = (found[0].landmark[corner] for corner in _EYE_CORNERS)
        across, deep = (left.x - right.x) * width, (left.z - right.z) * width
        middle = (left.x + right.x) / 2 * width, (left.y + right.y) / 2 * height
        span = math.hypot(across, deep) * _SPANS_PER_CORNERS
        frames.append([math.degrees(math.atan2(deep, across)), *middle, span])
    return {"fps": fps, "frames": frames}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    for part in ("train", "test"):
        clips = sorted((args.data / "turns" / part).iterdir())
        labels = {str(path.relative_to(args.data)): label(path) for path in clips}
        (args.work / f"turns-{part}.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    main()
