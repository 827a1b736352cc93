"""What is wrong right now. A fault is announced once when it starts and once when it ends."""

import logging
import threading
from typing import Literal

from edgeface.events import Emit

Part = Literal[
    "camera",
    "storage",
    "broker",
    "gallery",
    "door",
    "keypad",
    "sync",
    "web",
    "model",
    "reader",
    "clock",
    "access",
]

log = logging.getLogger(__name__)


class Faults:
    """One station's faults, or those that all share. Safe from any thread.

    A part may fail for several causes at once. Each is cleared by whoever reported it.
    """

    def __init__(self, emit: Emit | None, shared: "Faults | None" = None, prefix: str = "") -> None:
        """Without `emit`, faults are only collected, for the caller to show. `prefix` is for logs."""
        self._emit = emit
        self._shared = shared
        self._prefix = prefix
        self._lock = threading.RLock()
        self._causes: dict[tuple[Part, str], str] = {}  # Replaced on each change.

    def report(self, part: Part, message: str, cause: str = "") -> None:
        with self._lock:
            if message == self._causes.get((part, cause)):
                return
            is_new = not self._has(part)
            self._causes = self._causes | {(part, cause): message}
            if self._emit:
                log.error("%s%s", self._prefix, message)
                if is_new:
                    self._emit("fault", reason=part, message=_as_kept(message))

    def clear(self, part: Part, cause: str = "") -> None:
        if (part, cause) not in self._causes:
            return
        with self._lock:
            if (part, cause) in self._causes:
                self._causes = {k: text for k, text in self._causes.items() if k != (part, cause)}
                if self._emit and not self._has(part):
                    log.info("%sThe %s works again.", self._prefix, part)
                    self._emit("recovered", reason=part)

    def set(self, part: Part, problem: str | None, cause: str = "") -> None:
        """Report the problem, or clear it if there is none."""
        self.report(part, problem, cause) if problem else self.clear(part, cause)

    @property
    def active(self) -> dict[Part, str]:
        """By part, with the shared ones."""
        found = self._shared.active if self._shared else {}
        for (part, _), message in self._causes.items():
            found[part] = f"{found[part]} {message}" if part in found else message
        return found

    def _has(self, part: Part) -> bool:
        return any(each == part for each, _ in self._causes)


def _as_kept(message: str) -> str:
    """Short, and valid text even if it quotes a file name that is not."""
    return message[:300].encode(errors="replace").decode()
