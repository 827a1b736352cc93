"""Credentials, back-off and the relay, stepped by hand."""

import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.access.backoff import LONGEST_WAIT_S, Backoff
from edgeface.access.prompt import Step
from edgeface.config import DoorConfig
from edgeface.hardware.lock import Lock
from edgeface.store.database import Database
from tests.support.porch import NOON, Figure, Porch

NIGHT = datetime(2027, 1, 4, 3)


def accepting(porch, *ways):
    porch.admin.doors.change(porch.admin.doors.own_id(), accepts=ways)
    porch.change("A", pin_hash="1234", cards=("11",), number="7")
    return porch.change("B", pin_hash="5678", cards=("22",), number="8").wait(1)


def test_a_member_who_lingers_unlocks_once_and_walks_in(porch):
    porch.see(Figure("A")).decided().set(is_open=True).wait(2).set(is_open=False).wait(
        60
    ).see().wait(2)
    assert porch.log == ["A face", "- door_opened", "- door_closed"]
    assert porch.pulses == [porch.events[0][0]]


def test_a_suspension_during_the_attempt_counts(porch):
    porch.see(Figure("A")).until(Step.TURN).change("A", suspended=True).decided()
    assert (porch.log, porch.pulses) == (["A suspended"], [])


def test_without_sface_a_grant_needs_the_pin(new_porch):
    porch = new_porch(has_sface=False).see(Figure("A")).change("A", pin_hash="1234")

    def again():
        return porch.see().wait(2).see(Figure("A")).until(Step.PIN)

    again().wait(21)
    again().enter("1").enter("2").enter("3").enter("1234")
    again().type("12", "cancel").wait(9)
    again().enter("9").type("129", "erase").enter("34")
    assert porch.log == [
        "A pin_not_set",
        "A no_pin",
        "A wrong_pin",
        "A cancelled",
        "A face_and_pin",
    ]
    assert porch.pulses == [porch.events[-1][0]]


def test_digits_typed_during_a_check_are_kept_and_each_wrong_pin_shows(porch):
    porch.change("A", pin_hash="1234").set(slow_checks=[]).see(Figure("A")).until(Step.PIN)
    assert porch.enter("1111").enter("2222").type("12").prompt.is_checking
    for wrong, answer in enumerate(porch.slow_checks, 1):
        answer()
        assert (porch.wait().prompt.wrong_pins, porch.prompt.digits) == (wrong, 2)
    assert porch.set(slow_checks=None).enter("34").log == ["A face_and_pin"]


def test_a_pin_that_is_changed_during_its_check_is_wrong(porch):
    porch.change("A", pin_hash="1234").set(slow_checks=[]).see(Figure("A")).until(Step.PIN)
    porch.enter("1234").change("A", pin_hash="9999").slow_checks[0]()
    assert (porch.wait().prompt.wrong_pins, porch.pulses) == (1, [])


def test_a_card_or_a_number_with_its_pin_needs_no_face_and_no_camera(porch):
    accepting(porch, "card", "face", "number+pin").set(is_frozen=True)
    porch.card("11").card("99").enter("8").enter("1234").enter("5678")
    assert porch.log == ["A card", "- unknown_card", "B number_and_pin"] and len(porch.pulses) == 2


def test_a_card_cuts_short_its_owners_turn(porch):
    accepting(porch, "card", "face").see(Figure("A", is_flat=True)).until(Step.TURN).card("11")
    assert porch.wait(20).log == ["A card"]


def test_a_card_with_a_pin(porch):
    accepting(porch, "card+pin").see(Figure("A")).wait(10)
    assert (porch.log, porch.prompt.step) == ([], Step.IDLE)
    porch.card("11").type("12").card("11").enter("34").card("11").card("22").enter("1234").wait(21)
    assert porch.log == ["A card_and_pin", "A no_pin", "B wrong_pin"]


def test_a_face_with_a_card_in_either_order_needs_no_cues(new_porch):
    porch = accepting(new_porch(has_screen=False), "face+card")
    porch.see(Figure("A")).until(Step.CARD).card("11").see().wait(7)
    porch.card("22").wait(2).see(Figure("B")).decided().see().wait(7)
    assert porch.log == ["A face_and_card", "B face_and_card"] and not porch.faults.active


def test_one_members_card_and_anothers_face_open_nothing(porch):
    accepting(porch, "face+card").see(Figure("A")).until(Step.CARD).card("22").wait(60)
    assert (porch.log[:2], porch.pulses) == (["A no_card", "B no_face"], [])


def test_the_pad_does_not_tell_which_numbers_exist_or_whose_they_are(porch):
    accepting(porch, "number+pin").change("A", suspended=True)

    def prompts(number):
        porch.wait(6).prompts.clear()
        porch.enter(number).enter("0").enter("0").enter("0")
        return [(p.step, p.person, p.reason, p.wrong_pins) for p in porch.prompts]

    assert prompts("7") == prompts("999")
    assert porch.enter("7").enter("1234").log[-1] == "A suspended"


