"""Puts SFace, or a bundle fitted elsewhere, into the data folder."""

import contextlib
import hashlib
import http.client
import os
import shutil
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from edgeface.bundle import CALIBRATION_FILE, MANIFEST_FILE, MODEL_FILE, write_model
from edgeface.capture.frame import Frame
from edgeface.errors import EdgefaceError
from edgeface.matchers import registry, sface
from edgeface.matchers.base import Matcher
from edgeface.matchers.sface_graph import prepare
from edgeface.store.copies import FITTED_ON
from edgeface.vision.landmarks import Face, placement_of
from edgeface.vision.shot import Shot

SFACE_FILE = "face_recognition_sface_2021dec_int8bq.onnx"
SFACE_BYTES = 10_667_852
SFACE_SHA256 = "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee"
_HUB = "https://huggingface.co"
_SFACE_PATH = f"/opencv/face_recognition_sface/resolve/main/{SFACE_FILE}"
_OFFLINE = (
    f"To install offline, fetch {_HUB}{_SFACE_PATH} on another machine, copy it here and run: "
    f"edgeface models install sface --from {SFACE_FILE}"
)


def install_sface(
    data_dir: Path, file: Path | None = None, on_bytes: Callable[[int], object] = lambda _: None
) -> None:
    if file:
        with file.open("rb") as content:
            published = content.read(SFACE_BYTES + 1)
    else:
        published = _download(on_bytes)
    if hashlib.sha256(published).hexdigest() != SFACE_SHA256:
        what = file or "The download"
        raise EdgefaceError(
            f"{what} is incomplete or is not SFace: its checksum differs. {_OFFLINE}"
        )
    with staged(data_dir, sface.NAME) as folder:
        write_model(folder, sface.NAME, prepare(published))


def install_bundle(data_dir: Path, name: str, bundle: Path) -> None:
    if not (bundle / MANIFEST_FILE).is_file():
        raise EdgefaceError(f"{bundle} is not a folder made by tools/export_models.py.")
    with staged(data_dir, name) as folder:
        for file in (MANIFEST_FILE, MODEL_FILE, CALIBRATION_FILE):
            shutil.copyfile(bundle / file, folder / file)


def _download(on_bytes: Callable[[int], object]) -> bytes:
    url = os.environ.get("HF_ENDPOINT", _HUB).rstrip("/") + _SFACE_PATH
    content = bytearray()
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            while len(content) <= SFACE_BYTES and (chunk := response.read(1 << 16)):
                content += chunk
                on_bytes(len(chunk))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise EdgefaceError(f"SFace could not be downloaded ({error}). {_OFFLINE}") from error
    return bytes(content)


def _try_out(matcher: Matcher) -> None:
    """On noise. A model that loads may still be another matcher's, and would stop the daemon."""
    noise = np.random.default_rng(0).integers(256, size=(200, 200), dtype=np.uint8)
    points = np.array([80 + 80j, 120 + 80j, 100 + 105j, 85 + 125j, 115 + 125j, 100 + 125j])
    try:
        template = matcher.template(Shot(Frame.of(noise), Face(points, placement_of(points))))
    except Exception as error:  # onnxruntime's errors share no other base.
        raise EdgefaceError(f"The model does not run as {matcher.name}: {error}") from error
    if len(template) < 2 or template.dtype != np.float32:
        raise EdgefaceError(f"The model does not give templates as {matcher.name} does.")


@contextlib.contextmanager
def staged(data_dir: Path, name: str) -> Iterator[Path]:
    """A folder to fill, which takes its place only once it has been seen to work."""
    registry.check_name(name)
    target = registry.installed_folder(data_dir, name)
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".install-", dir=target.parent) as staging:
        folder = Path(staging, name)
        folder.mkdir()
        yield folder
        _try_out(registry.load_from(folder, name))
        for file in folder.iterdir():
            with file.open("rb") as content:
                os.fsync(content.fileno())
        if not target.exists():
            folder.rename(target)
            return
        if not (folder / FITTED_ON).exists():
            (target / FITTED_ON).unlink(missing_ok=True)
        # File by file: a cut in power must leave a model that is damaged, never one that is absent.
        for file in folder.iterdir():
            file.replace(target / file.name)
