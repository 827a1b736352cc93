"""The members: finding them, and erasing them."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta

from edgeface.config import PlainWord
from edgeface.store.edits import Fields
from edgeface.store.names import search_key
from edgeface.store.table import Table, decoder_of
from edgeface.store.thing import DayOrTime, Stricter, Thing, end_of, in_all, newest_set, start_of

MOST_PEOPLE = 100_000
_MOST_WORDS = 8

Card = Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,39}\Z")]  # In decimal, with no leading zeros.
Number = Annotated[str, Meta(pattern=r"^[0-9]{1,12}\Z")]
ExternalId = Annotated[str, Meta(min_length=1, max_length=200)]
KeyKind = Literal["group", "card", "number", "external_id", "state"]

# For each table that names people outside their own row: the column, and what erasure does there.
TRACES = {
    "events": ("person", "person = NULL, name = NULL, score = NULL"),
    "audit": ("subject", "name = NULL, changes = '{}'"),
    "checkins": ("person", "person = NULL, note = NULL"),
    "pictures": ("person", "person = NULL, jpeg = x''"),
}


class Consent(msgspec.Struct, frozen=True):
    """That a person agreed to their face being used."""

    time: Annotated[str, Meta(max_length=40)]
    recorded_by: Annotated[str, Meta(max_length=400)]
    text: Annotated[str, Meta(max_length=5000)] = ""  # What they agreed to, or where it is filed.


class Person(Thing, frozen=True):
    """A member. Their rights come only from their groups."""

    KIND = "person"
    STRICTER: ClassVar[Mapping[str, Stricter]] = {
        "suspended": any,
        "pending": any,
        "group_ids": in_all,
        "valid_from": lambda limits: max(limits, key=start_of),
        "valid_until": lambda limits: min(limits, key=end_of),
        "pin_hash": newest_set,
        "cards": in_all,
        "number": lambda numbers: None if None in numbers else numbers[-1],
        "face_erasures": max,
    }
    SECRETS = ("pin_hash",)
    DERIVED = ("groups", "samples")

    created: str = ""
    suspended: bool = False
    pending: bool = False  # They enrolled themselves, and await approval.
    group_ids: Annotated[tuple[PlainWord, ...], Meta(max_length=1000)] = ()
    valid_from: DayOrTime | None = None
    valid_until: DayOrTime | None = None  # A bare date is the last day on which they may enter.
    pin_hash: str | None = None
    cards: Annotated[tuple[Card, ...], Meta(max_length=20)] = ()
    number: Number | None = None  # Typed before the PIN, in place of showing a face.
    external_id: ExternalId | None = None  # Their id in a membership system.
    consent: Consent | None = None
    face_erasures: int = 0  # Photos taken before the latest are deleted wherever they turn up.
    groups: tuple[str, ...] = ()  # The names of `group_ids`.
    samples: int = 0  # Enrolled photos, without learned views.

    def public(self) -> dict[str, Any]:
        """What may be shown or printed."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        del fields["removed"], fields["face_erasures"]
        return {"person": fields.pop("id"), "has_pin": bool(fields.pop("pin_hash"))} | fields


