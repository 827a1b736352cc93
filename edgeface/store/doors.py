"""The site's doors, with the rules of each, and its holidays."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from edgeface.config import PlainWord
from edgeface.store.groups import hours_in_all
from edgeface.store.table import Table
from edgeface.store.thing import Stricter, Thing, in_all

MAIN_DOOR = "main_door"  # The setting that holds the id of this data folder's own door.
OWN_GROUP = "own"

Way = Literal["face", "card", "number+pin", "face+card", "face+pin", "card+pin"]
Purpose = Literal["door", "checkin", "camera"]


def own_group_id(door_id: str) -> str:
    """Of the group that opens that door alone, at any hour."""
    return "g" + door_id[1:]


class Door(Thing, frozen=True):
    """A station as the site knows it. Its name is its `device`, and may change; its id stays."""

    KIND = "door"
    STRICTER: ClassVar[Mapping[str, Stricter]] = {
        "accepts": in_all,
        "default_groups": in_all,
        "unlock_schedule": hours_in_all,
        "locked_down": any,
        "released": all,
        "released_by": in_all,
    }

    purpose: Purpose = "door"
    accepts: tuple[Way, ...] = ("card", "face", "number+pin")
    # Whom people added here join: ids, or OWN_GROUP.
    default_groups: Annotated[tuple[PlainWord, ...], Meta(max_length=1000)] = (OWN_GROUP,)
    unlock_schedule: str = "never"
    locked_down: bool = False
    released: bool = False  # Held open, even during a lockdown.
    # The doors whose release inputs hold it open too. Each takes back only its own.
    released_by: Annotated[tuple[PlainWord, ...], Meta(max_length=1000)] = ()


class Doors(Table[Door]):
    """Every door of the site."""

    kind = Door
    TABLE = "doors"
    MISSING = 'There is no door "{}".'


class Holiday(Thing, frozen=True):
    """A day on which weekly schedules rest. Its id is its date."""

    KIND = "holiday"
    STRICTER: ClassVar[Mapping[str, Stricter]] = {"removed": all}


class Holidays(Table[Holiday]):
    """The site's holidays."""

    kind = Holiday
    TABLE = "holidays"
    MOST = 5000
    MISSING = "{} is not a holiday."

    def all(self) -> list[Holiday]:
        return self._select("NOT removed ORDER BY id")

    def includes(self, day: date) -> bool:
        return self.with_id(day.isoformat()) is not None
