"""The door's logic, stepped by hand, with the whole history of its pins compared."""

import tempfile
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.access import attempts as access_module
from edgeface.access.attempts import Access
from edgeface.access.backoff import LONGEST_WAIT_S, Backoff
from edgeface.access.rules import Rules
from edgeface.admin.actor import DAEMON
from edgeface.admin.service import Admin
from edgeface.config import Config, DoorConfig
from edgeface.hardware.lock import Lock
from edgeface.identity.index import Match
from edgeface.store.database import Database

NOON, NIGHT = datetime(2027, 1, 4, 12), datetime(2027, 1, 4, 3)


@pytest.fixture(autouse=True, scope="module")
def quick_pins():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(access_module, "check_secret", lambda pin, stored: pin == stored)
        yield


class ScriptedChallenge:
    def __init__(self, person_id, now_s, direction):
        self.began_s, self.needs_turn, self.proof, self.failure = now_s, True, None, None

    def step(self, visit, now_s):
        if visit.is_live:
            self.proof = Match(visit.person, 0.9, "sface")


class Door:
    def __init__(self, database, has_sface=True):
        self.admin = Admin(Config(data_dir=database.folder), database, DAEMON)
        self.tick, self.time, self.person = 0, NOON, self.admin.people.add("A").id
        self.rules = Rules(database, self.admin.doors.own_id, lambda: self.time, has_sface)
        self.is_pressed = self.is_open = self.is_relay_broken = False
        self.events, self.pulses, self.signals, self.visits = [], [], [], []
        self.lock = Lock(DoorConfig(held_open_s=10), self, self._emit)
        self.access = Access(
            self.rules,
            ScriptedChallenge,
            self.lock.unlock,
            self._emit,
        )

    def _emit(self, type, reason=None, **_):
        self.events.append((self.tick / 10, type, reason))

    def pulse(self, seconds):
        self.pulses += [] if self.is_relay_broken else [(self.tick / 10, seconds)]
        return not self.is_relay_broken

    def read(self):
        return self.is_pressed, self.is_open

    def show(self, *levels):
        if levels != (self.signals[-1][1:] if self.signals else (False, False)):
            self.signals.append((self.tick / 10, *levels))

    def wait(self, seconds=0.1):
        for _ in range(round(seconds * 10)):
            self.tick += 1
            self.access.step(self.visits, self.tick / 10)
            self.lock.step(self.tick / 10)
        return self

    def arrive(self, is_member=True, is_live=True):
        self.leave()
        visit = SimpleNamespace(
            id=self.tick, person=is_member and self.person, is_live=is_live, verdict=True
        )
        visit.evidence, self.visits = SimpleNamespace(attempts=1), [visit]
        return self.wait()

    def leave(self):
        for visit in self.visits:
            visit.seen_s = self.tick / 10
            self.access.leaving(visit)
        self.visits = []
        return self

    def type(self, pin):
        self.access.enter_pin(pin)
        return self.wait()

    def set(self, **levels):
        vars(self).update(levels)
        return self.wait(0.2)

    def change(self, **values):
        self.admin.people.save(self.rules.people.get("A"), values)
        return self

    def reasons(self):
        return [reason for _, _, reason in self.events]


@pytest.fixture
def door(database):
    return Door(database)


def test_a_member_who_lingers_unlocks_once_and_walks_in(door):
    door.arrive().wait(1).set(is_open=True).wait(2).set(is_open=False).wait(60).leave()
    assert door.events == [
        (0.1, "granted", "face"),
        (1.3, "door_opened", None),
        (3.5, "door_closed", None),
    ]
    assert door.pulses == [(0.1, 5)]
    assert [levels for _, *levels in door.signals] == [[True, True], [True, False], [False, False]]


def test_leaving_before_the_turn_is_one_denial(door):
    door.arrive(is_live=False).wait(2).leave()
    assert (door.reasons(), door.pulses) == (["not_live"], [])


def test_a_suspension_during_the_attempt_counts(door):
    door.arrive(is_live=False).change(suspended=True).visits[0].is_live = True
    assert (door.wait().reasons(), door.pulses) == (["suspended"], [])


