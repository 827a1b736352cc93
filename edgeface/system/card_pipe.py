"""Tells whoever is enrolling a card which one was presented at a running station's reader.

The station only passes the number on, and gives it to nobody. The pipe takes it only while the
enroller's process holds the other end, so nothing is left armed when an enrolment is abandoned.
"""

import contextlib
import fcntl
import os
import select
from pathlib import Path

from edgeface.config import Config
from edgeface.errors import ConflictError
from edgeface.system.files import hand_over


class CardListener:
    """Hears the cards that one station reads, until it is closed."""

    def __init__(self, config: Config) -> None:
        with contextlib.suppress(FileExistsError):
            os.mkfifo(_path(config), 0o600)
            hand_over(config.data_dir)  # Under sudo, the service could not write to it otherwise.
        self._pipe = os.open(_path(config), os.O_RDWR | os.O_NONBLOCK)
        try:
            fcntl.flock(self._pipe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise ConflictError(
                f'Someone else is reading a card at "{config.device}". Try again in a moment.'
            ) from None

    def next_card(self, patience_s: float) -> str | None:
        if not select.select([self._pipe], [], [], patience_s)[0]:
            return None
        return os.read(self._pipe, 4096).decode().split()[0]

    def close(self) -> None:
        os.close(self._pipe)


def tell_listener(config: Config, card: str) -> bool:
    """False if nobody is listening."""
    try:
        with open(os.open(_path(config), os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe:  # noqa: PTH123
            pipe.write(f"{card}\n".encode())
    except OSError:
        return False
    return True


def _path(config: Config) -> Path:
    return config.data_dir / f"{config.device}.cards"
