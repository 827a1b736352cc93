"""Changes to the site's doors, their modes, and holidays."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypedDict, Unpack

from edgeface.access.policy import Mode
from edgeface.access.schedule import ALWAYS, tidy_schedule
from edgeface.admin.actor import DAEMON
from edgeface.admin.editor import Editor, check_unchanged, checked_changes
from edgeface.config import Config
from edgeface.errors import NotFoundError
from edgeface.store.doors import (
    OWN_GROUP,
    Door,
    Doors,
    Holiday,
    Holidays,
    Purpose,
    Way,
    own_group_id,
)
from edgeface.store.groups import Group, Groups
from edgeface.store.names import clean_name
from edgeface.store.own_doors import OwnDoors
from edgeface.store.thing import as_json
from edgeface.system.instance import running_devices


class DoorChanges(TypedDict, total=False):
    """What may be set on a door."""

    accepts: Sequence[Way]
    default_groups: Sequence[str]  # Names or ids, or OWN_GROUP.
    unlock_schedule: str


class DoorAdmin:
    """Needs the role `everything`. A door enters itself in the list, in edgeface's own name."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._config, self._database = editor.config, editor.database
        self._own_doing = Editor(editor.config, editor.database, DAEMON)
        self._doors, self._groups = Doors(editor.database), Groups(editor.database)
        self._own = OwnDoors(editor.database)

    def own_id(self) -> str:
        return self._own.id_of(self._config.device)

    def here(self) -> Door:
        """The main station's door."""
        with self._database.writing():
            return self._doors.with_id(self.own_id()) or self.register()[self._config.device]

    def get(self, name_or_id: str) -> Door:
        """The config's stations go by their names there, even before the daemon has run."""
        name = name_or_id.strip().casefold()
        if name == self._config.device.casefold():
            return self.here()
        for station in self._config.stations:
            if name == station.casefold():
                return self.register()[station]
        return self._doors.get(name_or_id)

    def register(self) -> dict[str, Door]:
        """Enter the config's stations in the site's list, under their present names."""
        with self._database.writing():
            ids = self._own.settle(self._config, running_devices(self._config.data_dir))
            return {s.device: self._enter(ids[s.device], s) for s in self._config.each_station()}

    def groups_for_newcomers(self) -> tuple[str, ...]:
        """The door's own group is made with its first person, and stays away once removed."""
        with self._database.writing():
            door = self.here()
            own = own_group_id(door.id)
            if OWN_GROUP in door.default_groups and not self._groups.with_id(
                own, even_removed=True
            ):
                group = Group(own, _own_group_name(door.name), schedule=ALWAYS, doors=(door.id,))
                self._own_doing.save(self._groups, group)
            ids = {own if each == OWN_GROUP else each for each in door.default_groups}
            return tuple(sorted(filter(self._groups.with_id, ids)))

    def change(
        self,
        name_or_id: str,
        /,
        *,
        was: Mapping[str, Any] | None = None,
        **changes: Unpack[DoorChanges],
    ) -> Door:
        values = checked_changes(changes, DoorChanges)
        with self._database.writing():
            door = self.get(name_or_id)
            check_unchanged(door, as_json(door), was)
            if "accepts" in values:
                values["accepts"] = tuple(sorted(set(values["accepts"])))
            if "unlock_schedule" in values:
                values["unlock_schedule"] = tidy_schedule(values["unlock_schedule"])
            if "default_groups" in values:
                names = values["default_groups"]
                ids = {n if n == OWN_GROUP else self._groups.get(n).id for n in names}
                values["default_groups"] = tuple(sorted(ids))
            return self._editor.save(self._doors, door.changed(**values))

    def set_mode(self, mode: Mode, name_or_id: str | None) -> list[Door]:
        """For that door, or with None for all. A release outranks a lockdown until `normal`."""
        values = {
            Mode.RELEASE: {"released": True},
            Mode.LOCKDOWN: {"locked_down": True},
            Mode.NORMAL: {"released": False, "locked_down": False},
        }[mode]
        # What closes the door must also stand against an opening that is still on its way here.
        restate = {Mode.LOCKDOWN: ["locked_down"], Mode.NORMAL: ["released"]}.get(mode, [])
        with self._database.writing():
            self.here()
            doors = [self.get(name_or_id)] if name_or_id else self._doors.all()
            return [self._editor.save(self._doors, d.changed(**values), restate) for d in doors]

    def remove(self, name_or_id: str) -> Door:
        """For one that has been taken down. A door that still runs enters itself again."""
        with self._database.writing():
            return self._editor.save(self._doors, self.get(name_or_id).changed(removed=True))

    def add_holiday(self, day: date, name: str | None = None) -> Holiday:
        holiday = Holiday(day.isoformat(), clean_name(name or "Holiday"))
        return self._editor.save(Holidays(self._database), holiday, restate=["removed"])

    def remove_holiday(self, day: date) -> Holiday:
        holidays = Holidays(self._database)
        with self._database.writing():
            if not (holiday := holidays.with_id(day.isoformat())):
                raise NotFoundError(holidays.MISSING.format(day))
            return self._editor.save(holidays, holiday.changed(removed=True))

    def _enter(self, door_id: str, station: Config) -> Door:
        door = self._doors.with_id(door_id, even_removed=True) or Door(door_id, station.device)
        group = self._groups.with_id(own_group_id(door_id))
        if group and group.name == _own_group_name(door.name):
            self._own_doing.save(self._groups, group.changed(name=_own_group_name(station.device)))
        entered = door.changed(name=station.device, purpose=_purpose(station), removed=False)
        return self._own_doing.save(self._doors, entered)


def _purpose(station: Config) -> Purpose:
    return "door" if station.door else "camera"


def _own_group_name(door: str) -> str:
    return f"All hours at {door}"
