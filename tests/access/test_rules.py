from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface import EdgefaceError
from edgeface.access.policy import Credential, Member, Mode, decide
from edgeface.access.rules import Rules
from edgeface.access.schedule import parse_schedule
from edgeface.passwords import check_secret
from edgeface.store import clock as clock_module
from edgeface.store.clock import Clock
from edgeface.store.doors import Door
from edgeface.store.groups import Group
from edgeface.store.people import Person

MONDAY_NOON = datetime(2027, 1, 4, 12)
FACE, CARD, NUMBER, PIN, COMMAND, _ = Credential


@pytest.fixture
def refusal(admin, database):
    admin.people.add("A")
    for name, schedule in (
        ("Day", "Mon-Fri 08:00-18:00"),
        ("Night", "Sun 22:00-06:00"),
        ("All", "always"),
        ("Guards", "Holidays 20:00-04:00"),
    ):
        admin.groups.set(name, schedule)

    def refusal(now, **changes):
        person = admin.people.change("A", **changes)
        decision = Rules(database, admin.doors.own_id, lambda: now).decide(person.id, {FACE})
        return decision.reason if decision.is_denied else None

    return refusal


@pytest.mark.parametrize(
    ("changes", "now", "reason"),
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
        ({"valid_until": MONDAY_NOON}, MONDAY_NOON, "expired"),
        ({"valid_from": MONDAY_NOON, "valid_until": "2027-01-04T12:01"}, MONDAY_NOON, None),
        ({"groups": []}, MONDAY_NOON, "no_access"),
        ({"pending": True}, MONDAY_NOON, "pending"),
    ],
)
def test_who_may_enter(refusal, changes, now, reason):
    assert refusal(now, **changes) == reason


def test_on_a_holiday_only_groups_for_any_hour_or_for_holidays_admit(refusal, admin):
    admin.doors.add_holiday(MONDAY_NOON.date())
    night = MONDAY_NOON + timedelta(hours=15)
    cases = [("Day", MONDAY_NOON), ("All", MONDAY_NOON), ("Guards", MONDAY_NOON), ("Guards", night)]
    reasons = [refusal(now, groups=[group]) for group, now in cases]
    assert reasons == ["holiday", None, "outside_schedule", None]
    admin.doors.remove_holiday(MONDAY_NOON.date())
    assert [refusal(now, groups=[group]) for group, now in cases[::3]] == [None, "outside_schedule"]


def test_a_release_outranks_a_lockdown_until_both_are_ended(refusal, admin):
    reasons = []
    for mode in (Mode.LOCKDOWN, Mode.RELEASE, Mode.LOCKDOWN, Mode.NORMAL):
        admin.doors.set_mode(mode, None)
        reasons.append(refusal(MONDAY_NOON))
    assert reasons == ["lockdown", None, None, None]


@pytest.mark.parametrize(
    ("accepts", "has", "shown", "outcome"),
    [
        (("face",), {}, {FACE}, "face"),
        (("face",), {"pin_hash": "x"}, {FACE}, {PIN}),
        (("face",), {"pin_hash": "x"}, {FACE, PIN}, "face_and_pin"),
        (("face",), {"cards": ("1",)}, {CARD}, "not_accepted"),
        (("face", "card"), {"pin_hash": "x", "cards": ("1",)}, {CARD}, "card"),
        (("face+card",), {"cards": ("1",)}, {FACE}, {CARD}),
        (("face+card",), {"cards": ("1",)}, {CARD}, {FACE}),
        (("face+card",), {"cards": ("1",)}, {CARD, FACE}, "face_and_card"),
        (("card+pin",), {"cards": ("1",)}, {CARD}, "pin_not_set"),
        (("number+pin",), {"pin_hash": "x"}, {NUMBER}, {PIN}),
        (("number+pin",), {"pin_hash": "x"}, {NUMBER, PIN}, "number_and_pin"),
        (("number+pin", "face"), {"pin_hash": "x"}, {PIN}, {FACE}),
        ((), {}, {COMMAND}, "command"),
    ],
)
def test_what_a_door_accepts(accepts, has, shown, outcome):
    group = Group("g", "All", schedule="always", doors=("d",))
    member = Member(Person("p", "A", samples=1, **has), [group])
    decision = decide(Door("d", "D", accepts=accepts), member, shown, None)
    assert (decision.reason or decision.wanted) == outcome
    assert decision.is_granted == (outcome not in ("not_accepted", "pin_not_set", decision.wanted))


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


def test_no_slip_with_groups_widens_access(refusal, admin):
    admin.people.change("A", groups=["Day"])
    with pytest.raises(EdgefaceError, match="still has members"):
        admin.groups.remove("Day")
    with pytest.raises(EdgefaceError, match="no group"):
        admin.people.change("A", groups=["Dya"])
    admin.groups.change("Day", doors=[])
    assert refusal(MONDAY_NOON) == "no_access"


def test_pins_are_salted(refusal, admin):
    first, second = (admin.people.change("A", pin="0042").pin_hash for _ in range(2))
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
