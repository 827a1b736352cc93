"""What both OSDP roles share: the serial line, its key and its fault. It needs the extra `osdp`."""

import logging
import math
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from edgeface.config import read_secret
from edgeface.config.door import OsdpConfig
from edgeface.errors import EdgefaceError

try:
    import osdp
    import serial
except ImportError as error:
    raise EdgefaceError(
        "OSDP needs the extra of that name. In edgeface's checkout, run: pip install '.[osdp]'"
    ) from error

__all__ = ["Line", "osdp"]

PATIENCE_S = 10.0  # For the secure channel to come up, before that is a fault.
_REOPEN_EVERY_S = 1.0

T = TypeVar("T")
log = logging.getLogger(__name__)

# The library would write a line to stderr each second while the other end is away.
osdp.set_log_handler(lambda _pd, _level, message, *_: log.debug("OSDP: %s", message))


class Line(osdp.Channel):
    """A serial port that is opened again when it has been unplugged."""

    def __init__(self, config: OsdpConfig) -> None:
        self._config = config
        self._key = _read_key(config)
        self._port: Any = None
        self._error: str | None = None
        self._tried_s = -math.inf
        self._secure_s = time.monotonic()

    def settings(self, insists_on_key: bool = True) -> osdp.PDInfo:
        flags = [osdp.LibFlag.EnforceSecure] if insists_on_key else []
        config = self._config
        return osdp.PDInfo(
            config.address, self, self._key, "edgeface", flags, baud_rate=config.baud
        )

    def problem(self, other: str, is_secure: bool) -> str | None:
        if is_secure:
            self._secure_s = time.monotonic()
        config = self._config
        if self._error:
            return f"The OSDP port {config.port} cannot be used: {self._error}."
        if time.monotonic() - self._secure_s < PATIENCE_S:
            return None
        return (
            f"There is no secure channel to the OSDP {other} on {config.port}. Check the cable, the "
            f"key, the address ({config.address}) and the speed ({config.baud})."
        )

    def read(self, max_bytes: int) -> bytes:
        return self._use(lambda port: bytes(port.read(max_bytes)), b"")

    def write(self, buf: bytes) -> int:
        self._use(lambda port: port.write(buf), None)
        return len(buf)  # Lost bytes end as a timeout, which the library recovers from.

    def flush(self) -> None:
        self._use(lambda port: port.reset_input_buffer(), None)

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            port.close()

    def _use(self, act: Callable[[Any], T], otherwise: T) -> T:
        try:
            if self._port is None:
                if time.monotonic() - self._tried_s < _REOPEN_EVERY_S:
                    return otherwise
                self._tried_s = time.monotonic()
                port, baud = str(self._config.port), self._config.baud
                self._port = serial.Serial(port, baud, timeout=0, write_timeout=0.2, exclusive=True)
            result = act(self._port)
        except serial.SerialTimeoutException:
            return otherwise
        except Exception as error:  # pyserial lets termios's errors through, which are no OSError.
            cause = error.__context__ or error
            self._error = str(getattr(cause, "strerror", None) or cause)
            self.close()
            return otherwise
        self._error = None
        return result


def _read_key(config: OsdpConfig) -> bytes:
    digits = re.sub(r"[\s:-]", "", read_secret(config.key_file))
    if not re.fullmatch("[0-9A-Fa-f]{32}", digits):
        raise EdgefaceError(
            f"{config.key_file} must hold 32 hexadecimal digits, as from: openssl rand -hex 16"
        )
    if (key := bytes.fromhex(digits)) == bytes(range(0x30, 0x40)):
        raise EdgefaceError(f"{config.key_file} holds OSDP's default key, which everyone knows.")
    return key
