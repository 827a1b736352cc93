"""The recognition teacher: Espressif's MobileFaceNet (MIT), read from its ESP-DL file.

The file is an ONNX graph in FlatBuffers; `espdl.fbs` in Espressif's esp-dl gives the field numbers.
"""

import numpy as np
import torch
from flatbuffers import number_types
from flatbuffers.table import Table
from torch.nn import functional

from tools.train.fitting import DEVICE

FILE = "teachers/human_face_feat_mbf_s8_v1.espdl"
_HEADER_BYTES = 16
_INT8 = 3


class _Record(Table):
    def _at(self, field):
        return self.Offset(4 + 2 * field)

    def _items(self, field):
        at = self._at(field)
        return [self.Vector(at) + 4 * index for index in range(self.VectorLen(at))] if at else []

    def record(self, field):
        return _Record(self.Bytes, self.Indirect(self.Pos + self._at(field)))

    def records(self, field):
        return [_Record(self.Bytes, self.Indirect(item)) for item in self._items(field)]

    def text(self, field):
        return self.String(self.Pos + self._at(field)).decode()

    def texts(self, field):
        return [self.String(item).decode() for item in self._items(field)]

    def numbers(self, field, dtype="<i8", count=None):
        at = self._at(field)
        return np.frombuffer(self.Bytes, dtype, count or self.VectorLen(at), self.Vector(at))


def _weights(tensor):
    shape = tensor.numbers(0).tolist()
    dtype = "i1" if tensor.GetSlot(6, 0, number_types.Int32Flags) == _INT8 else "<i4"
    values = tensor.numbers(8, dtype, int(np.prod(shape))) * 2.0 ** tensor.numbers(13)[0]
    values = torch.from_numpy(values).to(DEVICE, torch.bfloat16)
    if len(shape) < 4:
        return values
    height, width, inputs, outputs = shape
    if outputs == 1:  # Depthwise.
        inputs, outputs = 1, inputs
    blocks = values.view(outputs // 16, height, width, inputs, 16).permute(0, 4, 3, 1, 2)
    kernel = blocks.reshape(outputs, inputs, height, width)
    return kernel.contiguous(memory_format=torch.channels_last)


class Teacher:
    def __init__(self, data):
        content = (data / FILE).read_bytes()[_HEADER_BYTES:]
        graph = _Record(content, int.from_bytes(content[:4], "little")).record(7)
        self._weights = {tensor.text(6): _weights(tensor) for tensor in graph.records(2)}
        self._input = graph.records(4)[0].text(0)
        self._nodes = [
            (node.text(3), node.texts(0), node.texts(1)[0], self._stride(node))
            for node in graph.records(0)
        ]

    @staticmethod
    def _stride(node):
        return next((int(a.numbers(11)[0]) for a in node.records(5) if a.text(0) == "strides"), 1)

    @torch.inference_mode()
    def embed(self, faces_rgb):
        """Unit vectors for 112 × 112 faces aligned to ArcFace's five points."""
        batch = torch.from_numpy(np.stack(faces_rgb)).to(DEVICE).permute(0, 3, 1, 2)
        values = self._weights | {self._input: (batch / 127.5 - 1).bfloat16()}
        for kind, inputs, output, stride in self._nodes:
            x, *more = (values[name] for name in inputs)
            if kind == "Conv":
                groups = x.shape[1] // more[0].shape[1]
                x = functional.conv2d(x, *more, stride, more[0].shape[-1] // 2, groups=groups)
            elif kind == "PRelu":
                x = functional.prelu(x, more[0])
            elif kind == "Add":
                x = x + more[0]
            elif kind == "Gemm":
                x = functional.linear(x.flatten(1), more[0].flatten(1), more[1])
            values[output] = x
        return functional.normalize(x.float()).cpu().numpy()
