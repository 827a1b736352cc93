"""Train the pupil refiner on right eyes and mirrored left eyes."""

import cv2
import torch
from torch import nn

from edgeface.vision.geometry import Placement
from edgeface.vision.landmarks import EYE_PX, EYE_SPANS, placement_of
from tools.train import augment
from tools.train.fitting import DEVICE, Exact, arguments, crop_stem, dense, fit
from tools.train.marked_faces import marked_faces

BATCH = 128
KEPT_PX, KEPT_SPANS = 64, 1.4


def network():
    """The pupil's offset from the patch's centre, in spans."""
    return nn.Sequential(
        *crop_stem(),
        dense(64 * 4 * 4, 64),
        Exact(nn.Linear(64, 2)),
    )


def load_eyes(data, work):
    eyes = []
    for luma, points, face in marked_faces(data, work):
        axis = placement_of(points).axis
        if abs(axis) >= 24 and abs(face["yaw"]) < 50:
            right, left = (Placement(p, axis).crop(luma, KEPT_PX, KEPT_SPANS) for p in points[:2])
            eyes += [right, cv2.flip(left, 1)]
    return eyes


def example(eye, rng):
    offset, turn = augment.jitter(rng, shift=0.045, zoom=0.08, roll_deg=4)
    span_px = KEPT_PX / KEPT_SPANS
    view = Placement((KEPT_PX - 1) * (0.5 + 0.5j) + offset * span_px, turn * span_px)
    patch = augment.soften(view.crop(eye, EYE_PX, EYE_SPANS), rng, 0.25, 4)
    if rng.random() < 0.1:  # A glint on a lens, or an infrared lamp's reflection.
        cv2.circle(patch, rng.integers(6, 26, 2).tolist(), int(rng.integers(1, 4)), 255, -1)
    return patch, -offset / turn


def main():
    args = arguments(__doc__, steps=14_000)
    eyes = load_eyes(args.data, args.work)
    model = network()

    def loss_of_batch(rng):
        chosen = rng.integers(len(eyes), size=BATCH)
        patches, offsets = zip(*(example(eyes[index], rng) for index in chosen), strict=True)
        target = torch.view_as_real(torch.tensor(offsets, dtype=torch.complex64)).to(DEVICE)
        output = model(augment.relight(patches, rng, strength=0.8))
        return {"error": (output - target).norm(dim=1).mean()}

    fit(model, loss_of_batch, args.steps, args.work / "pupils.pt", rate=3e-3)


if __name__ == "__main__":
    main()
