"""The lock's side of the door: holding it open, its inputs, and the contact with its alarms."""

import math
import threading
from collections.abc import Callable
from typing import Protocol

from edgeface.config import DoorConfig
from edgeface.events import Emit
from edgeface.hardware.signals import Signals

_DEBOUNCE_S = 0.04
_LATCH_S = 2.0  # A door pushed as the pulse ends opens its contact a little later.
# A lock is held open by pulses that overlap, so that it shuts by itself if the daemon freezes.
HOLD_PULSE_S = 2.0
_RENEW_EVERY_S = 0.5


class Wiring(Protocol):
    def pulse(self, seconds: float) -> bool:
        """Unlock for that long, timed by something else. False if the relay did not answer."""

    def read(self) -> tuple[bool, bool]:
        """Whether the exit button is pressed, and whether the door is open."""

    def read_modes(self) -> tuple[bool, bool]:
        """Whether the lockdown input is on, and whether the release input is."""

    def show(self, led: bool, buzzer: bool) -> None: ...

    def close(self) -> None: ...


class NoWiring:
    """For a recording: every rule and timer runs, and no pin moves."""

    def pulse(self, seconds: float) -> bool:
        return True

    def read(self) -> tuple[bool, bool]:
        return False, False

    def read_modes(self) -> tuple[bool, bool]:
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
    """Stepped on a thread of its own, which waits for neither the camera nor the database."""

    def __init__(self, config: DoorConfig, wiring: Wiring, emit: Emit) -> None:
        self.signals = Signals()
        self.wants_holding: Callable[[], bool] = lambda: False
        self.on_input: Callable[[], None] = lambda: None
        self._config = config
        self._wiring = wiring
        self._emit = emit
        self._mutex = threading.RLock()
        # As found: a button that is stuck at start-up is no press.
        self._button, self._contact = map(_Switch, wiring.read())
        self.lockdown_input, self.release_input = map(_Switch, self._read_modes())
        self._unlocked_s = self._pulse_ends_s = self._exit_ends_s = -math.inf
        self._renewed_s: float | None = None  # While it is held open.
        self._opened_s: float | None = None
        self._alarms: set[str] = set()

    def unlock(self, now_s: float) -> bool:
        with self._mutex:
            held_s = 0 if self._renewed_s is None else HOLD_PULSE_S
            if not self._wiring.pulse(max(self._config.unlock_s, held_s)):
                return False
            self._unlocked_s, self._pulse_ends_s = now_s, now_s + self._config.unlock_s
            return True

    def cut_short(self, now_s: float) -> None:
        """End a grant's pulse. Someone on their way out keeps theirs."""
        with self._mutex:
            if self._pulse_ends_s > max(now_s, self._exit_ends_s):
                self._pulse_ends_s = max(now_s, self._exit_ends_s)
                if self._renewed_s is None:
                    self._wiring.pulse(self._pulse_ends_s - now_s)

    def is_unlocked(self, now_s: float) -> bool:
        return now_s < self._pulse_ends_s or self._renewed_s is not None

    def step(self, now_s: float) -> None:
        with self._mutex:
            is_pressed, is_open = self._wiring.read()
            if self._button.changed(is_pressed, now_s) and is_pressed:
                self._emit("exit_button", reason=None if self.unlock(now_s) else "relay_fault")
                self._exit_ends_s = self._pulse_ends_s
            lockdown, release = self._read_modes()
            if self.lockdown_input.changed(lockdown, now_s) | self.release_input.changed(
                release, now_s
            ):
                self.on_input()
            self._hold(now_s)
            if self._contact.changed(is_open, now_s):
                self._door_moved(now_s)
            if self._contact.level and self._renewed_s is None:
                self._watch_open_door(now_s)
            self._signal(now_s)

    def _read_modes(self) -> tuple[bool, bool]:
        has_any = self._config.lockdown_pin or self._config.release_pin
        return self._wiring.read_modes() if has_any else (False, False)

    def _hold(self, now_s: float) -> None:
        left_s = max(self._pulse_ends_s - now_s, 0)
        if self.release_input.level or self.wants_holding():
            self._opened_s, self._alarms = None, set()
            if self._renewed_s is None or now_s - self._renewed_s >= _RENEW_EVERY_S:
                self._renewed_s = now_s
                self._wiring.pulse(max(HOLD_PULSE_S, left_s))  # A failure restarts the relay.
        elif self._renewed_s is not None:
            if now_s - self._renewed_s < HOLD_PULSE_S:
                self._wiring.pulse(left_s)
            self._renewed_s, self._pulse_ends_s = None, now_s + left_s

    def _door_moved(self, now_s: float) -> None:
        if not self._contact.level:
            self._opened_s, self._alarms = None, set()
            self._emit("door_closed")
        elif self.is_unlocked(now_s - _LATCH_S):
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
