from datetime import date, datetime

import pytest

from edgeface import EdgefaceError
from edgeface.store.edits import edited
from edgeface.store.groups import Groups
from edgeface.store.samples import Samples
from edgeface.sync.records import Record
from tests.support.doors import MONDAY_NOON, Door, exchange, photo


@pytest.fixture
def doors(tmp_path):
    """Two that both know A and B, who may enter at either."""
    one, other = Door(tmp_path, "one"), Door(tmp_path, "other")
    one.admin.groups.add("Staff", "always", ["all"])
    for name in "AB":
        one.admin.people.add(name, groups=["Staff"])
    exchange(one, other)
    yield one, other
    one.close()
    other.close()


@pytest.mark.parametrize("years_ahead", [0, 1, -50])
@pytest.mark.parametrize(
    ("loose", "strict", "reason"),
    [
        ({"valid_until": date(2040, 1, 1)}, {"valid_until": date(2026, 1, 1)}, "expired"),
        ({"valid_from": date(2020, 1, 1)}, {"valid_from": date(2040, 1, 1)}, "not_yet_valid"),
        ({"groups": ["Staff", "Extra"]}, {"groups": []}, "no_access"),
    ],
)
def test_of_two_edits_that_did_not_meet_the_stricter_wins_whatever_the_clocks_say(
    doors, loose, strict, reason, years_ahead
):
    one, other = doors
    other.admin.groups.add("Extra", "always", ["all"])
    with other.clock(years_ahead):
        other.admin.people.change("A", **loose)
    one.admin.people.change("A", **strict)
    exchange(one, other)
    assert [door.refusal("A") for door in doors] == [reason, reason]
    with one.clock(-50):
        one.admin.people.change("A", **loose)
    exchange(one, other)
    assert [door.refusal("A") for door in doors] == [None, None]


def test_suspending_again_stands_against_a_resumption_on_its_way(doors):
    one, other = doors
    one.admin.people.change("A", suspended=True)
    exchange(one, other)
    other.admin.people.change("A", suspended=False)
    one.admin.people.change("A", suspended=True)
    exchange(one, other)
    assert other.refusal("A") == "suspended"


def test_two_schedules_for_one_group_must_both_allow(doors):
    one, other = doors
    one.admin.groups.set("Staff", "Mon-Fri 08:00-12:30")
    other.admin.groups.set("Staff", "Mon 11:00-18:00")
    exchange(one, other)
    hours = [MONDAY_NOON.replace(hour=hour) for hour in (9, 12, 15)]
    assert [one.refusal("A", now) for now in hours] == [
        "outside_schedule",
        None,
        "outside_schedule",
    ]


def test_dates_that_cross_between_doors_admit_nobody_and_block_nothing(doors):
    one, other = doors
    one.admin.people.change("A", valid_from=date(2031, 6, 1))
    other.admin.people.change("A", valid_until=date(2031, 1, 1))
    one.admin.people.erase("B")
    exchange(one, other)
    assert [person.name for person in other.people.all()] == ["A"]
    assert all(other.refusal("A", datetime(2031, month, 1)) for month in (1, 3, 7))
    assert other.admin.people.change("A", suspended=True).suspended
    with pytest.raises(EdgefaceError, match="end before it begins"):
        other.admin.people.change("A", valid_until=date(2031, 2, 1))


def test_a_record_past_a_limit_holds_up_no_other(doors, monkeypatch):
    one, other = doors
    day = one.admin.groups.set("Day", "Mon")
    one.admin.people.change("A", suspended=True)
    monkeypatch.setattr(Groups, "MOST", 1)
    other.replica.merge(one.records())
    assert list(other.replica.refused) == [f"group/{day.id}"] and other.people.get("A").suspended
    assert f"group/{day.id}" not in other.replica.fingerprints()


@pytest.mark.parametrize(
    ("kind", "values", "reason"),
    [
        ("group", {"schedule": "at full moon"}, "outside_schedule"),
        ("group", {"only_when_escorted": True}, "no_access"),
        ("person", {"only_when_escorted": True}, "no_access"),
        ("person", {"only_when_escorted": False, "note_desk": "4"}, None),
    ],
)
def test_a_restriction_from_a_later_release_denies(doors, kind, values, reason):
    one, _ = doors
    table = one.people if kind == "person" else Groups(one.database)
    thing = table.get("A" if kind == "person" else "Staff")
    one.replica.merge([Record(f"{kind}/{thing.id}", edited(table.fields(thing.id), values))])
    one.admin.people.change("A", name="A2")
    assert one.refusal("A2") == reason


def test_a_deleted_photo_stays_deleted_until_it_is_enrolled_again(doors):
    one, other = doors
    person = one.people.get("A").id
    one.admin.people.add_photos(person, [photo(1), photo(2)])
    exchange(one, other)
    Samples(other.database).add(person, *photo(3), "learned")
    stale = other.records()
    one.admin.people.delete_photo("A", 0)
    exchange(one, other)
    one.replica.merge(stale)
    assert [door.photos("A") for door in doors] == [[2], [2]]
    other.admin.people.add_photos(person, [photo(1)])
    exchange(one, other)
    assert one.photos("A") == [2, 1]


def test_erasing_a_face_reaches_what_another_door_added_or_learned_meanwhile(doors):
    one, other = doors
    person = one.people.get("A").id
    other.admin.people.add_photos(person, [photo(1)])
    Samples(other.database).add(person, *photo(2), "learned")
    one.admin.people.erase_face("A")
    one.admin.people.add_photos(person, [photo(3)])
    exchange(one, other)
    assert [door.photos("A") for door in doors] == [[3], [3]] and other.refusal("A") is None


@pytest.mark.parametrize("twin", [0, 1])
@pytest.mark.parametrize("erases", [False, True])
def test_what_is_taken_from_either_twin_is_taken_from_the_merged_person(doors, twin, erases):
    one, other = doors
    twins = [door.admin.people.add("Sam") for door in doors]
    for number, door in enumerate(doors):
        door.admin.people.add_photos(twins[number].id, [photo(number)])
    exchange(one, other)
    one.admin.people.merge(*(person.id for person in twins))
    assert sorted(one.photos("Sam")) == [0, 1] and len(one.people.get("Sam").groups) == 2
    if erases:
        other.admin.people.erase(twins[twin].id)
    else:
        other.admin.people.change(twins[twin].id, suspended=True)
    exchange(one, other)
    for door in doors:
        assert [p.suspended for p in door.people.named("Sam")] == ([] if erases else [True])
