"""Asks the system's own services to do what edgeface has no right to do itself."""

import subprocess

from edgeface.errors import EdgefaceError

_PATIENCE_S = 60


def run_program(failure: str, *command: str) -> str:
    """Returns its output. `failure` begins the message, which ends with the program's own."""
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE_S
        )
    except FileNotFoundError as error:
        raise EdgefaceError(f"{failure}: {command[0]} is not installed.") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EdgefaceError(f"{failure}: {command[0]} did not answer.") from error
    if done.returncode:
        cause = " ".join(done.stderr.split())[-300:].rstrip(".") or f"{command[0]} failed"
        raise EdgefaceError(f"{failure}: {cause}.")
    return done.stdout
