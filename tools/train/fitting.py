"""The training loop and the layers that every model shares."""

import argparse
import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from edgeface.arrays import Points

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Where the processor has no instructions for bfloat16, it is over ten times slower than float32.
_HAS_BFLOAT16 = DEVICE == "cuda" or any(
    torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16", "bf16")
)
FAST_FLOAT = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32
_SAVE_EVERY_STEPS = 250


def arguments(
    description: str | None, steps: int, parser: argparse.ArgumentParser | None = None
) -> argparse.Namespace:
    parser = parser or argparse.ArgumentParser()
    parser.description = description
    parser.add_argument("data", type=Path, help="folder of data sets")
    parser.add_argument("work", type=Path, help="folder for labels and checkpoints")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    return args


def labelled(work: Path, name: str, part: str = "train") -> list[dict[str, Any]]:
    with (work / f"labels/{name}-{part}.jsonl").open() as lines:
        return [json.loads(line) for line in lines]


def as_points(values: list[float]) -> Points:
    return np.array(values, float).view(complex)


def conv(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = conv(channels, channels)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.body(x))


def crop_stem() -> list[nn.Module]:
    """From a small crop in any light to 64 channels at an eighth of its size."""
    return [
        nn.InstanceNorm2d(1, eps=1e-3),
        conv(1, 16, 2, size=5),
        conv(16, 32, 2),
        Residual(32),
        conv(32, 64, 2),
        Residual(64),
    ]


class Exact(nn.Module):
    """Runs a layer in float32: bfloat16 has too few digits for a coordinate."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(DEVICE, enabled=False):
            return self.layer(x.float())


def _optimisers(model: nn.Module, rate: float, decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, which learns most from a step, and AdamW for the rest."""
    layers = [m for m in model.modules() if isinstance(m, nn.Conv2d | nn.Linear)]
    hidden = [m.weight for m in layers if m.bias is None and m.weight[0].numel() >= 32]
    others = [p for p in model.parameters() if all(p is not h for h in hidden)]
    return [Muon(hidden, rate, decay), torch.optim.AdamW(others, rate, weight_decay=0, fused=True)]


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates (Jordan et al. 2024); PyTorch's own refuses kernels."""

    def __init__(self, weights: list[Tensor], rate: float, decay: float) -> None:
        super().__init__(weights, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:
        group = self.param_groups[0]
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.1)
            update = weight.grad.lerp(momentum, 0.9).flatten(1).to(FAST_FLOAT)
            tall = update.shape[0] > update.shape[1]
            update = update.T if tall else update
            update = update / (update.norm() + 1e-7)
            for _ in range(4):
                gram = update @ update.T
                mix = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
                update = torch.addmm(update, mix, update, beta=3.4445)
            size = 0.2 * math.sqrt(update.shape[1])
            update = update.T if tall else update
            weight.mul_(1 - group["lr"] * group["decay"])
            weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * size)


def fit(
    model: nn.Module,
    loss_of_batch: Callable[[np.random.Generator], dict[str, Tensor]],
    steps: int,
    checkpoint: Path,
    rate: float = 4e-3,
    decay: float = 0.03,
    minutes: float = math.inf,
) -> None:
    """Train, going on from `checkpoint` if it exists.

    If the steps would take longer than `minutes`, the rate winds down by the clock instead.
    """
    model.to(DEVICE, memory_format=torch.channels_last).train()
    optimisers = _optimisers(model, rate, decay)
    start = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        model.load_state_dict(saved["model"])
        start = saved["step"]
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
    history, began = [], time.monotonic()
    for step in range(start + 1, steps + 1):
        time_left = 1 - (time.monotonic() - began) / (minutes * 60)
        left = max(min(1 - step / steps, time_left * (1 - start / steps)), 0)
        share = min((step - start) / 100, 1, 0.01 + left / 0.7)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=_HAS_BFLOAT16):
            losses = loss_of_batch(np.random.default_rng(step))
        model.zero_grad()
        sum(losses.values()).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        history.append([loss.item() for loss in losses.values()])
        if step % _SAVE_EVERY_STEPS == 0 or not left:
            means = dict(zip(losses, np.mean(history, 0).round(4).tolist(), strict=True))
            print(f"step {step}/{steps}, {time.process_time():.0f} CPU s: {means}", flush=True)
            history = []
            states = [optimiser.state_dict() for optimiser in optimisers]
            partial = checkpoint.with_suffix(".partial")
            torch.save({"model": model.state_dict(), "step": step, "optimisers": states}, partial)
            partial.replace(checkpoint)
        if not left:
            break
