"""A model as it is shipped: an ONNX file, its checksum and, for a matcher, its calibration."""

import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
import onnxruntime

from edgeface.arrays import Floats
from edgeface.errors import EdgefaceError
from edgeface.system import memory

FORMAT = 2
MODEL_FILE = "model.onnx"
MANIFEST_FILE = "bundle.json"
CALIBRATION_FILE = "calibration.json"

_LARGE_MODEL_BYTES = 20_000_000
_LARGE_INPUT = 200_000  # The memory that a larger one took, as a photo does, is given back.
_Record = TypeVar("_Record")
_PACKAGE = Path(__file__).parent
_IN_WHEEL = _PACKAGE / "bundled_models"
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "models"


class Manifest(msgspec.Struct, frozen=True):
    """What a bundle holds. Format 1 has only the first three fields."""

    format: int
    name: str
    sha256: str
    preprocessing: int = 1  # Which version of the code that makes its input it was fitted with.
    fitted_on: str = ""  # A digest of the faces, for a system fitted on a folder of people.


class Bundle:
    """Call it with a batch to run the model, on one thread."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        model = folder / MODEL_FILE
        try:
            with model.open("rb") as content:
                checksum = hashlib.file_digest(content, "sha256").hexdigest()
        except OSError as error:
            raise _damaged(folder, error) from error
        if checksum != self.manifest.sha256:
            raise _damaged(folder, "its checksum does not match")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It keeps a plan for each size of input ever seen.
        options.log_severity_level = 4  # Its errors are raised, and need not be printed too.
        if model.stat().st_size > _LARGE_MODEL_BYTES:  # Packing would hold its weights once more.
            options.add_session_config_entry("session.disable_prepacking", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            self._input = self._session.get_inputs()[0].name
            self._outputs = [self._session.get_outputs()[0].name]
        except Exception as error:  # onnxruntime's errors share no other base.
            raise _damaged(folder, f"onnxruntime cannot load it: {error}") from error
        memory.give_back()
        self._shrinking = onnxruntime.RunOptions()
        self._shrinking.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")

    def __call__(self, batch: Floats) -> Floats:
        options = self._shrinking if batch.size > _LARGE_INPUT else None
        return np.asarray(self._session.run(self._outputs, {self._input: batch}, options)[0])


def read_manifest(folder: Path) -> Manifest:
    manifest = read_record(folder / MANIFEST_FILE, Manifest)
    if manifest.format > FORMAT:
        raise EdgefaceError(f"The model in {folder} needs a newer edgeface.")
    return manifest


def write_model(
    folder: Path, name: str, model: bytes, preprocessing: int = 1, fitted_on: str = ""
) -> None:
    checksum = hashlib.sha256(model).hexdigest()
    write_record(folder / MANIFEST_FILE, Manifest(FORMAT, name, checksum, preprocessing, fitted_on))
    (folder / MODEL_FILE).write_bytes(model)


def read_record(path: Path, kind: type[_Record]) -> _Record:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError, ValueError, RecursionError) as error:
        raise _damaged(path.parent, error) from error


def write_record(path: Path, record: msgspec.Struct) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def _damaged(folder: Path, cause: object) -> EdgefaceError:
    return EdgefaceError(f"The model in {folder} is damaged ({cause}). Install it again.")
