import contextlib
import random
import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface import EdgefaceError
from edgeface.access.rules import Rules
from edgeface.store import groups
from edgeface.store.database import Database
from edgeface.store.people import new_person
from edgeface.store.samples import Sample, Samples
from edgeface.store.shared import Shared

ACTIONS = ("add", "rename", "suspend", "erase", "photo", "group", "ungroup", "publish", "receive")


class Door:
    def __init__(self, folder):
        self.database = Database(folder, survive_power_loss=False)
        self.shared, self.rules = Shared(self.database), Rules(self.database)

    def records(self):
        self.shared.note_local_edits()
        return [self.shared.record(key) for key in self.shared.fingerprints()]

    def state(self):
        return self.rules.people.all(), self.rules.groups.all()


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from(ACTIONS), st.sampled_from("AB")),
        min_size=10,
        max_size=40,
    ),
    st.integers(),
)
def test_doors_agree_whatever_is_lost_repeated_or_reordered(script, seed):
    rng, wire, erased = random.Random(seed), [], set()
    with tempfile.TemporaryDirectory() as folder:
        doors = [Door(Path(folder, name)) for name in "abc"]
        for number, action, name in script:
            door = doors[number]
            people = door.rules.people
            with contextlib.suppress(EdgefaceError):
                match action:
                    case "add":
                        people.save(new_person(name))
                    case "rename":
                        people.change(name, name=rng.choice("ABC"))
                    case "suspend":
                        people.change(name, suspended=rng.random() < 0.5)
                    case "erase":
                        erased.add(people.erase(name).id)
                    case "photo":
                        Samples(door.database).add(
                            people.get(name).id, Sample(rng.randbytes(4), b""), {}
                        )
                    case "group":
                        door.rules.set_group(name, rng.choice(["Mon", "Tue"]))
                    case "ungroup":
                        door.rules.groups.remove(name)
                    case "publish":
                        wire += door.records()
            if action == "receive":
                door.shared.merge(rng.sample(wire, len(wire) // 2))
        wire += [record for door in doors for record in door.records()]
        for door in doors:
            rng.shuffle(wire)
            door.shared.merge([early for record in wire for early in door.shared.merge([record])])
        assert doors[0].state() == doors[1].state() == doors[2].state()
        assert not erased & {person.id for person in doors[0].rules.people.all()}
        for door in doors:
            door.database.close()


@pytest.fixture
def doors(tmp_path):
    """Two that both know A and B."""
    one, other = Door(tmp_path / "one"), Door(tmp_path / "other")
    for name in "AB":
        one.rules.people.save(new_person(name))
    other.shared.merge(one.records())
    yield one, other
    one.database.close()
    other.database.close()


def test_dates_that_cross_between_doors_admit_nobody_and_block_nothing(doors):
    one, other = doors
    one.rules.change("A", valid_from=date(2031, 6, 1))
    other.rules.change("A", valid_until=date(2031, 1, 1))
    one.rules.people.erase("B")
    other.shared.merge(one.records())
    [crossed] = other.rules.people.all()
    for month in (1, 3, 7):
        assert other.rules.refusal(crossed, datetime(2031, month, 1, tzinfo=UTC))
    assert other.rules.change("A", suspended=True).suspended
    with pytest.raises(EdgefaceError, match="end before it begins"):
        other.rules.change("A", valid_until=date(2031, 2, 1))


def test_a_record_past_a_limit_holds_up_no_other(doors, monkeypatch):
    one, other = doors
    monkeypatch.setattr(groups, "MOST_GROUPS", 1)
    one.rules.set_group("Day", "Mon")
    other.rules.set_group("Night", "Tue")
    one.rules.change("A", suspended=True)
    other.shared.merge(one.records())
    assert list(other.shared.refused) == ["group/day"] and other.rules.people.get("A").suspended
    assert "group/day" not in other.shared.fingerprints()


def test_a_schedule_that_this_release_cannot_read_admits_nobody(doors):
    one, other = doors
    one.rules.groups.save(groups.Group("Day", "at full moon"))
    one.rules.change("A", groups=["Day"])
    other.shared.merge(one.records())
    assert other.rules.refusal(other.rules.people.get("A"), datetime.now(UTC)) == "outside_schedule"
