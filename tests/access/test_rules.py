from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface import EdgefaceError
from edgeface.access.rules import Rules
from edgeface.access.schedule import parse_schedule
from edgeface.passwords import check_secret
from edgeface.store import clock as clock_module
from edgeface.store.clock import Clock
from edgeface.store.people import new_person

MONDAY_NOON = datetime(2027, 1, 4, 12)


@pytest.fixture
def rules(database):
    rules = Rules(database)
    rules.people.save(new_person("A"))
    for name, schedule in (
        ("Day", "Mon-Fri 08:00-18:00"),
        ("Night", "Sun 22:00-06:00"),
        ("All", "always"),
    ):
        rules.set_group(name, schedule)
    return rules


@pytest.mark.parametrize(
    ("changes", "now", "refusal"),
    [
        ({}, None, None),
        ({"suspended": True}, MONDAY_NOON, "suspended"),
        ({"groups": ["day"]}, MONDAY_NOON, None),
        ({"groups": ["Day"]}, MONDAY_NOON.replace(hour=18), "outside_schedule"),
        ({"groups": ["Day", "Night"]}, MONDAY_NOON.replace(hour=5, minute=59), None),
        ({"groups": ["Night"]}, MONDAY_NOON.replace(hour=23), "outside_schedule"),
        ({"groups": ["Day"]}, None, "clock_untrusted"),
        ({"groups": ["Day", "All"]}, None, None),
        ({"valid_until": date(2030, 1, 1)}, None, "clock_untrusted"),
        ({"valid_until": date(2027, 1, 4)}, MONDAY_NOON, None),
        ({"valid_until": date(2027, 1, 3)}, MONDAY_NOON, "expired"),
        ({"valid_from": date(2027, 1, 5)}, MONDAY_NOON, "not_yet_valid"),
    ],
)
def test_who_may_enter(rules, changes, now, refusal):
    assert rules.refusal(rules.change("A", **changes), now) == refusal


def test_hours_follow_the_wall_clock_across_daylight_saving():
    night, zone = parse_schedule("Sat 22:00-06:00"), ZoneInfo("Europe/Berlin")

    def open_hours(saturday):
        hours = (saturday + timedelta(hours=hour) for hour in range(48))
        return sum(night.allows(hour.astimezone(zone)) for hour in hours)

    assert [
        open_hours(datetime(2027, *day, tzinfo=UTC)) for day in ((3, 20), (3, 27), (10, 30))
    ] == [8, 7, 9]


@pytest.mark.parametrize(
    "text", ["", "Mon 8-18", "Mon 25:00-26:00", "Funday", "Mon 08:00-08:00", "T", "Mon-"]
)
def test_a_schedule_that_is_unclear_is_refused(text):
    with pytest.raises(EdgefaceError, match="not a schedule"):
        parse_schedule(text)


@given(st.text("MonFri -,;:0128", max_size=25))
def test_any_text_is_a_schedule_or_a_clear_error(text):
    try:
        assert all(0 < length <= 1440 for _, length in parse_schedule(text).periods)
    except EdgefaceError as error:
        assert "Mon-Fri" in str(error)


def test_no_slip_with_groups_widens_access(rules):
    person = rules.change("A", groups=["Day"])
    with pytest.raises(EdgefaceError, match="still has members"):
        rules.groups.remove("Day")
    with pytest.raises(EdgefaceError, match="no group"):
        rules.change("A", groups=["Dya"])
    assert rules.refusal(person.changed(groups=("Gone",)), MONDAY_NOON) == "outside_schedule"


def test_pins_are_salted(rules):
    first, second = (rules.change("A", pin="0042").pin_hash for _ in range(2))
    assert first != second and check_secret("0042", first) and not check_secret("42", first)


def test_the_clock_is_trusted_only_on_evidence(database, tmp_path, monkeypatch):
    now_s, rtc, boot = (
        [1_900_000_000],
        tmp_path / "sys/class/rtc/rtc0",
        tmp_path / "proc/sys/kernel/random",
    )
    rtc.mkdir(parents=True)
    boot.mkdir(parents=True)
    (boot / "boot_id").write_text("one")
    (rtc / "hctosys").write_text("1")
    (rtc / "since_epoch").write_text("40")  # Its battery is flat.
    monkeypatch.setattr(clock_module.time, "time", lambda: now_s[0])
    monkeypatch.setattr(clock_module, "kernel_is_synchronised", lambda: False)

    def fresh():
        return Clock(database, root=tmp_path)

    clock = fresh()
    assert clock.local_time() is None
    fresh().confirm()
    assert clock.trusted_by() == "an administrator"
    now_s[0] += 7200
    assert clock.trusted_by() is None
    fresh().confirm()
    (boot / "boot_id").write_text("two")
    assert fresh().trusted_by() is None
    (rtc / "since_epoch").write_text(str(now_s[0]))
    assert fresh().trusted_by() == "RTC"
    monkeypatch.setattr(clock_module, "kernel_is_synchronised", lambda: True)
    assert fresh().trusted_by() == "NTP"
    now_s[0] = 100
    assert fresh().trusted_by() is None
