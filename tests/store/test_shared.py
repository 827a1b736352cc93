import contextlib
import random
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface import EdgefaceError
from edgeface.door.rules import Rules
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
