"""Works the exit buttons and release inputs while the daemon cannot, as during a repair."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from edgeface.config import Config, DoorConfig
from edgeface.faults import Faults
from edgeface.system.notify import Notifier

PINS_EVERY_S = 10.0
_POLL_S = 0.025

log = logging.getLogger(__name__)


class Standby:
    """It needs only the config and the pins. Nothing is recorded, and no member is let in."""

    def __init__(self, config: Config, on_pins: Callable[[], None] = lambda: None) -> None:
        """`on_pins` is called when pins open that would not before, as udev may be late in a boot."""
        self._config, self._on_pins = config, on_pins
        self._notifier = Notifier()
        self._speaks_for_daemon = False
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def begin(self, status: str | None = None) -> None:
        """With a status, it also stands in for the daemon before systemd. It may be repeated."""
        if status:
            self._notifier.send(f"READY=1\nSTATUS={status}")
            self._speaks_for_daemon = True
        if not self._threads:
            self._stop.clear()
            doors = [s.door for s in self._config.each_station() if s.door and s.door.pins]
            self._threads = [threading.Thread(target=self._feed_watchdog, name="standby")]
            self._threads += [threading.Thread(target=self._tend, args=(door,)) for door in doors]
            for thread in self._threads:
                thread.daemon = True
                thread.start()

    def close(self) -> None:
        """Let go of the pins. It may begin again."""
        self._stop.set()
        while self._threads:
            self._threads.pop().join()

    def _feed_watchdog(self) -> None:
        while self._speaks_for_daemon:
            self._notifier.send("WATCHDOG=1")
            if self._stop.wait(1):
                return

    def _tend(self, door: DoorConfig) -> None:
        from edgeface.hardware.lock import Lock
        from edgeface.hardware.wiring import GpioWiring

        has_failed = False
        while not self._stop.is_set():
            try:
                wiring = GpioWiring(door, self._config.data_dir, Faults(emit=None))
                with contextlib.closing(wiring):
                    lock = Lock(door, wiring, lambda *_, **__: None)
                    if has_failed:
                        self._on_pins()
                    while not self._stop.wait(_POLL_S):
                        lock.step(time.monotonic())
            except Exception:  # The exit button must outlive any one failure.
                log.debug("The pins failed.", exc_info=True)
                has_failed = True
                self._stop.wait(PINS_EVERY_S)
