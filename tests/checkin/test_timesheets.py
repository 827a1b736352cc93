import csv
import io
from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edgeface.access.attendance import Calendar
from edgeface.admin.actor import Actor
from edgeface.admin.entries import Entries
from edgeface.admin.reports import csv_lines
from edgeface.admin.service import Admin
from edgeface.admin.timesheets import present, timesheet
from edgeface.errors import ConflictError, EdgefaceError, NotAllowedError
from edgeface.store.audit import Audit
from edgeface.store.checkins import IS_IN, PUNCH_BITS, Checkins
from edgeface.store.database import Database
from edgeface.store.history import EventFilter, History
from edgeface.store.retention import Retention
from edgeface.sync.replica import Replica

IN, OUT, ALL = "checked_in", "checked_out", EventFilter()


def test_nights_summer_time_and_missing_ends(log, hours, next_year):
    script = [
        (IN, "03-01 09:00"), (OUT, "03-01 12:00"), (IN, "03-01 12:30"), (OUT, "03-01 17:30"),
        (IN, "03-02 22:05"), (OUT, "03-03 02:00"), (IN, "03-03 02:30"), (OUT, "03-03 06:05"),
        (IN, "03-04 09:00"), (OUT, "03-05 17:00"),
        (IN, "03-08 09:00"), (IN, "03-08 13:00"), (OUT, "03-08 17:00"),
        (IN, "03-13 22:00"), (OUT, "03-14 06:00"),
        (IN, "11-06 22:00"), (OUT, "11-07 06:00"),
    ]  # fmt: skip
    for type, time in reversed(script):
        log("Ada", type, time, device="front" if type == IN else "back")
    assert [row[1:] for row in hours()] == [
        ("03-01", "09:00:00", "17:30:00", 8.0, ""),
        ("03-02", "22:05:00", "06:05:00", 7.5, "overnight"),
        ("03-04", "09:00:00", None, 0.0, "missing_check_out"),
        ("03-05", None, "17:00:00", 0.0, "missing_check_in"),
        ("03-08", "09:00:00", "17:00:00", 4.0, "missing_check_out"),
        ("03-13", "22:00:00", "06:00:00", 7.0, "overnight"),
        ("11-06", "22:00:00", "06:00:00", 9.0, "overnight"),
    ]
    assert hours("2027-03-02", "2027-03-02") == hours()[1:2]
    assert hours("2027-03-03", "2027-03-03") == []


