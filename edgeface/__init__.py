"""Face recognition for a Raspberry Pi. Start with `Edgeface`; docs/usage.md has examples."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# onnxruntime reads this as it is imported; its own switch comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Products here are small, and BLAS threads would spin between them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# OpenCV's messages can hold a camera's password; edgeface reports its failures itself.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp")

if TYPE_CHECKING:
    from edgeface.api import Edgeface, FoundFace
    from edgeface.config import Config, load_config
    from edgeface.errors import EdgefaceError, PhotoError
    from edgeface.events import Event
    from edgeface.gallery.enrolment import Enrolled
    from edgeface.mqtt.commands import signed_command
    from edgeface.store.people import Person

__all__ = [
    "Config",
    "Edgeface",
    "EdgefaceError",
    "Enrolled",
    "Event",
    "FoundFace",
    "Person",
    "PhotoError",
    "load_config",
    "signed_command",
]
# Lightest first.
_HOMES = (
    "errors",
    "events",
    "config",
    "store.people",
    "mqtt.commands",
    "api",
    "gallery.enrolment",
)


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `edgeface --help` does not wait for OpenCV."""
    if name in __all__:
        for home in _HOMES:
            if found := getattr(importlib.import_module(f"{__name__}.{home}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
