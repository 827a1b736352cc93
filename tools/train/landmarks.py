"""Train the landmark model, which also judges whether a crop holds a face and how good it is."""

from collections import deque

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from edgeface.vision.geometry import Placement
from edgeface.vision.landmarks import FACE_PX, FACE_SPANS, TURN_UNIT_DEG, placement_of
from tools.train import augment
from tools.train.fitting import (
    DEVICE,
    Exact,
    Residual,
    arguments,
    conv,
    crop_stem,
    dense,
    fit,
    labelled,
)
from tools.train.lookalikes import lookalike_crops
from tools.train.marked_faces import marked_faces

FACES, OTHERS = 88, 40
RETRIED = 12  # Of the others: crops that the model has lately taken for faces.
KEPT_PX, KEPT_SPANS = 96, 4.8
KEPT_SPAN_PX = KEPT_PX / KEPT_SPANS
KEPT_CENTRE = (KEPT_PX - 1) * (0.5 + 0.5j)
MIRRORED = [1, 0, 2, 4, 3, 5]


def network():
    """Six points (12, in spans), yaw, pitch, log of the expected error; logits of face, mask, blur."""
    return nn.Sequential(
        *crop_stem(),
        conv(64, 96, 2),
        Residual(96),
        dense(96 * 3 * 3, 128),
        Exact(nn.Linear(128, 18)),
    )


def load_faces(data, work):
    faces = []
    for luma, points, face in marked_faces(data, work):
        place = placement_of(points)
        turn = np.array([face["yaw"], face["pitch"]]) / TURN_UNIT_DEG
        crop = place.crop(luma, KEPT_PX, KEPT_SPANS)
        faces.append((crop, (points - place.centre) / place.axis, turn))
    return faces


def wear_mask(crop, points, rng):
    eyes, nose, mouth = points[:2].mean(), points[2], points[5]
    bridge = eyes + (nose - eyes) * rng.uniform(0.2, 0.9)
    half, sag = rng.uniform(0.8, 1.1), rng.uniform(0.1, 0.35)
    outline = [bridge, half + 1j * (bridge.imag + sag), half * 0.8 + 1j * (mouth.imag + 0.3)]
    outline += [mouth + 0.8j, -outline[2].conjugate(), -outline[1].conjugate()]
    corners = (np.array(outline) * KEPT_SPAN_PX + KEPT_CENTRE).view(float).reshape(-1, 2)
    inside = cv2.fillPoly(np.zeros_like(crop), [corners.astype(np.int32)], 1)
    folds = rng.normal(rng.uniform(10, 240), rng.uniform(1, 22), (rng.integers(4, 32), 6))
    return np.where(inside, cv2.resize(folds.clip(0, 255).astype(np.uint8), crop.shape), crop)


def cut_by_frame(crop, rng):
    """As when the head reaches past the picture's edge, or the photo is a tight crop."""
    cuts = (rng.uniform(0.8, 1.6, 4) * KEPT_SPAN_PX).astype(int)
    top, bottom, left, right = ((KEPT_PX // 2 - cuts) * (rng.random(4) < 0.7)).tolist()
    inner = crop[top : KEPT_PX - bottom, left : KEPT_PX - right]
    return cv2.copyMakeBorder(inner, top, bottom, left, right, cv2.BORDER_REPLICATE)


def smear(crop, rng):
    """Enough defocus or shake to make strangers look alike to MLPG."""
    if rng.random() < 0.6:
        return cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.07, 0.15) * KEPT_SPAN_PX)
    end = np.exp(1j * np.pi * rng.random()) * rng.uniform(0.17, 0.3) * KEPT_SPAN_PX
    x, y = round(end.real), round(end.imag)
    streak = cv2.line(np.zeros((13, 13), np.float32), (6 - x, 6 - y), (6 + x, 6 + y), 1)
    return cv2.filter2D(crop, -1, streak / streak.sum())


