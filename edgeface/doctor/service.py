"""Asks systemd about the installed service."""

import contextlib
import subprocess
from pathlib import Path

from edgeface.config import Config

_STATE = Path("/var/lib/edgeface")


def service_status(config: Config) -> str | None:
    """What it last said, if this is its data folder and it has not been stopped on purpose."""
    if config.data_dir == _STATE:
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["systemctl", "show", "--property=ActiveState,StatusText", "edgeface.service"]
            lines = subprocess.run(command, capture_output=True, text=True, timeout=10).stdout
            said = {key: value for key, _, value in (n.partition("=") for n in lines.splitlines())}
            if (state := said.get("ActiveState", "inactive")) != "inactive":
                return said.get("StatusText") or f"It is {state}."
    return None
