"""The real pins, through gpiozero."""

import contextlib
import math
import time
from pathlib import Path
from typing import Any

from edgeface.config import DoorConfig
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults
from edgeface.hardware.relay import Relay, pin_factory

_RESTART_EVERY_S = 2.0


class GpioWiring:
    def __init__(self, config: DoorConfig, work_dir: Path, faults: Faults) -> None:
        self._faults = faults
        self._relay = None
        self._restarted_s = -math.inf
        self._shown = (False, False)
        with contextlib.ExitStack() as self._parts:
            if config.relay_pin is not None and config.relay_active:
                self._relay = Relay(config.relay_pin, config.relay_active, work_dir)
                self._parts.callback(self._relay.close)
            self._button, self._contact = map(
                self._input, (config.exit_button_pin, config.contact_pin)
            )
            self._modes = [self._input(n) for n in (config.lockdown_pin, config.release_pin)]
            self._outputs = [self._output(number) for number in (config.led_pin, config.buzzer_pin)]
            self._parts = self._parts.pop_all()

    def pulse(self, seconds: float) -> bool:
        return self._relay is None or self._relay.pulse(seconds)

    def read(self) -> tuple[bool, bool]:
        """Both switches close to ground: the button when pressed, the contact when the door is shut."""
        self._keep_relay_alive()
        is_pressed = self._button is not None and not self._button.state
        return is_pressed, self._contact is not None and bool(self._contact.state)

    def read_modes(self) -> tuple[bool, bool]:
        """Each closes to ground, so a cut wire neither opens the door nor shuts anyone out."""
        lockdown, release = (pin is not None and not pin.state for pin in self._modes)
        return lockdown, release

    def show(self, led: bool, buzzer: bool) -> None:
        for pin, before, level in zip(self._outputs, self._shown, (led, buzzer), strict=True):
            if pin and level != before:
                pin.state = level
        self._shown = (led, buzzer)

    def close(self) -> None:
        with self._parts:
            self.show(False, False)

    def _keep_relay_alive(self) -> None:
        """A new owner switches the relay off, whatever state the last one left it in."""
        if self._relay is None or self._relay.is_alive:
            return
        if time.monotonic() - self._restarted_s >= _RESTART_EVERY_S:
            self._faults.report("door", "The relay's process stopped, and is started again.")
            with contextlib.suppress(EdgefaceError, OSError):
                self._relay.start()
                self._faults.clear("door")
            self._restarted_s = -math.inf if self._relay.is_alive else time.monotonic()

    def _input(self, number: int | None) -> Any:
        if pin := self._claim(number):
            pin.input_with_pull("up")
        return pin

    def _output(self, number: int | None) -> Any:
        if pin := self._claim(number):
            pin.output_with_state(False)
        return pin

    def _claim(self, number: int | None) -> Any:
        if number is None:
            return None
        pin = claim_pin(number)
        self._parts.callback(pin.close)
        return pin


def claim_pin(number: int) -> Any:
    factory = pin_factory()
    try:
        return factory.pin(number)
    except Exception as error:  # Each pin library has errors of its own.
        raise EdgefaceError(f"Pin {number} cannot be used ({error}).") from error