def test_without_sface_a_grant_needs_the_pin(database):
    door = Door(database, has_sface=False).arrive().change(pin_hash="1234")
    door.arrive(is_live=False).type("1234").arrive().wait(21)
    door.arrive().type("1").type("2").type("3").type("1234").arrive().type("9").type("1234")
    assert door.reasons() == ["pin_not_set", "not_live", "no_pin", "wrong_pin", "face_and_pin"]
    assert door.pulses == [(door.events[-1][0], 5)]


def test_back_off_ends_and_never_blocks_the_exit_button(door):
    for _ in range(5):
        door.arrive(is_live=False).wait(1)
    door.arrive().set(is_pressed=True).wait(16).arrive()
    assert door.reasons() == [*["not_live"] * 5, "too_many_failures", None, "face"]
    assert len(door.pulses) == 2


def test_a_run_of_strangers_pauses_the_door_briefly(door):
    for _ in range(10):
        door.arrive(is_member=False)
    assert door.arrive().wait(20).arrive().reasons() == ["too_many_failures", "face"]


def test_back_off_is_capped():
    backoff = Backoff()
    for _ in range(5000):
        backoff.failed("a", 0)
    assert [
        backoff.blocks(*case)
        for case in (("a", LONGEST_WAIT_S - 1), ("a", LONGEST_WAIT_S), ("b", 0))
    ] == [True, False, False]


def test_a_forced_door_that_stays_open_raises_both_alarms(door):
    door.set(is_open=True).wait(15).set(is_open=False).wait(2)
    assert [type for _, type, _ in door.events] == ["door_forced", "door_held_open", "door_closed"]
    assert door.pulses == [] and len(door.signals) > 20 and door.signals[-1][1:] == (False, False)


def test_a_spike_or_a_stuck_button_opens_nothing(door):
    door.is_pressed = True
    door.wait().set(is_pressed=False).is_pressed = True
    door.lock = Lock(DoorConfig(), door, door._emit)
    assert door.wait(5).pulses == []


STEPS = {
    "member": lambda door: door.arrive(),
    "photo": lambda door: door.arrive(is_live=False),
    "stranger": lambda door: door.arrive(is_member=False),
    "leave": Door.leave,
    "wait": lambda door: door.wait(7),
    "button": lambda door: door.set(is_pressed=not door.is_pressed),
    "contact": lambda door: door.set(is_open=not door.is_open),
    "relay fault": lambda door: door.set(is_relay_broken=not door.is_relay_broken),
    "clock lost": lambda door: door.set(time=None),
    "clock jumps": lambda door: door.set(time=NIGHT),
    "clock right": lambda door: door.set(time=NOON),
    "suspend": lambda door: door.change(suspended=True),
    "resume": lambda door: door.change(suspended=False),
    "set pin": lambda door: door.change(pin_hash="1234"),
    "right pin": lambda door: door.type("1234"),
    "wrong pin": lambda door: door.type("0000"),
}


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*STEPS, "member", "right pin"]), min_size=5, max_size=30),
    st.booleans(),
)
def test_the_relay_is_never_on_without_a_grant_or_the_exit_button(script, has_sface):
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder), survive_power_loss=False)
        door = Door(database, has_sface)
        door.admin.groups.set("Day", "Mon 08:00-18:00")
        door.change(groups=("Day",))
        for step in script:
            before = len(door.events)
            STEPS[step](door)
            if "granted" in [type for _, type, _ in door.events[before:]]:
                person = door.rules.people.get("A")
                assert door.time == NOON and not person.suspended and door.visits[0].is_live
                assert step == "right pin" or (
                    step == "member" and has_sface and not person.pin_hash
                )
        door.leave()
        database.close()
    causes = [
        at
        for at, type, reason in door.events
        if type == "granted" or (type, reason) == ("exit_button", None)
    ]
    assert door.pulses == [(at, 5) for at in causes]
    assert sum(type in ("granted", "denied") for _, type, _ in door.events) == script.count(
        "member"
    ) + script.count("photo")
