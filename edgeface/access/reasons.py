"""Why a door granted or denied: the `reason` of those events."""

from enum import StrEnum, auto


class Reason(StrEnum):
    """docs/door.md explains each."""

    # Granted.
    FACE = auto()
    FACE_AND_PIN = auto()
    FACE_AND_CARD = auto()
    CARD = auto()
    CARD_AND_PIN = auto()
    NUMBER_AND_PIN = auto()
    COMMAND = auto()
    ADMINISTRATOR = auto()

    # Denied by the rules.
    REMOVED = auto()
    SUSPENDED = auto()
    PENDING = auto()
    NO_ACCESS = auto()
    LOCKDOWN = auto()
    CLOCK_UNTRUSTED = auto()
    NOT_YET_VALID = auto()
    EXPIRED = auto()
    HOLIDAY = auto()
    OUTSIDE_SCHEDULE = auto()
    NOT_ACCEPTED = auto()
    PIN_NOT_SET = auto()

    # Denied by how the attempt went.
    NOT_LIVE = auto()
    NOT_CERTAIN = auto()
    NO_CUE = auto()
    NO_FACE = auto()
    NO_CARD = auto()
    UNKNOWN_CARD = auto()
    CANCELLED = auto()
    NO_PIN = auto()
    WRONG_PIN = auto()
    TOO_MANY_FAILURES = auto()
    RELAY_FAULT = auto()
    NO_PANEL_CARD = auto()
    PANEL_FAULT = auto()
