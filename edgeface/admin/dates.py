"""Reads dates as people write them, and the limits of someone's access, which may have a time."""

import functools
import re
from datetime import UTC, date, datetime, tzinfo
from zoneinfo import ZoneInfo

from edgeface.errors import EdgefaceError

_MOST_CHARACTERS = 60
# They differ in every part, and so expose the parts that a text leaves out.
_DEFAULTS = (datetime(2001, 1, 1, 0), datetime(2002, 3, 3, 1))


def read_date(text: str, day_first: bool | None = None) -> date:
    """A whole day."""
    day = read_limit(text, None, day_first)
    if isinstance(day, datetime):
        raise EdgefaceError(f'"{text}" has a time. Give only the day, as in 2027-01-31.')
    return day


@functools.lru_cache(maxsize=4096)
def read_limit(text: str, zone: str | None, day_first: bool | None = None) -> date:
    """A date, or a datetime on the site's clock. Text that could mean two days is refused."""
    if re.match(r"\d{4}", text):
        orders = [False]
    elif day_first is None and not re.match(r"\d\d?\. ?\d\d?\.", text):
        orders = [False, True]
    else:
        orders = [day_first is not False]  # Dates with dots put the day first everywhere.
    try:
        readings = sorted({on_site_clock(_read(text, first), zone) for first in orders})
    except (ValueError, OverflowError) as error:
        raise EdgefaceError(
            f'"{text[:_MOST_CHARACTERS]}" is not a whole date. '
            "Write it as 2027-01-31 or 2027-01-31T17:00."
        ) from error
    if len(readings) > 1:
        raise EdgefaceError(
            f'"{text}" could be {" or ".join(map(limit_text, readings))}. Write it so.'
        )
    return readings[0]


def on_site_clock(limit: date, zone: str | None) -> date:
    if isinstance(limit, datetime) and limit.tzinfo:
        return limit.astimezone(ZoneInfo(zone) if zone else None).replace(tzinfo=None)
    return limit


def limit_text(limit: date) -> str:
    if not isinstance(limit, datetime):
        return limit.isoformat()
    return limit.isoformat(" ", "seconds" if limit.second else "minutes")


def _read(text: str, day_first: bool) -> date:
    from dateutil import parser, tz  # Most commands read no date.

    if len(text) > _MOST_CHARACTERS or not re.search(r"(?<!\d)(19|2\d)\d\d", text):
        raise ValueError("no year")
    if re.search(r"(?i)(utc|gmt) ?[+-]", text):  # Programs disagree on the sign of these.
        raise _unclear_zone(text)

    def zone(name: str | None, offset_s: int | None) -> tzinfo | None:
        if name and offset_s is None:
            raise _unclear_zone(text)
        return None if offset_s is None else tz.tzoffset(None, offset_s) if offset_s else UTC

    one, other = (
        parser.parse(text, default=d, dayfirst=day_first, tzinfos=zone) for d in _DEFAULTS
    )
    if one.date() != other.date():
        raise ValueError("incomplete")
    return one.replace(microsecond=0) if one.hour == other.hour else one.date()


def _unclear_zone(text: str) -> EdgefaceError:
    return EdgefaceError(
        f'The zone in "{text}" is unclear. Leave it out for the site\'s own, or write it as +01:00.'
    )
