"""Changes to the site's doors, their modes, and holidays."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any, TypedDict, Unpack, get_args

from edgeface.access.policy import Mode, mode_of
from edgeface.access.schedule import ALWAYS, tidy_schedule
from edgeface.admin.actor import DAEMON
from edgeface.admin.editor import Editor, check_unchanged, checked_changes
from edgeface.config import Config
from edgeface.errors import EdgefaceError, NotFoundError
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
from edgeface.store.urgency import urgently
from edgeface.system.instance import running_devices

_HAS_JOINED = "has_joined_site"


class DoorChanges(TypedDict, total=False):
    """What may be set on a door."""

    accepts: Sequence[str]  # Each is a `Way`.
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

    def entrances(self) -> list[Door]:
        """The site's doors and check-in points, without its plain cameras."""
        main = self._config.each_station()[0]
        own = Door(self.own_id(), main.device)
        doors = {own.id: own} | {door.id: door for door in self._doors.all()}
        if _purpose(main) != "camera":  # The list learns of it only once the daemon has run.
            doors[own.id] = doors[own.id].changed(purpose=_purpose(main))
        return sorted((d for d in doors.values() if d.purpose != "camera"), key=lambda d: d.name)

    def describe(self, doors: Sequence[Door]) -> list[dict[str, Any]]:
        """As every interface shows them: with their mode, and their default groups' names."""
        return [
            {
                "id": door.id,
                "name": door.name,
                "purpose": door.purpose,
                "mode": mode_of(door),
                "locked_down": door.locked_down,  # A release hides it, and may end first.
                "accepts": list(door.accepts),
                "default_groups": list(door.default_groups),
                "default_group_names": self._default_group_names(door),
                "unlock_schedule": door.unlock_schedule,
            }
            for door in doors
        ]

    def register(self) -> dict[str, Door]:
        """Enter the config's stations in the site's list, under their present names."""
        with self._database.writing():
            ids = self._own.settle(self._config, running_devices(self._config.data_dir))
            new = [each for each in ids.values() if not self._doors.with_id(each)]
            for station in self._config.each_station():
                self._enter(ids[station.device], station)
            self._join_lockdown(new)
            return {name: self._doors.get(door_id) for name, door_id in ids.items()}

    def join_site(self) -> None:
        """Call it once the site's records are all here. Only the first call does anything."""
        if not self._database.setting(_HAS_JOINED):
            with self._database.writing():
                own = [station.id for station in self._own.known().values()]
                self._join_lockdown(list(filter(self._doors.with_id, own)))
                self._database.set_setting(_HAS_JOINED, True)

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
        if isinstance(ways := changes.get("accepts"), list | tuple):
            changes["accepts"] = [_read_way(str(way)) for way in ways]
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
        settings: dict[Mode, dict[str, object]] = {
            Mode.RELEASE: {"released": True},
            Mode.LOCKDOWN: {"locked_down": True},
            Mode.NORMAL: {"released": False, "released_by": (), "locked_down": False},
        }
        values = settings[mode]
        # What closes the door must also stand against an opening that is still on its way here.
        restate = {Mode.LOCKDOWN: ["locked_down"], Mode.NORMAL: ["released"]}.get(mode, [])
        with urgently(self._database), self._database.writing():
            self.here()
            doors = self._doors.all() if name_or_id is None else [self.get(name_or_id)]
            return [self._editor.save(self._doors, d.changed(**values), restate) for d in doors]

    def follow_inputs(self, door_id: str, lockdown: bool, release: bool, is_site: bool) -> None:
        """Store what a door's inputs say now. Letting go undoes no lockdown, and no other release."""
        with urgently(self._database), self._database.writing():
            for door in self._doors.all():
                after = with_inputs(door, door_id, lockdown, release, is_site)
                if after != door:
                    self._editor.save(self._doors, after)

    def remove(self, name_or_id: str) -> Door:
        """For one that has been taken down. A door that still runs enters itself again."""
        with self._database.writing():
            door = self.get(name_or_id)
            if door.name in (self._config.device, *self._config.stations):
                raise EdgefaceError(f'"{door.name}" is in this machine\'s config.')
            self.follow_inputs(door.id, lockdown=False, release=False, is_site=True)
            return self._editor.save(self._doors, door.changed(removed=True))

    def add_holiday(self, day: date, name: str | None = None) -> Holiday:
        holiday = Holiday(day.isoformat(), clean_name(name or "Holiday"))
        return self._editor.save(Holidays(self._database), holiday, restate=["removed"])

    def remove_holiday(self, day: date) -> Holiday:
        holidays = Holidays(self._database)
        with self._database.writing():
            if not (holiday := holidays.with_id(day.isoformat())):
                raise NotFoundError(holidays.MISSING.format(day))
            return self._editor.save(holidays, holiday.changed(removed=True))

    def _default_group_names(self, door: Door) -> list[str]:
        own = own_group_id(door.id)
        ids = {own if each == OWN_GROUP else each for each in door.default_groups}
        groups = {each: self._groups.with_id(each, even_removed=True) for each in ids}
        unmade = [_own_group_name(door.name)] if own in ids and not groups[own] else []
        return sorted(unmade + [g.name for g in groups.values() if g and not g.removed])

    def _join_lockdown(self, newcomers: Collection[str]) -> None:
        """Where every other door is locked down, a new one must not be the way in."""
        others = [door for door in self._doors.all() if door.id not in newcomers]
        if {door.locked_down for door in others if door.purpose != "camera"} == {True}:
            for door in map(self._doors.get, newcomers):
                self._own_doing.save(self._doors, door.changed(locked_down=True))

    def _enter(self, door_id: str, station: Config) -> Door:
        door = self._doors.with_id(door_id, even_removed=True) or Door(door_id, station.device)
        group = self._groups.with_id(own_group_id(door_id))
        if group and group.name == _own_group_name(door.name):
            self._own_doing.save(self._groups, group.changed(name=_own_group_name(station.device)))
        entered = door.changed(name=station.device, purpose=_purpose(station), removed=False)
        return self._own_doing.save(self._doors, entered)


def with_inputs(door: Door, source: str, lockdown: bool, release: bool, is_site: bool) -> Door:
    """The door as the inputs of the door with the id `source` leave it."""
    is_reached = is_site or door.id == source
    holders = set(door.released_by) - {source} | ({source} if release and is_reached else set())
    locked_down = door.locked_down or (lockdown and is_reached)
    return door.changed(locked_down=locked_down, released_by=tuple(sorted(holders)))


def _read_way(text: str) -> Way:
    parts = sorted(part.strip() for part in text.casefold().split("+"))
    ways: tuple[Way, ...] = get_args(Way)
    for way in ways:
        if sorted(way.split("+")) == parts:
            return way
    raise EdgefaceError(f'"{text}" is not a way in. Choose from {", ".join(ways)}.')


def _purpose(station: Config) -> Purpose:
    return "door" if station.door else "checkin" if station.checkin else "camera"


def _own_group_name(door: str) -> str:
    return f"All hours at {door}"
