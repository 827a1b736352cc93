"""Opens a source by its name. Only the libraries that it needs are loaded."""

import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path

from edgeface.capture.address import Address
from edgeface.capture.aim import Aimed
from edgeface.capture.frame import Source
from edgeface.capture.live import Camera, LiveSource
from edgeface.capture.picamera import PiCamera, load_picamera2, pi_cameras
from edgeface.capture.strobe import LitFrames
from edgeface.capture.usb_camera import UsbCamera, usb_cameras
from edgeface.capture.video import VideoFile
from edgeface.config import CameraConfig
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults


def open_source(config: CameraConfig, faults: Faults) -> Source:
    """A wrong setting raises here. A camera that is down is a fault, and is tried again."""
    open_camera = _opener(config)
    source: Source = (
        LiveSource(open_camera, faults) if open_camera else VideoFile(Path(config.source or ""))
    )
    if config.rotate or config.mirror or config.region:
        source = Aimed(source, config)
    return LitFrames(source)


def attached_cameras() -> dict[str, str]:
    """Each one's name by its `source`. The first is the default."""
    found = {}
    if importlib.util.find_spec("picamera2"):
        try:
            if models := pi_cameras():
                found["picamera"] = models[min(models)]
        except EdgefaceError:
            if not usb_cameras():  # A webcam has no need of picamera2.
                raise
    return found | usb_cameras()


def _opener(config: CameraConfig) -> Callable[[], Camera] | None:
    name = config.source
    if not name:
        return partial(_open_first_attached, config)
    if name == "picamera":
        load_picamera2()  # Trying again would not mend a missing library.
        return partial(PiCamera, config)
    if name.startswith("/dev/") and not Path(name).is_file():
        return partial(UsbCamera, name, config)
    if "://" not in name:
        return None
    address = Address.of(name, config)
    if config.ca_file and not config.ca_file.is_file():
        raise EdgefaceError(f"There is no file {config.ca_file}, which is the camera's ca_file.")
    if address.url.startswith(("rtsp://", "rtsps://")):
        from edgeface.capture.rtsp_camera import RtspCamera

        return partial(RtspCamera, address, config)
    if address.url.startswith(("http://", "https://")):
        from edgeface.capture.http_camera import HttpCamera

        return partial(HttpCamera, address, config)
    raise EdgefaceError(f"A stream must start with rtsp:// or http://, unlike {address.name}.")


def _open_first_attached(config: CameraConfig) -> Camera:
    name = next(iter(attached_cameras()), None)
    if name == "picamera":
        return PiCamera(config)
    if name is None and not Path("/dev/video0").exists():
        raise EdgefaceError("No camera is attached. Plug one in, or set source in [camera].")
    return UsbCamera(name or "/dev/video0", config)
