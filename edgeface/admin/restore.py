"""Goes back to a backup, without giving back access that was taken away since."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from edgeface.admin.doors import DoorAdmin
from edgeface.admin.editor import Editor
from edgeface.store.accounts import Administrator, Administrators
from edgeface.store.audit import AUDIT_COLUMNS
from edgeface.store.checkins import CHECKIN_COLUMNS, SETTLE
from edgeface.store.database import Database
from edgeface.store.doors import Door, Doors
from edgeface.store.format_1 import ON_A_SITE
from edgeface.store.groups import Groups
from edgeface.store.history import EVENT_COLUMNS
from edgeface.store.own_doors import OwnDoors
from edgeface.store.people import TRACES, People, Person
from edgeface.store.tables import TABLES, tables_of
from edgeface.store.thing import Thing
from edgeface.store.urgency import execute_giving_way, give_way, giving_way
from edgeface.sync.records import Record, urgency
from edgeface.sync.replica import Replica, rights_of

# They tell of the present, so no restore takes them back.
_PRESENT: dict[type[Thing], tuple[str, ...]] = {
    Door: ("name", "purpose", "removed", "released", "locked_down")
}
_WORDS = {
    "suspended": "is suspended",
    "pending": "awaits approval",
    "removed": "was removed",
    "group_ids": "has lost a group",
    "valid_from": "starts later",
    "valid_until": "ends sooner",
    "pin_hash": "has another PIN",
    "secret_hash": "has another password",
    "cards": "has lost a card",
    "number": "has another number",
    "schedule": "has lost hours",
    "doors": "has lost a door",
    "role": "has a lesser role",
    "accepts": "accepts less",
    "default_groups": "has other default groups",
    "unlock_schedule": "unlocks for fewer hours",
}


@dataclass(frozen=True)
class Plan:
    """What a restore would do."""

    people: int  # In the backup, less those erased since.
    erased: int  # In the backup, and erased here since.
    dropped: list[str]  # Enrolled here since, by name.
    restrictions: list[str]  # Made since, in words. They stay unless lifted.
    door: str | None  # The backup's door, if it is not this one.
    is_on_a_site: bool  # Then nobody is dropped, newer edits stay, and this door gains no members.


class Restore:
    """A backup's records merge as those of a door that was away; then what may go back, does."""

    def __init__(self, editor: Editor, copy: Database) -> None:
        self._editor, self._database, self._copy = editor, editor.database, copy
        self._replica, self._tables = Replica(self._database), tables_of(self._database)
        config = editor.config
        self._is_on_a_site = bool(config.mqtt.site_key_file or self._database.setting(ON_A_SITE))

    def plan(self) -> Plan:
        with self._database.reading():
            saved, erased = People(self._copy).count(), len(self._erased())
            restrictions = [
                f'{now.KIND.capitalize()} "{now.name}" {_WORDS.get(field, f"has another {field}")}'
                for _, then, now in self._things()
                for field in self._undoable(now.restrictions_since(then), now)
            ]
            dropped = [person.name for person in self._dropped()]
            other = self._other_door()
        name = other and getattr(Doors(self._copy).with_id(other), "name", None)
        return Plan(saved - erased, erased, dropped, restrictions, name, self._is_on_a_site)

    def apply(self, with_erased: bool = False, lift_restrictions: bool = False) -> None:
        """Whole or not at all. The log and the audit lose nothing: they gain what they lack."""
        for person_id in self._erased() if with_erased else ():
            self._renumber(person_id)  # An erasure is for ever on the other doors.
        giving_way(self._database, lambda: self._write(with_erased, lift_restrictions))
        self._database.scrub()

    def _write(self, with_erased: bool, lift_restrictions: bool) -> None:
        with self._database.attached(self._copy.path, "backup"), self._database.revising():
            options = {"with_erased": with_erased, "lift_restrictions": lift_restrictions}
            self._editor.note("restore", changes={k: (None, v) for k, v in options.items()})
            before = dict(People(self._database).fingerprints())
            self._merge_in(lift_restrictions)
            now = dict(People(self._database).fingerprints())
            self._database.query(_NAME_AGAIN, json.dumps(list(now.keys() - before.keys())))
            self._take_the_doors_place()
            for statement in _COPY_ROWS if self._is_on_a_site else (_DROP_PHOTOS, *_COPY_ROWS):
                execute_giving_way(self._database, statement)

    def _merge_in(self, lift_restrictions: bool) -> None:
        for person in self._dropped():
            give_way(self._database)
            People(self._database).delete(person.id, dropped_with=rights_of(person))
        released = {door.id for door in Doors(self._database).all() if door.released}
        source = Replica(self._copy)
        differing = source.fingerprints().items() - self._replica.fingerprints().items()
        keys = sorted((key for key, _ in differing), key=urgency)
        for key in keys:
            if Record(key).kind in ("erased", "merged"):
                self._replica.take(Record(key))
        for record, then, now in self._things():
            give_way(self._database)
            self._replica.take(record)
            fields = now.differences(then) if lift_restrictions or not self._is_on_a_site else []
            kept = [] if lift_restrictions else now.restrictions_since(then)
            values = {f: getattr(then, f) for f in self._undoable(fields, now) if f not in kept}
            if isinstance(now, Door) and now.released and now.id not in released:
                values["released"] = False
            if values:
                self._editor.save(self._tables[record.kind], now.changed(**values))
        for photo in filter(None, (source.record(k) for k in keys if k.startswith("photo/"))):
            give_way(self._database)
            self._replica.take(photo)

    def _things(self) -> Iterator[tuple[Record, Any, Any]]:
        """Each record that differs, with its thing as it was, and as it will be once that is merged."""
        # Format 1's one password has no id by which to tell that it was changed since.
        has_administrators = bool(Administrators(self._database).all())
        for kind, table in tables_of(self._copy).items():
            ours = dict(self._tables[kind].fingerprints())
            for thing_id, fingerprint in table.fingerprints():
                if ours.get(thing_id) == fingerprint:
                    continue
                record = Record(f"{kind}/{thing_id}", table.fields(thing_id))
                then = table.kind.resolve(thing_id, record.fields)
                is_old = isinstance(then, Administrator) and not then.created
                if is_old and has_administrators and thing_id not in ours:
                    continue
                if outcome := self._replica.outcome(record):
                    yield record, then, TABLES[kind].kind.resolve(*outcome)

    def _undoable(self, fields: list[str], thing: Thing) -> list[str]:
        never = (*_PRESENT.get(type(thing), ()), "face_erasures", "consent", "created")
        return [field for field in fields if field not in never]

    def _erased(self) -> list[str]:
        sql = "SELECT person FROM erased WHERE dropped_with IS NULL"
        erased = {person_id for (person_id,) in self._database.query(sql)}
        return [each for each, _ in People(self._copy).fingerprints() if each in erased]

    def _dropped(self) -> list[Person]:
        if self._is_on_a_site:
            return []
        here = People(self._database)
        saved = {here.survivor(person_id) for person_id, _ in People(self._copy).fingerprints()}
        return [person for person in here.all() if person.id not in saved]

    def _other_door(self) -> str | None:
        """The id of the backup's main door, unless this door is it or goes by its name."""
        ours, theirs = OwnDoors(self._database), OwnDoors(self._copy)
        device = self._editor.config.device
        is_same = device in theirs.known() or theirs.main_id == ours.id_of(device)
        return None if is_same else theirs.main_id

    def _take_the_doors_place(self) -> None:
        """A new card becomes the door that it replaces. Under another name it gets the same members."""
        editor, ours = self._editor, OwnDoors(self._database)
        other, doors = self._other_door(), Doors(self._database)
        names = {station.device for station in editor.config.each_station()}
        before = {name: door.id for name, door in DoorAdmin(editor).register().items()}
        for name, own in OwnDoors(self._copy).known().items():
            if name in names and before[name] != own.id:
                ours.take_over(name, own.id, is_main=name == editor.config.device)
                self._also_open(before[name], own.id)
                editor.save(doors, doors.get(before[name]).changed(removed=True))
        DoorAdmin(editor).register()
        if other and not self._is_on_a_site:
            self._also_open(other, before[editor.config.device])

    def _also_open(self, door_id: str, also_id: str) -> None:
        groups = Groups(self._database)
        for group in groups.all():
            if door_id in group.doors:
                doors = tuple(sorted({*group.doors, also_id}))
                self._editor.save(groups, group.changed(doors=doors))

    def _renumber(self, person_id: str) -> None:
        columns = {"people": "id", "samples": "person", "templates": "person"}
        columns |= {"person_keys": "person"} | {table: each[0] for table, each in TRACES.items()}
        new_id = Person.new("?").id
        with self._copy.writing() as connection:
            connection.execute("PRAGMA defer_foreign_keys = ON")
            for table, column in columns.items():
                connection.execute(
                    f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new_id, person_id)
                )


