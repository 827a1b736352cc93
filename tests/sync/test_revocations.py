"""Three doors through edits, partitions, wrong clocks, restores and erasures."""

import contextlib
import random
import shutil
from datetime import date

import pytest

from edgeface import EdgefaceError
from edgeface.store.groups import Groups
from tests.support.doors import Door, exchange, photo
from tests.support.scale import scaled

NAMES = ("A", "B")
# For each way of taking access away: the change, and the one that knowingly gives it back.
WAYS = {
    "suspension": ({"suspended": True}, {"suspended": False}),
    "end": ({"valid_until": date(2020, 1, 1)}, {"valid_until": None}),
    "start": ({"valid_from": date(2040, 1, 1)}, {"valid_from": None}),
    "group": ({"groups": []}, {"groups": ["Staff"]}),
}


class Site:
    """Beside the real doors it keeps what each has heard: revocations, and liftings of them."""

    def __init__(self, folder, rng):
        self.folder, self.rng = folder, rng
        self.doors = {name: Door(folder, name) for name in "abc"}
        first = self.doors["a"].admin
        first.groups.add("Staff", "always", ["all"])
        self.ids = [first.people.add(name, groups=["Staff"]).id for name in NAMES]
        exchange(*self.doors.values())
        self.heard = {name: set() for name in self.doors}
        self.wire, self.backups, self.count = [], [], 0

    def standing(self, name):
        facts = self.heard[name]
        return {f[1:] for f in facts if f[0] == "revoked" and ("lifted", *f[1:]) not in facts}

    def revoke(self, name, person):
        way = self.rng.choice(list(WAYS))
        before = self.doors[name].replica.fingerprints()
        self.doors[name].admin.people.change(person, **WAYS[way][0])
        if self.doors[name].replica.fingerprints() != before:
            self.heard[name].add(("revoked", person, way, self.count))

    def lift(self, name, person):
        way = self.rng.choice(list(WAYS))
        self.doors[name].admin.people.change(person, **WAYS[way][1])
        self.heard[name] |= {("lifted", *r) for r in self.standing(name) if r[:2] == (person, way)}

    def erase(self, name, person):
        if self.rng.random() < 0.2:
            self.doors[name].admin.people.erase(person)
            self.heard[name].add(("revoked", person, "erasure", self.count))

    def edit(self, name, person):
        people = self.doors[name].admin.people
        people.change(person, name=f"N{self.count}")
        people.add_photos(person, [photo(self.rng.randrange(3))])
        people.delete_photo(person, self.rng.randrange(3))

    def publish(self, name, _):
        self.wire.append((self.doors[name].records(), set(self.heard[name])))

    def receive(self, name, _):
        """Anything ever sent may come, however late and however often."""
        for records, facts in self.rng.sample(self.wire, min(len(self.wire), 2)):
            self.doors[name].replica.merge(records)
            self.heard[name] |= facts

    def back_up(self, name, _):
        self.doors[name].admin.back_up(file := self.folder / f"{self.count}.edgeface")
        self.backups.append((file, set(self.heard[name])))

    def restore(self, name, _):
        if not self.backups:
            return
        file, facts = self.rng.choice(self.backups)
        if self.rng.random() < 0.3:  # Its card has died, and all that it knew is gone.
            self.doors[name].close()
            shutil.rmtree(self.folder / name)
            self.doors[name], self.heard[name] = Door(self.folder, name), set()
        self.doors[name].restore(file)
        self.heard[name] |= facts

    def check(self):
        for name, door in self.doors.items():
            revoked = {person for person, *_ in self.standing(name)}
            admitted = {p for p in self.ids if door.people.with_id(p) and not door.refusal(p)}
            assert not revoked & admitted, (name, self.standing(name))
            yield set(self.ids) - revoked - admitted


@pytest.mark.parametrize("seed", range(scaled(120)))
def test_doors_converge_and_none_that_heard_of_a_revocation_forgets_it(tmp_path, seed):
    rng = random.Random(seed)
    site = Site(tmp_path, rng)
    clocks = {name: rng.choice((0, 1, -57)) for name in site.doors}
    steps = [site.revoke, site.erase, site.edit, site.back_up, site.restore]
    steps += [site.lift] * 5 + [site.publish, site.receive] * 2
    for site.count in range(60):
        name = rng.choice("abc")
        with contextlib.suppress(EdgefaceError), site.doors[name].clock(clocks[name]):
            rng.choice(steps)(name, rng.choice(site.ids))
        list(site.check())
    doors = list(site.doors.values())
    exchange(*doors)
    site.heard = dict.fromkeys(site.doors, set().union(*site.heard.values()))
    assert list(site.check()) == [set()] * 3, "someone is kept out whom nobody revoked"
    states = [(door.people.all(), Groups(door.database).all()) for door in doors]
    assert states[0] == states[1] == states[2]
    for door in doors:
        door.close()
