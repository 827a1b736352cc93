"""Groups, which give all rights: some doors, at some hours."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar

from msgspec import Meta

from edgeface.store.table import Table
from edgeface.store.thing import Stricter, Thing, in_all

ALL_DOORS = "*"


def doors_in_all(choices: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return in_all([doors for doors in choices if ALL_DOORS not in doors] or choices)


def hours_in_all(schedules: Sequence[str]) -> str:
    """A schedule that admits only when each of these does."""
    parts = {part for schedule in schedules for part in schedule.split(" & ")}
    return "never" if "never" in parts else " & ".join(sorted(parts - {"always"})) or "always"


class Group(Thing, frozen=True):
    """Its members may enter by its doors while its schedule allows."""

    KIND = "group"
    STRICTER: ClassVar[Mapping[str, Stricter]] = {
        "removed": any,
        "schedule": hours_in_all,
        "doors": doors_in_all,
    }

    schedule: str = "never"
    doors: Annotated[tuple[str, ...], Meta(max_length=1000)] = ()  # Ids, or ALL_DOORS.

    def opens(self, door_id: str) -> bool:
        return not self.needs_upgrade and (door_id in self.doors or ALL_DOORS in self.doors)


class Groups(Table[Group]):
    """The site's groups."""

    kind = Group
    TABLE = "groups"
    MISSING = 'There is no group "{}".'

    def member_counts(self) -> dict[str, int]:
        """By the group's id."""
        sql = "SELECT key, count(*) FROM person_keys WHERE kind = 'group' GROUP BY key"
        return dict(self._database.query(sql))
