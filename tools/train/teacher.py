"""The recognition teacher: Espressif's MobileFaceNet (MIT), read from its ESP-DL file.

The file is an ONNX graph in FlatBuffers; `espdl.fbs` in Espressif's esp-dl gives the field numbers.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from flatbuffers import number_types
from flatbuffers.table import Table
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from edgeface.arrays import Floats, Picture

FILE = "teachers/human_face_feat_mbf_s8_v1.espdl"
_HEADER_BYTES = 16
_INT8 = 3


class _Record(Table):
    def _at(self, field: int) -> int:
        return self.Offset(4 + 2 * field)

    def _items(self, field: int) -> list[int]:
        at = self._at(field)
        return [self.Vector(at) + 4 * index for index in range(self.VectorLen(at))] if at else []

    def record(self, field: int) -> "_Record":
        return _Record(self.Bytes, self.Indirect(self.Pos + self._at(field)))

    def records(self, field: int) -> list["_Record"]:
        return [_Record(self.Bytes, self.Indirect(item)) for item in self._items(field)]

    def text(self, field: int) -> str:
        return self.String(self.Pos + self._at(field)).decode()

    def texts(self, field: int) -> list[str]:
        return [self.String(item).decode() for item in self._items(field)]

    def numbers(self, field: int, dtype: str = "<i8", count: int = 0) -> NDArray[Any]:
        at = self._at(field)
        return np.frombuffer(self.Bytes, dtype, count or self.VectorLen(at), self.Vector(at))


def _weights(tensor: _Record) -> Floats:
    shape = tensor.numbers(0).tolist()
    dtype = "i1" if tensor.GetSlot(6, 0, number_types.Int32Flags) == _INT8 else "<i4"
    values = tensor.numbers(8, dtype, int(np.prod(shape))) * 2.0 ** tensor.numbers(13)[0]
    values = values.astype(np.float32)
    if len(shape) < 4:
        return values
    height, width, inputs, outputs = shape
    if outputs == 1:  # Depthwise.
        inputs, outputs = 1, inputs
    blocks = values.reshape(outputs // 16, height, width, inputs, 16).transpose(0, 4, 3, 1, 2)
    return blocks.reshape(outputs, inputs, height, width)


def _nodes(node: _Record, weights: dict[str, Floats]) -> list[onnx.NodeProto]:
    kind, inputs, out = node.text(3), node.texts(0), node.texts(1)[0]
    if kind == "Conv":
        filters, depth, _, size = weights[inputs[1]].shape
        step = next((int(a.numbers(11)[0]) for a in node.records(5) if a.text(0) == "strides"), 1)
        shape = {"strides": [step] * 2, "pads": [size // 2] * 4}
        return [helper.make_node(kind, inputs, [out], group=filters if depth == 1 else 1, **shape)]
    if kind == "PRelu":  # As x + (a - 1) min(x, 0), which keeps onnxruntime's blocked layout.
        x, slope = inputs[0], weights.pop(inputs[1]).reshape(-1, 1, 1, 1)
        weights[f"{out}_flip"], weights[f"{out}_gain"] = np.full_like(slope, -1), 1 - slope
        return [
            helper.make_node("Conv", [x, f"{out}_flip"], [f"{out}_1"], group=len(slope)),
            helper.make_node("Relu", [f"{out}_1"], [f"{out}_2"]),
            helper.make_node("Conv", [f"{out}_2", f"{out}_gain"], [f"{out}_3"], group=len(slope)),
            helper.make_node("Add", [f"{out}_3", x], [out]),
        ]
    if kind == "Gemm":
        weights[inputs[1]] = weights[inputs[1]][..., 0, 0]
        return [helper.make_node(kind, inputs, [out], transB=1)]
    # The file's transposition only undoes the chip's own layout.
    return [helper.make_node("Identity" if kind == "Transpose" else kind, inputs, [out])]


class Teacher:
    """Gives the vectors that the MLPG head learns to imitate."""

    def __init__(self, data: Path) -> None:
        content = (data / FILE).read_bytes()[_HEADER_BYTES:]
        source = _Record(content, int.from_bytes(content[:4], "little")).record(7)
        weights = {tensor.text(6): _weights(tensor) for tensor in source.records(2)}
        nodes = [made for node in source.records(0) for made in _nodes(node, weights)]
        self._input = source.records(4)[0].text(0)
        graph = helper.make_graph(
            nodes,
            "teacher",
            [helper.make_tensor_value_info(self._input, onnx.TensorProto.FLOAT, (1, 3, 112, 112))],
            [helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, None)],
            [numpy_helper.from_array(values, name) for name, values in weights.items()],
        )
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def embed(self, face_bgr: Picture) -> Floats:
        """The unit vector of a 112 × 112 face aligned to ArcFace's five points."""
        rgb = face_bgr.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
        vector = self._session.run(None, {self._input: rgb / 127.5 - 1})[0][0]
        return vector / np.linalg.norm(vector)
