"""What the door asks or tells the person in front of it, for a screen, a light or a buzzer to say."""

from dataclasses import dataclass
from enum import StrEnum, auto

from edgeface.access.cues import Direction
from edgeface.access.reasons import Reason


class Step(StrEnum):
    """Where an attempt stands."""

    IDLE = auto()
    LOOK = auto()  # At the camera.
    STILL = auto()  # Until the cue.
    TURN = auto()
    BACK = auto()
    NUMBER = auto()
    PIN = auto()
    CARD = auto()
    GRANTED = auto()
    DENIED = auto()


@dataclass(frozen=True, slots=True)
class Prompt:
    """One moment of an attempt, or its result."""

    step: Step = Step.IDLE
    round: str = ""  # Keys that were meant for another round are dropped.
    person: str | None = None  # Only if their name may be shown.
    reason: Reason | None = None
    is_cued: bool = False
    direction: Direction | None = None
    seconds_left: int | None = None  # To answer in, or to wait after a denial.
    digits: int = 0
    wrong_pins: int = 0
    is_checking: bool = False
    takes_card: bool = False  # In place of the PIN.
    will_retry: bool = False  # The member need only stay.
    can_retry: bool = False  # The key `retry` would start again.
