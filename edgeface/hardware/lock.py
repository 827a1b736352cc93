"""The lock's side of the door: the exit button, and the contact with its alarms."""

import math
import threading
from typing import Protocol

from edgeface.config import DoorConfig
from edgeface.events import Emit
from edgeface.hardware.signals import Signals

_DEBOUNCE_S = 0.04
_LATCH_S = 2.0  # A door pushed as the pulse ends opens its contact a little later.


class Wiring(Protocol):
    def pulse(self, seconds: float) -> bool:
        """Unlock for that long, timed by something else. False if the relay did not answer."""

    def read(self) -> tuple[bool, bool]:
        """Whether the exit button is pressed, and whether the door is open."""

    def show(self, led: bool, buzzer: bool) -> None: ...

    def close(self) -> None: ...


class NoWiring:
    """For a recording: every rule and timer runs, and no pin moves."""

    def pulse(self, seconds: float) -> bool:
        return True

    def read(self) -> tuple[bool, bool]:
        return False, False

    def show(self, led: bool, buzzer: bool) -> None:
        pass

    def close(self) -> None:
        pass


class _Switch:
    def __init__(self, level: bool) -> None:
        self.level = level
        self._differs_since_s: float | None = None

    def changed(self, level: bool, now_s: float) -> bool:
        """A change counts once it has held, so that a spike on a long cable opens nothing."""
        if level == self.level:
            self._differs_since_s = None
        elif self._differs_since_s is None:
            self._differs_since_s = now_s
        elif now_s - self._differs_since_s >= _DEBOUNCE_S:
            self.level, self._differs_since_s = level, None
            return True
        return False


class Lock:
    def __init__(self, config: DoorConfig, wiring: Wiring, emit: Emit) -> None:
        self.signals = Signals()
        self._config = config
        self._wiring = wiring
        self._emit = emit
        self._mutex = threading.RLock()
        # As found: a button that is stuck at start-up is no press.
        self._button, self._contact = map(_Switch, wiring.read())
        self._unlocked_s = -math.inf
        self._opened_s: float | None = None
        self._alarms: set[str] = set()

    def unlock(self, now_s: float) -> bool:
        with self._mutex:
            if not self._wiring.pulse(self._config.unlock_s):
                return False
            self._unlocked_s = now_s
            return True

    def is_unlocked(self, now_s: float) -> bool:
        return now_s - self._unlocked_s < self._config.unlock_s

    def step(self, now_s: float) -> None:
        with self._mutex:
            is_pressed, is_open = self._wiring.read()
            if self._button.changed(is_pressed, now_s) and is_pressed:
                self._emit("exit_button", reason=None if self.unlock(now_s) else "relay_fault")
            if self._contact.changed(is_open, now_s):
                self._door_moved(now_s)
            if self._contact.level:
                self._watch_open_door(now_s)
            self._signal(now_s)

    def _door_moved(self, now_s: float) -> None:
        if not self._contact.level:
            self._opened_s, self._alarms = None, set()
            self._emit("door_closed")
        elif now_s - self._unlocked_s <= self._config.unlock_s + _LATCH_S:
            self._emit("door_opened")
        else:
            self._alarms.add("forced")
            self._emit("door_forced")

    def _watch_open_door(self, now_s: float) -> None:
        if self._opened_s is None:
            self._opened_s = now_s
        if now_s - self._opened_s >= self._config.held_open_s and "held" not in self._alarms:
            self._alarms.add("held")
            self._emit("door_held_open")

    def _signal(self, now_s: float) -> None:
        state = self.is_unlocked(now_s), now_s - self._unlocked_s, bool(self._alarms)
        self._wiring.show(*self.signals.levels(now_s, *state))
