"""People and their rights."""

import contextlib
from collections.abc import Iterator
from typing import Any

import msgspec

from edgeface.admin.people import PersonChanges
from edgeface.errors import EdgefaceError, NotFoundError
from edgeface.store.groups import Groups
from edgeface.store.people import People
from edgeface.web.api.answers import PersonJson, Was
from edgeface.web.context import Context
from edgeface.web.requests import Count, Paged
from edgeface.web.routing import Routes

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
    with named_in_the_body():
        return context.admin.people.add(changes.pop("name", ""), **changes).public()


@routes("GET", "/people/<person>", "people")
def show(context: Context, person: str) -> PersonJson:
    """Read a person."""
    return People(context.database).get(person).public()


@routes("PATCH", "/people/<person>", "people")
def change(context: Context, person: str, body: PersonPatch) -> PersonJson:
    """Change the fields that are given."""
    person_id = People(context.database).get(person).id
    with named_in_the_body():
        return context.admin.people.change(person_id, **body).public()


@routes("DELETE", "/people/<person>", "people")
def erase(context: Context, person: str) -> Erased:
    """Erase a person, their pictures, and their name in the log and the audit."""
    return Erased(context.admin.people.erase(person).id)


@contextlib.contextmanager
def named_in_the_body() -> Iterator[None]:
    """404 is kept for what the address names."""
    try:
        yield
    except NotFoundError as error:
        raise EdgefaceError(error) from error