class People(Table[Person]):
    """An erased person leaves only their id. The id of a merged one leads to whom they became."""

    kind = Person
    TABLE = "people"
    MOST = MOST_PEOPLE
    MISSING = 'Nobody is enrolled as "{}".'

    def all(
        self, search: str = "", limit: int = -1, offset: int = 0, group_id: str | None = None
    ) -> list[Person]:
        """Each word of `search` must be somewhere in the name."""
        condition, values = _matching(search, group_id)
        return self._select(
            f"{condition} ORDER BY search_key, id LIMIT ? OFFSET ?", *values, limit, offset
        )

    def count(self, search: str = "", group_id: str | None = None) -> int:
        condition, values = _matching(search, group_id)
        sql = f"SELECT count(*) FROM people WHERE {condition}"
        return int(self._database.query(sql, *values)[0][0])

    def with_id(self, thing_id: str, even_removed: bool = False) -> Person | None:
        return super().with_id(thing_id) or super().with_id(self.survivor(thing_id))

    def holding(self, kind: KeyKind, key: str) -> list[Person]:
        """Doors that had not met may each have given out one card, number or external id."""
        holders = "SELECT person FROM person_keys WHERE kind = ? AND key = ?"
        return self._select(f"id IN ({holders}) ORDER BY id", kind, key)

    def earliest(self, limit: int) -> dict[str, str]:
        """The names of those enrolled first, by id."""
        sql = "SELECT id, json_extract(value, '$.name') FROM people ORDER BY rowid LIMIT ?"
        return dict(self._database.query(sql, limit))

    def namesakes(self) -> list[list[str]]:
        """The ids of each set of people who share a name."""
        sql = "SELECT group_concat(id) FROM people GROUP BY name_key HAVING count(*) > 1"
        return [sorted(ids.split(",")) for (ids,) in self._database.query(sql)]

    def store(self, thing_id: str, fields: Fields) -> Person:
        with self._database.writing() as connection:
            person = super().store(thing_id, fields)
            keys = [("number", person.number), ("external_id", person.external_id)]
            keys += [("group", group) for group in person.group_ids]
            keys += [("state", "pending")] * person.pending
            keys += [("card", card) for card in person.cards]
            connection.execute("DELETE FROM person_keys WHERE person = ?", (thing_id,))
            connection.executemany(
                "INSERT OR IGNORE INTO person_keys VALUES (?, ?, ?)",
                [(kind, key, thing_id) for kind, key in keys if key],
            )
        return person

    def delete(self, person_id: str, dropped_with: bytes | None = None) -> None:
        """With their pictures, and their name wherever it stands. `Database.scrub` must follow.

        `dropped_with` marks someone whom a restore left out, who may come back: see `Replica`.
        """
        with self._database.revising() as connection:
            connection.execute("DELETE FROM people WHERE id = ?", (person_id,))
            connection.execute("DELETE FROM deleted_photos WHERE person = ?", (person_id,))
            connection.execute("REPLACE INTO erased VALUES (?, ?)", (person_id, dropped_with))
            for table, (column, forgetting) in TRACES.items():
                connection.execute(
                    f"UPDATE {table} SET {forgetting} WHERE {column} = ?", (person_id,)
                )

    def erased_ids(self) -> frozenset[str]:
        return frozenset(row[0] for row in self._database.query("SELECT person FROM erased"))

    def merged_ids(self) -> frozenset[str]:
        """Ids that now lead to another."""
        rows = self._database.query("SELECT person FROM merged UNION SELECT twin FROM merged")
        return frozenset(each for (each,) in rows if self.survivor(each) != each)

    def aliases(self, person_id: str) -> list[str]:
        """Every id that this person has had. They go by the first."""
        rows = self._database.query(
            """WITH RECURSIVE same (id) AS (SELECT ?
                UNION SELECT twin FROM merged JOIN same ON person = id
                UNION SELECT person FROM merged JOIN same ON twin = id)
            SELECT id FROM same ORDER BY id""",
            person_id,
        )
        return [alias for (alias,) in rows]

    def survivor(self, person_id: str) -> str:
        return self.aliases(person_id)[0]

    def id_to_keep(self, person_id: str) -> str | None:
        """For a row that arrives late: the id that they go by now, or None if they are erased."""
        survivor = self.survivor(person_id)
        is_erased = self._database.query("SELECT 1 FROM erased WHERE person = ?", survivor)
        return None if is_erased else survivor

    def _select(self, condition: str, *values: Any) -> list[Person]:
        photos = "SELECT count(*) FROM samples WHERE person = people.id AND origin != 'learned'"
        rows = self._database.query(
            f"SELECT value, ({photos}) FROM people WHERE {condition}", *values
        )
        decode, people = decoder_of(Person).decode, []
        names: dict[tuple[str, ...], tuple[str, ...]] = {}  # Most people share their groups.
        for value, count in rows:
            person = decode(value)
            if person.group_ids not in names:
                names[person.group_ids] = self._group_names(person.group_ids)
            people.append(person.changed(samples=count, groups=names[person.group_ids]))
        return people

    def _group_names(self, group_ids: tuple[str, ...]) -> tuple[str, ...]:
        sql = f"""SELECT json_extract(value, '$.name') FROM groups
            WHERE id IN ({", ".join("?" * len(group_ids))}) AND NOT removed"""
        return tuple(sorted(name for (name,) in self._database.query(sql, *group_ids)))


def _matching(search: str, group_id: str | None) -> tuple[str, list[str]]:
    words = search_key(search.encode(errors="replace").decode()).split()[:_MOST_WORDS]
    terms = ["instr(search_key, ?)"] * len(words)
    if group_id:
        # The plus keeps SQLite on the index of names, so that it reads and sorts no rows.
        terms.append("+id IN (SELECT person FROM person_keys WHERE kind = 'group' AND key = ?)")
    return " AND ".join(terms) or "1", [*words, group_id] if group_id else words
