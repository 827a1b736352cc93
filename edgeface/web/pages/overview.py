"""The state of things now: the overview, the notices on every page, the camera and the system."""

from typing import NamedTuple

from flask import render_template

from edgeface.runtime.station import Station
from edgeface.store.activity import count_by_hour
from edgeface.store.people import People
from edgeface.web.api import doors, log, system
from edgeface.web.context import Context
from edgeface.web.pages.log import pictures_of
from edgeface.web.routing import Routes

_LATEST = 6

routes = Routes("Overview")


class _Door(NamedTuple):
    rules: doors.DoorJson
    station: Station | None  # If this daemon runs it.
    in_view: str
    faults: dict[str, str]
    latest: log.ExplainedEvent | None


@routes("GET", "", "people")
def overview(context: Context) -> str:
    now, database = context.clock.now(), context.database
    listed = sorted(doors.list_doors(context).doors, key=lambda door: door.station is None)
    events = log.events(context, log.EventQuery(limit=_LATEST)).events
    return render_template(
        "overview.html",
        doors=[_door(context, door) for door in listed],
        members=count_by_hour(database, "identified", now.date(), context.config.zone),
        strangers=count_by_hour(database, "unknown", now.date(), context.config.zone),
        events=events,
        pictures=pictures_of(context, events),
        people=People(database).count(),
    )


@routes("GET", "/notices", "people")
def notices(context: Context) -> str:
    """For a page with nothing else that is live."""
    return render_template("notices.html")


@routes("GET", "/camera", "people")
def camera(context: Context) -> str:
    return render_template("camera.html", station=context.station)


@routes("GET", "/system")
def device(context: Context) -> str:
    return render_template(
        "system.html",
        health=system.health(context),
        faults={name: each.faults.active for name, each in context.stations.items()},
        now=context.clock.now().replace(second=0, microsecond=0),
    )


def _door(context: Context, door: doors.DoorJson) -> _Door:
    latest = next(iter(log.events(context, log.EventQuery(limit=1, device=door.name)).events), None)
    if station := context.stations.get(door.station or ""):
        faults = {str(part): text for part, text in station.faults.active.items()}
        return _Door(door, station, _in_view(context, station), faults, latest)
    return _Door(door, None, "", {}, latest)


def _in_view(context: Context, station: Station) -> str:
    visit = station.state.nearest
    if "camera" in station.faults.active:
        return "No picture from the camera"
    if station.view.is_borrowed:
        return "Paused, to aim the camera or to enrol someone"
    if visit is None:
        return "Nobody in view"
    if person := People(context.database).with_id(visit.person) if visit.person else None:
        return f"{person.name} is in view"
    return "An unknown visitor is in view" if visit.has_verdict else "Someone is in view"
