"""A Wiegand reader, with its keypad if it has one, on two pins."""

import contextlib
import math
import time
from collections.abc import Callable
from typing import cast

from edgeface.faults import Faults
from edgeface.hardware.card_bits import LENGTHS, card_in
from edgeface.hardware.keypad import Key
from edgeface.hardware.wiring import claim_pin
from edgeface.system.worker import Worker

GAP_S = 0.05  # A reader leaves at most 20 ms between two bits.
_MOST_BITS = 256
_BAD_IN_A_ROW = 3
_KEYS = cast(dict[int, Key], dict(enumerate([*"0123456789", "cancel", "enter"])))  # Then * and #.


class WiegandReader:
    """The pin library times each edge, and a worker makes frames of them."""

    def __init__(
        self,
        pins: tuple[int, int],
        on_card: Callable[[int], object],
        on_key: Callable[[Key], object],
        faults: Faults,
    ) -> None:
        self._on_card, self._on_key, self._faults = on_card, on_key, faults
        self._edges: list[tuple[float, str]] = []
        self._heard_s = -math.inf
        self._bad = 0
        self._worker = Worker("Wiegand reader", self._work, faults, "reader", batch=_MOST_BITS)
        with contextlib.ExitStack() as self._parts:
            self._parts.callback(self._worker.close, finish=False)
            for number, handler in zip(pins, (self._zero, self._one), strict=True):
                pin = claim_pin(number)
                self._parts.callback(pin.close)
                pin.input_with_pull("up")
                pin.bounce, pin.edges = None, "falling"
                pin.when_changed = handler
            self._worker.start()
            self._parts = self._parts.pop_all()

    def close(self) -> None:
        self._parts.close()

    def _zero(self, at_s: float, _: object) -> None:
        self._worker.put((at_s, "0"))

    def _one(self, at_s: float, _: object) -> None:
        self._worker.put((at_s, "1"))

    def _work(self, edges: list[tuple[float, str]]) -> float | None:
        for edge in edges:
            if self._edges and edge[0] - self._edges[-1][0] > GAP_S:
                self._end_frame()
            self._edges = [*self._edges[:_MOST_BITS], edge]
            self._heard_s = time.monotonic()
        if (wait_s := self._heard_s + GAP_S - time.monotonic()) > 0:
            return wait_s
        if self._edges and not len(self._worker):
            self._end_frame()
        return None

    def _end_frame(self) -> None:
        bits, self._edges = "".join(bit for _, bit in sorted(self._edges)), []
        if len(bits) < 4:  # A spike on the cable.
            return
        card, key = card_in(bits), _key_in(bits)
        self._bad = self._bad + 1 if card is None and key is None else 0
        if card is not None:
            self._on_card(card)
        elif key:
            self._on_key(key)
        self._faults.set("reader", _problem(bits) if self._bad >= _BAD_IN_A_ROW else None, "frames")


def _key_in(bits: str) -> Key | None:
    """Four bits, or eight of which the first four are the others' opposite."""
    if len(bits) == 4 or (len(bits) == 8 and int(bits[:4], 2) ^ int(bits[4:], 2) == 0b1111):
        return _KEYS.get(int(bits[-4:], 2))
    return None


def _problem(bits: str) -> str:
    if len(bits) in LENGTHS:
        return "The Wiegand reader's cards fail their parity check. Are its two wires swapped?"
    known = ", ".join(map(str, LENGTHS))
    return f"The Wiegand reader sends {len(bits)} bits, not one of {known}. Check its format and cable."
