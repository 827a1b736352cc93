"""Weekly schedules, written as on a door sign: `Mon-Fri 08:00-18:00; Sat 22:00-02:00`."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from edgeface.errors import EdgefaceError

ALWAYS = "always"
MOST_CHARACTERS = 1000

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_MINUTES = 24 * 60
_WEEK_MINUTES = 7 * _DAY_MINUTES
_SETS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_PERIOD = re.compile(r"([a-z][a-z, -]*?)(?: (\d\d?)[:.](\d\d)-(\d\d?)[:.](\d\d))?", re.ASCII)


Period = tuple[int, int]  # The first minute of the week, and the length in minutes.


@dataclass(frozen=True)
class Schedule:
    """Hours of the week. Those of a holiday are kept as an eighth day."""

    periods: tuple[Period, ...]
    also: "Schedule | None" = None  # Must allow it too: written `A & B`.

    @property
    def is_always(self) -> bool:
        return self == _ALWAYS

    def allows(self, local: datetime, is_holiday: Callable[[date], bool] = lambda _: False) -> bool:
        """By the clock on the wall, so 08:00 stays 08:00 when daylight saving starts or ends."""
        if self.also and not self.also.allows(local, is_holiday):
            return False
        minute = local.hour * 60 + local.minute
        moment = local.weekday() * _DAY_MINUTES + minute
        weekly = not is_holiday(local.date()) and any(
            (moment - start) % _WEEK_MINUTES < length
            for start, length in self.periods
            if start < _WEEK_MINUTES
        )
        return weekly or any(
            0 <= _WEEK_MINUTES + days_ago * _DAY_MINUTES + minute - start < length
            and is_holiday(local.date() - timedelta(days_ago))
            for days_ago in (0, 1)
            for start, length in self.periods
            if start >= _WEEK_MINUTES
        )


_ALWAYS = Schedule(((0, _WEEK_MINUTES), (_WEEK_MINUTES, _DAY_MINUTES)))
_NEVER = Schedule(())


@functools.lru_cache(maxsize=1024)
def parse_schedule(text: str) -> Schedule:
    if len(text) > MOST_CHARACTERS:
        raise EdgefaceError(f"A schedule may have at most {MOST_CHARACTERS} characters.")
    plain = re.sub(r" ?[-\u2013\u2014] ?", "-", " ".join(text.lower().split()))
    if plain in (ALWAYS, "never"):
        return _ALWAYS if plain == ALWAYS else _NEVER
    try:
        schedule = None
        for rule in plain.split("&"):
            parts = rule.strip("; ").split(";")
            periods = tuple(period for part in parts for period in _periods(part.strip()))
            schedule = Schedule(periods, schedule)
    except ValueError as error:
        raise EdgefaceError(
            f'"{text}" is not a schedule: {error}. '
            'Write "always", "never", or as in "Mon-Fri 08:00-18:00; Sat 22:00-02:00".'
        ) from error
    return schedule or _NEVER


def stored_schedule(text: str) -> Schedule:
    """One that cannot be read, as from a later release, admits nobody."""
    try:
        return parse_schedule(text)
    except EdgefaceError:
        return _NEVER


def tidy_schedule(text: str) -> str:
    """Checked, and in the form in which it is stored."""
    schedule = parse_schedule(text)
    words = {_ALWAYS: ALWAYS, _NEVER: "never"}
    return words.get(schedule) or " & ".join(sorted({" ".join(r.split()) for r in text.split("&")}))


def _periods(part: str) -> list[Period]:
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
    if span in ("holiday", "holidays"):
        return [len(_DAYS)]
    first, dash, last = span.partition("-")
    start, end = _day(first), _day(last if dash else first)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(word) >= 2 and day.startswith(word):
            return number
    raise ValueError(f'"{word}" is not a day')
