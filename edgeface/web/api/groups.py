"""Groups, which give all rights."""

from typing import Any

import msgspec

from edgeface.admin.groups import GroupChanges
from edgeface.store.groups import Group, Groups
from edgeface.store.people import People
from edgeface.web.api.answers import PersonJson, Removed, Was, named_in_the_body
from edgeface.web.context import Context
from edgeface.web.routing import Routes

routes = Routes("Groups")


class GroupJson(msgspec.Struct):
    """Its members may enter by its doors while its schedule allows."""

    id: str
    name: str
    schedule: str
    doors: list[str]
    door_ids: list[str]
    members: int


class GroupList(msgspec.Struct):
    """Sorted by name."""

    groups: list[GroupJson]


class NewGroup(msgspec.Struct, forbid_unknown_fields=True):
    """`doors` holds names or ids, or "all". A new group without it opens this door."""

    name: str
    schedule: str
    doors: list[str] | None = None


class GroupPatch(GroupChanges, total=False):
    """A new name keeps the members."""

    was: Was


class Named(msgspec.Struct):
    """A name or an id."""

    name: str


@routes("GET", "/groups", "people")
def list_groups(context: Context) -> GroupList:
    """List the groups."""
    return GroupList(_described(context, *Groups(context.database).all()))


@routes("POST", "/groups")
def add(context: Context, body: NewGroup) -> GroupJson:
    """Add a group. A name that is taken is refused."""
    with named_in_the_body():
        return _described(context, context.admin.groups.add(body.name, body.schedule, body.doors))[
            0
        ]


@routes("PUT", "/groups")
def set_group(context: Context, body: NewGroup) -> GroupJson:
    """Add a group, or change the one of that name."""
    with named_in_the_body():
        return _described(context, context.admin.groups.set(body.name, body.schedule, body.doors))[
            0
        ]


@routes("DELETE", "/groups")
def remove(context: Context, query: Named) -> Removed:
    """Remove a group that has no members."""
    return Removed(context.admin.groups.remove(query.name).name)


@routes("GET", "/groups/<group>", "people")
def show(context: Context, group: str) -> GroupJson:
    """Read a group."""
    return _described(context, Groups(context.database).get(group))[0]


@routes("PATCH", "/groups/<group>")
def change(context: Context, group: str, body: GroupPatch) -> GroupJson:
    """Change the fields that are given."""
    group_id = Groups(context.database).get(group).id
    with named_in_the_body():
        return _described(context, context.admin.groups.change(group_id, **body))[0]


@routes("PUT", "/groups/<group>/members/<person>", "people")
def join(context: Context, group: str, person: str) -> PersonJson:
    """Put a person in a group. Their other groups stay."""
    return _regroup(context, group, person, is_member=True)


@routes("DELETE", "/groups/<group>/members/<person>", "people")
def leave(context: Context, group: str, person: str) -> PersonJson:
    """Take a person out of a group."""
    return _regroup(context, group, person, is_member=False)


def _regroup(context: Context, group: str, person: str, is_member: bool) -> PersonJson:
    groups = Groups(context.database)
    with context.database.writing():
        group_id, member = groups.get(group).id, People(context.database).get(person)
        ids = [each for each in member.group_ids if each != group_id and groups.with_id(each)]
        return context.admin.people.change(member.id, groups=ids + [group_id] * is_member).public()


def _described(context: Context, *groups: Group) -> list[GroupJson]:
    described: list[dict[str, Any]] = context.admin.groups.describe(groups)
    return msgspec.convert(described, list[GroupJson])
