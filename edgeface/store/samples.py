"""Each member's face crops, and the cache of templates made from them."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from edgeface.errors import PhotoError
from edgeface.store.database import Database

MOST_SAMPLES_EACH = 100


class Sample(NamedTuple):
    jpeg: bytes
    points: bytes  # Six (x, y) pairs of little-endian float32, in the crop's pixels.

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.jpeg).hexdigest()[:32]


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

    def census(self, model: str, up_to: int = 1 << 62) -> tuple[int, int]:
        """The count and the sum of the sample ids that have templates: a cheap fingerprint."""
        sql = "SELECT count(*), total(sample) FROM templates WHERE model = ? AND sample <= ?"
        count, total = self._database.query(sql, model, up_to)[0]
        return count, int(total)

    def templates(self, model: str, after: int = 0) -> Iterator[list[tuple[int, str, bytes]]]:
        """Batches of sample id, person id and vector. Call it inside `Database.reading`."""
        sql = """SELECT sample, person, vector FROM templates WHERE sample > ? AND model = ?
            ORDER BY sample LIMIT 2000"""
        while rows := self._database.query(sql, after, model):
            yield rows
            after = rows[-1][0]
