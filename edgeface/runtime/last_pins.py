"""Keeps the doors' wiring in the service's data folder, for when the config cannot be read."""

import contextlib
import os
from pathlib import Path

import msgspec

from edgeface.config import CameraConfig, Config, StationConfig

_FILE = "pins.json"


def remember_pins(config: Config) -> None:
    """Nothing else is kept, since a camera's or a broker's address may hold a password."""
    unnamed = CameraConfig(source="none")
    stations = {name: StationConfig(unnamed, s.door) for name, s in config.stations.items()}
    wiring = Config(config.device, config.data_dir, door=config.door, stations=stations)
    content = msgspec.json.encode(wiring, enc_hook=str)
    with contextlib.suppress(OSError):
        if (path := _path()) and not (path.exists() and path.read_bytes() == content):
            path.with_suffix(".partial").write_bytes(content)
            path.with_suffix(".partial").replace(path)


def last_pins() -> Config | None:
    """A config with only the doors, as the service last started with them."""
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        if path := _path():
            return msgspec.json.decode(
                path.read_bytes(), type=Config, dec_hook=lambda _, text: Path(text)
            )
    return None


def _path() -> Path | None:
    folder = os.environ.get("STATE_DIRECTORY")  # From systemd: it needs no config to say where.
    return Path(folder, _FILE) if folder else None
