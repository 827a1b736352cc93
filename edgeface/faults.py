"""What is wrong right now. A fault is announced once when it starts and once when it ends."""

import logging
import threading
from typing import Literal

from edgeface.events import Emit

Part = Literal["camera", "storage", "broker", "gallery", "door", "keypad", "sync"]

log = logging.getLogger(__name__)


class Faults:
    def __init__(self, emit: Emit | None) -> None:
        """Without `emit`, faults are only collected, for the caller to show."""
        self._emit = emit
        self._lock = threading.RLock()
        self._active: dict[Part, str] = {}

    def report(self, part: Part, message: str) -> None:
        with self._lock:
            before = self._active.get(part)
            if message != before:
                self._active = self._active | {part: message}
                if self._emit:
                    log.error("%s", message)
            if before is None and self._emit:
                self._emit("fault", reason=part)

    def clear(self, part: Part) -> None:
        if part not in self._active:
            return
        with self._lock:
            if part in self._active:
                self._active = {key: text for key, text in self._active.items() if key != part}
                if self._emit:
                    log.info("The %s works again.", part)
                    self._emit("recovered", reason=part)

    @property
    def active(self) -> dict[Part, str]:
        """Replaced on each change, so it is safe to read from any thread."""
        return self._active
