"""Where a person can enter now, or why not: the door's own decision, in an administrator's words."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from edgeface.access.policy import Credential, decide, owned_by
from edgeface.access.reasons import Reason
from edgeface.access.rules import Rules
from edgeface.admin.dates import limit_text
from edgeface.admin.doors import DoorAdmin
from edgeface.admin.editor import Editor
from edgeface.store.clock import Clock
from edgeface.store.people import Person

_WHY: dict[Reason | None, str] = {
    Reason.REMOVED: "they have been erased",
    Reason.SUSPENDED: "they are suspended",
    Reason.PENDING: "they await approval",
    Reason.NO_ACCESS: "none of their groups opens it",
    Reason.LOCKDOWN: "there is a lockdown",
    Reason.CLOCK_UNTRUSTED: "their access depends on the time, and the clock is not trusted",
    Reason.HOLIDAY: "today is a holiday",
    Reason.OUTSIDE_SCHEDULE: "it is outside their hours",
    Reason.PIN_NOT_SET: "they need a PIN",
}


@dataclass(frozen=True)
class Standing:
    """A person's verdict at each door, and all of them as one line."""

    line: str
    doors: dict[str, Reason | None]  # By name. None where they can enter.

    def public(self) -> dict[str, Any]:
        return {"access": self.line, "refusals": self.doors}


def standing_of(editor: Editor, doors: DoorAdmin, person: Person) -> Standing:
    """By this machine's clock and models, since other doors' are not known here."""
    config, database = editor.config, editor.database
    rules = Rules(database, doors.own_id, Clock(database, config.timezone).local_time)
    has_sface = (config.data_dir / "models/sface").exists()  # The registry would load NumPy.
    member, now, owned = rules.member(person.id), rules.now(), owned_by(person)
    verdicts: dict[str, Reason | None] = {}
    for door in doors.entrances():
        alone = has_sface or door.purpose != "door" or door.id != doors.own_id()
        decision = decide(door, member, owned, now, alone)
        verdicts[door.name] = None if decision.is_granted else decision.reason
    return Standing(_line(person, verdicts), verdicts)


def _line(person: Person, verdicts: dict[str, Reason | None]) -> str:
    doors: dict[Reason | None, list[str]] = defaultdict(list)
    for name, reason in verdicts.items():
        doors[reason].append(name)
    if not doors:
        return "No door is set up."
    if len(doors) == 1 and None not in doors:
        return f"Cannot enter now: {_why(person, next(iter(doors)), anywhere=True)}."
    opened = doors.pop(None, None)
    first = f"Can enter now at {', '.join(opened)}." if opened else "Cannot enter now."
    rest = (f"Not at {', '.join(names)}: {_why(person, why)}." for why, names in doors.items())
    return " ".join([first, *rest])


def _why(person: Person, reason: Reason | None, anywhere: bool = False) -> str:
    if reason == Reason.NOT_YET_VALID:
        return f"their access begins {limit_text(person.valid_from or date.min)}"
    if reason == Reason.EXPIRED:
        return f"their access ended {limit_text(person.valid_until or date.min)}"
    if reason == Reason.NO_ACCESS and not person.group_ids:
        return "they are in no group"
    if reason == Reason.NO_ACCESS and anywhere:
        return "none of their groups opens a door"
    if reason in _WHY:
        return _WHY[reason]
    if owned_by(person) <= {Credential.PIN}:
        return "they have no photo, card or number"
    return "what they have is not accepted there"
