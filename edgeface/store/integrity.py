"""Reads all of a database, so that a damaged one is refused before it replaces a sound one."""

from collections.abc import Iterator
from typing import Any

import msgspec

from edgeface.config import PlainWord
from edgeface.errors import EdgefaceError
from edgeface.events import Event, check_timestamp
from edgeface.store.audit import AUDIT_COLUMNS, read_entry
from edgeface.store.checkins import CHECKIN_COLUMNS, Checkin
from edgeface.store.database import Database
from edgeface.store.edits import decode_fields, fingerprint_of
from edgeface.store.history import EVENT_COLUMNS
from edgeface.store.own_doors import OwnDoors
from edgeface.store.samples import Origin, Sample
from edgeface.store.table import decoder_of
from edgeface.store.tables import TABLES

# What reading a damaged database may raise.
DAMAGE = (EdgefaceError, msgspec.MsgspecError, ValueError, OverflowError, RecursionError)
_EVENT_TYPES = tuple(field.type for field in msgspec.structs.fields(Event)[1:])


def damage_in(database: Database) -> str | None:
    """The first thing found wrong."""
    try:
        [(verdict,)] = database.query("PRAGMA integrity_check(1)")
        if verdict != "ok":
            return str(verdict)
        _read_things(database)
        _read_photos(database)
        OwnDoors(database).known()
        for event in _rows(database, f"{EVENT_COLUMNS} FROM events", tuple[_EVENT_TYPES]):  # type: ignore[valid-type]
            check_timestamp(event[2])
        for row in _rows(database, f"{AUDIT_COLUMNS} FROM audit", tuple[str | None, ...]):
            check_timestamp(read_entry(row).time)
        for _ in _rows(database, f"{CHECKIN_COLUMNS} FROM checkins", Checkin):
            pass
    except DAMAGE as error:
        return str(error.__cause__ or error)
    return None


def _read_things(database: Database) -> None:
    for table in TABLES.values():
        selection = f"id, fingerprint, value, edits FROM {table.TABLE}"
        for thing_id, fingerprint, value, edits in _rows(
            database, selection, tuple[PlainWord, bytes, str, bytes]
        ):
            thing = table.kind.resolve(thing_id, decode_fields(edits))
            if fingerprint != fingerprint_of(edits) or thing != decoder_of(table.kind).decode(
                value
            ):
                raise ValueError(f"a row of {table.TABLE} is damaged")
    list(_rows(database, "* FROM erased", tuple[PlainWord, bytes | None]))
    list(_rows(database, "* FROM merged", tuple[PlainWord, PlainWord]))


def _read_photos(database: Database) -> None:
    for _, digest, jpeg, points, *_ in _rows(
        database,
        "person, digest, jpeg, points, origin, added, version, face_erasures FROM samples",
        tuple[PlainWord, str, bytes, bytes, Origin, str, int, int],
    ):
        if not Sample(jpeg, points).is_sound(digest):
            raise ValueError("a picture is damaged")
    list(_rows(database, "* FROM deleted_photos", tuple[PlainWord, PlainWord, int]))
    sizes: dict[str, int] = {}
    for model, vector in _rows(database, "model, vector FROM templates", tuple[str, bytes]):
        if not vector or len(vector) % 4 or sizes.setdefault(model, len(vector)) != len(vector):
            raise ValueError("a template is damaged")
    if database.query("PRAGMA foreign_key_check") or database.query(
        "SELECT 1 FROM templates JOIN samples ON id = sample WHERE templates.person != samples.person"
    ):
        raise ValueError("a picture or a template is filed under the wrong person")


def _rows(database: Database, selection: str, kind: Any) -> Iterator[Any]:
    with database.reading() as connection:
        cursor = connection.execute(f"SELECT {selection}")
        while rows := cursor.fetchmany(200):
            yield from msgspec.convert(rows, list[kind], builtin_types=[bytes])
