"""Keeps the things of one type: each row holds its edits, and the value that follows from them."""

import difflib
from collections.abc import Collection, Iterator
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from edgeface.errors import ConflictError, EdgefaceError, NotFoundError
from edgeface.store.database import Database
from edgeface.store.edits import Fields, decode_fields, edited, encode_fields, fingerprint_of
from edgeface.store.names import clean_name, name_key, search_key
from edgeface.store.thing import Thing, as_json, read_day_or_time

T = TypeVar("T", bound=Thing)
_DECODERS: dict[type[Thing], msgspec.json.Decoder[Any]] = {}


class Table(Generic[T]):
    """Anyone may read. Only the administration service and the site's replica write."""

    kind: type[T]
    TABLE: ClassVar[str]
    MOST: ClassVar[int] = 1000
    MISSING: ClassVar[str]  # Takes the name.

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[T]:
        return self._select("NOT removed ORDER BY search_key, id")

    def with_id(self, thing_id: str, even_removed: bool = False) -> T | None:
        return next(iter(self._select("id = ? AND removed <= ?", thing_id, even_removed)), None)

    def named(self, name: str) -> list[T]:
        """Doors that had not met may each have given the name."""
        return self._select("name_key = ? AND NOT removed ORDER BY id", name_key(name))

    def find(self, name_or_id: str) -> T | None:
        """Raises if the name is shared, since a guess could change the wrong one."""
        if thing := self.with_id(name_key(name_or_id)):
            return thing
        found = self.named(name_or_id)
        if len(found) > 1:
            ids = ", ".join(thing.id for thing in found[:10])
            raise ConflictError(f'{len(found)} are called "{found[0].name}". Use an id: {ids}.')
        return next(iter(found), None)

    def get(self, name_or_id: str) -> T:
        if thing := self.find(name_or_id):
            return thing
        sql = f"SELECT name_key, json_extract(value, '$.name') FROM {self.TABLE} WHERE NOT removed"
        names = dict(self._database.query(sql))
        close = difflib.get_close_matches(name_key(name_or_id), names, 1)
        hint = f' Did you mean "{names[close[0]]}"?' if close else ""
        raise NotFoundError(self.MISSING.format(clean_name(name_or_id)) + hint)

    def save(self, thing: T, restate: Collection[str] = ()) -> T:
        """Stamp the fields that differ. Read and save inside one `Database.writing`.

        A restated field is stamped anyway, so that it also stands against an edit still on its way.
        """
        with self._database.writing():
            fields = self.fields(thing.id)
            before = self.kind.resolve(thing.id, fields) if fields else self.kind(thing.id, "")
            if names := {*thing.differences(before), *restate}:
                values = as_json({name: getattr(thing, name) for name in names})
                self.store(thing.id, edited(fields, values))
            saved = self.with_id(thing.id, even_removed=True)
        assert saved
        return saved

    def fields(self, thing_id: str) -> Fields:
        rows = self._database.query(f"SELECT edits FROM {self.TABLE} WHERE id = ?", thing_id)
        return decode_fields(rows[0][0]) if rows else {}

    def store(self, thing_id: str, fields: Fields) -> T:
        thing, edits = self.kind.resolve(thing_id, fields), encode_fields(fields)
        keys = name_key(thing.name), search_key(thing.name)
        row = (thing_id, *keys, thing.removed, fingerprint_of(edits))
        with self._database.revising() as connection:
            if not thing.removed and self._is_full() and not self.with_id(thing_id):
                raise EdgefaceError(f"There may be at most {self.MOST:,} {self.TABLE}.")
            connection.execute(
                f"""INSERT INTO {self.TABLE} VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                ON CONFLICT (id) DO UPDATE SET name_key = ?2, search_key = ?3, removed = ?4,
                    fingerprint = ?5, value = ?6, edits = ?7""",
                (*row, msgspec.json.encode(thing).decode(), edits),
            )
        return thing

    def fingerprints(self) -> Iterator[tuple[str, bytes]]:
        """Of each thing's edits, by id. Removed things count, so that their removal spreads."""
        return iter(self._database.query(f"SELECT id, fingerprint FROM {self.TABLE}"))

    def _select(self, condition: str, *values: Any) -> list[T]:
        rows = self._database.query(f"SELECT value FROM {self.TABLE} WHERE {condition}", *values)
        decode = decoder_of(self.kind).decode
        return [decode(value) for (value,) in rows]

    def _is_full(self) -> bool:
        # Counting reads the whole table, so the highest row number is asked first.
        [(highest,)] = self._database.query(f"SELECT coalesce(max(rowid), 0) FROM {self.TABLE}")
        count = f"SELECT count(*) FROM {self.TABLE} WHERE NOT removed"
        return bool(highest >= self.MOST and self._database.query(count)[0][0] >= self.MOST)


def decoder_of(kind: type[Thing]) -> msgspec.json.Decoder[Any]:
    if kind not in _DECODERS:
        _DECODERS[kind] = msgspec.json.Decoder(kind, dec_hook=read_day_or_time)
    return _DECODERS[kind]
