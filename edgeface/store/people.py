"""The members: their names, their access rules, and erasing them."""

import difflib
import json
import secrets
import unicodedata
from datetime import UTC, date, datetime
from typing import Any

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.events import timestamp
from edgeface.store.database import Database, StorageError

MOST_NAME_CHARACTERS = 200
MOST_PEOPLE = 100_000

_SELECT = """SELECT id, name, created, suspended, groups, valid_from, valid_until, pin_hash,
    (SELECT count(*) FROM samples WHERE person = people.id) FROM people"""
_MATCHING = "WHERE instr(name_key, ?) OR ? = ''"


class NoSuchPersonError(EdgefaceError):
    pass


class Person(msgspec.Struct, frozen=True):
    id: str
    name: str
    created: str
    suspended: bool = False
    groups: tuple[str, ...] = ()
    valid_from: date | None = None
    valid_until: date | None = None  # The last day on which they may enter.
    pin_hash: str | None = None
    samples: int = 0

    def changed(self, **values: Any) -> "Person":
        return msgspec.structs.replace(self, **values)

    def edited(self, **values: Any) -> "Person":
        """By a user. Two doors that each set one date may still cross them, which admits nobody."""
        person = self.changed(**values)
        is_crossed = (person.valid_from or date.min) > (person.valid_until or date.max)
        if is_crossed and values.keys() & {"valid_from", "valid_until"}:
            raise EdgefaceError(f'Access for "{person.name}" would end before it begins.')
        return person

    def public(self) -> dict[str, Any]:
        """What may be shown or printed."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return {"person": fields.pop("id"), "has_pin": bool(fields.pop("pin_hash"))} | fields

    def __repr__(self) -> str:
        return f"Person({self.id!r}, {self.name!r})"


def clean_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name:
        raise EdgefaceError("A name cannot be empty.")
    if len(name) > MOST_NAME_CHARACTERS:
        raise EdgefaceError(f"A name may have at most {MOST_NAME_CHARACTERS} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise EdgefaceError(f"The name {name!a} holds a control character or is not valid text.")
    return name


def name_key(name: str) -> str:
    """Names that differ only in case or in how accents are encoded are one name."""
    return unicodedata.normalize("NFC", clean_name(name).casefold())


def new_person(name: str) -> Person:
    # A random id keeps names out of topics, and cannot collide with another door's.
    return Person(f"p{secrets.token_hex(6)}", clean_name(name), timestamp(datetime.now(UTC)))


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, search: str = "", limit: int = -1, offset: int = 0) -> list[Person]:
        key = name_key(search) if search.strip() else ""
        sql = f"{_SELECT} {_MATCHING} ORDER BY name_key LIMIT ? OFFSET ?"
        return [_person(row) for row in self._database.query(sql, key, key, limit, offset)]

    def count(self, search: str = "") -> int:
        key = name_key(search) if search.strip() else ""
        return int(self._database.query(f"SELECT count(*) FROM people {_MATCHING}", key, key)[0][0])

    def named(self, name: str) -> Person | None:
        return self._one("name_key", name_key(name))

    def with_id(self, person_id: str) -> Person | None:
        return self._one("id", person_id)

    def get(self, name_or_id: str) -> Person:
        key = name_key(name_or_id)
        if person := self.with_id(key) or self.named(key):
            return person
        names = dict(self._database.query("SELECT name_key, name FROM people"))
        close = difflib.get_close_matches(key, names, 1)
        hint = f' Did you mean "{names[close[0]]}"?' if close else ""
        raise NoSuchPersonError(f'Nobody is enrolled as "{clean_name(name_or_id)}".{hint}')

    def save(self, person: Person) -> Person:
        """Add or overwrite. Read and save inside one `Database.writing` to lose no other edit."""
        name = clean_name(person.name)
        days = [day and day.isoformat() for day in (person.valid_from, person.valid_until)]
        with self._database.revising() as connection:
            holder = self.named(name)
            if holder and holder.id != person.id:
                raise EdgefaceError(f'Someone else is already enrolled as "{holder.name}".')
            if not self.with_id(person.id) and self._is_full():
                raise EdgefaceError(f"The gallery is full: it holds {MOST_PEOPLE:,} people.")
            row = (name, name_key(name), person.suspended, json.dumps(person.groups), *days)
            connection.execute(
                """INSERT INTO people (id, created, name, name_key, suspended, groups, valid_from,
                    valid_until, pin_hash) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
                ON CONFLICT (id) DO UPDATE SET name = ?3, name_key = ?4, suspended = ?5,
                    groups = ?6, valid_from = ?7, valid_until = ?8, pin_hash = ?9""",
                (person.id, person.created, *row, person.pin_hash),
            )
        return person.changed(name=name)

    def change(self, name_or_id: str, **values: Any) -> Person:
        with self._database.writing():
            return self.save(self.get(name_or_id).edited(**values))

    def erase(self, name_or_id: str) -> Person:
        """Remove the person, their pictures and templates, and their name from past events."""
        with self._database.writing():
            person = self.get(name_or_id)
            self.delete(person.id)
        if not self._database.scrub():
            raise StorageError(
                f'"{person.name}" is removed, but another program is reading the database, '
                "so old copies stay in its -wal file until that program and edgeface have closed it."
            )
        return person

    def delete(self, person_id: str) -> None:
        """The part of `erase` that can be inside a larger transaction."""
        with self._database.revising() as connection:
            connection.execute("DELETE FROM people WHERE id = ?", (person_id,))
            connection.execute("DELETE FROM shared WHERE key = ?", (f"person/{person_id}",))
            connection.execute("INSERT OR IGNORE INTO erased VALUES (?)", (person_id,))
            connection.execute(
                "UPDATE events SET person = NULL, name = NULL, score = NULL WHERE person = ?",
                (person_id,),
            )

    def earliest(self, limit: int) -> dict[str, str]:
        """The names of those enrolled first, by id."""
        return dict(
            self._database.query("SELECT id, name FROM people ORDER BY rowid LIMIT ?", limit)
        )

    def erased_ids(self) -> frozenset[str]:
        return frozenset(row[0] for row in self._database.query("SELECT person FROM erased"))

    def _is_full(self) -> bool:
        # Counting reads a whole index, so the highest row number is asked first.
        [(highest,)] = self._database.query("SELECT coalesce(max(rowid), 0) FROM people")
        return bool(highest >= MOST_PEOPLE and self.count() >= MOST_PEOPLE)

    def _one(self, column: str, value: str) -> Person | None:
        rows = self._database.query(f"{_SELECT} WHERE {column} = ?", value)
        return _person(rows[0]) if rows else None


def _person(row: tuple[Any, ...]) -> Person:
    person_id, name, created, suspended, groups, first, last, pin_hash, samples = row
    first, last = first and date.fromisoformat(first), last and date.fromisoformat(last)
    groups = tuple(msgspec.json.decode(groups))
    return Person(person_id, name, created, bool(suspended), groups, first, last, pin_hash, samples)
