"""This door's copy of the site, as records that merge in any order, any number of times.

Of edits that did not see each other the stricter stands, and an erasure beats everything.
"""

from collections.abc import Iterable, Iterator

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.store.database import Database, StorageError
from edgeface.store.edits import Fields, edited, encode_fields, fingerprint_of, merged
from edgeface.store.people import TRACES, People, Person
from edgeface.store.samples import Samples
from edgeface.store.tables import tables_of
from edgeface.store.thing import as_json
from edgeface.sync.records import Record, urgency


def rights_of(person: Person) -> bytes:
    """A fingerprint that says nothing about who they are."""
    return fingerprint_of(encode_fields(as_json([getattr(person, n) for n in Person.STRICTER])))


class Replica:
    """Gives this database's records, and takes in those of other doors and of backups."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tables = tables_of(database)
        self._people, self._samples = People(database), Samples(database)
        self.refused: dict[str, str] = {}  # Why, for each record that the last merge passed over.

    def fingerprints(self) -> dict[str, bytes]:
        """By the key of each record that is here."""
        with self._database.reading():
            prints = {
                f"{kind}/{thing_id}": fingerprint
                for kind, table in self._tables.items()
                for thing_id, fingerprint in table.fingerprints()
            }
            for person_id, digest, version in self._samples.versions():
                prints[f"photo/{person_id}/{digest}"] = b"%d" % version
            marks = self._database.query(
                """SELECT 'erased/' || person FROM erased WHERE dropped_with IS NULL
                UNION ALL SELECT 'merged/' || person || '/' || twin FROM merged"""
            )
        return prints | {key: b"" for (key,) in marks}

    def record(self, key: str) -> Record | None:
        """None for a person or a photo that is no longer here."""
        record = Record(key)
        if record.kind == "photo":
            photo = self._samples.shared(record.id, record.second)
            return Record(key, photo=photo) if photo else None
        if record.kind in self._tables:
            fields = self._tables[record.kind].fields(record.id)
            return Record(key, fields) if fields else None
        return record

    def records(self) -> Iterator[Record]:
        return filter(None, map(self.record, sorted(self.fingerprints(), key=urgency)))

    def is_gone(self, person_id: str) -> bool:
        """Nothing is kept under that id any more, here or anywhere."""
        return self._is_erased(person_id) or self._people.survivor(person_id) != person_id

    def merge(self, records: Iterable[Record]) -> list[Record]:
        """Returns the photos whose person has not arrived yet."""
        early, self.refused = [], {}
        with self._database.writing():
            for record in sorted(records, key=lambda record: urgency(record.key)):
                # One that passes a limit here must not hold up the others, least of all an erasure.
                try:
                    with self._database.attempting():
                        early += [] if self.take(record) else [record]
                except StorageError:
                    raise
                except EdgefaceError as error:
                    self.refused[record.key] = str(error)
        return early

    def take(self, record: Record) -> bool:
        """Merge one record. False for a photo whose person has not arrived yet."""
        if record.kind == "erased":
            self.erase(record.id)
        elif record.kind == "merged":
            self._join(record.id, record.second)
        elif record.photo:
            person_id = self._people.survivor(record.id)
            if not self._database.query("SELECT 1 FROM people WHERE id = ?", person_id):
                return self._is_erased(person_id)
            self._samples.merge(person_id, record.second, record.photo)
        elif outcome := self.outcome(record):
            self._store(record.kind, *outcome)
        return True

    def outcome(self, record: Record) -> tuple[str, Fields] | None:
        """The id and the fields that a thing would have once merged, unless it is erased."""
        is_person = record.kind == "person"
        thing_id = self._people.survivor(record.id) if is_person else record.id
        fields = merged(self._tables[record.kind].fields(thing_id), record.fields)
        try:
            thing = self._tables[record.kind].kind.resolve(thing_id, fields)
        except msgspec.ValidationError as error:
            raise EdgefaceError(f"it contradicts the one here ({error})") from error
        marks = "SELECT dropped_with FROM erased WHERE person = ?"
        for (rights,) in self._database.query(marks, thing_id) if is_person else ():
            if rights is None:
                return None
            # A restore dropped them, and with them whatever had been taken from them since.
            if rights != rights_of(thing):
                fields = edited(fields, {"suspended": True})
        return thing_id, fields

    def erase(self, person_id: str) -> None:
        for alias in self._people.aliases(person_id):
            if not self._is_erased(alias):
                self._people.delete(alias)

    def merge_people(self, one: Person, other: Person) -> Person:
        """They keep the groups and cards of both, and the stricter of every other limit."""
        with self._database.writing():
            self._join(one.id, other.id)
            person = self._people.get(one.id).changed(
                created=min(one.created, other.created),
                group_ids=tuple(sorted({*one.group_ids, *other.group_ids})),
                cards=tuple(sorted({*one.cards, *other.cards}))[:20],
            )
            return self._people.save(person)

    def _store(self, kind: str, thing_id: str, fields: Fields) -> None:
        if fields != self._tables[kind].fields(thing_id):
            self._tables[kind].store(thing_id, fields)
            if kind == "person":
                self._database.query("DELETE FROM erased WHERE person = ?", thing_id)
                self._samples.delete_outdated(thing_id)

    def _join(self, one: str, other: str) -> None:
        """Stamps are unique, so the edits made under either id merge as those of one person."""
        pair = max(one, other), min(one, other)
        if self._database.query("SELECT 1 FROM merged WHERE (person, twin) = (?, ?)", *pair):
            return
        with self._database.revising() as connection:
            connection.execute("INSERT INTO merged VALUES (?, ?)", pair)
            survivor, *aliases = self._people.aliases(one)
            if any(map(self._is_erased, (survivor, *aliases))):
                self.erase(survivor)
                return
            for alias in aliases:
                keys = [f"photo/{alias}/{digest}" for _, digest, _ in self._samples.versions(alias)]
                for record in list(filter(None, map(self.record, [f"person/{alias}", *keys]))):
                    self.take(record)
                connection.execute("DELETE FROM people WHERE id = ?", (alias,))
                connection.execute("DELETE FROM deleted_photos WHERE person = ?", (alias,))
                for table, (column, _) in TRACES.items():
                    connection.execute(
                        f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (survivor, alias)
                    )

    def _is_erased(self, person_id: str) -> bool:
        sql = "SELECT 1 FROM erased WHERE person = ? AND dropped_with IS NULL"
        return bool(self._database.query(sql, person_id))
