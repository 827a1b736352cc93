"""The relay's one owner: a small process of its own, so that nothing in the daemon can hold it on.

It ends each pulse by its own clock, and at once when the daemon's end of the pipe closes.
A Pi keeps driving a pin after its process is killed, so whichever of the two survives switches it off.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from edgeface.errors import EdgefaceError

CHIPS = Path("/dev")
_START_S = 20.0
_ANSWER_S = 0.5
_DONE = b"ok\n"


def pin_factory() -> Any:
    # Otherwise gpiozero falls back, with only a warning, to drivers that do not work on a Pi 5.
    driver = os.environ.setdefault("GPIOZERO_PIN_FACTORY", "lgpio")
    from gpiozero import Device

    try:
        if Device.pin_factory is None and driver == "lgpio":
            from gpiozero.pins.lgpio import LGPIOFactory

            Device.pin_factory = LGPIOFactory(chip=header_chip())
        Device.ensure_pin_factory()
    except Exception as error:  # Each pin library has errors of its own.
        raise EdgefaceError(
            f"The pins cannot be used ({error}). They need a Raspberry Pi, the package "
            "python3-lgpio, and membership of the group gpio."
        ) from error
    return Device.pin_factory


def header_chip() -> int | None:
    """The chip behind the 40 pins. gpiozero tries only 0 and 4, and kernels keep renumbering it."""
    import lgpio

    for device in sorted(CHIPS.glob("gpiochip*")):
        number = int(device.name.removeprefix("gpiochip"))
        with contextlib.suppress(lgpio.error):
            handle = lgpio.gpiochip_open(number)
            label = lgpio.gpio_get_chip_info(handle)[3]
            lgpio.gpiochip_close(handle)
            if label.startswith("pinctrl-"):
                return number
    return None


def switch(pin: Any, active: str, on: bool) -> None:
    if active == "high" or on:
        pin.output_with_state(on and active == "high")
    else:
        # gpiozero makes every new output low first, which would click an active-low relay.
        # So "off" is a pulled-up input, which is also what the pin becomes once it is let go.
        pin.input_with_pull("up")


def guard(number: int, active: str) -> None:
    """Read pulse lengths from stdin, a line each, until it closes."""
    for name in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGABRT):
        signal.signal(name, lambda *_: sys.exit())
    pin = pin_factory().pin(number)
    switch(pin, active, False)
    try:
        os.write(1, _DONE)
        ends_s = None
        while True:
            wait_s = None if ends_s is None else max(ends_s - time.monotonic(), 0)
            if not select.select([0], [], [], wait_s)[0]:
                ends_s = None
                switch(pin, active, False)
            elif line := os.read(0, 32):
                if ends_s is None:
                    switch(pin, active, True)
                ends_s = time.monotonic() + float(line)
                os.write(1, _DONE)
            else:
                return
    finally:
        switch(pin, active, False)


class Relay:
    """Off from the start, and off once closed. Not for use by two threads at once."""

    def __init__(self, number: int, active: str, work_dir: Path) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, str(number), active]
        # lgpio makes a pipe there. The service's folder in memory works even when the card does not.
        self._work_dir = os.environ.get("RUNTIME_DIRECTORY") or work_dir
        self._process: subprocess.Popen[bytes] | None = None
        self.start()

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        self.close()
        self._process = subprocess.Popen(
            self._command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._work_dir,
            start_new_session=True,  # A signal to the daemon's whole group must spare it.
        )
        if (answer := self._answer(_START_S)) != _DONE:
            self.close()
            raise EdgefaceError(
                answer.decode(errors="replace") or "The relay's process did not start."
            )

    def pulse(self, seconds: float) -> bool:
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.write(f"{seconds:.3f}\n".encode())
                if self._answer(_ANSWER_S) == _DONE:
                    return True
            self._process.kill()  # It must not act late on a grant that was recorded as denied.
        return False

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            try:
                process.communicate(timeout=2)
            except subprocess.TimeoutExpired:
                process.kill()
                process.communicate()

    def _answer(self, patience_s: float) -> bytes:
        assert self._process and self._process.stdout
        is_ready = select.select([self._process.stdout], [], [], patience_s)[0]
        return self._process.stdout.read(1000) if is_ready else b""


if __name__ == "__main__":
    try:
        guard(int(sys.argv[1]), sys.argv[2])
    except Exception as failure:
        text = (
            str(failure) if isinstance(failure, EdgefaceError) else f"The relay's pin: {failure!r}."
        )
        with contextlib.suppress(OSError):
            os.write(1, text.encode())
        sys.exit(1)
