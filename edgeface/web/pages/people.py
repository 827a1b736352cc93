"""People, their cards, and importing them."""

from datetime import date
from typing import Any

from flask import render_template

from edgeface.errors import NotFoundError
from edgeface.store.people import People
from edgeface.store.thing import end_of, read_day_or_time, start_of
from edgeface.web.api import cards, doors, groups, log, people, photos
from edgeface.web.context import Context
from edgeface.web.pages.log import pictures_of
from edgeface.web.routing import Routes

routes = Routes("People")


@routes("GET", "/people", "people")
def everyone(context: Context, query: people.PeopleQuery) -> str:
    page = people.search(context, query)
    return render_template(
        "people.html",
        query=query,
        page=page,
        marks=[_mark(context, person) for person in page.people],
        groups=groups.list_groups(context).groups,
    )


@routes("GET", "/people/new", "people")
def new(context: Context) -> str:
    listed, usual = groups.list_groups(context).groups, doors.usual_groups(context)
    return render_template("person_new.html", groups=listed, usual=usual)


@routes("GET", "/people/import", "people")
def roster(context: Context) -> str:
    return render_template("import.html")


@routes("GET", "/people/<person>", "people")
def one(context: Context, person: str) -> str:
    if not (found := People(context.database).with_id(person)):
        raise NotFoundError("This person has been erased, or the address is wrong.")
    events = log.events(context, log.EventQuery(limit=5, person=found.id)).events
    return render_template(
        "person.html",
        person=found.public(),
        access=people.access(context, found.id),
        photos=photos.list_photos(context, found.id).photos,
        groups=groups.list_groups(context).groups,
        events=events,
        pictures=pictures_of(context, events),
    )


@routes("GET", "/cards", "people")
def all_cards(context: Context, query: cards.CardQuery) -> str:
    return render_template("cards.html", query=query, page=cards.search(context, query))


def _mark(context: Context, person: dict[str, Any]) -> tuple[str, str] | None:
    """A badge's text and tone, for whatever keeps them out at every hour."""
    now = context.clock.now().replace(tzinfo=None)
    first, last = (read_day_or_time(date, person[key]) for key in ("valid_from", "valid_until"))
    marks = {
        ("Suspended", "bad"): person["suspended"],
        ("Awaits approval", "warn"): person["pending"],
        ("Expired", "bad"): now >= end_of(last),
        ("Not yet valid", "warn"): now < start_of(first),
        ("No access", "warn"): not person["groups"],
        ("No photo or card", ""): not (person["samples"] or person["cards"] or person["number"]),
    }
    return next((mark for mark, applies in marks.items() if applies), None)