# With no mark of their deletion, so that a later backup can bring them back.
_DROP_PHOTOS = """DELETE FROM main.samples WHERE person IN (
        SELECT person FROM main.samples AS new WHERE origin != 'learned' AND NOT EXISTS (
            SELECT 1 FROM backup.samples WHERE (person, digest) = (new.person, new.digest)))
    AND person NOT IN (SELECT twin FROM main.merged)
    AND (person, digest) NOT IN (SELECT person, digest FROM backup.samples)"""
# Someone whom an earlier restore dropped, or who is back under a new id.
_NAME_AGAIN = """UPDATE main.events AS new SET (person, name, score) = (old.person, old.name, old.score)
    FROM backup.events AS old WHERE (new.time, new.id) = (old.time, old.id)
    AND +new.person IS NULL AND old.person IN (SELECT value FROM json_each(?))"""
_COPY_ROWS = (
    """INSERT OR IGNORE INTO main.templates SELECT new.id, model, new.person, vector
        FROM backup.templates JOIN backup.samples AS old ON old.id = sample
        JOIN main.samples AS new ON (new.person, new.digest) = (old.person, old.digest)""",
    f"""INSERT INTO main.events ({EVENT_COLUMNS}) SELECT {EVENT_COLUMNS} FROM backup.events AS old
        WHERE NOT EXISTS (SELECT 1 FROM main.events WHERE time = old.time AND id = old.id)
        ORDER BY seq""",
    f"""INSERT OR IGNORE INTO main.audit ({AUDIT_COLUMNS})
        SELECT {AUDIT_COLUMNS} FROM backup.audit ORDER BY seq""",
    f"""INSERT INTO main.checkins ({CHECKIN_COLUMNS}, stands)
        SELECT {CHECKIN_COLUMNS}, stands FROM backup.checkins WHERE true ORDER BY seq
        ON CONFLICT DO UPDATE SET (person, note) = (excluded.person, excluded.note)
        WHERE person IS NULL AND excluded.person IN (SELECT id FROM main.people)""",
    *(
        statement
        for table, (column, forgetting) in TRACES.items()
        for statement in (
            f"""UPDATE main.{table} SET {forgetting}
                WHERE {column} IN (SELECT person FROM main.erased)""",
            f"""UPDATE main.{table} SET {column} = twin FROM main.merged
                WHERE {table}.{column} = merged.person""",
        )
    ),
    SETTLE.format("entry IN (SELECT entry FROM main.checkins GROUP BY entry HAVING count(*) > 1)"),
)
