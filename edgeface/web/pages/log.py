"""The log, the review list and the audit."""

from collections.abc import Iterable
from typing import get_args

import msgspec
from flask import render_template

from edgeface.errors import EdgefaceError
from edgeface.events import Event, EventType
from edgeface.store.people import People
from edgeface.store.pictures import Pictures, VisitPicture
from edgeface.web.api import doors, groups, log, people, review
from edgeface.web.context import Context
from edgeface.web.routing import Routes

_CHOICES = 8

routes = Routes("Log")


@routes("GET", "/log", "people")
def events(context: Context, query: log.EventQuery) -> str:
    choices = log.people_meant(context, query.person, _CHOICES + 1) if query.person else []
    page, problem = log.EventPage([], None), None
    if len(choices) == 1 or not query.person:
        try:
            page = log.events(context, query)
        except EdgefaceError as error:  # Such as a half-typed date: the filters must stay.
            problem = str(error)
    return render_template(
        "log.html",
        query=query,
        page=page,
        problem=problem,
        choices=choices,
        pictures=pictures_of(context, page.events),
        types=get_args(EventType),
        doors=doors.list_doors(context).doors,
    )


@routes("GET", "/review", "people")
def visits(context: Context, query: review.VisitQuery) -> str:
    page = review.list_visits(context, msgspec.structs.replace(query, limit=48))
    return render_template("review.html", query=query, page=page)


@routes("GET", "/review/<visit>", "people")
def visitor(context: Context, visit: str, query: people.PeopleQuery) -> str:
    query.limit = _CHOICES
    return render_template(
        "visit.html",
        visit=review.show(context, visit),
        query=query,
        found=people.search(context, query) if query.search else None,
        groups=groups.list_groups(context).groups,
        usual=doors.usual_groups(context),
    )


@routes("GET", "/audit")
def audit(context: Context, query: log.AuditQuery) -> str:
    subject = People(context.database).with_id(query.subject) if query.subject else None
    return render_template(
        "audit.html", query=query, subject=subject, page=log.audit(context, query)
    )


def pictures_of(context: Context, events: Iterable[Event]) -> dict[str, VisitPicture]:
    return Pictures(context.database).of_visits(event.visit for event in events)
