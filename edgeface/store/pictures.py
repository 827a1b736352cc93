"""One picture of each recent visit, for the review list. They never leave this data folder."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from edgeface.events import timestamp
from edgeface.store.database import Database

MOST_PICTURES = 2000  # Some 25 MB.
_COLUMNS = "seq, visit, time, device, person"
_KEPT = "length(jpeg) > 0"  # Erasure leaves an empty row.


class VisitPicture(NamedTuple):
    """A kept picture, without its content. `person` is None for an unknown visitor."""

    position: int
    visit: str
    time: str
    device: str
    person: str | None


class Pictures:
    """Capped, expiring, and erased with their person or that person's face."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, visit: str, time: str, device: str, person: str | None, jpeg: bytes) -> None:
        """Not of a member who was erased, or whose face was, while it was on its way."""
        with self._database.writing() as connection:
            connection.execute(
                """REPLACE INTO pictures (visit, time, device, person, jpeg) SELECT ?1, ?2, ?3, ?4, ?5
                WHERE ?4 IS NULL OR EXISTS (SELECT 1 FROM samples WHERE person = ?4)""",
                (visit, time, device, person, jpeg),
            )
            newest = "SELECT seq FROM pictures ORDER BY seq DESC LIMIT 1 OFFSET ?"
            connection.execute(f"DELETE FROM pictures WHERE seq <= ({newest})", (MOST_PICTURES,))

    def expire(self, now: datetime, keep_days: float) -> int:
        """Returns how many went. A clock that was wrong makes them go sooner, never later."""
        oldest, tomorrow = now - timedelta(days=keep_days), now + timedelta(days=bool(keep_days))
        with self._database.writing() as connection:
            sql = f"DELETE FROM pictures WHERE time <= ? OR time >= ? OR NOT {_KEPT}"
            return connection.execute(sql, (timestamp(oldest), timestamp(tomorrow))).rowcount

    def newest(self, limit: int, before: int | None, unknown_only: bool) -> list[VisitPicture]:
        rows = self._database.query(
            f"""SELECT {_COLUMNS} FROM pictures WHERE {_KEPT} AND (?1 IS NULL OR seq < ?1)
            AND (person IS NULL OR NOT ?2) ORDER BY seq DESC LIMIT ?3""",
            before,
            unknown_only,
            limit,
        )
        return [VisitPicture(*row) for row in rows]

    def of_visits(self, visits: Iterable[str | None]) -> dict[str, VisitPicture]:
        rows = self._database.query(
            f"""SELECT {_COLUMNS} FROM pictures
            WHERE {_KEPT} AND visit IN (SELECT value FROM json_each(?))""",
            json.dumps(list(visits)),
        )
        return {row[1]: VisitPicture(*row) for row in rows}

    def jpeg(self, visit: str) -> bytes | None:
        rows = self._database.query("SELECT jpeg FROM pictures WHERE visit = ?", visit)
        return (rows[0][0] or None) if rows else None

    def attribute(self, visit: str, person_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute("UPDATE pictures SET person = ? WHERE visit = ?", (person_id, visit))

    def delete(self, visit: str) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM pictures WHERE visit = ?", (visit,))
        self._database.scrub()

    def is_empty(self) -> bool:
        return not self._database.query("SELECT 1 FROM pictures LIMIT 1")
