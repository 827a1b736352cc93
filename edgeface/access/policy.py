"""The one decision. Nothing goes round it but the exit button."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum, auto

from edgeface.access.reasons import Reason
from edgeface.access.schedule import stored_schedule
from edgeface.store.doors import Door
from edgeface.store.groups import Group
from edgeface.store.people import Person
from edgeface.store.thing import end_of, start_of


class Credential(StrEnum):
    """Something that was shown, and found to be the person's."""

    FACE = auto()
    CARD = auto()
    NUMBER = auto()
    PIN = auto()
    COMMAND = auto()  # A signed command; like the next, it belongs to no member.
    ADMINISTRATOR = auto()


class Mode(StrEnum):
    """Strongest first."""

    RELEASE = auto()
    LOCKDOWN = auto()
    NORMAL = auto()


@dataclass(frozen=True)
class Member:
    """A person with their groups."""

    person: Person
    groups: Sequence[Group]


@dataclass(frozen=True)
class Moment:
    """The site's wall clock, and whether today and yesterday are holidays."""

    local: datetime
    holidays: Collection[date] = ()


@dataclass(frozen=True)
class Decision:
    """Granted or denied with a reason, or else still open: any one of `wanted` would settle it."""

    is_granted: bool = False
    reason: Reason | None = None
    wanted: frozenset[Credential] = frozenset()

    @property
    def is_denied(self) -> bool:
        return self.reason is not None and not self.is_granted


def mode_of(door: Door) -> Mode:
    if door.released or door.released_by:
        return Mode.RELEASE
    return Mode.LOCKDOWN if door.locked_down else Mode.NORMAL


def owned_by(person: Person) -> frozenset[Credential]:
    """What they could show."""
    owned = {
        Credential.FACE: person.samples,
        Credential.CARD: person.cards,
        Credential.NUMBER: person.number,
        Credential.PIN: person.pin_hash,
    }
    return frozenset(credential for credential, value in owned.items() if value)


def decide(
    door: Door,
    member: Member | None,
    shown: Collection[Credential],
    now: Moment | None,
    face_may_grant_alone: bool = True,
) -> Decision:
    """`member` is None for a remote credential or someone erased; `now`, for an untrusted clock."""
    if mode_of(door) == Mode.LOCKDOWN:
        return Decision(reason=Reason.LOCKDOWN)
    for remote in (Credential.COMMAND, Credential.ADMINISTRATOR):
        if remote in shown:
            return Decision(is_granted=True, reason=Reason(remote))
    if member is None:
        return Decision(reason=Reason.REMOVED)
    if reason := refusal(door, member, now):
        return Decision(reason=reason)
    return weigh(door, member.person, frozenset(shown), face_may_grant_alone)


def refusal(door: Door, member: Member, now: Moment | None) -> Reason | None:
    """Why this member has no right to this door now, whatever they show."""
    person = member.person
    if person.suspended or person.pending:
        return Reason.SUSPENDED if person.suspended else Reason.PENDING
    schedules = [stored_schedule(group.schedule) for group in member.groups if group.opens(door.id)]
    if not schedules or person.needs_upgrade or door.needs_upgrade:
        return Reason.NO_ACCESS
    is_any_hour = any(schedule.is_always for schedule in schedules)
    if is_any_hour and not (person.valid_from or person.valid_until):
        return None
    if now is None:
        return Reason.CLOCK_UNTRUSTED
    local = now.local.replace(tzinfo=None)
    if local < start_of(person.valid_from):
        return Reason.NOT_YET_VALID
    if local >= end_of(person.valid_until):
        return Reason.EXPIRED
    if any(schedule.allows(local, now.holidays.__contains__) for schedule in schedules):
        return None
    is_usual_hour = any(schedule.allows(local) for schedule in schedules)
    return Reason.HOLIDAY if is_usual_hour else Reason.OUTSIDE_SCHEDULE


def weigh(
    door: Door, person: Person, shown: frozenset[Credential], face_may_grant_alone: bool
) -> Decision:
    """Whether what was shown is a way that the door accepts, or what would complete one."""
    ways = {way: frozenset(map(Credential, way.split("+"))) for way in sorted(door.accepts)}
    if "face" in ways and (person.pin_hash or not face_may_grant_alone):
        del ways["face"]  # Whoever has a PIN enters it.
        ways["face+pin"] = frozenset({Credential.FACE, Credential.PIN})
    # The fullest way that is complete names the grant.
    for way in sorted(ways, key=len, reverse=True):
        if ways[way] <= shown:
            return Decision(is_granted=True, reason=Reason(way.replace("+", "_and_")))
    missing = {lack for needs in ways.values() if needs & shown for lack in needs - shown}
    if wanted := owned_by(person).intersection(missing) - {Credential.NUMBER}:
        return Decision(wanted=wanted)
    return Decision(reason=Reason.PIN_NOT_SET if Credential.PIN in missing else Reason.NOT_ACCEPTED)
