"""Timesheets and the roll-call."""

from flask import render_template

from edgeface.store.names import search_key
from edgeface.store.people import People
from edgeface.web.api import timesheets
from edgeface.web.api.timesheets import Period
from edgeface.web.context import Context
from edgeface.web.requests import Count
from edgeface.web.routing import Routes

_A_PAGE = 50

routes = Routes("Timesheets")


class Listing(Period):
    """A period, and which of its people to show."""

    search: str = ""
    missing: bool = False
    offset: Count = 0


@routes("GET", "/present", "people")
def roll_call(context: Context) -> str:
    return render_template("present.html", present=timesheets.here(context).present)


@routes("GET", "/timesheets", "people")
def everyone(context: Context, query: Listing) -> str:
    words = search_key(query.search).split()
    totals = [
        total
        for total in timesheets.totals(context, _with_dates(context, query)).totals
        if (not query.missing or "missing" in total.notes)
        and all(word in search_key(total.name) for word in words)
    ]
    page = totals[query.offset : query.offset + _A_PAGE]
    return render_template(
        "timesheets.html", query=query, totals=page, count=len(totals), limit=_A_PAGE
    )


@routes("GET", "/timesheets/<person>", "people")
def one_person(context: Context, person: str, query: Period) -> str:
    sheet = timesheets.show(context, person, _with_dates(context, query))
    who = People(context.database).get(person)
    return render_template("timesheet.html", query=query, person=who, sheet=sheet)


def _with_dates(context: Context, query: Period) -> Period:
    """So that the boxes show the period that is listed."""
    if not (query.since or query.until):
        query.since = f"{context.clock.now():%Y-%m}-01"
    return query
