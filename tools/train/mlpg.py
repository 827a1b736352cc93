"""Train the MLPG head to give, from a spoilt grey face, the teacher's vector for the clean one."""

import argparse
import math
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from edgeface.arrays import Picture, Points
from edgeface.matchers.mlpg import RETINA
from edgeface.vision.shot import UPRIGHT_CENTRE, UPRIGHT_PX, UPRIGHT_SPAN_PX
from tools.data import datasets
from tools.train import augment, shading, teach
from tools.train.fitting import DEVICE, arguments, fit
from tools.train.mlpg_network import DIMENSIONS, Network
from tools.train.warm_start import warm_started

BATCH = 256
RIVALS = 4096
OWN_SHARE = 0.4
CONTRAST = 0.1
SHARPNESS = 24
MORPHS = 32
BLENDED_SHARE = 0.25
WHITENING = 0.25


class Faces:
    """Every taught face, real or blended."""

    def __init__(self, work: Path) -> None:
        blends = sorted(path.stem for path in work.glob("taught/blend*[0-9].npz"))
        saved = teach.load(work, [*teach.SETS, *blends], ("crop", "points", "yaw_deg"))
        self.crops, self.points, self.yaw_deg = saved["crop"], saved["points"], saved["yaw_deg"]
        self.names, self.people = np.unique(saved["person"], return_inverse=True)
        self.teacher = torch.from_numpy(saved["embedding"]).float()
        # Kept back for comparing recipes.
        is_held = [name.startswith("celeba") and datasets.one_in(30, name) for name in self.names]
        self.held_out = np.flatnonzero(np.array(is_held)[self.people])
        is_blend = np.char.startswith(saved["person"], "blend")
        is_whole = ~np.char.startswith(saved["person"], "celeba")  # Its crops cut off the chin.
        real = (1 + teach.is_turned(self.yaw_deg)) * (1 + is_whole) * ~is_blend
        real[self.held_out] = 0
        weights = real / real.sum() * (1 - BLENDED_SHARE)
        self._odds = np.cumsum(weights + is_blend / max(is_blend.sum(), 1) * BLENDED_SHARE)

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """Rows to train on."""
        return self._odds.searchsorted(rng.uniform(0, self._odds[-1], count))

    def targets(self) -> Tensor:
        """Halfway from each photo's vector to its person's mean, on the main axes of them all."""
        own, people = self.teacher, torch.from_numpy(self.people)
        means = functional.normalize(torch.zeros(len(self.names), 512).index_add_(0, people, own))[
            people
        ]
        is_labelled_right = ((own * means).sum(1, keepdim=True) > 0.5) | ~own.any(1, keepdim=True)
        blend = functional.normalize(own * OWN_SHARE + means * (1 - OWN_SHARE) * is_labelled_right)
        blend -= blend.mean(0)
        axes = torch.linalg.eigh(blend.T @ blend).eigenvectors[:, -DIMENSIONS:]
        return functional.normalize(blend @ axes)

    def images(self, rows: NDArray[np.intp], rng: np.random.Generator | None = None) -> Tensor:
        """The log-polar images of these faces: spoilt at random, or as they are."""
        crops, points = self.crops[rows], self.points[rows]
        if rng is None:
            logs = augment.log_luma(crops.reshape(-1, UPRIGHT_PX)).reshape(crops.shape)
        else:
            crops, points = zip(
                *(vary(*face, rng) for face in zip(crops, points, strict=True)), strict=True
            )
            light = shading.random_light(len(rows), rng, 0.3)
            logs = augment.relight(crops, rng, 0.6, light)[:, 0].cpu().numpy()
        return torch.from_numpy(np.stack(list(map(RETINA.sample, logs, points)))).to(DEVICE)


def vary(crop: Picture, points: Points, rng: np.random.Generator) -> tuple[Picture, Points]:
    """Mirror it, move it as the landmarks' errors would, and sometimes blur or hide a part."""
    offset, turn = augment.jitter(rng, shift=0.012, zoom=0.025, roll_deg=1.5)
    across, down = turn * rng.choice((-1, 1)) * rng.normal(1, 0.015), turn * 1j
    origin = UPRIGHT_CENTRE - (across + down) * UPRIGHT_CENTRE.real
    matrix = np.array(
        [[across.real, down.real, origin.real], [across.imag, down.imag, origin.imag]]
    )
    crop = cv2.warpAffine(crop, matrix, crop.shape, borderMode=cv2.BORDER_REPLICATE)
    points = points.real * across + points.imag * down + origin + offset * UPRIGHT_SPAN_PX
    points += rng.normal(0, 0.015 * UPRIGHT_SPAN_PX, 6).view(complex)
    if across.real < 0:
        points = points[[1, 0, 2]]
    if rng.random() < 0.15:
        wear_glasses(crop, points[:2], rng)
    crop = augment.soften(crop, rng, 0.15, 3.5)
    return augment.obstruct(crop, rng, 0.25, 0.35), points


