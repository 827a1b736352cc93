"""Weekly schedules, written as on a door sign: `Mon-Fri 08:00-18:00; Sat 22:00-02:00`."""

import functools
import re
from dataclasses import dataclass
from datetime import datetime

from edgeface.errors import EdgefaceError

ALWAYS = "always"
MOST_CHARACTERS = 1000

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_MINUTES = 24 * 60
_WEEK_MINUTES = 7 * _DAY_MINUTES
_SETS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_PERIOD = re.compile(r"([a-z][a-z, -]*?)(?: (\d\d?)[:.](\d\d)-(\d\d?)[:.](\d\d))?", re.ASCII)


@dataclass(frozen=True)
class Schedule:
    periods: tuple[tuple[int, int], ...]  # First minute of the week, and length in minutes.

    @property
    def is_always(self) -> bool:
        return self.periods == ((0, _WEEK_MINUTES),)

    def allows(self, local: datetime) -> bool:
        """By the clock on the wall, so 08:00 stays 08:00 when daylight saving starts or ends."""
        minute = local.weekday() * _DAY_MINUTES + local.hour * 60 + local.minute
        return any((minute - start) % _WEEK_MINUTES < length for start, length in self.periods)


@functools.lru_cache(maxsize=1024)
def parse_schedule(text: str) -> Schedule:
    if len(text) > MOST_CHARACTERS:
        raise EdgefaceError(f"A schedule may have at most {MOST_CHARACTERS} characters.")
    plain = re.sub(r" ?[-\u2013\u2014] ?", "-", " ".join(text.lower().split()))
    if plain == ALWAYS:
        return Schedule(((0, _WEEK_MINUTES),))
    if plain == "never":
        return Schedule(())
    try:
        parts = plain.strip("; ").split(";")
        return Schedule(tuple(period for part in parts for period in _periods(part.strip())))
    except ValueError as error:
        raise EdgefaceError(
            f'"{text}" is not a schedule: {error}. '
            'Write "always", "never", or as in "Mon-Fri 08:00-18:00; Sat 22:00-02:00".'
        ) from error


def _periods(part: str) -> list[tuple[int, int]]:
    found = _PERIOD.fullmatch(part)
    if not found:
        raise ValueError(f'"{part}" should be days, then hours')
    start, length = 0, _DAY_MINUTES
    if found[2]:
        start, end = _minute(found[2], found[3]), _minute(found[4], found[5])
        if start in (end, _DAY_MINUTES):
            raise ValueError("the hours are empty; for a whole day, leave them out")
        length = end - start if end > start else end + _DAY_MINUTES - start
    spans = (_SETS.get(span, span) for span in found[1].replace(",", " ").split())
    return [(day * _DAY_MINUTES + start, length) for span in spans for day in _days(span)]


def _minute(hours: str, minutes: str) -> int:
    minute = int(hours) * 60 + int(minutes)
    if int(minutes) > 59 or minute > _DAY_MINUTES:
        raise ValueError(f"{hours}:{minutes} is not a time of day")
    return minute


def _days(span: str) -> list[int]:
    first, dash, last = span.partition("-")
    start, end = _day(first), _day(last if dash else first)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(word) >= 2 and day.startswith(word):
            return number
    raise ValueError(f'"{word}" is not a day')
