"""The daemon's health and its clock."""

import shutil
from datetime import datetime, timedelta
from importlib.metadata import version

import msgspec
from flask import request

from edgeface.errors import ConflictError
from edgeface.faults import Part
from edgeface.store.people import People
from edgeface.web import requests
from edgeface.web.context import Context
from edgeface.web.routing import Routes

_CONFIRM_WITHIN = timedelta(minutes=2)
VERSION = version("edgeface")

routes = Routes("System")


class Health(msgspec.Struct):
    """Of one station. It is healthy when `faults` is empty."""

    device: str
    stations: list[str]
    version: str
    faults: dict[Part, str]
    people: int
    matchers: list[str]
    broker: bool
    door: bool
    clock: str
    clock_trusted_by: str | None
    free_mb: int


class Seen(msgspec.Struct, forbid_unknown_fields=True):
    """The time that the administrator was shown."""

    time: datetime | None = None


class Trust(msgspec.Struct):
    """Who vouches for the clock now."""

    clock_trusted_by: str | None


@routes("GET", "/health", "people", at_a_station=True)
def health(context: Context) -> Health:
    """What is wrong, if anything."""
    station, config = context.station, context.config
    return Health(
        device=station.name,
        stations=list(context.stations),
        version=VERSION,
        faults=station.faults.active,
        people=People(context.database).count(),
        matchers=[matcher.name for matcher in context.models.matchers],
        broker=config.mqtt.url is not None,
        door=station.config.door is not None,
        clock=f"{context.clock.now():%Y-%m-%d %H:%M %Z}",
        clock_trusted_by=context.clock.trusted_by(),
        free_mb=shutil.disk_usage(config.data_dir).free // 10**6,
    )


@routes("POST", "/clock/confirm")
def confirm_clock(context: Context) -> Trust:
    """Vouch for the clock until the next boot. With `{"time"}`, it must say that within 2 minutes."""
    seen, now = requests.body(Seen).time if request.content_length else None, context.clock.now()
    if seen and abs(now - seen.replace(tzinfo=seen.tzinfo or now.tzinfo)) > _CONFIRM_WITHIN:
        raise ConflictError(
            f"The clock says {now:%A %Y-%m-%d %H:%M %Z} now. Nothing was confirmed."
        )
    context.admin.confirm_clock()
    return Trust(context.clock.trusted_by())
