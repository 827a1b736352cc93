"""Who may enter when, and the one place where that is changed."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import TypedDict, Unpack

from edgeface.access.schedule import Schedule, parse_schedule
from edgeface.errors import EdgefaceError
from edgeface.passwords import hash_pin
from edgeface.store.database import Database
from edgeface.store.groups import Group, Groups
from edgeface.store.people import People, Person


class Changes(TypedDict, total=False):
    name: str
    suspended: bool
    groups: Iterable[str]
    valid_from: date | None
    valid_until: date | None
    pin: str | None


def _hours_of(group: Group) -> Schedule:
    try:
        return parse_schedule(group.schedule)
    except EdgefaceError:  # From a door with a later release, perhaps.
        return parse_schedule("never")


class Rules:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.people = People(database)
        self.groups = Groups(database)

    def refusal(self, person: Person, local: datetime | None) -> str | None:
        """Why this person may not enter now. `local` is None while the clock is not trusted."""
        if person.suspended:
            return "suspended"
        # A group that is missing, as it may be for a moment while doors sync, admits nobody.
        groups = filter(None, map(self.groups.named, person.groups))
        schedules = [_hours_of(group) for group in groups]
        any_hour = not person.groups or any(schedule.is_always for schedule in schedules)
        if any_hour and not (person.valid_from or person.valid_until):
            return None
        if local is None:
            return "clock_untrusted"
        if person.valid_from and local.date() < person.valid_from:
            return "not_yet_valid"
        if person.valid_until and local.date() > person.valid_until:
            return "expired"
        is_allowed = any_hour or any(schedule.allows(local) for schedule in schedules)
        return None if is_allowed else "outside_schedule"

    def change(self, name_or_id: str, /, **changes: Unpack[Changes]) -> Person:
        values: dict[str, object] = dict(changes)
        for key in values.keys() - Changes.__annotations__:
            raise EdgefaceError(f"{key} is not one of: {', '.join(Changes.__annotations__)}.")
        if "pin" in changes:
            del values["pin"]
            values["pin_hash"] = None if changes["pin"] is None else hash_pin(changes["pin"])
        with self._database.writing():
            if "groups" in changes:
                values["groups"] = self.group_names(changes["groups"])
            return self.people.change(name_or_id, **values)

    def group_names(self, names: Iterable[str]) -> tuple[str, ...]:
        """As the groups themselves are spelt. Each must exist."""
        names = [names] if isinstance(names, str) else names
        return tuple(sorted({self.groups.get(name).name for name in names}))

    def set_group(self, name: str, schedule: str) -> Group:
        parse_schedule(schedule)
        return self.groups.save(Group(name, " ".join(schedule.split())))
