"""What a service or a door does without a part that will not start. Each is a fault until it does."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from edgeface.capture.frame import Source
from edgeface.capture.live import LiveSource
from edgeface.capture.sources import open_source
from edgeface.config import CameraConfig, Config
from edgeface.errors import EdgefaceError, explain
from edgeface.faults import Faults, Part
from edgeface.identity.recogniser import Models
from edgeface.store.database import StorageError
from edgeface.system.notify import is_service, is_unattended

_NOWHERE = Path("/nonexistent")


def load_models(config: Config) -> tuple[Models, str | None]:
    """With what is wrong. Without SFace no face opens a door alone, so this never admits more."""
    try:
        return Models(config), None
    except EdgefaceError as error:
        if not is_unattended(config):
            raise
        problem = f"{error.for_terminal()} Until then, it is done without."
    usual = config.changed(recognition=config.recognition.changed(matcher="mlpg"))
    with contextlib.suppress(EdgefaceError):
        return Models(usual), problem
    return Models(usual.changed(data_dir=_NOWHERE)), problem  # Only those that are built in.


@contextlib.contextmanager
def going_on(may: bool, faults: Faults, part: Part) -> Iterator[None]:
    """If it may, an error inside becomes a fault of that part."""
    try:
        yield
    except Exception as error:
        if not may or isinstance(error, StorageError):
            raise
        faults.report(part, explain(error, f"Starting the {part}"), "start")


def open_camera(camera: CameraConfig, faults: Faults) -> Source:
    """For a service, a wrong setting is one more way for a camera to be down."""
    try:
        return open_source(camera, faults)
    except EdgefaceError as error:
        if not is_service():
            raise
        problem = error.for_terminal()

    def refuse() -> NoReturn:
        raise EdgefaceError(problem)

    return LiveSource(refuse, faults)
