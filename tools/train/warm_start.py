"""Turns an exported MLPG head back into a network that can be trained further."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from edgeface.bundle import MODEL_FILE
from tools.train.mlpg_network import Network

_SETTLED_RMS = 0.07  # About where Muon and the decay hold a weight, so that a rate means the same.


@torch.no_grad()
def warm_started(bundle: Path, images: Tensor, targets: Tensor) -> Network:
    """The bundle's function, turned to face `targets`. Export folded each batch norm away."""
    tensors = onnx.load(bundle / MODEL_FILE).graph.initializer
    saved = {t.name.removeprefix("head."): torch.tensor(numpy_helper.to_array(t)) for t in tensors}
    saved["out.0.weight"], saved["out.0.weight_bias"] = saved["out.weight"], saved["out.bias"]
    model = Network().eval()
    model.load_state_dict(saved, strict=False)
    folded = [name.removesuffix(".0.weight_bias") for name in saved if name.endswith("weight_bias")]
    for name in folded:
        model.get_submodule(name)[1].weight.fill_(1)
        model.get_submodule(name)[1].bias.copy_(saved[f"{name}.0.weight_bias"])
    vectors = torch.cat([model(batch) for batch in images.split(256)])
    turn = torch.linalg.lstsq(functional.pad(vectors, (0, 1), value=1), targets).solution
    linear, norm = model.out
    turn *= targets.shape[1] ** 0.5
    linear.weight.copy_(turn[:-1].T @ linear.weight)
    norm.bias.copy_(norm.bias @ turn[:-1] + turn[-1])
    for name in folded:
        _unfold(model, *model.get_submodule(name)[:2], images[:512])
    return model


def _unfold(model: nn.Module, layer: nn.Module, norm: nn.Module, images: Tensor) -> None:
    seen: list[Tensor] = []
    hook = layer.register_forward_hook(lambda _, __, output: seen.append(output))
    model(images)
    hook.remove()
    spread, mean = torch.std_mean(seen[0].transpose(0, 1).flatten(1), 1)
    scale = _SETTLED_RMS / (layer.weight.flatten(1).square().mean(1).sqrt() + 1e-12)
    layer.weight.mul_(scale.view(-1, *[1] * (layer.weight.ndim - 1)))
    norm.running_mean.copy_(mean * scale)
    norm.running_var.copy_((spread * scale) ** 2)
    norm.weight.copy_(spread)
    norm.bias.add_(mean)
