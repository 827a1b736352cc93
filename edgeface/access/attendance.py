"""Turns check-ins into shifts and working days. What is missing is flagged, never guessed."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo

import msgspec

from edgeface.store.checkins import (
    CORRECTED,
    IS_IN,
    PUNCH_BITS,
    UNTRUSTED,
    Checkin,
    Direction,
    moment_of,
)

NO_CHECK_OUT, NO_CHECK_IN, ON_SITE, OVERNIGHT = 8, 16, 32, 64
NOTES = {
    NO_CHECK_OUT: "missing_check_out",
    NO_CHECK_IN: "missing_check_in",
    ON_SITE: "on_site",
    OVERNIGHT: "overnight",
    UNTRUSTED: "clock_untrusted",
    CORRECTED: "corrected",
}
DAY_S = 86_400
_LONGEST_BREAK_S = 2 * 3600  # After a longer one, a night's work past midnight is another day's.
_QUARTER_HOUR_S = 900  # Every zone changes its offset on one of these.
_KEPT_BITS = UNTRUSTED | CORRECTED

Shift = tuple[int | None, int | None, int]  # Its start and end in seconds, and its notes.


class Workday(msgspec.Struct, gc=False):
    """A person's shifts that began on one day. Times are seconds since 1970 on the site's clock."""

    day: int  # Since 1970.
    first_in: int | None = None
    last_out: int | None = None
    shifts: int = 0  # Whole ones.
    worked_s: int = 0  # Time that really passed, whatever the wall clock did.
    notes: int = 0


def next_direction(last: Checkin | None) -> Direction:
    """`last` is the person's latest entry within the longest shift."""
    return "out" if last and last.direction == "in" else "in"


def shifts(punches: Iterable[int], longest_s: float, now_s: float) -> Iterator[Shift]:
    """A check-in pairs only with a check-out that comes next, and within the longest shift."""
    start, notes = None, 0
    for punch in punches:
        time_s = (punch >> PUNCH_BITS) // 1000
        if start is not None and (punch & IS_IN or time_s - start > longest_s):
            yield start, None, notes | NO_CHECK_OUT
            start = None
        if punch & IS_IN:
            start, notes = time_s, punch & _KEPT_BITS
        else:
            yield start, time_s, punch & _KEPT_BITS | (NO_CHECK_IN if start is None else notes)
            start = None
    if start is not None:
        yield start, None, notes | (ON_SITE if abs(now_s - start) <= longest_s else NO_CHECK_OUT)


class Calendar:
    """Sorts shifts into the days of one zone."""

    def __init__(self, zone: tzinfo | None, longest_s: float) -> None:
        self._longest_s = longest_s

        @functools.cache
        def offset_s(quarter_hour: int) -> int:
            offset = moment_of(quarter_hour * _QUARTER_HOUR_S * 1000).astimezone(zone).utcoffset()
            return int(offset.total_seconds()) if offset else 0

        self._offset_s = offset_s

    def workdays(self, punches: Sequence[int], now: datetime) -> list[Workday]:
        days: list[Workday] = []
        offset_s, today = self._offset_s, Workday(-1)
        began_s, ended_s = 0, None
        for start, end, notes in shifts(punches, self._longest_s, now.timestamp()):
            time_s = start or end or 0
            local_s = time_s + offset_s(time_s // _QUARTER_HOUR_S)
            if local_s // DAY_S > today.day and not (
                ended_s
                and time_s - ended_s <= _LONGEST_BREAK_S
                and (end or time_s) - began_s <= self._longest_s
            ):
                days.append(today := Workday(local_s // DAY_S))
                began_s = time_s
            ended_s = end
            today.notes |= notes
            if start is not None and today.first_in is None:
                today.first_in = local_s
            if end is not None:
                today.last_out = end + offset_s(end // _QUARTER_HOUR_S)
                if today.last_out // DAY_S > today.day:
                    today.notes |= OVERNIGHT
                if start is not None:
                    today.shifts += 1
                    today.worked_s += end - start
        return days


@functools.cache
def words_for(notes: int) -> str:
    return " ".join(word for bit, word in NOTES.items() if notes & bit)
