"""An OSDP card reader with its keypad, which edgeface polls as a control panel would."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import cast

from edgeface.config.door import OsdpConfig
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults
from edgeface.hardware.card_bits import LENGTHS, card_in
from edgeface.hardware.keypad import Key
from edgeface.hardware.osdp_line import Line, osdp
from edgeface.system.worker import Worker

_KEYS = cast(dict[int, Key], {ord(digit): digit for digit in "0123456789"})
_KEYS |= {0x7F: "cancel", ord("*"): "cancel", 0x0D: "enter", ord("#"): "enter"}
_CHECK_EVERY_S = 0.5
RETRY_S = 4.0  # Left to itself, the library would wait five minutes for a reader that it lost.
_BACKLOG_S = 0.5  # A card that a reader kept while it was cut off must not open the door now.
_PAIRING_S = 30.0


class OsdpReader:
    """Takes nothing from a reader that lacks the key."""

    def __init__(
        self,
        config: OsdpConfig,
        on_card: Callable[[int], object],
        on_key: Callable[[Key], object],
        faults: Faults,
    ) -> None:
        self._address = config.address
        self._on_card, self._on_key, self._faults = on_card, on_key, faults
        self._line = Line(config)
        self._worker: Worker[bool] = Worker("OSDP reader", self._work, faults, "reader")
        self._connect()
        self._worker.start()

    def show(self, is_granted: bool) -> None:
        """Green, or red with three beeps."""
        self._worker.put(is_granted)

    def close(self) -> None:
        self._worker.close()
        self._panel.stop()
        self._line.close()

    def _connect(self) -> None:
        self._panel = osdp.ControlPanel([self._line.settings()], osdp.LogLevel.Error, self._wake)
        self._panel.start()
        self._retry_s = time.monotonic() + RETRY_S
        self.listens_from_s = math.inf

    def _keep_connected(self) -> None:
        now_s, is_secure = time.monotonic(), self._panel.is_sc_active(self._address)
        self._faults.set("reader", self._line.problem("reader", is_secure), "osdp")
        self.listens_from_s = (
            min(self.listens_from_s, now_s + _BACKLOG_S) if is_secure else math.inf
        )
        if is_secure:
            self._retry_s = now_s + RETRY_S
        elif now_s >= self._retry_s:
            self._panel.stop()
            self._connect()

    def _signal(self, is_granted: bool) -> None:
        colour = osdp.LEDColor.Green if is_granted else osdp.LEDColor.Red
        light = osdp.commands.TemporaryLEDParams(on_count=20, on_color=colour, timer_count=20)
        beeps = osdp.commands.Buzzer(on_count=1, off_count=1, rep_count=1 if is_granted else 3)
        if self._panel.is_sc_active(self._address):
            self._panel.submit_command(self._address, osdp.commands.LED(temporary=light))
            self._panel.submit_command(self._address, beeps)

    def _wake(self, *_: object) -> int:
        self._worker.wake()
        return 0

    def _work(self, verdicts: list[bool]) -> float:
        self._keep_connected()
        for is_granted in verdicts:
            self._signal(is_granted)
        while event := self._panel.get_event(self._address, timeout=0):
            if time.monotonic() < self.listens_from_s:
                self.listens_from_s = time.monotonic() + _BACKLOG_S  # Until it has no more.
                continue
            if isinstance(event, osdp.events.CardRead) and event.bits:
                bits = "".join(f"{byte:08b}" for byte in event.data)[: event.bits]
                # The line has checks of its own, so other lengths can be taken whole.
                card = card_in(bits) if len(bits) in LENGTHS else int(bits or "0", 2)
                if card is not None:
                    self._on_card(card)
            elif isinstance(event, osdp.events.KeyPress):
                for key in filter(None, map(_KEYS.get, event.data)):
                    self._on_key(key)
        return _CHECK_EVERY_S


def pair(config: OsdpConfig) -> None:
    """Give the key to a reader that is in its installation mode. Anyone on the cable can hear it."""
    with closing(Line(config)) as line:
        # The library sets the key when it finds the default one. The second round proves it.
        for insists_on_key in (False, True):
            panel = osdp.ControlPanel([line.settings(insists_on_key)], osdp.LogLevel.Error)
            panel.start()
            try:
                is_secure = panel.sc_wait(config.address, _PAIRING_S)
                time.sleep(0 if insists_on_key else 1)
            finally:
                panel.stop()
            if not is_secure:
                raise EdgefaceError(
                    f"{line.problem('reader', False)} A new reader must be in its installation mode."
                )
