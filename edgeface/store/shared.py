"""The gallery as records that doors can merge in any order, any number of times, and still agree.

The latest edit of each field wins, samples are only ever added, and an erasure beats everything.
"""

import time
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.store.database import Database, StorageError
from edgeface.store.groups import Group, Groups
from edgeface.store.people import MOST_NAME_CHARACTERS, People, Person, name_key
from edgeface.store.records import PERSON_FIELDS, Fields, Record, encode_fields, fingerprint_of
from edgeface.store.samples import Sample, Samples


def _stand_in(name: str, person_id: str) -> str:
    """For the later of two people whom different doors gave one name."""
    return f"{name[: MOST_NAME_CHARACTERS - 20].rstrip()} ({person_id})"


class Shared:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._people, self._groups = People(database), Groups(database)
        self._noted_revision = -1
        self.refused: dict[str, str] = {}  # Why, for each record that the last merge passed over.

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
                current[f"person/{person.id}"] = {field: values[field] for field in PERSON_FIELDS}
            for key, values in current.items():
                self._stamp(key, agreed.get(key, {}), values)
            self._noted_revision = self._database.revision()

    def fingerprints(self) -> dict[str, bytes]:
        with self._database.reading():
            query, plain, erased = (
                self._database.query,
                fingerprint_of(b""),
                fingerprint_of(b"erased"),
            )
            prints = {key: fingerprint_of(fields) for key, fields in query("SELECT * FROM shared")}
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
        early, self.refused = [], {}
        with self._database.writing():
            self.note_local_edits()
            erased = set(self._people.erased_ids())
            for record in sorted(records, key=lambda record: (not record.erased, record.kind)):
                if record.kind == "group":
                    self._attempt(self._merge_group, record)
                elif record.person_id in erased:
                    continue
                elif record.erased:
                    self._people.delete(record.person_id)
                    erased.add(record.person_id)
                elif record.sample is None:
                    self._attempt(self._merge_person, record)
                elif self._people.with_id(record.person_id):
                    Samples(self._database).take_in(record.person_id, Sample(*record.sample))
                else:
                    early.append(record)
            self._restore_freed_names()
            revision = self._database.revision()
        self._noted_revision = revision
        return early

    def _attempt(self, merge: Callable[[Record], None], record: Record) -> None:
        """A record that passes a limit here must not hold up the others, least of all an erasure."""
        try:
            with self._database.attempting():
                merge(record)
        except StorageError:
            raise
        except EdgefaceError as error:
            self.refused[record.key] = str(error)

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
                "INSERT OR REPLACE INTO shared VALUES (?, ?)", (key, encode_fields(fields))
            )
