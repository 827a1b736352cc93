"""Deletes old events, without letting a wrong clock pass recent ones off as old."""

import json
from collections.abc import Collection
from datetime import datetime, timedelta

from edgeface.config import JournalConfig
from edgeface.events import timestamp
from edgeface.store.clock import EARLIEST
from edgeface.store.database import Database

LONGEST_STEP = timedelta(hours=6)
_BELIEVED = "pruned_as_of"
_BATCH = 2000

# An event dated before any release, or in the future, goes when a later one is old enough to.
_OLD = "time >= :earliest AND time < :oldest"
_NOT_OWED = "NOT (unsent AND device IN (SELECT value FROM json_each(:publishing)))"
_PRUNE = f"""DELETE FROM events WHERE seq IN (
    SELECT seq FROM events INDEXED BY events_by_time WHERE (time < :earliest OR time > :future)
        AND {_NOT_OWED} AND seq < (SELECT max(+seq) FROM events WHERE {_OLD}) UNION ALL
    SELECT seq FROM events WHERE {_OLD} AND {_NOT_OWED} UNION ALL
    SELECT seq FROM (SELECT * FROM events ORDER BY time, seq LIMIT :excess) WHERE {_NOT_OWED}
    LIMIT {_BATCH})"""


class Retention:
    def __init__(self, database: Database, limits: JournalConfig) -> None:
        self._database = database
        self._limits = limits

    def believed_time(self, now: datetime, is_trusted: bool) -> datetime:
        """A clock that nothing vouches for is followed into the future one short step a call."""
        if now < EARLIEST:
            return now
        last = self._database.setting(_BELIEVED)
        if last and not is_trusted:
            now = min(now, datetime.fromisoformat(last) + LONGEST_STEP)
        self._database.set_setting(_BELIEVED, timestamp(now))
        return now

    def prune(self, now: datetime, publishing: Collection[str]) -> int:
        """Delete a batch, never an event that one of those devices owes a broker. Returns how many."""
        [(count,)] = self._database.query("SELECT count(*) FROM events")
        values = {
            "earliest": timestamp(EARLIEST) if now >= EARLIEST else "",  # A clock never set.
            "oldest": timestamp(now - timedelta(days=self._limits.keep_days)),
            "future": timestamp(now + timedelta(days=366)),
            "excess": max(count - self._limits.most_events, 0),
            "publishing": json.dumps(list(publishing)),
        }
        with self._database.writing() as connection:
            return connection.execute(_PRUNE, values).rowcount
