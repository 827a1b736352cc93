"""A door's unlocked hours, which begin only once a member has come in during them."""

import functools
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

import msgspec

from edgeface.access.schedule import stored_schedule

_MINUTE = timedelta(minutes=1)
_MOST_MINUTES = 24 * 60  # Even hours that never end need someone to come each day.


class Opening(msgspec.Struct, frozen=True):
    """From a member's grant to the end of those hours, in seconds since 1970."""

    since_s: float = 0
    until_s: float = 0

    def covers(self, time_s: float) -> bool:
        return self.since_s <= time_s < self.until_s


def opening_from(local: datetime, schedule: str, is_holiday: Callable[[date], bool]) -> Opening:
    """For a member who is granted at `local`. Outside the hours, it is empty."""
    is_holiday = functools.cache(is_holiday)
    zone, end = local.tzinfo, local.astimezone(UTC).replace(second=0, microsecond=0)
    for _ in range(_MOST_MINUTES):
        if not is_open_hour(end.astimezone(zone), schedule, is_holiday):
            break
        end += _MINUTE
    return Opening(local.timestamp(), end.timestamp())


def is_open_hour(local: datetime, schedule: str, is_holiday: Callable[[date], bool]) -> bool:
    """Unlike a group's hours, these rest on a holiday whatever they say."""
    return not is_holiday(local.date()) and stored_schedule(schedule).allows(local)
