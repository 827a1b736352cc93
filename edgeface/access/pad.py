"""The digits of one number or PIN, from the kiosk's pad and a keypad alike."""

from collections import deque
from concurrent.futures import Future

from edgeface.hardware.keypad import Key
from edgeface.passwords import MOST_PIN_DIGITS

PIN_TRIES = 3
PAD_TIME_S = 20.0
# Digits that are left standing are forgotten, so that the next person cannot enter them.
FORGET_S, _FORGET_IN_VIEW_S = 5.0, 10.0


class Pad:
    """Belongs to one attempt, and goes with it."""

    def __init__(self, now_s: float) -> None:
        self.digits = ""
        self.touched_s = now_s
        self.deadline_s = now_s + PAD_TIME_S
        self.wrong_pins = 0
        self.checks: deque[tuple[str | None, Future[bool]]] = (
            deque()
        )  # Each with the hash that it tries.

    def press(self, key: Key, now_s: float) -> str | None:
        """Returns the digits once they are entered. Whoever is typing does not run out of time."""
        if key.isdigit() and len(self.digits) < MOST_PIN_DIGITS:
            self.digits += key
            self.deadline_s = max(self.deadline_s, now_s + FORGET_S)
        elif key == "erase":
            self.digits = self.digits[:-1]
        self.touched_s = now_s
        if key != "enter" or not self.digits:
            return None
        entered, self.digits, self.deadline_s = self.digits, "", now_s + PAD_TIME_S
        return entered

    def forget_if_left(self, now_s: float, is_owner_in_view: bool) -> None:
        if now_s - self.touched_s > (_FORGET_IN_VIEW_S if is_owner_in_view else FORGET_S):
            self.digits = ""
