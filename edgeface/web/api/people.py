"""People and their rights."""

from typing import Annotated, Any

import msgspec
from flask import Response

from edgeface.access.reasons import Reason
from edgeface.admin.people import PersonChanges
from edgeface.store.groups import Groups
from edgeface.store.people import People
from edgeface.web.api.answers import PersonJson, Was, attachment
from edgeface.web.context import Context
from edgeface.web.requests import Count, Paged
from edgeface.web.routing import Routes

_ZIP = "application/zip"

routes = Routes("People")


class PeopleQuery(Paged):
    """Each word of `search` must be somewhere in the name. The others must match whole."""

    search: str = ""
    group: str | None = None
    external_id: str | None = None
    offset: Count = 0


class PeoplePage(msgspec.Struct):
    """Sorted by name."""

    people: list[PersonJson]
    total: int


class NewPerson(PersonChanges, total=False):
    """`name` is needed. With `namesake`, it may be one that someone else has."""

    namesake: bool


class PersonPatch(PersonChanges, total=False):
    """Null clears a value."""

    was: Was


class Access(msgspec.Struct):
    """One line, and for each door the reason of a refusal, or null."""

    access: str
    refusals: dict[str, Reason | None]


class Erased(msgspec.Struct):
    """The id is all that remains."""

    person: str
    removed: bool = True


@routes("GET", "/people", "people")
def search(context: Context, query: PeopleQuery) -> PeoplePage:
    """List people."""
    people = People(context.database)
    if query.external_id:
        holders = people.holding("external_id", query.external_id)
        return PeoplePage([person.public() for person in holders], len(holders))
    group_id = Groups(context.database).get(query.group).id if query.group else None
    found = people.all(query.search, query.limit, query.offset, group_id)
    return PeoplePage([p.public() for p in found], people.count(query.search, group_id))


@routes("POST", "/people", "people")
def add(context: Context, body: NewPerson) -> PersonJson:
    """Add a person with no photo. They join this door's default groups, unless groups are given."""
    changes: dict[str, Any] = dict(body)
    return context.admin.people.add(changes.pop("name", ""), **changes).public()


@routes("GET", "/people/<person>", "people")
def show(context: Context, person: str) -> PersonJson:
    """Read a person."""
    return People(context.database).get(person).public()


@routes("PATCH", "/people/<person>", "people")
def change(context: Context, person: str, body: PersonPatch) -> PersonJson:
    """Change the fields that are given."""
    if body.get("pending") is False and (asking := People(context.database).get(person)).pending:
        context.enrolment.refuse_if_enrolled(asking)  # They may have asked twice.
    return context.admin.people.change(person, **body).public()


@routes("DELETE", "/people/<person>", "people")
def erase(context: Context, person: str) -> Erased:
    """Erase a person, their pictures, and their name in the log and the audit."""
    return Erased(context.admin.people.erase(person).id)


@routes("GET", "/people/<person>/access", "people")
def access(context: Context, person: str) -> Access:
    """Where a person can enter now, or why not."""
    standing = context.admin.people.standing(People(context.database).get(person))
    return Access(standing.line, standing.doors)


@routes("GET", "/people/<person>/export")
def export(context: Context, person: str) -> Annotated[Response, _ZIP]:
    """All that is held on a person, their part of the audit included."""
    person_id = People(context.database).get(person).id
    return attachment(
        context, f"{person_id}.zip", _ZIP, lambda file: context.admin.people.export(person_id, file)
    )
