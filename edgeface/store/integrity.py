"""Reads all of a database, so that a damaged one is refused before it replaces a sound one."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any, Literal

import msgspec

from edgeface.config import PlainWord
from edgeface.errors import EdgefaceError
from edgeface.events import Event
from edgeface.store.database import Database
from edgeface.store.history import EVENT_COLUMNS
from edgeface.store.people import clean_name
from edgeface.store.records import Fields, Record, checked
from edgeface.store.samples import Sample

_Text = str | None
_Day = date | None
_Person = tuple[PlainWord, str, str, str, Literal[0, 1], str, _Day, _Day, _Text]
_EVENT_TYPES = tuple(field.type for field in msgspec.structs.fields(Event)[1:])


def damage_in(database: Database) -> str | None:
    """The first thing found wrong."""
    try:
        [(verdict,)] = database.query("PRAGMA integrity_check(1)")
        if verdict != "ok":
            return str(verdict)
        _read_gallery(database)
        for event in _rows(database, f"{EVENT_COLUMNS} FROM events", tuple[_EVENT_TYPES]):  # type: ignore[valid-type]
            datetime.fromisoformat(event[2]).astimezone()
    except (
        EdgefaceError,
        msgspec.MsgspecError,
        ValueError,
        OverflowError,
        RecursionError,
    ) as error:
        return str(error.__cause__ or error)
    return None


def _read_gallery(database: Database) -> None:
    for person in _rows(database, "* FROM people", _Person):
        for name in (person[1], *msgspec.json.decode(person[5], type=list[str])):
            clean_name(name)
    for _, name, _ in _rows(database, "* FROM groups", tuple[str, str, str]):
        clean_name(name)
    for key, fields in _rows(database, "* FROM shared", tuple[str, bytes]):
        checked(Record(key, msgspec.json.decode(fields, type=Fields)))
    for _, digest, *sample in _rows(
        database, "person, digest, jpeg, points FROM samples", tuple[PlainWord, str, bytes, bytes]
    ):
        if not Sample(*sample).is_sound(digest):
            raise ValueError("a picture is damaged")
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