def test_guessing_one_number_backs_off_but_spares_its_owners_face(porch):
    accepting(porch, "face", "number+pin").set(slow_checks=[])
    for _ in range(5):
        porch.enter("7").enter("0000").type("", "cancel")
    porch.set(slow_checks=None).enter("7").see(Figure("A")).until(Step.PIN).enter("1234")
    assert porch.log[5:] == ["A too_many_failures", "A face_and_pin"]


def test_guessing_across_numbers_or_cards_pauses_only_that_way(porch):
    accepting(porch, "card", "number+pin")
    for guess in range(100, 110):
        porch.enter(str(guess)).enter("1234").type("", "cancel")
    assert porch.enter("8").card("22").log[-2:] == ["B too_many_failures", "B card"]
    for guess in range(100, 110):
        porch.card(str(guess))
    assert porch.card("22").prompt.person is None
    porch.wait(60).card("22").enter("8").enter("5678")
    assert porch.log[-3:] == ["B too_many_failures", "B card", "B number_and_pin"]


def test_back_off_ends_and_never_blocks_the_exit_button(porch):
    porch.change("A", pin_hash="1234")
    for _ in range(2):
        porch.see(Figure("A")).until(Step.PIN).enter("1").enter("2").enter("3").see().wait(2)
    porch.see(Figure("A")).until(Step.TURN).decided().set(is_pressed=True).see().wait(15)
    porch.see(Figure("A")).until(Step.PIN).enter("1234")
    assert porch.log[2:] == ["A too_many_failures", "- exit_button", "A face_and_pin"]


def test_back_off_is_capped():
    backoff = Backoff()
    for _ in range(5000):
        backoff.failed("a", 0)
    cases = ("a", LONGEST_WAIT_S - 1), ("a", LONGEST_WAIT_S), ("b", 0)
    assert [backoff.blocks(*case) for case in cases] == [True, False, False]


def test_a_forced_door_that_stays_open_raises_both_alarms(porch):
    porch.set(is_open=True).wait(15).set(is_open=False).wait(2)
    assert porch.log == ["- door_forced", "- door_held_open", "- door_closed"]
    assert (
        porch.pulses == [] and len(porch.signals) > 20 and porch.signals[-1][1:] == (False, False)
    )


def test_a_spike_or_a_stuck_button_opens_nothing(porch):
    porch.is_pressed = True
    porch.wait().set(is_pressed=False).is_pressed = True
    porch.door.lock = Lock(DoorConfig(), porch, porch._emit)
    assert porch.wait(5).pulses == []


STEPS = {
    "member": lambda porch: porch.see(Figure("A")).wait(2),
    "photo": lambda porch: porch.see(Figure("A", is_flat=True)).wait(2),
    "stranger": lambda porch: porch.see(Figure("X")).wait(1),
    "stranger in front": lambda porch: porch.see(*porch.figures[:1], Figure("Y", 95, 99)).wait(1),
    "leave": lambda porch: porch.see().wait(2),
    "wait": lambda porch: porch.wait(6),
    "button": lambda porch: porch.set(is_pressed=not porch.is_pressed),
    "relay fault": lambda porch: porch.set(is_relay_broken=not porch.is_relay_broken),
    "camera fault": lambda porch: porch.set(is_frozen=not porch.is_frozen),
    "clock lost": lambda porch: porch.set(time=None),
    "clock jumps": lambda porch: porch.set(time=NIGHT),
    "clock right": lambda porch: porch.set(time=NOON),
    "suspend": lambda porch: porch.change("A", suspended=True),
    "resume": lambda porch: porch.change("A", suspended=False),
    "set pin": lambda porch: porch.change("A", pin_hash="1234"),
    "right pin": lambda porch: porch.enter("1234"),
    "wrong pin": lambda porch: porch.enter("0000"),
    "cancel": lambda porch: porch.type("", "cancel"),
    "retry": lambda porch: porch.type("", "retry"),
    "unknown card": lambda porch: porch.card("99"),
}


@settings(max_examples=50)
@given(
    st.lists(st.sampled_from([*STEPS, *["member", "right pin"] * 3]), min_size=5, max_size=20),
    st.booleans(),
)
def test_the_relay_is_never_on_without_a_grant_or_the_exit_button(script, has_sface):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(Path(folder), survive_power_loss=False)) as database,
        pytest.MonkeyPatch.context() as patch,
    ):
        porch = Porch(database, patch, has_sface, cued=False)
        porch.admin.groups.set("Day", "Mon 08:00-18:00")
        porch.change("A", groups=("Day",))
        for step in script:
            before = len(porch.events)
            STEPS[step](porch)
            if "granted" in [type for _, type, *_ in porch.events[before:]]:
                person = porch.door.rules.people.get("A")
                assert porch.time == NOON and not person.suspended
                assert {figure.who for figure in porch.figures} <= {"A"}
                is_alive = porch.figures and not porch.figures[0].is_flat
                assert step == "right pin" or (is_alive and has_sface and not person.pin_hash)
    opening = (
        ("granted", "A", "face"),
        ("granted", "A", "face_and_pin"),
        ("exit_button", None, None),
    )
    assert porch.pulses == [at for at, *event in porch.events if tuple(event) in opening]
