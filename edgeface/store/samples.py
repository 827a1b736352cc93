"""Each member's face crops, and the cache of templates made from them."""

import hashlib
import sqlite3
import struct
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from edgeface.errors import PhotoError
from edgeface.events import timestamp
from edgeface.store.database import Database

MOST_SAMPLES_EACH = 100
_POINTS = struct.Struct("<12f")
_BATCH = 1000
# Until someone who enrolled themselves is approved, no search may find them.
_PENDING = """(SELECT id FROM samples WHERE person IN (
    SELECT person FROM person_keys WHERE kind = 'state' AND key = 'pending'))"""
_SEARCHED = f"FROM templates WHERE model = ? AND sample NOT IN {_PENDING}"
_TEMPLATES = f"SELECT sample, person, vector {_SEARCHED}"
_IN_ORDER = "ORDER BY origin = 'learned', id"
_DELETE = "DELETE FROM samples WHERE person = ? AND digest = ?"
_VERSIONS = """SELECT * FROM (SELECT person, digest, version FROM samples WHERE origin != 'learned'
    UNION ALL SELECT * FROM deleted_photos)"""

Origin = Literal["photo", "camera", "learned"]
TemplateRow = tuple[int, str, bytes]  # The sample's id, the person's id and the vector.


class Sample(NamedTuple):
    jpeg: bytes
    points: bytes  # Six (x, y) pairs of little-endian float32, in the crop's pixels.

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.jpeg).hexdigest()[:32]

    def is_sound(self, digest: str) -> bool:
        has_points = len(self.points) == _POINTS.size
        is_near = has_points and all(abs(value) < 1000 for value in _POINTS.unpack(self.points))
        return is_near and digest == self.digest


class PhotoInfo(NamedTuple):
    """A stored sample, without its picture."""

    digest: str
    origin: Origin
    added: str  # Empty for one from before this was kept.


class SharedPhoto(msgspec.Struct, frozen=True, omit_defaults=True):
    """An enrolled sample as doors exchange it. The higher version wins."""

    version: Annotated[int, Meta(ge=1, le=2**31)]  # Odd while it exists, even once it is deleted.
    jpeg: bytes = b""
    points: bytes = b""
    origin: Literal["photo", "camera"] = "photo"
    added: Annotated[str, Meta(max_length=40)] = ""
    face_erasures: Annotated[int, Meta(ge=0, le=2**31)] = 0  # The person's count when it was added.


