"""systemd's notify protocol. It does nothing outside a service."""

import contextlib
import math
import os
import socket
import time

from edgeface.config import Config


def is_service() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def is_unattended(config: Config) -> bool:
    """A service or a door goes on without a part that will not start. Anything else stops."""
    return is_service() or any(station.terminal for station in config.each_station())


class Notifier:
    def __init__(self) -> None:
        self._address = os.environ.get("NOTIFY_SOCKET", "")
        self._feed_every_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 4e6 or math.inf
        self._fed_s = time.monotonic()

    def send(self, state: str) -> None:
        if self._address:
            address = (
                self._address.replace("@", "\0", 1) if self._address[0] == "@" else self._address
            )
            with (
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link,
                contextlib.suppress(OSError),
            ):
                link.sendto(state.encode(), socket.MSG_DONTWAIT, address)

    def feed_watchdog(self) -> None:
        if time.monotonic() - self._fed_s >= self._feed_every_s:
            self._fed_s = time.monotonic()
            self.send("WATCHDOG=1")
