"""`[camera]`."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from edgeface.config.section import ConfigError, Section, Share


class CameraConfig(Section, frozen=True):
    """Where frames come from, and how they are turned and cut."""

    source: str | None = None
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    most_late_s: Annotated[float, Meta(ge=0.2)] = 1.0
    width: Annotated[int, Meta(ge=160, le=4096)] = 640
    height: Annotated[int, Meta(ge=120, le=4096)] = 480
    fps: Annotated[float, Meta(ge=1, le=120)] = 30
    focus_m: Annotated[float, Meta(ge=0.1, le=100)] = 0.8
    rotate: Literal[0, 90, 180, 270] = 0
    mirror: bool = False
    region: tuple[Share, Share, Share, Share] | None = None

    def _check(self) -> None:
        left, top, right, bottom = self.region or (0, 0, 1, 1)
        if min(right - left, bottom - top) < 0.1:
            raise ConfigError("region is [left, top, right, bottom], at least 0.1 wide and high")
