"""Counts the log's events, for the overview."""

import itertools
from datetime import date, datetime, time, timedelta, tzinfo

from edgeface.events import EventType, timestamp
from edgeface.store.database import Database


def count_by_hour(database: Database, type: EventType, day: date, zone: tzinfo | None) -> list[int]:
    """For each of the 24 hours on the site's clock, whatever daylight saving does to them."""
    midnight = datetime.combine(day, time.min, zone)
    edges = [timestamp(midnight + timedelta(hours=hour)) for hour in range(25)]
    sql = "SELECT count(*) FROM events WHERE type = ? AND time >= ? AND time < ?"
    return [database.query(sql, type, *span)[0][0] for span in itertools.pairwise(edges)]
