"""The gallery as records that doors can merge in any order, any number of times, and still agree.

The latest edit of each field wins, samples are only ever added, and an erasure beats everything.
"""

import hashlib
import time
from collections.abc import Iterable
from typing import Any

import msgspec

from edgeface.store.database import Database
from edgeface.store.groups import Group, Groups
from edgeface.store.people import MOST_NAME_CHARACTERS, People, Person, name_key
from edgeface.store.samples import Sample, Samples

Fields = dict[str, tuple[int, Any]]  # For each field: when it was last set, and to what.
_PERSON_FIELDS = ("name", "created", "suspended", "groups", "valid_from", "valid_until", "pin_hash")


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Keys are person/ID, group/NAME and sample/ID/DIGEST."""

    key: str
    fields: Fields = {}
    erased: bool = False
    sample: tuple[bytes, bytes] | None = None

    @property
    def kind(self) -> str:
        return self.key.partition("/")[0]

    @property
    def person_id(self) -> str:
        return self.key.split("/")[1]

    def fingerprint(self) -> bytes:
        return _fingerprint(
            b"erased" if self.erased else _encode(self.fields) if self.fields else b""
        )


def _encode(fields: Fields) -> bytes:
    return msgspec.json.encode(fields, order="sorted")


def _fingerprint(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=12).digest()


def _stand_in(name: str, person_id: str) -> str:
    """For the later of two people whom different doors gave one name."""
    return f"{name[: MOST_NAME_CHARACTERS - 20].rstrip()} ({person_id})"


class Shared:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._people, self._groups = People(database), Groups(database)
        self._noted_revision = -1

    def note_local_edits(self) -> None:
        """Stamp whatever differs from what the site last agreed on."""
        if self._database.revision() == self._noted_revision:
            return
        self._noted_revision = -1
        with self._database.writing():
            agreed = self._all_fields()
            current: dict[str, dict[str, Any]] = {
                key: {"schedule": None} for key in agreed if key.startswith("group/")
            }
            current |= {
                f"group/{name_key(g.name)}": msgspec.to_builtins(g) for g in self._groups.all()
            }
            for person in self._people.all():
                values = msgspec.json.decode(msgspec.json.encode(person))
                current[f"person/{person.id}"] = {field: values[field] for field in _PERSON_FIELDS}
            for key, values in current.items():
                self._stamp(key, agreed.get(key, {}), values)
            self._noted_revision = self._database.revision()

    def fingerprints(self) -> dict[str, bytes]:
        with self._database.reading():
            query, plain, erased = self._database.query, _fingerprint(b""), _fingerprint(b"erased")
            prints = {key: _fingerprint(fields) for key, fields in query("SELECT * FROM shared")}
            prints |= {f"person/{person_id}": erased for person_id in self._people.erased_ids()}
            samples = query("SELECT person, digest FROM samples")
        return prints | {f"sample/{person_id}/{digest}": plain for person_id, digest in samples}

    def record(self, key: str) -> Record | None:
        """None for a sample that is not here."""
        if key.startswith("sample/"):
            sql = "SELECT jpeg, points FROM samples WHERE person = ? AND digest = ?"
            rows = self._database.query(sql, *key.split("/")[1:])
            return Record(key, sample=rows[0]) if rows else None
        fields = self._fields(key)
        return Record(key, fields, erased=not fields)

    def merge(self, records: Iterable[Record]) -> list[Record]:
        """Returns the samples whose person has not arrived yet."""
        early = []
        with self._database.writing():
            self.note_local_edits()
            erased = set(self._people.erased_ids())
            for record in sorted(records, key=lambda record: (not record.erased, record.kind)):
                if record.kind == "group":
                    self._merge_group(record)
                elif record.person_id in erased:
                    continue
                elif record.erased:
                    self._people.delete(record.person_id)
                    erased.add(record.person_id)
                elif record.sample is None:
                    self._merge_person(record)
                elif self._people.with_id(record.person_id):
                    Samples(self._database).take_in(record.person_id, Sample(*record.sample))
                else:
                    early.append(record)
            self._restore_freed_names()
            revision = self._database.revision()
        self._noted_revision = revision
        return early

    def _stamp(self, key: str, agreed: Fields, values: dict[str, Any]) -> None:
        if "name" in agreed and values.get("name") == _stand_in(
            agreed["name"][1], key.split("/")[1]
        ):
            del values["name"]
        # Never earlier than what it replaces, so an edit wins even on a door whose clock is behind.
        edits = {
            field: (max(time.time_ns() // 1_000_000, agreed.get(field, (0, None))[0] + 1), value)
            for field, value in values.items()
            if field not in agreed or agreed[field][1] != value
        }
        if edits:
            self._keep(key, agreed | edits)

    def _newer_values(self, record: Record) -> dict[str, Any] | None:
        ours = self._fields(record.key)
        merged = ours | {
            field: theirs
            for field, theirs in record.fields.items()
            if field not in ours
            or (theirs[0], repr(theirs[1])) > (ours[field][0], repr(ours[field][1]))
        }
        if merged == ours:
            return None
        self._keep(record.key, merged)
        return {field: value for field, (_, value) in merged.items()}

    def _merge_group(self, record: Record) -> None:
        if values := self._newer_values(record):
            with self._database.revising() as connection:
                connection.execute(
                    "DELETE FROM groups WHERE name_key = ?", (record.key.partition("/")[2],)
                )
                if values["schedule"] is not None:
                    self._groups.save(msgspec.convert(values, Group))

    def _merge_person(self, record: Record) -> None:
        if values := self._newer_values(record):
            self._save(msgspec.convert(values | {"id": record.person_id}, Person))

    def _save(self, person: Person) -> None:
        holder = self._people.named(person.name)
        if holder and holder.id != person.id:
            if (holder.created, holder.id) < (person.created, person.id):
                person = person.changed(name=_stand_in(person.name, person.id))
            else:
                self._people.save(holder.changed(name=_stand_in(holder.name, holder.id)))
        self._people.save(person)

    def _restore_freed_names(self) -> None:
        sql = "SELECT id FROM people WHERE name LIKE '% (' || id || ')' ORDER BY created, id"
        for (person_id,) in self._database.query(sql):
            name = self._fields(f"person/{person_id}")["name"][1]
            if not self._people.named(name):
                self._people.change(person_id, name=name)

    def _all_fields(self) -> dict[str, Fields]:
        decode = msgspec.json.Decoder(Fields).decode
        return {key: decode(fields) for key, fields in self._database.query("SELECT * FROM shared")}

    def _fields(self, key: str) -> Fields:
        rows = self._database.query("SELECT fields FROM shared WHERE key = ?", key)
        return msgspec.json.decode(rows[0][0], type=Fields) if rows else {}

    def _keep(self, key: str, fields: Fields) -> None:
        with self._database.revising() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO shared VALUES (?, ?)", (key, _encode(fields))
            )
