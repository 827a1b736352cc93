"""Groups, doors and holidays."""

import msgspec
from flask import render_template

from edgeface.access.schedule import parse_schedule, stored_schedule
from edgeface.errors import EdgefaceError
from edgeface.store.doors import own_group_id
from edgeface.web.api import doors, groups, people
from edgeface.web.context import Context
from edgeface.web.pages.week import Week
from edgeface.web.routing import Routes

_OFFICE_HOURS = "Mon-Fri 08:00-18:00"

routes = Routes("Access")


class _Typed(msgspec.Struct):
    text: str = "never"


@routes("GET", "/groups", "people")
def all_groups(context: Context) -> str:
    listed = groups.list_groups(context).groups
    weeks = [Week(stored_schedule(group.schedule)) for group in listed]
    return render_template("groups.html", groups=listed, weeks=weeks)


@routes("GET", "/groups/new")
def new_group(context: Context) -> str:
    here = [context.admin.doors.own_id()]
    group = groups.GroupJson("", "", _OFFICE_HOURS, [], here, 0)
    week, listed = Week(parse_schedule(_OFFICE_HOURS)), doors.list_doors(context).doors
    return render_template("group.html", group=group, week=week, doors=listed)


@routes("GET", "/groups/<group>", "people")
def one_group(context: Context, group: str, query: people.PeopleQuery) -> str:
    shown = groups.show(context, group)
    others = people.PeopleQuery(search=query.search, limit=8)
    return render_template(
        "group.html",
        group=shown,
        was=msgspec.to_builtins(shown),
        week=Week(stored_schedule(shown.schedule)),
        doors=doors.list_doors(context).doors,
        query=query,
        members=people.search(
            context, people.PeopleQuery(group=shown.id, offset=query.offset, limit=20)
        ),
        found=people.search(context, others) if query.search else None,
    )


@routes("GET", "/week", "people")
def week(context: Context, query: _Typed) -> str:
    """The editor's rows and grid, for a schedule that is being typed."""
    try:
        return render_template(
            "week_preview.html", week=Week(parse_schedule(query.text)), problem=None
        )
    except EdgefaceError as error:
        return render_template("week_preview.html", week=None, problem=str(error))


@routes("GET", "/doors")
def all_doors(context: Context) -> str:
    return render_template("doors.html", doors=doors.list_doors(context).doors)


@routes("GET", "/doors/<door>")
def one_door(context: Context, door: str) -> str:
    shown = doors.show(context, door)
    return render_template(
        "door.html",
        door=shown,
        was=msgspec.to_builtins(shown),
        week=Week(stored_schedule(shown.unlock_schedule)),
        groups=groups.list_groups(context).groups,
        own_group=own_group_id(shown.id),
    )


@routes("GET", "/holidays")
def holidays(context: Context) -> str:
    listed, today = doors.list_holidays(context).holidays, context.clock.now().date()
    coming = [holiday for holiday in listed if holiday.date >= today]
    past = [holiday for holiday in reversed(listed) if holiday.date < today]
    return render_template("holidays.html", coming=coming, past=past)
