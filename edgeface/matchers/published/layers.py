"""The steps that fitted models are made of. Each runs in numpy and can write itself as ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgeface.vision.shot import Shot

Rows = NDArray[Any]  # One row a face.
Labels = NDArray[np.intp]  # People, numbered from 0.


class Graph:
    def __init__(self) -> None:
        self._steps: list[tuple[str, list[str], dict[str, int]]] = []
        self._constants: dict[str, Rows] = {}

    def add(self, kind: str, *inputs: str | ArrayLike, **attributes: int) -> str:
        """An input is an earlier step's name, or numbers."""
        self._steps.append((kind, [self._name(value) for value in inputs], attributes))
        return f"step{len(self._steps)}"

    def square_norm(self, x: str) -> str:
        return self.add("ReduceSumSquare", x, np.array([1]))

    def serialise(self, features: int) -> bytes:
        from onnx import TensorProto, helper, numpy_helper

        nodes = [
            helper.make_node(kind, inputs, [f"step{number}"], **attributes)  # type: ignore[arg-type]
            for number, (kind, inputs, attributes) in enumerate(self._steps, 1)
        ]
        graph = helper.make_graph(
            nodes,
            "fitted",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, features])],
            [helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [1, None])],
            [numpy_helper.from_array(value, name) for name, value in self._constants.items()],
        )
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
        return bytes(model.SerializeToString())

    def _name(self, value: str | ArrayLike) -> str:
        if isinstance(value, str):
            return value
        array, name = np.asarray(value), f"constant{len(self._constants)}"
        self._constants[name] = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        return name


class Layer(Protocol):
    def __call__(self, x: Rows) -> Rows: ...

    def write(self, graph: Graph, x: str) -> str: ...


class System(Protocol):
    def features(self, shot: Shot) -> Rows: ...

    def fit(self, features: Rows, labels: Labels) -> Sequence[Layer]:
        """Layers that turn features into templates."""


def apply(layers: Sequence[Layer], x: Rows) -> Rows:
    for layer in layers:
        x = layer(x)
    return x.astype(np.float32)


def to_onnx(layers: Sequence[Layer], features: int) -> bytes:
    graph, x = Graph(), "input"
    for layer in layers:
        x = layer.write(graph, x)
    return graph.serialise(features)


def unit(x: Rows) -> Rows:
    return np.asarray(x / (np.linalg.norm(x, axis=-1, keepdims=True) + 1e-12))


@dataclass(frozen=True)
class Project:
    mean: Rows
    axes: Rows

    def __call__(self, x: Rows) -> Rows:
        return np.asarray((x - self.mean) @ self.axes)

    def write(self, graph: Graph, x: str) -> str:
        return graph.add("MatMul", graph.add("Sub", x, self.mean), self.axes)


@dataclass(frozen=True)
class PowerKernel:
    """sign(x·y) |x·y| ** power, against each row y."""

    rows: Rows
    power: float

    def __call__(self, x: Rows) -> Rows:
        products = x @ self.rows.T
        return np.asarray(np.sign(products) * np.abs(products) ** self.power)

    def write(self, graph: Graph, x: str) -> str:
        products = graph.add("MatMul", x, self.rows.T)
        size = graph.add("Pow", graph.add("Abs", products), float(self.power))
        return graph.add("Mul", graph.add("Sign", products), size)


class ByCosine:
    """Templates whose score is the cosine."""

    def __call__(self, x: Rows) -> Rows:
        return np.pad(unit(x), ((0, 0), (0, 1)))

    def write(self, graph: Graph, x: str) -> str:
        return graph.add("Pad", graph.add("LpNormalization", x, axis=1), np.array([0, 0, 0, 1]))


@dataclass(frozen=True)
class ByDistance:
    """Templates whose score is 1 less half the squared distance, in units of `spread`.

    With `codes`, a face is first replaced by its nearest code, and what that loses counts as distance.
    """

    mean: Rows
    spread: float
    codes: Rows | None = None

    @classmethod
    def around(cls, x: Rows, codes: Rows | None = None) -> "ByDistance":
        return cls(x.mean(0), float(np.sqrt(x.var(0).sum())) + 1e-9, codes)

    def __call__(self, x: Rows) -> Rows:
        kept = x = (x - self.mean) / self.spread
        if self.codes is not None:
            codes = (self.codes - self.mean) / self.spread
            kept = codes[(x @ codes.T - (codes**2).sum(1) / 2).argmax(1)]
        handicap = ((kept**2).sum(1) + ((x - kept) ** 2).sum(1) - 1) / 2
        return np.column_stack([kept, handicap])

    def write(self, graph: Graph, x: str) -> str:
        kept = x = graph.add("Div", graph.add("Sub", x, self.mean), self.spread)
        if self.codes is not None:
            codes = (self.codes - self.mean) / self.spread
            closeness = graph.add("Sub", graph.add("MatMul", x, codes.T), (codes**2).sum(1) / 2)
            kept = graph.add("Gather", codes, graph.add("ArgMax", closeness, axis=1, keepdims=0))
        lost = graph.square_norm(graph.add("Sub", x, kept))
        total = graph.add("Sum", graph.square_norm(kept), lost, -1.0)
        return graph.add("Concat", kept, graph.add("Div", total, 2.0), axis=1)