def view_of(crop, offset, turn, rng):
    view = Placement(KEPT_CENTRE + offset * KEPT_SPAN_PX, turn * KEPT_SPAN_PX)
    return augment.obstruct(view.crop(crop, FACE_PX, FACE_SPANS), rng, 0.1, 0.35)


def face_example(face, rng, rough=0.5):
    crop, points, (yaw, pitch) = face
    if rng.random() < 0.5:
        crop, points, yaw = cv2.flip(crop, 1), -points[MIRRORED].conjugate(), -yaw
    masked = rng.random() < 0.05
    if masked:
        crop = wear_mask(crop, points, rng)
    if rng.random() < 0.1:
        crop = cut_by_frame(crop, rng)
    blurred = rng.random() < 0.07
    crop = smear(crop, rng) if blurred else augment.soften(crop, rng, 0.2, 2.4)
    # Some are as rough as a detection or a fast move; the rest well placed, as on a second look.
    spread = (0.06, 0.05, 3) if rng.random() < 1 - rough else (0.22, 0.14, 11)
    offset, turn = augment.jitter(rng, *spread)
    target = [*((points - offset) / turn).view(float), yaw, pitch, masked, blurred]
    return view_of(crop, offset, turn, rng), target


def other_example(crop, faces, rng):
    offset, turn = augment.jitter(rng, 0.15, 0.15, 15)
    if rng.random() < 0.08:  # A part of a face is no face.
        crop = faces[rng.integers(len(faces))][0]
        offset, turn = np.exp(2j * np.pi * rng.random()) * rng.uniform(1.1, 1.6), turn * 0.6
    crop = augment.soften(crop, rng, 0.25, 6)
    return view_of(cv2.flip(crop, 1) if rng.random() < 0.5 else crop, offset, turn, rng)


def losses(output, target):
    faces = output[:FACES]
    error = (faces[:, :12] - target[:, :12]).view(FACES, 6, 2).norm(dim=2).mean(1)
    present = (torch.arange(len(output), device=DEVICE) < FACES).float()
    entropy = functional.binary_cross_entropy_with_logits
    return {
        "points": error.mean(),
        "turn": (faces[:, 12:14] - target[:, 12:14]).abs().mean() * 0.15,
        "doubt": (faces[:, 14] - error.detach().log()).abs().mean() * 0.02,
        "presence": entropy(output[:, 15], present) * 0.4,
        "flaws": entropy(faces[:, 16:], target[:, 14:]) * 0.2,
    }


def main():
    args = arguments(__doc__, steps=52_000)
    faces = load_faces(args.data, args.work)
    scenes = labelled(args.work, "backgrounds") + labelled(args.work, "fddb")[:9000]
    lookalikes = lookalike_crops(args.data, args.work, scenes, KEPT_PX, KEPT_SPANS)
    print(f"{len(faces)} faces, {len(lookalikes)} other crops", flush=True)
    # Turned heads are rare in web photos and common at a door.
    odds = np.cumsum([1 + 2 * (abs(turn[0]) * TURN_UNIT_DEG > 25) for _, _, turn in faces])
    model = network()
    fooled_by = deque([0], maxlen=10_000)

    def loss_of_batch(rng):
        chosen = odds.searchsorted(rng.integers(odds[-1], size=FACES), side="right")
        patches, targets = zip(*(face_example(faces[i], rng) for i in chosen), strict=True)
        picks = rng.integers(len(lookalikes), size=OTHERS)
        picks[:RETRIED] = [fooled_by[i] for i in rng.integers(len(fooled_by), size=RETRIED)]
        others = [other_example(lookalikes[pick], faces, rng) for pick in picks]
        output = model(augment.relight([*patches, *others], rng))
        fooled_by.extend(picks[RETRIED:][(output[FACES + RETRIED :, 15] > -3).cpu().numpy()])
        return losses(output, torch.from_numpy(np.array(targets, np.float32)).to(DEVICE))

    fit(model, loss_of_batch, args.steps, args.work / "landmarks.pt", rate=3e-3)


if __name__ == "__main__":
    main()