@given(
    st.lists(st.tuples(st.integers(1, 20 * 3600), st.booleans()), max_size=30),
    st.sampled_from(["Europe/Oslo", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago"]),
)
def test_no_zone_adds_or_loses_time(steps, zone):
    time_s, punches, was_in, worked_s = 1_806_000_000, [], False, 0  # Late March.
    for gap_s, is_in in steps:
        time_s += gap_s
        punches.append((time_s * 1000 << PUNCH_BITS) + IS_IN * is_in)
        worked_s += gap_s * (was_in and not is_in and gap_s <= 16 * 3600)
        was_in = is_in
    days = Calendar(ZoneInfo(zone), 16 * 3600).workdays(punches, datetime(2030, 1, 1, tzinfo=UTC))
    assert sum(day.worked_s for day in days) == worked_s
    assert [day.day for day in days] == sorted({day.day for day in days})


@given(
    st.lists(st.lists(st.text('=+-@\t\r\n",a ', max_size=3), min_size=2, max_size=2), max_size=3)
)
def test_no_cell_starts_a_formula(rows):
    read = list(csv.reader(io.StringIO("".join(csv_lines(["a", "b"], rows)), newline="")))[1:]
    assert [[cell.removeprefix("'") for cell in row] for row in read] == rows
    assert not any(cell.startswith(tuple("=+-@\t")) for row in read for cell in row)


def test_corrections_keep_the_original(admin, log, hours, next_year):
    log("Ada", OUT, "03-01 09:00", visit="v1")
    log("Ada", IN, "03-01 09:00:04", visit="v1", reason="corrected", clock="untrusted")
    assert hours()[0][2:] == ("09:00:04", None, 0, "missing_check_out clock_untrusted")
    entries = Entries(admin, "ada")
    added = entries.add("out", "2027-03-01 17:00", "forgot")
    [first, _] = entries.between(ALL)
    entries.correct("v1", time="2027-03-01 08:30", was=first.version)
    assert hours()[0][2:] == ("08:30:00", "17:00:00", 8.5, "corrected")
    with pytest.raises(ConflictError, match="Someone else"):
        entries.remove("v1", was=first.version)
    with pytest.raises(ConflictError, match="already has a check-out"):
        entries.add("out", "2027-03-01 17:00")

    entries.remove(added.entry)
    assert hours()[0][4] == 0
    entries.correct(added.entry)
    assert hours()[0][4] == 8.5
    earlier = entries.between(ALL)[0].earlier
    assert [(e.direction, e.time[11:]) for e in earlier] == [
        ("out", "09:00:00-08:00"),
        ("in", "09:00:04-08:00"),
    ]
    lines = [e for e in Audit(admin.database).oldest_first() if e.action.startswith("timesheet")]
    assert [e.action[10:] for e in lines] == ["add", "correct", "remove", "correct"]
    assert lines[1].changes["time"] == ("2027-03-01T09:00:04-08:00", "2027-03-01T08:30:00-08:00")


@pytest.mark.parametrize(
    ("time", "why"),
    [
        ("2027-11-07 01:30", "twice. Write 2027-11-07 01:30-07:00 or 2027-11-07 01:30-08:00"),
        ("2027-03-14 02:30", "skipped"),
        ("2027-03-01", "not a date and time"),
        ("2029-01-01 08:00", "and now"),
    ],
)
def test_a_doubtful_time_is_refused(admin, next_year, time, why):
    with pytest.raises(EdgefaceError, match=why):
        Entries(admin, admin.people.add("Ada").id).add("in", time)


def test_the_front_desk_cannot_change_hours(admin, log, next_year):
    log("Ada", IN, "03-01 09:00", visit="v1")
    desk = Admin(admin.config, admin.database, Actor("desk", "web", "people"))
    with pytest.raises(NotAllowedError):
        Entries(desk, "Ada").remove("v1")


def test_who_is_here(config, database, log):
    for name, type, time in [
        ("Ada", IN, "08:00"), ("Bo", IN, "08:00"), ("Bo", OUT, "11:00"), ("Cy", IN, "12:20"),
    ]:  # fmt: skip
        log(name, type, f"03-02 {time}")
    log("Di", IN, "03-01 08:00")
    with time_machine.travel("2027-03-02T12:00-08:00"):  # Before Cy came: the clock has gone back.
        here = present(config, database)
    assert [(each.name, each.since[11:16]) for each in here] == [("Ada", "08:00"), ("Cy", "12:20")]


def test_another_door_reaches_the_same_hours(admin, database, log, tmp_path, next_year):
    events = [log("Ada", IN, "03-01 09:00", visit="v1"), log("Ada", OUT, "03-01 17:00")]
    Entries(admin, "Ada").correct("v1", time="2027-03-01 10:00")
    with closing(Database(tmp_path / "other")) as other:
        for _ in range(2):
            for line in Audit(database).oldest_first():
                Audit(other).append(line)
            History(other).append(events, False)
        Replica(other).merge(Replica(database).records())
        assert [day.hours for day in timesheet(admin.config, other, ALL).days] == [7]


def test_rows_that_arrive_twice_or_late(admin, database, log, hours, next_year):
    ada, twin, bo = (log(name, IN, "03-01 09:00") for name in ("Ada", "Ada L", "Bo"))
    survivor = admin.people.merge(ada.person, twin.person).id
    admin.people.erase("Bo")
    late = [replace(event, id=f"late{n}") for n, event in enumerate((ada, twin, bo))]
    History(database).append([ada, *late, *late], False)
    people = [event.person for _, event in History(database).oldest_first(ALL)]
    assert people == [survivor, survivor, None] * 2
    [line] = Audit(database).newest(1)
    Audit(database).append(replace(line, id="late", name="Bo", changes={"name": ("B", "Bo")}))
    assert Audit(database).newest(1) == [replace(line, id="late", name=None, changes={})]


def test_entries_outlive_the_journal_and_follow_their_person(
    admin, database, log, hours, next_year
):
    log("Ada", IN, "03-01 09:00")
    log("Ada L", OUT, "03-01 17:00")
    log("Bo", IN, "06-01 09:00", visit="v1")
    Entries(admin, "Bo").correct("v1", note="Bo saw the dentist")
    Retention(database, admin.config.journal).prune(datetime.now(UTC), [])
    assert History(database).newest(ALL, 1) == []
    admin.people.merge("Ada", "Ada L")
    admin.people.erase("Bo")
    assert [row[4] for row in hours()] == [8]
    assert b"dentist" not in b"".join(f.read_bytes() for f in database.folder.glob("*.db*"))
    assert Checkins(database).prune(datetime(2027, 2, 1, tzinfo=UTC)) == 0
    assert Checkins(database).prune(datetime(2027, 4, 1, tzinfo=UTC)) == 2


def test_a_restore_brings_hours_back_and_loses_none(
    admin, database, log, hours, tmp_path, next_year
):
    log("Ada", IN, "03-01 09:00", visit="v1")
    log("Ada", OUT, "03-01 17:00")
    admin.back_up(tmp_path / "early")
    Entries(admin, "Ada").correct("v1", time="2027-03-01 10:00")
    log("Bo", IN, "03-02 09:00")
    log("Bo", OUT, "03-02 10:00")
    database.query("DELETE FROM events")
    admin.back_up(tmp_path / "late")
    whole = hours()
    for name, expected in (("early", whole[:1]), ("late", whole)):
        with admin.restoring(tmp_path / name) as backup:
            backup.apply()
        assert hours() == expected
    with closing(Database(tmp_path / "new card")) as new:
        with Admin(admin.config, new, admin.actor).restoring(tmp_path / "late") as backup:
            backup.apply()
        assert [day.hours for day in timesheet(admin.config, new, ALL).days] == [7, 1]