def wear_glasses(crop: Picture, pupils: Points, rng: np.random.Generator) -> None:
    """Frames over anyone, so that glasses say nothing about who wears them."""
    half_width, half_height = rng.uniform(0.36, 0.46), rng.uniform(0.18, 0.36)
    angles = np.exp(2j * np.pi * np.arange(17) / 16)
    outline = angles / (abs(angles.real) ** 3 + abs(angles.imag) ** 3) ** (1 / 3)
    rim = outline.real * half_width + 1j * (outline.imag * half_height + rng.uniform(0, 0.12))
    right, left = (pupil + rim * UPRIGHT_SPAN_PX for pupil in pupils + np.array([-1, 1]))
    lines = [right, left, np.array([right[15], left[9]])]
    lines += [right[9] + np.array([0, -5]), left[15] + np.array([0, 5])]
    drawn = crop.copy()
    paths = [(line.view(float).reshape(-1, 2) * 16).astype(np.int32) for line in lines]
    shade = rng.uniform(0, 70) if rng.random() < 0.8 else rng.uniform(70, 230)
    cv2.polylines(drawn, paths, False, shade, 1 + (rng.random() < 0.25), cv2.LINE_AA, 4)
    opacity = rng.uniform(0.3, 1)
    cv2.addWeighted(drawn, opacity, crop, 1 - opacity, 0, crop)


def morph(images: Tensor, targets: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Blend some faces with others, to stand for people whom the data lacks."""
    share = torch.tensor(rng.uniform(0, 0.5, (MORPHS, 1))).float().to(DEVICE)
    partners = slice(BATCH - MORPHS, BATCH)
    images[:MORPHS] = images[:MORPHS].lerp(images[partners], share[..., None, None])
    targets[:MORPHS] = functional.normalize(targets[:MORPHS].lerp(targets[partners], share))
    return images, targets


def train(model: Network, faces: Faces, steps: int, checkpoint: Path, **settings: float) -> None:
    targets, people = faces.targets().to(DEVICE), torch.from_numpy(faces.people).to(DEVICE)

    def loss_of_batch(rng: np.random.Generator) -> dict[str, Tensor]:
        rows, rivals = faces.draw(BATCH, rng), faces.draw(RIVALS, rng)
        images, wanted = morph(faces.images(rows, rng), targets[rows], rng)
        vectors = functional.normalize(model(images).float())
        own = (vectors * wanted).sum(1)
        is_own = people[rows, None] == people[rivals]
        others = (vectors @ targets[rivals].T).masked_fill(is_own, -1).float()
        crowd = torch.logsumexp(others * SHARPNESS, 1)
        return {
            "angle": (1 - own).mean(),
            "rivals": functional.softplus(crowd - own * SHARPNESS).mean() * CONTRAST,
        }

    fit(model, loss_of_batch, steps, checkpoint, **settings)


class Finished(nn.Module):
    """The head as shipped: a unit vector, then a handicap of zero."""

    def __init__(self, head: Network) -> None:
        super().__init__()
        self.head = head

    def forward(self, images: Tensor) -> Tensor:
        return functional.pad(functional.normalize(self.head(images)), (0, 1))


@torch.no_grad()
def finished_network(work: Path) -> Finished:
    """Half-whitens the output, which stops sex, age and light from outweighing identity."""
    head, faces, rng = Network().to(DEVICE).eval(), Faces(work), np.random.default_rng(0)
    head.load_state_dict(torch.load(work / "mlpg.pt", map_location=DEVICE)["model"])
    batches = faces.draw(100 * 128, rng).reshape(100, 128)
    vectors = torch.cat(
        [head(faces.images(rows, rng if rows[0] % 2 else None)) for rows in batches]
    )
    variances, axes = torch.linalg.eigh(torch.cov(functional.normalize(vectors).T))
    whiten = (axes * (variances + variances.mean() * 0.05) ** -WHITENING).T
    linear, norm = head.out
    fused = nn.utils.fusion.fuse_linear_bn_eval(linear, norm)
    head.out = nn.Linear(linear.in_features, DIMENSIONS)
    head.out.weight.copy_(whiten @ fused.weight)
    head.out.bias.copy_(whiten @ (fused.bias - vectors.mean(0)))
    return Finished(head).cpu()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--start-from", type=Path, help="a bundle, such as models/mlpg")
    parser.add_argument("--minutes", type=float, default=math.inf, help="the most to spend")
    args = arguments(__doc__, 22_000, parser)
    faces, checkpoint, model = Faces(args.work), args.work / "mlpg.pt", Network()
    if args.start_from and not checkpoint.exists():
        rng = np.random.default_rng(0)
        rows = faces.draw(8192, rng)
        images = torch.cat([faces.images(part, rng).cpu() for part in np.split(rows, 32)])
        model = warm_started(args.start_from, images, faces.targets()[rows])
    rate = 1.5e-3 if args.start_from else 8e-3
    train(model, faces, args.steps, checkpoint, rate=rate, decay=0.08, minutes=args.minutes)


if __name__ == "__main__":
    main()
