"""Train the detector. It sees one octave of face sizes; the daemon shows it a pyramid."""

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from edgeface.vision.detector import CELL_PX, GUTTER_LUMA, LARGEST_SPAN_PX, SMALLEST_SPAN_PX
from edgeface.vision.geometry import Placement, halve
from tools.train import augment
from tools.train.fitting import DEVICE, Residual, arguments, as_points, conv, fit, labelled

PATCH_PX = 64
CELLS = PATCH_PX // CELL_PX
BATCH = 96
SURE = 0.8  # YuNet's score above which a face is a label; fainter ones count neither way.
SHARES = {"fddb": 0.52, "backgrounds": 0.25, "fairface": 0.14, "cfp": 0.04, "utkface": 0.05}


def network():
    """Per cell: a logit, the centre's offset in cells (2), the log span and the roll."""
    return nn.Sequential(
        conv(1, 16, 2, size=5),
        conv(16, 32, 2),
        conv(32, 32, 2),
        Residual(32),
        Residual(32),
        Residual(32),
        nn.Conv2d(32, 5, 1),
    )


def placement_of(face):
    points = as_points(face.get("points") or face["yunet"][4:14])
    return Placement.of(points[0], points[1], points[3:5].mean())


def load_scene(data, record, rng):
    """The photo at half size and below, and its faces at half size."""
    levels = [halve(augment.grey(cv2.imread(str(data / record["file"])), rng))]
    while min(levels[-1].shape) >= 24:
        levels.append(halve(levels[-1]))
    faces = [(placement_of(face), face["yunet"][14] > SURE) for face in record["faces"]]
    return levels, [((p.centre - 0.5 - 0.5j) / 2, p.axis / 2, sure) for p, sure in faces]


def choose_view(levels, faces, rng):
    """A patch's centre in the scene, and the step between its pixels."""
    sure = [face for face in faces if face[2]]
    turn = np.exp(1j * np.radians(rng.uniform(-27, 27) if rng.random() < 0.6 else 0))
    if sure and rng.random() < 0.75:
        centre, axis, _ = sure[rng.integers(len(sure))]
        span = np.exp(rng.uniform(np.log(SMALLEST_SPAN_PX), np.log(LARGEST_SPAN_PX)))
        step = abs(axis) / span * turn
        return centre + step * complex(*rng.uniform(-26, 26, 2)), step
    height, width = levels[0].shape
    centre = complex(rng.uniform(0.1, 0.9) * width, rng.uniform(0.1, 0.9) * height)
    return centre, np.exp(rng.uniform(-0.7, 1.3)) * turn


def render(levels, origin, step, behind):
    level = int(np.clip(np.log2(abs(step)) + 0.35, 0, len(levels) - 1))
    origin, step = (origin + 0.5 + 0.5j) / 2**level - 0.5 - 0.5j, step / 2**level
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (PATCH_PX, PATCH_PX)
    return cv2.warpAffine(levels[level], matrix, size, behind, flags, cv2.BORDER_TRANSPARENT)


_CELL_CENTRES = (np.arange(CELLS) + 1j * np.arange(CELLS)[:, None]) * CELL_PX


def targets_for(faces):
    """Planes: is a face, counts in the loss, then the four values that the network regresses."""
    target = np.zeros((6, CELLS, CELLS), np.float32)
    target[1] = 1
    for centre, axis, sure in faces:
        span = abs(axis)
        if not SMALLEST_SPAN_PX * 0.55 < span < LARGEST_SPAN_PX * 1.6:
            continue
        offset = (centre - _CELL_CENTRES) / CELL_PX
        distance = np.maximum(abs(offset.real), abs(offset.imag))
        target[1][(distance < 1.3) & (target[0] == 0)] = 0
        inside = min(centre.real, centre.imag) > 2 and max(centre.real, centre.imag) < PATCH_PX - 3
        if sure and inside and SMALLEST_SPAN_PX * 0.99 < span < LARGEST_SPAN_PX * 1.01:
            near = distance < 0.65
            target[:2, near] = 1
            target[2, near], target[3, near] = offset.real[near], offset.imag[near]
            target[4, near], target[5, near] = np.log(span / CELL_PX), np.angle(axis)
    return target


def example(scenes, name, rng):
    levels, faces = scenes[name][rng.integers(len(scenes[name]))]
    centre, step = choose_view(levels, faces, rng)
    origin = centre - step * PATCH_PX * (0.5 + 0.5j)
    behind = np.full((PATCH_PX, PATCH_PX), GUTTER_LUMA, np.uint8)
    if rng.random() < 0.5:
        other = scenes["backgrounds"][rng.integers(len(scenes["backgrounds"]))][0]
        behind = render(other, 0j, 1 + 0j, behind)
    elif rng.random() < 0.4:
        behind[:] = rng.integers(256)
    patch = render(levels, origin, step, behind)
    faces = [((c - origin) / step, axis / step, sure) for c, axis, sure in faces]
    if rng.random() < 0.5:
        patch = cv2.flip(patch, 1)
        faces = [(PATCH_PX - 1 - c.conjugate(), a.conjugate(), sure) for c, a, sure in faces]
    if faces and rng.random() < 0.12:
        patch = backlit(patch, *faces[0][:2], rng)
    return augment.soften(patch, rng, 0.15, 2), targets_for(faces)


def backlit(patch, centre, axis, rng):
    head = np.zeros_like(patch)
    size = (abs(axis) * 2.7, abs(axis) * 4)
    cv2.ellipse(head, ((centre.real, centre.imag - abs(axis) / 3), size, 0), 1, -1)
    dark, bright = patch * rng.uniform(0.15, 0.5), patch * 0.4 + rng.uniform(90, 150)
    return np.where(head, dark, bright).astype(np.uint8)


def losses(output, target):
    is_face, counts = target[:, 0], target[:, 1]
    entropy = functional.binary_cross_entropy_with_logits(output[:, 0], is_face, reduction="none")
    focus = (output[:, 0].sigmoid() - is_face).abs()
    error = (output[:, 1:] - target[:, 2:]).abs().sum(1)
    faces = is_face.sum().clamp(min=1)
    return {
        "score": (entropy * focus * counts).sum() / faces * 2,
        "place": (error * is_face).sum() / faces,
    }


def main():
    args = arguments(__doc__, steps=56_000)
    rng = np.random.default_rng(0)
    scenes = {
        name: [load_scene(args.data, record, rng) for record in labelled(args.work, name)]
        for name in SHARES
    }
    scenes["backgrounds"] = [scene for scene in scenes["backgrounds"] if not scene[1]]
    model = network()

    def loss_of_batch(rng):
        names = rng.choice(list(SHARES), BATCH, p=list(SHARES.values()))
        patches, targets = zip(*(example(scenes, name, rng) for name in names), strict=True)
        output = model(augment.relight(patches, rng)).float()
        return losses(output, torch.from_numpy(np.stack(targets)).to(DEVICE))

    fit(model, loss_of_batch, args.steps, args.work / "detector.pt")


if __name__ == "__main__":
    main()
