"""The JSON API under /api, a module to a topic."""

from typing import Any

from edgeface.web.api import (
    accounts,
    backups,
    camera,
    captures,
    cards,
    doors,
    groups,
    log,
    people,
    photos,
    review,
    roster,
    settings,
    system,
    timesheets,
)
from edgeface.web.context import Context

API = [
    people.routes,
    roster.routes,
    photos.routes,
    captures.routes,
    cards.routes,
    groups.routes,
    doors.routes,
    log.routes,
    timesheets.routes,
    review.routes,
    camera.routes,
    accounts.routes,
    backups.routes,
    settings.routes,
    system.routes,
]


@system.routes("GET", "/openapi.json", "people")
def description(context: Context) -> dict[str, Any]:
    """This description."""
    from edgeface.web.api.openapi import describe

    return describe(API, system.VERSION)
