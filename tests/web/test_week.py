"""The weekly grid shows exactly when the door would admit."""

from datetime import datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.access.schedule import parse_schedule
from edgeface.web.pages.week import DAYS, Week

MONDAY = datetime(2027, 1, 4)
_hours = st.lists(st.integers(0, 23), min_size=2, max_size=2, unique=True)
_periods = st.builds(lambda day, h: f"{day} {h[0]}:30-{h[1]}:00", st.sampled_from(DAYS[:7]), _hours)
_rules = st.lists(_periods | st.sampled_from(["Sat", "Fri-Mon"]), min_size=1, max_size=3).map(
    "; ".join
)


@settings(max_examples=30)
@given(st.lists(_rules, min_size=1, max_size=2).map(" & ".join))
def test_the_grid_and_its_rows_say_what_the_schedule_does(text):
    schedule = parse_schedule(text)
    week = Week(schedule)
    rows = [", ".join(h.days) + (f" {h.start}-{h.end}" if h.start else "") for h in week.hours]
    rewritten = parse_schedule("; ".join(rows) or "never")
    for minute in range(0, 7 * 1440, 30):
        moment, spans = MONDAY + timedelta(minutes=minute), week.spans[DAYS[minute // 1440]]
        is_drawn = any(0 <= minute % 1440 - start < length for start, length in spans)
        assert is_drawn == schedule.allows(moment) == rewritten.allows(moment)
