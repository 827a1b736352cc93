"""A schedule as the pages draw it and edit it."""

import re
from collections import defaultdict
from typing import NamedTuple

from edgeface.access.schedule import Schedule

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Holidays")
_DAY = 24 * 60
_WEEK = 7 * _DAY


class Hours(NamedTuple):
    """The same hours on some days. Without times, they are the whole day."""

    days: list[str]
    start: str = ""
    end: str = ""
    overnight_h: float | None = None  # Their length, if they run past midnight.


class Week:
    """`spans` holds, for each of DAYS, the first minute and the length of each open stretch."""

    def __init__(self, schedule: Schedule) -> None:
        minutes = f"{_open_minutes(schedule):0{len(DAYS) * _DAY}b}"[::-1]
        self.spans = {
            day: [
                (run.start(), len(run[0])) for run in re.finditer("1+", minutes[at * _DAY :][:_DAY])
            ]
            for at, day in enumerate(DAYS)
        }
        periods = schedule.periods
        if schedule.also or schedule.is_always:  # These cannot be edited as they were written.
            periods = tuple(
                (at * _DAY + start, length)
                for at, spans in enumerate(self.spans.values())
                for start, length in spans
            )
        days: dict[tuple[int, int], list[str]] = defaultdict(list)
        for start, length in periods:
            days[start % _DAY, length].append(DAYS[start // _DAY])
        self.hours = [_hours(names, *period) for period, names in days.items()]

    def in_words(self, day: str) -> str:
        spans = (f"{_clock(at)} to {_clock(at + length, 24)}" for at, length in self.spans[day])
        return ", ".join(spans) or "closed"


def _open_minutes(schedule: Schedule) -> int:
    """A bit for each minute of the week, and then of a holiday."""
    whole_week, bits = (1 << _WEEK) - 1, 0
    for start, length in schedule.periods:
        run = ((1 << length) - 1) << start
        is_weekly = start < _WEEK
        bits |= (run | run >> _WEEK) & whole_week if is_weekly else run % (1 << _WEEK + _DAY)
    return bits & _open_minutes(schedule.also) if schedule.also else bits


def _hours(days: list[str], start: int, length: int) -> Hours:
    if length == _DAY:
        return Hours(days)
    overnight_h = round(length / 60, 1) if start + length > _DAY else None
    return Hours(days, _clock(start), _clock(start + length), overnight_h)


def _clock(minute: int, midnight: int = 0) -> str:
    return f"{midnight if minute == _DAY else minute // 60 % 24:02}:{minute % 60:02}"
