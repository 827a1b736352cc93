"""USB cameras, through OpenCV."""

import os
from pathlib import Path

import cv2

from edgeface.capture.frame import Frame
from edgeface.config import CameraConfig
from edgeface.errors import EdgefaceError

ROOT = Path("/")
_SILENT = 0
# USB 2 carries about 24 MB a second, at two bytes a pixel. Under that, nothing need be decoded.
_MOST_PLAIN_PIXELS_A_SECOND = 10_000_000


def usb_cameras() -> dict[str, str]:
    """Each one's name by its path, which is one that survives a reboot where there is such."""
    lasting = {link.resolve().name: link for link in ROOT.glob("dev/v4l/by-id/*")}
    nodes = ROOT.glob("sys/class/video4linux/video*")
    found = {}
    for node in sorted(nodes, key=lambda node: int(node.name.removeprefix("video"))):
        # A Pi has a dozen nodes for its codecs, and each webcam a second one for its metadata.
        if "/usb" in str(node.resolve()) and (node / "index").read_text().strip() == "0":
            path = lasting.get(node.name, ROOT / "dev" / node.name)
            found[str(path)] = (node / "name").read_text(errors="replace").strip()
    return found


class UsbCamera:
    """Any camera that Video4Linux drives."""

    def __init__(self, path: str, config: CameraConfig) -> None:
        self._path = path
        if not Path(path).exists():
            raise EdgefaceError(
                f"There is no camera at {path}. Plug it in, or see: edgeface cameras"
            )
        if not os.access(path, os.R_OK | os.W_OK):
            raise EdgefaceError(f"The camera {path} may be used only by the group video. Join it.")
        # It would add its own lines to the log at each failed open. OpenCV 5 moved the switch.
        getattr(cv2.utils, "logging", cv2).setLogLevel(_SILENT)
        self._capture = cv2.VideoCapture(path, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise EdgefaceError(
                f"The camera {path} does not open. Another program may be using it."
            )
        if config.width * config.height * config.fps > _MOST_PLAIN_PIXELS_A_SECOND:
            # Before the size, since the format decides which sizes and rates are on offer.
            self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.width)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height)
        self._capture.set(cv2.CAP_PROP_FPS, config.fps)

    def grab(self) -> None:
        if not self._capture.grab():
            raise EdgefaceError(f"The camera {self._path} stopped sending frames.")

    def retrieve(self, time_s: float) -> Frame | None:
        decoded, bgr = self._capture.retrieve()
        return Frame.of(bgr, time_s) if decoded else None

    def close(self) -> None:
        self._capture.release()
