"""What the light and the buzzer say."""

import math
from enum import Enum, auto


class Signal(Enum):
    """What is asked of the person at the door."""

    NOTHING = auto()
    KEEP_STILL = auto()  # Short flashes, and one tick.
    TURN = auto()  # Lit, and a beep.
    LOOK_BACK = auto()  # Dark, and a beep.
    ANSWER = auto()  # Blinking, until a PIN, a card or a turn at any time.


_BEEP_S = {Signal.KEEP_STILL: 0.04, Signal.TURN: 0.15, Signal.LOOK_BACK: 0.15}


class Signals:
    """Turns what is going on into the levels of the LED and the buzzer. Safe from any thread."""

    def __init__(self) -> None:
        self._asked = Signal.NOTHING, -math.inf
        self._refused_s = -math.inf

    def ask(self, signal: Signal, now_s: float) -> None:
        if signal != self._asked[0]:
            self._asked = signal, now_s

    def refuse(self, now_s: float) -> None:
        self._refused_s = now_s

    def levels(
        self, now_s: float, is_unlocked: bool, unlocked_for_s: float, has_alarm: bool
    ) -> tuple[bool, bool]:
        """Whether the LED is lit, and whether the buzzer sounds."""
        signal, asked_s = self._asked
        asked_for_s, refused_for_s = now_s - asked_s, now_s - self._refused_s
        # The next in a queue needs the light while the door is still unlocked for the last.
        led = {
            Signal.NOTHING: is_unlocked,
            Signal.KEEP_STILL: asked_for_s % 0.5 < 0.05,
            Signal.TURN: True,
            Signal.LOOK_BACK: False,
            Signal.ANSWER: asked_for_s % 0.4 < 0.2,
        }[signal]
        three_beeps = refused_for_s < 0.6 and refused_for_s % 0.2 < 0.1
        one_beep = unlocked_for_s < 0.4 or asked_for_s < _BEEP_S.get(signal, 0)
        return led, one_beep or three_beeps or (has_alarm and now_s % 1 < 0.5)
