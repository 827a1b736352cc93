"""The site's doors, their modes, and holidays."""

from datetime import date

import msgspec
from flask import abort

from edgeface.access.policy import Mode
from edgeface.admin.doors import DoorChanges
from edgeface.runtime.station import Station
from edgeface.store.doors import OWN_GROUP, Door, Doors, Holidays, Purpose, Way, own_group_id
from edgeface.store.groups import Groups
from edgeface.store.own_doors import OwnDoors
from edgeface.web.api.answers import Removed, Was, named_in_the_body
from edgeface.web.context import Context
from edgeface.web.routing import Routes

routes = Routes("Doors")


class DoorJson(msgspec.Struct):
    """`station`, `unlocked` and `on_schedule` are null unless this daemon runs it."""

    id: str
    name: str
    purpose: Purpose
    mode: Mode
    locked_down: bool
    accepts: tuple[Way, ...]
    default_groups: tuple[str, ...]
    default_group_names: list[str]
    unlock_schedule: str
    station: str | None
    unlocked: bool | None
    on_schedule: bool | None  # Whether its unlock schedule holds it open now.


class DoorList(msgspec.Struct):
    """Sorted by name."""

    doors: list[DoorJson]


class DoorPatch(DoorChanges, total=False):
    """In `default_groups`, "own" is the group that opens this door alone, at any hour."""

    was: Was


class NewMode(msgspec.Struct, forbid_unknown_fields=True):
    """A release holds the door open, and outranks a lockdown until `normal`."""

    mode: Mode


class Unlocked(msgspec.Struct):
    """`relay` is false if the config names none, so that only an event was sent."""

    unlocked: bool
    relay: bool


class HolidayJson(msgspec.Struct, forbid_unknown_fields=True):
    """A day on which weekly schedules rest."""

    date: date
    name: str | None = None


class HolidayList(msgspec.Struct):
    """Sorted by date."""

    holidays: list[HolidayJson]


@routes("GET", "/doors", "people")
def list_doors(context: Context) -> DoorList:
    """List the site's doors, check-in points and cameras."""
    return DoorList(_described(context, *Doors(context.database).all()))


@routes("GET", "/doors/<door>", "people")
def show(context: Context, door: str) -> DoorJson:
    """Read a door."""
    return _described(context, Doors(context.database).get(door))[0]


@routes("PATCH", "/doors/<door>")
def change(context: Context, door: str, body: DoorPatch) -> DoorJson:
    """Change the fields that are given."""
    door_id = show(context, door).id
    with named_in_the_body():
        return _described(context, context.admin.doors.change(door_id, **body))[0]


@routes("DELETE", "/doors/<door>")
def remove(context: Context, door: str) -> Removed:
    """Take a door that no longer runs off the list."""
    return Removed(context.admin.doors.remove(door).name)


@routes("PUT", "/doors/<door>/mode")
def set_mode(context: Context, door: str, body: NewMode) -> DoorList:
    """Set one door's mode."""
    return DoorList(_described(context, *context.admin.doors.set_mode(body.mode, door)))


@routes("PUT", "/mode")
def set_site_mode(context: Context, body: NewMode) -> DoorList:
    """Set the mode of every door."""
    return DoorList(_described(context, *context.admin.doors.set_mode(body.mode, None)))


@routes("POST", "/door/unlock", at_a_station=True)
def unlock(context: Context) -> Unlocked:
    """Unlock one of this daemon's doors once."""
    station = context.station
    station.unlock(context.admin.actor)
    return Unlocked(True, bool(station.config.door and station.config.door.relay_pin))


@routes("GET", "/holidays", "people")
def list_holidays(context: Context) -> HolidayList:
    """List the holidays."""
    holidays = Holidays(context.database).all()
    return HolidayList([HolidayJson(date.fromisoformat(h.id), h.name) for h in holidays])


@routes("POST", "/holidays")
def add_holiday(context: Context, body: HolidayJson) -> HolidayJson:
    """Add a holiday, or rename the one on that day."""
    return HolidayJson(body.date, context.admin.doors.add_holiday(body.date, body.name).name)


@routes("DELETE", "/holidays/<day>")
def remove_holiday(context: Context, day: str) -> Removed:
    """Remove the holiday on a day such as 2027-12-25."""
    try:
        parsed = date.fromisoformat(day)
    except ValueError:
        abort(400, "Write the day as 2027-12-25.")
    return Removed(context.admin.doors.remove_holiday(parsed).name)


def usual_groups(context: Context) -> list[str] | None:
    """Whom someone added here joins. None while that includes a group that is yet to be made."""
    door = Doors(context.database).get(context.admin.doors.own_id())
    own = own_group_id(door.id)
    ids = [own if each == OWN_GROUP else each for each in door.default_groups]
    is_made = Groups(context.database).with_id(own, even_removed=True)
    return ids if is_made or own not in ids else None


def _described(context: Context, *doors: Door) -> list[DoorJson]:
    own = OwnDoors(context.database)
    stations = {own.id_of(name): station for name, station in context.stations.items()}
    described = context.admin.doors.describe(doors)
    return [msgspec.convert(d | _live(stations.get(d["id"])), DoorJson) for d in described]


def _live(station: Station | None) -> dict[str, object]:
    door = station.door if station else None
    modes = station.equipment.modes if station and station.equipment else None
    return {
        "station": station.name if station else None,
        "unlocked": door.is_unlocked if door else None,
        "on_schedule": modes.state == "unlocked" if modes else None,
    }
