"""Measure the detector and the landmarks on photos that training never saw."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from edgeface.vision.finder import FaceFinder
from tools.data import datasets

HOLDS_A_FACE = 0.7  # YuNet's score.


def held_out(args, name):
    for line in (args.work / f"labels/{name}-test.jsonl").read_text().splitlines():
        record = json.loads(line)
        path = args.data / record["file"]
        if datasets.one_in(3, record["file"]) == args.tuning:
            yield path, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), record["faces"]


def teacher_marks(labels, centre, radius):
    marked = [(np.array(face["points"]).view(complex), face) for face in labels if "points" in face]
    near = (pair for pair in marked if abs(pair[0].mean() - centre) < radius * 0.55)
    return next(near, (None, None))


def is_found(faces, centre, radius):
    return any(abs(face.place.centre - centre) < radius * 0.7 for face in faces)


def spoilt(luma, centre, radius, eyes, rng):
    """The hard ends of door range, as VGA frames with the face in the middle."""

    def frame(height_share, roll_deg=0.0):
        zoom = height_share * 480 / (2 * radius)
        source = cv2.GaussianBlur(luma, (0, 0), 0.4 / zoom) if zoom < 0.7 else luma
        angle = np.degrees(np.angle(eyes)) + roll_deg
        matrix = cv2.getRotationMatrix2D((centre.real, centre.imag), angle, zoom)
        matrix[:, 2] += 320 - centre.real, 240 - centre.imag
        return cv2.warpAffine(source, matrix, (640, 480), borderValue=90), height_share * 240

    yield "a tenth of the height", *frame(0.1)
    yield "filling the frame", *frame(1.0)
    yield "rolled 25°", *frame(0.3, rng.choice((-25, 25)))
    plain, size = frame(0.3)
    dim = plain * 0.2 + rng.normal(0, 2, plain.shape)
    yield "dim: a fifth of the light, with noise", dim.clip(0, 255).astype(np.uint8), size
    head = cv2.ellipse(np.zeros_like(plain), (320, 235), (58, 85), 0, 0, 360, 1, -1)
    yield "backlit", np.where(head, plain * 0.25 + 15, plain * 0.3 + 175).astype(np.uint8), size


def detection(args, finder):
    ellipses, results = datasets.fddb_annotations(args.data), defaultdict(list)
    rng = np.random.default_rng(0)
    for path, luma, labels in held_out(args, "fddb"):
        found = finder.in_frame(luma)
        for radius, _, _, x, y in ellipses[path]:
            centre = complex(x, y)
            if 2 * radius < 0.1 * len(luma):
                continue
            hit = is_found(found, centre, radius)
            results["every annotated face of a tenth or more, profiles too"].append(hit)
            points, label = teacher_marks(labels, centre, radius)
            if label is None or abs(label["yaw"]) > 45:
                continue
            eyes = points[1] - points[0]
            if abs(np.degrees(np.angle(eyes))) <= 25:
                results["door range"].append(hit)
                if abs(label["yaw"]) > 30:
                    results["turned 30° to 45°"].append(hit)
                if rng.random() < 0.25:
                    for name, frame, size in spoilt(luma, centre, radius, eyes, rng):
                        results[name].append(is_found(finder.in_frame(frame), 320 + 240j, size))
    for name, hits in results.items():
        print(f"found, {name}: {np.mean(hits):.2%} of {len(hits)}")


def as_tall_as_vga(luma):
    return cv2.resize(
        luma, None, fx=480 / len(luma), fy=480 / len(luma), interpolation=cv2.INTER_CUBIC
    )


def false_alarms(args, finder):
    fired = [
        (bool(finder.in_frame(as_tall_as_vga(luma))), bool(finder.in_photo(luma)))
        for _, luma, labels in held_out(args, "backgrounds")
        if all(face["yunet"][14] < HOLDS_A_FACE for face in labels)
    ]
    frames, photos = np.mean(fired, 0)
    print(f"fired on {frames:.2%} of {len(fired)} face-free pictures; {photos:.2%} as still photos")


def pupil_error(args, finder, name):
    errors = []
    for _, luma, labels in held_out(args, name):
        for face in finder.in_photo(luma):
            points, label = teacher_marks(labels, face.place.centre, 2 * face.place.span)
            if label and abs(label["yaw"]) <= 45:
                ours = finder.landmarks.refine_pupils(luma, face).points
                errors.append(abs(ours[:2] - points[:2]).mean() / abs(points[1] - points[0]))
    mean, median = np.mean(errors), np.median(errors)
    print(f"pupil error, {name}: mean {mean:.2%}, median {median:.2%}, on {len(errors)} faces")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="holds the labels from label_faces.py")
    parser.add_argument("--tuning", action="store_true", help="use the third kept for tuning")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    finder = FaceFinder()
    detection(args, finder)
    false_alarms(args, finder)
    for name in ("fddb", "fairface", "nuaa"):
        pupil_error(args, finder, name)


if __name__ == "__main__":
    main()
