"""Who is asking."""

import getpass
import os
from dataclasses import dataclass
from typing import Literal

from edgeface.store.accounts import Role

Interface = Literal["cli", "web", "api", "mqtt", "python", "daemon"]


@dataclass(frozen=True)
class Actor:
    """Named in the audit beside each change. `people` may change people, and nothing else."""

    name: str
    via: Interface
    role: Role = "everything"


DAEMON = Actor("edgeface", "daemon")


def system_user(via: Interface) -> Actor:
    """Whoever can open the data folder can do everything."""
    try:
        name = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # As in a container, whose user may have no name.
        name = f"user {os.getuid()}"
    return Actor(name.encode(errors="replace").decode(), via)
