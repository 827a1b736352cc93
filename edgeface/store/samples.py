"""Each member's face crops, and the cache of templates made from them."""

import hashlib
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from edgeface.errors import PhotoError
from edgeface.store.database import Database

MOST_SAMPLES_EACH = 100
_POINTS = struct.Struct("<12f")
_BATCH = 1000
_TEMPLATES = "SELECT sample, person, vector FROM templates WHERE model = ?"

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


class Samples:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person_id: str, sample: Sample, templates: Mapping[str, bytes]) -> bool:
        """False if the person already has this very sample. Templates are keyed by model."""
        with self._database.revising():
            digests = self._database.query("SELECT digest FROM samples WHERE person = ?", person_id)
            if (sample.digest,) in digests:
                return False
            if len(digests) >= MOST_SAMPLES_EACH:
                raise PhotoError("too_many", f"this person already has {MOST_SAMPLES_EACH} photos")
            sample_id = self.take_in(person_id, sample)
            for model, vector in templates.items():
                self.cache(model, {sample_id: vector})
        return True

    def take_in(self, person_id: str, sample: Sample) -> int:
        """With no limit, since all doors must end up alike. Returns the id, if the sample is new."""
        with self._database.revising() as connection:
            added = connection.execute(
                "INSERT OR IGNORE INTO samples (person, digest, points, jpeg) VALUES (?, ?, ?, ?)",
                (person_id, sample.digest, sample.points, sample.jpeg),
            )
        return added.lastrowid or 0

    def of(self, person_id: str) -> dict[int, Sample]:
        sql = "SELECT id, jpeg, points FROM samples WHERE person = ? ORDER BY id"
        return {row[0]: Sample(*row[1:]) for row in self._database.query(sql, person_id)}

    def picture(self, person_id: str, number: int) -> bytes | None:
        sql = "SELECT jpeg FROM samples WHERE person = ? ORDER BY id LIMIT 1 OFFSET ?"
        return next((row[0] for row in self._database.query(sql, person_id, number)), None)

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
        return int(self._database.query("SELECT count(*) FROM samples")[0][0])

    def census(self, model: str) -> tuple[int, int]:
        """The count and the sum of the sample ids that have templates: a cheap fingerprint."""
        sql = "SELECT count(*), total(sample) FROM templates WHERE model = ?"
        count, total = self._database.query(sql, model)[0]
        return count, int(total)

    def with_template(self, model: str) -> list[int]:
        sql = "SELECT json_group_array(sample) FROM templates WHERE model = ?"
        return msgspec.json.decode(self._database.query(sql, model)[0][0], type=list[int])

    def templates(self, model: str, after: int) -> Iterator[list[TemplateRow]]:
        """In batches. Call it inside `Database.reading`."""
        sql = f"{_TEMPLATES} AND sample > ? ORDER BY sample LIMIT {_BATCH}"
        while rows := self._database.query(sql, model, after):
            yield rows
            after = rows[-1][0]

    def templates_of(self, model: str, sample_ids: Sequence[int]) -> Iterator[list[TemplateRow]]:
        sql = f"{_TEMPLATES} AND sample IN (SELECT value FROM json_each(?))"
        for start in range(0, len(sample_ids), _BATCH):
            yield self._database.query(sql, model, str(list(sample_ids[start : start + _BATCH])))
