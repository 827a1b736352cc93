"""Train the check that a new face is a person's, on what the landmark model takes for faces."""

import pickle
import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from edgeface.arrays import Picture, Points
from edgeface.bundle import MODEL_FILE, SHIPPED
from edgeface.vision.finder import FaceFinder
from edgeface.vision.geometry import Placement
from tools.data import datasets
from tools.data.yunet import create_yunet, score_at
from tools.train import augment
from tools.train.fitting import DEVICE, arguments, conv, crop_stem, dense, fit
from tools.train.landmarks import KEPT_PX, KEPT_SPANS, face_example

Example = tuple[Picture, Points, tuple[float, float]]

# The most photos to take from each set.
PEOPLE = {"fddb": 3000, "fairface": 7000, "utkface": 1500, "cfp": 1500, "fiw": 2000}
OTHERS = {"animals": 6000, "caltech": 4000, "backgrounds": 1200}
FACES, LOOKALIKES = 64, 64
_FACE_LIKE = 0.02
# YuNet takes many dogs for people, but seldom with this score.
_SURELY_A_PERSON, _LIKELY_A_PERSON = 0.8, 0.7


def network() -> nn.Sequential:
    """The logit of a person's face."""
    return nn.Sequential(*crop_stem(), conv(64, 48, 2), dense(48 * 3 * 3, 48), nn.Linear(48, 1))


def start_from_landmarks(model: nn.Module, batch: torch.Tensor) -> None:
    """Copy the shipped stem. Export folded its batch norms away, so they are fitted to `batch`."""
    graph = onnx.load(SHIPPED / "landmarks" / MODEL_FILE).graph
    saved = {
        item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in graph.initializer
    }
    layers = dict(model[: len(crop_stem())].named_modules())
    for name, layer in layers.items():
        if isinstance(layer, nn.Conv2d):
            layer.weight.data.copy_(saved[f"{name}.weight"])

            def match(norm: nn.Module, given: tuple[torch.Tensor], name: str = name) -> None:
                norm.weight.data.copy_(given[0].std((0, 2, 3)))
                norm.bias.data.copy_(given[0].mean((0, 2, 3)) + saved[f"{name}.weight_bias"])

            with layers[name[:-1] + "1"].register_forward_pre_hook(match), torch.no_grad():
                model(batch)


def examples_in(data: Path, name: str, most: int) -> Iterator[tuple[Example, float]]:
    """Each with the landmark model's belief in it."""
    finder, yunet = FaceFinder(), create_yunet(data)
    paths = datasets.split(data, name)[0]
    for path in random.Random(0).sample(paths, min(most, len(paths))):
        if (bgr := cv2.imread(str(path))) is None:
            continue
        luma = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
        is_scene = name == "fddb" or name in OTHERS
        guesses = finder.detector.search(luma, 0.09 if is_scene else 0.4, least_score=0.05)
        guesses = guesses[: 4 if is_scene else 1]
        if name in OTHERS:  # A photo is also tried as a tight crop.
            guesses.append(Placement(complex(*luma.shape[::-1]) / 2, min(luma.shape) * 0.4))
        for guess in guesses:
            face = finder.landmarks.settle(luma, guess, 0.08)
            if name in OTHERS:
                is_wanted = face.presence > _FACE_LIKE or guess is guesses[0]
                is_wanted = is_wanted and (
                    face.presence < 0.5 or score_at(yunet, bgr, face.place) < _SURELY_A_PERSON
                )
            else:
                is_wanted = face.presence > 0.9 and (
                    not is_scene or score_at(yunet, bgr, face.place) > _LIKELY_A_PERSON
                )
            if is_wanted:
                points = (face.points - face.place.centre) / face.place.axis
                yield (face.place.crop(luma, KEPT_PX, KEPT_SPANS), points, (0, 0)), face.presence


def load(data: Path, work: Path, sets: dict[str, int]) -> list[tuple[Example, float]]:
    examples = []
    for name, most in sets.items():
        cache = work / f"humans-{name}.pickle"
        if not cache.exists():
            cache.write_bytes(pickle.dumps(list(examples_in(data, name, most))))
        examples += pickle.loads(cache.read_bytes())
    return examples


def main() -> None:
    args = arguments(__doc__, steps=9200)
    people, others = (load(args.data, args.work, sets) for sets in (PEOPLE, OTHERS))
    print(f"{len(people)} faces, {len(others)} look-alikes", flush=True)
    examples = [example for example, _ in people + others]
    # Those that the model gets wrong are drawn more often.
    odds = np.array([0.3] * len(people) + [0.1 + belief for _, belief in others])
    is_person = (torch.arange(FACES + LOOKALIKES, device=DEVICE) < FACES).float()

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, torch.Tensor]:
        kinds = (0, odds[: len(people)], FACES), (len(people), odds[len(people) :], LOOKALIKES)
        picks = np.concatenate([at + rng.choice(len(o), n, p=o / o.sum()) for at, o, n in kinds])
        # Both kinds are spoilt alike, so that no kind of damage tells them apart.
        crops = [face_example(examples[pick], rng, rough=0.1)[0] for pick in picks]
        return picks, augment.relight(crops, rng)

    def loss_of_batch(rng: np.random.Generator) -> dict[str, torch.Tensor]:
        picks, batch = draw(rng)
        logits = model(batch)[:, 0].float()
        errors = (logits.detach().sigmoid() - is_person).abs().cpu().numpy()
        odds[picks] += (0.1 + 2 * errors - odds[picks]) / 2
        return {"person": functional.binary_cross_entropy_with_logits(logits, is_person)}

    model = network().to(DEVICE)
    start_from_landmarks(model, draw(np.random.default_rng(0))[1])
    fit(model, loss_of_batch, args.steps, args.work / "humans.pt", rate=2e-3, decay=0.1)


if __name__ == "__main__":
    main()
