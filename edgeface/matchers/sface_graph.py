"""Rewrites SFace's published graph as the same function in a form that onnxruntime runs quickly."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_Weights = dict[str, NDArray[Any]]


def prepare(published: bytes, keep_prelu: bool = False) -> bytes:
    source = onnx.load_from_string(published).graph
    weights: _Weights = {
        tensor.name: numpy_helper.to_array(tensor) for tensor in source.initializer
    }
    nodes: list[onnx.NodeProto] = []
    for node in source.node:
        if node.op_type == "DequantizeLinear":
            weights[node.output[0]] = _dequantise(*(weights[name] for name in node.input))
        elif node.op_type == "Reshape":
            weights[node.output[0]] = weights[node.input[0]].reshape(weights[node.input[1]])
        elif node.op_type == "PRelu" and not keep_prelu:
            nodes += _without_prelu(node, nodes[-1], weights)
        else:
            nodes.append(node)
    used = sorted({name for node in nodes for name in node.input} & weights.keys())
    # As published, every weight is also listed as an input that the caller must supply.
    inputs = [value for value in source.input if value.name == "data"]
    tensors = [numpy_helper.from_array(weights[name], name) for name in used]
    graph = helper.make_graph(nodes, "sface", inputs, source.output, tensors)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    return bytes(model.SerializeToString())


def _dequantise(values: NDArray[Any], scales: NDArray[Any], zeros: NDArray[Any]) -> NDArray[Any]:
    """Blocks of 64 along the last axis share a scale."""
    blocks = np.arange(values.shape[-1]) // 64
    return np.asarray((values.astype(np.float32) - zeros[..., blocks]) * scales[..., blocks])


def _without_prelu(
    prelu: onnx.NodeProto, batch_norm: onnx.NodeProto, weights: _Weights
) -> list[onnx.NodeProto]:
    """PRelu(x) is a x + (1 - a) Relu(x). Only in that form does it keep the blocked layout."""
    x, out = prelu.input[0], prelu.output[0]
    slope = weights[prelu.input[1]].ravel()

    def scaled(name: str, factor: NDArray[Any], result: str) -> onnx.NodeProto:
        weights[f"{result}_factor"] = factor.reshape(-1, 1, 1, 1)
        return helper.make_node("Conv", [name, f"{result}_factor"], [result], group=len(factor))

    if (
        slope.max() < 0.99
    ):  # A positive factor passes through Relu, so the layer before can take it.
        for name in batch_norm.input[1:3]:
            weights[name] = weights[name] * (1 - slope)
        slope = slope / (1 - slope)
        nodes = [helper.make_node("Relu", [x], [f"{out}_bend"])]
    else:
        nodes = [helper.make_node("Relu", [x], [f"{out}_positive"])]
        nodes.append(scaled(f"{out}_positive", 1 - slope, f"{out}_bend"))
    nodes.append(scaled(x, slope, f"{out}_line"))
    return [*nodes, helper.make_node("Add", [f"{out}_line", f"{out}_bend"], [out])]
