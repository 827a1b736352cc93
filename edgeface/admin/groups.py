"""Changes to groups."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from edgeface.access.schedule import tidy_schedule
from edgeface.admin.doors import DoorAdmin
from edgeface.admin.editor import Editor, check_unchanged, checked_changes
from edgeface.errors import ConflictError, EdgefaceError
from edgeface.store.doors import Doors
from edgeface.store.groups import ALL_DOORS, Group, Groups
from edgeface.store.names import clean_name


class GroupChanges(TypedDict, total=False):
    """What may be set on a group."""

    name: str
    schedule: str
    doors: Sequence[str]  # Names or ids, or ["all"], which includes doors yet to come.


class GroupAdmin:
    """Needs the role `everything`."""

    def __init__(self, editor: Editor, doors: DoorAdmin) -> None:
        self._editor = editor
        self._doors = doors
        self._groups = Groups(editor.database)

    def add(self, name: str, schedule: str, doors: Sequence[str] | None = None) -> Group:
        """It names this door, unless told otherwise."""
        with self._editor.database.writing():
            changes = {"name": name, "schedule": schedule}
            chosen = [self._doors.here().id] if doors is None else doors
            return self._save(Group.new(name), changes | {"doors": chosen})

    def change(
        self,
        name_or_id: str,
        /,
        *,
        was: Mapping[str, Any] | None = None,
        **changes: Unpack[GroupChanges],
    ) -> Group:
        """`was` holds fields of `describe` as the caller saw them; if one differs now, it fails."""
        with self._editor.database.writing():
            group = self._groups.get(name_or_id)
            check_unchanged(group, self.describe([group])[0], was)
            return self._save(group, changes)

    def set(self, name: str, schedule: str, doors: Sequence[str] | None = None) -> Group:
        """Add it, or change the one of that name."""
        with self._editor.database.writing():
            if not (group := self._groups.find(name)):
                return self.add(name, schedule, doors)
            more = {} if doors is None else {"doors": doors}
            return self._save(group, {"schedule": schedule, **more})

    def remove(self, name_or_id: str) -> Group:
        with self._editor.database.writing():
            group = self._groups.get(name_or_id)
            if members := self._groups.member_counts().get(group.id):
                raise EdgefaceError(
                    f'"{group.name}" still has members ({members}). Move them first.'
                )
            return self._editor.save(self._groups, group.changed(removed=True))

    def describe(self, groups: Sequence[Group]) -> list[dict[str, Any]]:
        """As every interface shows them: with their doors' names and a count of members."""
        counts = self._groups.member_counts()
        names = {door.id: door.name for door in Doors(self._editor.database).all()}
        names = {self._doors.own_id(): self._editor.config.device, ALL_DOORS: "all"} | names
        return [
            {
                "id": group.id,
                "name": group.name,
                "schedule": group.schedule,
                "doors": sorted(names.get(door, door) for door in group.doors),
                "door_ids": list(group.doors),
                "members": counts.get(group.id, 0),
            }
            for group in groups
        ]

    def _save(self, group: Group, changes: Mapping[str, Any]) -> Group:
        values = checked_changes(changes, GroupChanges)
        if "name" in values:
            values["name"] = self._free_name(group, values["name"])
        if "schedule" in values:
            values["schedule"] = tidy_schedule(values["schedule"])
        if "doors" in values:
            values["doors"] = self._door_ids(values["doors"], group)
        return self._editor.save(self._groups, group.changed(**values))

    def _free_name(self, group: Group, text: str) -> str:
        name = clean_name(text)
        if any(separator in name for separator in ",;|") or name.casefold() == "none":
            raise EdgefaceError(
                'A group\'s name cannot be "none", or hold a comma, semicolon or bar.'
            )
        holders = self._groups.named(name)
        if holders and group.id not in (holder.id for holder in holders):
            raise ConflictError(f'There is already a group "{holders[0].name}".')
        return name

    def _door_ids(self, names: Sequence[str], group: Group) -> tuple[str, ...]:
        if any(name.strip().casefold() in ("all", ALL_DOORS) for name in names):
            return (ALL_DOORS,)
        return tuple(sorted({n if n in group.doors else self._doors.get(n).id for n in names}))
