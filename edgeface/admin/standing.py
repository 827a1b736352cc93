"""Where a person can enter now, or why not: the door's own decision, in an administrator's words."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from edgeface.access.policy import Credential, decide, owned_by
from edgeface.access.readiness import lacks_of, missing_for
from edgeface.access.reasons import Reason
from edgeface.access.rules import Rules
from edgeface.admin.dates import limit_text
from edgeface.admin.doors import DoorAdmin
from edgeface.admin.editor import Editor
from edgeface.config import Config
from edgeface.store.clock import Clock
from edgeface.store.people import Person

_WHY: dict[Reason | None, str] = {
    Reason.REMOVED: "they have been erased",
    Reason.SUSPENDED: "they are suspended",
    Reason.PENDING: "they await approval",
    Reason.NO_ACCESS: "none of their groups opens the door",
    Reason.LOCKDOWN: "there is a lockdown",
    Reason.CLOCK_UNTRUSTED: "their access depends on the time, and the clock is not trusted",
    Reason.HOLIDAY: "today is a holiday",
    Reason.OUTSIDE_SCHEDULE: "it is outside their hours",
    Reason.PIN_NOT_SET: "they need a PIN",
}
_LACKS: dict[str, tuple[Reason | None, str]] = {
    "cue": (Reason.NO_CUE, "the door has no way to cue a turn of the head"),
    "sface": (Reason.PIN_NOT_SET, "without SFace, they need a PIN"),
    "keypad": (Reason.NO_PIN, "the door has no keypad or kiosk"),
    "reader": (Reason.NO_CARD, "the door has no card reader"),
}


@dataclass(frozen=True)
class Standing:
    """A person's verdict at each door, and all of them as one line."""

    line: str
    doors: dict[str, Reason | None]  # By name. None where they can enter.

    def public(self) -> dict[str, Any]:
        return {"access": self.line, "refusals": self.doors}


def standing_of(editor: Editor, doors: DoorAdmin, person: Person) -> Standing:
    """Of other machines' doors, the rules are known here, but not their equipment or their clocks."""
    config, database = editor.config, editor.database
    rules = Rules(database, doors.own_id, Clock(database, config.timezone).local_time)
    member, now = rules.member(person.id), rules.now()
    lacks = {each.device: _lacks(each) for each in config.each_station() if each.terminal}
    verdicts: dict[str, Reason | None] = {}
    by_cause: dict[str, list[str]] = defaultdict(list)
    for door in doors.entrances():
        decision = decide(door, member, owned_by(person), now)
        if not decision.is_granted:
            reason, why = decision.reason, _why(person, decision.reason)
        elif lack := missing_for(door, person, lacks.get(door.name, ())):
            reason, why = _LACKS[lack]
        else:
            reason, why = None, ""
        verdicts[door.name] = reason
        by_cause[why].append(door.name)
    return Standing(_line(by_cause), verdicts)


def _lacks(station: Config) -> list[str]:
    has_sface = (station.data_dir / "models/sface").exists()  # The registry would load NumPy.
    door = station.terminal
    can_cue = station.web or (door and (door.led_pin or door.buzzer_pin))
    needs_cue = door and door.liveness and door.cued
    return ["cue"] * bool(needs_cue and not can_cue) + lacks_of(station, has_sface)


def _line(doors: dict[str, list[str]]) -> str:
    """From the doors' names by why they refuse."""
    if not doors:
        return "No door is set up."
    if len(doors) == 1 and "" not in doors:
        return f"Cannot enter now: {next(iter(doors))}."
    opened = doors.pop("", None)
    first = f"Can enter now at {', '.join(opened)}." if opened else "Cannot enter now."
    return " ".join([first, *(f"Not at {', '.join(at)}: {why}." for why, at in doors.items())])


def _why(person: Person, reason: Reason | None) -> str:
    if reason == Reason.NOT_YET_VALID:
        return f"their access begins {limit_text(person.valid_from or date.min)}"
    if reason == Reason.EXPIRED:
        return f"their access ended {limit_text(person.valid_until or date.min)}"
    if reason == Reason.NO_ACCESS and not person.group_ids:
        return "they are in no group"
    if reason in _WHY:
        return _WHY[reason]
    if owned_by(person) <= {Credential.PIN}:
        return "they have no photo, card or number"
    return "what they have is not accepted"