class Samples:
    """Enrolled samples are shared with the site. Learned ones never leave this door."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        person_id: str,
        sample: Sample,
        templates: Mapping[str, bytes],
        origin: Origin = "photo",
    ) -> bool:
        """False if the person already has this very sample. Templates are keyed by model."""
        with self._database.revising() as connection:
            photos = self.photos(person_id)
            if sample.digest in (photo.digest for photo in photos):
                return False
            if (
                origin != "learned"
                and sum(p.origin != "learned" for p in photos) >= MOST_SAMPLES_EACH
            ):
                raise PhotoError("too_many", f"this person already has {MOST_SAMPLES_EACH} photos")
            version = self._version(person_id, sample.digest) + 1
            added = timestamp(datetime.now(UTC))
            row = (origin, added, version, self._face_erasures(person_id))
            sample_id = self._insert(connection, person_id, sample, row)
            for model, vector in templates.items():
                self.cache(model, {sample_id: vector})
        return True

    def delete(self, person_id: str, digest: str) -> None:
        """Learned views go with any enrolled photo, which may have been what vouched for them."""
        with self._database.revising() as connection:
            if photo := self.shared(person_id, digest):
                self.merge(person_id, digest, SharedPhoto(photo.version + photo.version % 2))
            connection.execute(_DELETE, (person_id, digest))

    def delete_outdated(self, person_id: str) -> None:
        """Those from before the person last had their face erased."""
        with self._database.writing():
            sql = "SELECT digest FROM samples WHERE person = ? AND face_erasures < ?"
            for (digest,) in self._database.query(sql, person_id, self._face_erasures(person_id)):
                self.delete(person_id, digest)

    def merge(self, person_id: str, digest: str, photo: SharedPhoto) -> None:
        """With no limit on their number, since all doors must end up alike."""
        with self._database.writing():
            if photo.version % 2 and photo.face_erasures < self._face_erasures(person_id):
                photo = SharedPhoto(photo.version + 1)
            if photo.version <= self._version(person_id, digest):
                return
            with self._database.revising() as connection:
                was_there = connection.execute(_DELETE, (person_id, digest)).rowcount
                if photo.version % 2:
                    row = (photo.origin, photo.added, photo.version, photo.face_erasures)
                    self._insert(connection, person_id, Sample(photo.jpeg, photo.points), row)
                    return
                connection.execute(
                    "REPLACE INTO deleted_photos VALUES (?, ?, ?)",
                    (person_id, digest, photo.version),
                )
                if was_there:
                    sql = "DELETE FROM samples WHERE person = ? AND origin = 'learned'"
                    connection.execute(sql, (person_id,))

    def shared(self, person_id: str, digest: str) -> SharedPhoto | None:
        rows = self._database.query(
            """SELECT version, jpeg, points, origin, added, face_erasures FROM samples
                WHERE person = ? AND digest = ? AND origin != 'learned'""",
            person_id,
            digest,
        )
        if rows:
            return SharedPhoto(*rows[0])
        return SharedPhoto(version) if (version := self._version(person_id, digest)) else None

    def versions(self, person_id: str | None = None) -> list[tuple[str, str, int]]:
        """The person, digest and version of each enrolled photo, deleted ones too."""
        if person_id is None:
            return self._database.query(_VERSIONS)
        return self._database.query(f"{_VERSIONS} WHERE person = ?", person_id)

    def photos(self, person_id: str) -> list[PhotoInfo]:
        """Enrolled ones first. A photo's number is its place here."""
        sql = f"SELECT digest, origin, added FROM samples WHERE person = ? {_IN_ORDER}"
        return [PhotoInfo(*row) for row in self._database.query(sql, person_id)]

    def of(self, person_id: str) -> dict[int, Sample]:
        sql = f"SELECT id, jpeg, points FROM samples WHERE person = ? {_IN_ORDER}"
        return {row[0]: Sample(*row[1:]) for row in self._database.query(sql, person_id)}

    def picture(self, person_id: str, number: int) -> bytes | None:
        sql = f"SELECT jpeg FROM samples WHERE person = ? {_IN_ORDER} LIMIT 1 OFFSET ?"
        return next((row[0] for row in self._database.query(sql, person_id, number)), None)

    def _version(self, person_id: str, digest: str) -> int:
        rows = self._database.query(
            f"{_VERSIONS} WHERE person = ? AND digest = ?", person_id, digest
        )
        return int(rows[0][2]) if rows else 0

    def _face_erasures(self, person_id: str) -> int:
        sql = "SELECT json_extract(value, '$.face_erasures') FROM people WHERE id = ?"
        return next((row[0] for row in self._database.query(sql, person_id)), 0)

    def _insert(
        self,
        connection: sqlite3.Connection,
        person_id: str,
        sample: Sample,
        row: tuple[object, ...],
    ) -> int:
        key = person_id, sample.digest
        connection.execute("DELETE FROM deleted_photos WHERE person = ? AND digest = ?", key)
        added = connection.execute(
            """INSERT INTO samples (person, digest, points, jpeg, origin, added, version, face_erasures)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
            (*key, sample.points, sample.jpeg, *row),
        )
        return added.lastrowid or 0

    def without_template(self, model: str, limit: int) -> dict[int, Sample]:
        rows = self._database.query(
            """SELECT id, jpeg, points FROM samples WHERE id IN (
                SELECT id FROM samples WHERE NOT EXISTS (
                    SELECT 1 FROM templates WHERE sample = samples.id AND model = ?) LIMIT ?)""",
            model,
            limit,
        )
        return {row[0]: Sample(*row[1:]) for row in rows}

    def cache(self, model: str, vectors: Mapping[int, bytes]) -> None:
        """Samples that were erased meanwhile are passed over."""
        with self._database.revising() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO templates SELECT id, ?, person, ? FROM samples WHERE id = ?",
                [(model, vector, sample_id) for sample_id, vector in vectors.items()],
            )

    def count(self) -> int:
        """Of those that are searched."""
        sql = f"SELECT (SELECT count(*) FROM samples) - count(*) FROM {_PENDING}"
        return int(self._database.query(sql)[0][0])

    def census(self, model: str) -> tuple[int, int]:
        """The count and the sum of the sample ids that have templates: a cheap fingerprint."""
        sql = f"SELECT count(*), total(sample) {_SEARCHED}"
        count, total = self._database.query(sql, model)[0]
        return count, int(total)

    def with_template(self, model: str) -> list[int]:
        sql = f"SELECT json_group_array(sample) {_SEARCHED}"
        return msgspec.json.decode(self._database.query(sql, model)[0][0], type=list[int])

    def learned(self) -> set[int]:
        sql = "SELECT id FROM samples INDEXED BY samples_by_origin WHERE origin = 'learned'"
        return {row[0] for row in self._database.query(sql)}

    def cached(self, person_id: str, model: str) -> list[tuple[int, Origin, bytes | None]]:
        """The id, origin and template, if it has been made, of each of a person's samples."""
        sql = """SELECT id, origin, vector FROM samples
            LEFT JOIN templates ON sample = id AND model = ? WHERE samples.person = ?"""
        return self._database.query(sql, model, person_id)

    def drop_superseded(self, model: str) -> None:
        """Templates of this matcher's other models, and format 1's, whose keys name no matcher."""
        where = "model != ?1 AND (model GLOB ?2 OR model NOT GLOB '*:*')"
        keys = model, model.partition(":")[0] + ":*"
        # In short writes, so that the journal never waits long behind a large gallery.
        sql = f"SELECT rowid FROM templates WHERE {where}"
        rows = self._database.query(sql, *keys)
        for start in range(0, len(rows), _BATCH):
            with self._database.writing() as connection:
                connection.executemany(
                    f"DELETE FROM templates WHERE {where} AND rowid = ?3",
                    [(*keys, *row) for row in rows[start : start + _BATCH]],
                )

    def templates(self, model: str) -> Iterator[list[TemplateRow]]:
        """In batches. Call it inside `Database.reading`."""
        sql, after = f"{_TEMPLATES} AND sample > ? ORDER BY sample LIMIT {_BATCH}", 0
        while rows := self._database.query(sql, model, after):
            yield rows
            after = rows[-1][0]

    def templates_of(self, model: str, sample_ids: Sequence[int]) -> Iterator[list[TemplateRow]]:
        sql = f"{_TEMPLATES} AND sample IN (SELECT value FROM json_each(?))"
        for start in range(0, len(sample_ids), _BATCH):
            yield self._database.query(sql, model, str(list(sample_ids[start : start + _BATCH])))
