"""Reads what releases up to 0.2.0 stored, and leaves everyone exactly the access that they had.

Doors convert apart from each other, so all that the site shared must come out alike on each.
"""

import hashlib
import secrets
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from edgeface.store.accounts import FIRST_ADMINISTRATOR, Administrator, Administrators
from edgeface.store.database import Database
from edgeface.store.doors import MAIN_DOOR, own_group_id
from edgeface.store.edits import RANDOM_BITS, Field, Fields, edited
from edgeface.store.groups import ALL_DOORS
from edgeface.store.names import name_key
from edgeface.store.tables import tables_of

# Settings. The door that format 1's groups became for, or ALL_DOORS; and a mark on a backup's copy.
SCOPE = "format_1_scope"
IS_BACKUP = "is_backup"
ON_A_SITE = "on_a_site"
PERSON_FIELDS = ("name", "created", "suspended", "groups", "valid_from", "valid_until", "pin_hash")

OldFields = dict[str, tuple[int, Any]]  # For each field: when it was last set, in ms, and to what.


def converted(key: str, old: OldFields, scope: str = ALL_DOORS) -> Iterator[tuple[str, Fields]]:
    """The keys and fields of what stands for a person or a group."""
    stamped = {name: Field(((ms << RANDOM_BITS, value),)) for name, (ms, value) in old.items()}
    return _translated(key, stamped, scope)


def move_in(database: Database) -> None:
    """The part of the migration that fills the new tables from the old."""
    shared = {
        key: msgspec.json.decode(fields, type=OldFields)
        for key, fields in database.query("SELECT * FROM shared")
    }
    scope, tables = _choose_scope(database, bool(shared)), tables_of(database)
    revision, is_backup = database.revision(), database.setting(IS_BACKUP)
    for key, values in _current(database, shared):
        if key in shared:
            fields = _on_top_of(shared[key], values)
        else:
            # No edit was stamped. Of two backups the later wins, and the door's own data beats both.
            fields = {n: Field(((revision << RANDOM_BITS, v),)) for n, v in values.items()}
            fields = fields if is_backup else edited(fields, values)
        for new_key, new_fields in _translated(key, fields, scope):
            kind, _, thing_id = new_key.partition("/")
            if not tables[kind].fields(thing_id):
                tables[kind].store(thing_id, new_fields)
    if password := database.setting("admin_password"):
        account = Administrator("a" + _digest(password), FIRST_ADMINISTRATOR)
        values = {"name": account.name, "role": "everything", "secret_hash": password}
        Administrators(database).store(account.id, {n: Field(((0, v),)) for n, v in values.items()})


def _choose_scope(database: Database, is_on_a_site: bool) -> str:
    """Format 1 knew no doors, so people had all that shared the gallery: one, unless there are signs."""
    door_id = database.setting(MAIN_DOOR) or "d" + secrets.token_hex(6)
    deciders = "SELECT DISTINCT device FROM events WHERE type IN ('granted', 'denied') LIMIT 2"
    is_shared = is_on_a_site or len(database.query(deciders)) > 1
    scope = ALL_DOORS if is_on_a_site else database.setting(SCOPE)
    scope = scope or (ALL_DOORS if is_shared else door_id)
    database.set_setting(MAIN_DOOR, door_id)
    database.set_setting(ON_A_SITE, is_on_a_site)
    if database.revision():  # Else the database is new.
        database.set_setting(SCOPE, scope)
    return str(scope)


def _current(
    database: Database, shared: Mapping[str, OldFields]
) -> Iterator[tuple[str, dict[str, Any]]]:
    groups: dict[str, dict[str, Any]] = {
        key: {"schedule": None} for key in shared if key.startswith("group/")
    }
    for key, name, schedule in database.query("SELECT * FROM old_groups"):
        groups[f"group/{key}"] = {"name": name, "schedule": schedule}
    yield from groups.items()
    sql = f"SELECT id, {', '.join(PERSON_FIELDS)} FROM old_people ORDER BY rowid"
    for person_id, *row in database.query(sql):
        values = dict(zip(PERSON_FIELDS, row, strict=True))
        values |= {"suspended": bool(values["suspended"])}
        values |= {"groups": msgspec.json.decode(values["groups"], type=list[str])}
        agreed = shared.get(key := f"person/{person_id}", {})
        if agreed and values["name"].endswith(f" ({person_id})"):  # Format 1 kept names unique so.
            del values["name"]
        yield key, values


def _on_top_of(agreed: OldFields, values: Mapping[str, Any]) -> Fields:
    """An edit that the site had not yet heard of has seen only what it agreed on."""
    fields = {}
    for name, (ms, value) in agreed.items():
        stamp, own = ms << RANDOM_BITS, values.get(name, value)
        fields[name] = (
            Field(((stamp, own),)) if own == value else Field(((stamp + 1, own),), (stamp,))
        )
    return fields


def _translated(key: str, old: Fields, scope: str) -> Iterator[tuple[str, Fields]]:
    kind, _, name = key.partition("/")
    doors = Field(((0, [scope]),))
    if kind == "group":
        [(stamp, schedule)], replaced = old["schedule"].edits, old["schedule"].replaced
        yield (
            f"group/{_group_id(name, scope)}",
            {
                "name": old["name"],
                "doors": doors,
                "schedule": Field(((stamp, schedule or "never"),), replaced),
                "removed": Field(((stamp, schedule is None),), replaced),
            },
        )
        return
    [(stamp, names)] = old["groups"].edits
    ids = sorted({_group_id(name, scope) for name in msgspec.convert(names, list[str])})
    if not ids:  # That meant any hour.
        is_site = scope == ALL_DOORS
        ids = ["g-all-hours" if is_site else own_group_id(scope)]
        title = Field(((0, "All hours at every door" if is_site else "All hours"),))
        yield (
            f"group/{ids[0]}",
            {"name": title, "doors": doors, "schedule": Field(((0, "always"),))},
        )
    fields = {name: old[name] for name in PERSON_FIELDS if name != "groups"}
    yield key, fields | {"group_ids": Field(((stamp, ids),), old["groups"].replaced)}


def _group_id(name: str, scope: str) -> str:
    return "g" + _digest(f"{scope} {name_key(name)}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
