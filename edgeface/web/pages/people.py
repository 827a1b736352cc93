"""The list of people, and each person's page."""

from flask import render_template

from edgeface.web.api import groups, people
from edgeface.web.context import Context
from edgeface.web.routing import Routes

routes = Routes("People")


@routes("GET", "", "people")
@routes("GET", "/people", "people")
def everyone(context: Context, query: people.PeopleQuery) -> str:
    return render_template(
        "people.html",
        query=query,
        page=people.search(context, query),
        groups=groups.list_groups(context).groups,
    )
