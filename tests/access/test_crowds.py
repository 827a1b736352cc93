"""Queues, pairs, walk-aways, passers-by and posters, with the door's logic stepped by hand."""

import math

import pytest

from edgeface.access.prompt import Step
from tests.support.porch import Figure


def sway(now_s):
    return 4 * math.sin(now_s)


def at_the_pad(porch):
    porch.change("A", pin_hash="1234").change("B", pin_hash="5678")
    return porch.see(Figure("A")).until(Step.PIN)


@pytest.mark.parametrize("seen", [[], [Figure("X")]], ids=["unseen", "seen"])
def test_a_pin_left_without_ok_opens_nothing(porch, seen):
    at_the_pad(porch).type("1234").see().wait(0.5 if seen else 5.5).see(*seen).type("", "enter")
    assert (porch.wait(30).log, porch.pulses) == (["A no_pin"], [])


def test_nor_does_one_that_follows_a_card(porch):
    porch.admin.doors.change(porch.admin.doors.own_id(), accepts=["card+pin"])
    porch.change("A", pin_hash="1234", cards=("11",)).see(Figure("X")).card("11").type("1234")
    assert porch.see(Figure("Y")).wait(0.6).type("", "enter").wait(30).log == ["A no_pin"]


@pytest.mark.parametrize(("span", "seconds"), [(45, 1), (30, 6)])
def test_a_pad_ends_for_a_member_who_stands_further_back(porch, span, seconds):
    at_the_pad(porch).figures[0].span = 90
    assert porch.wait().see(Figure("B", span=span)).wait(seconds).log == ["A no_pin"]


def test_the_next_member_gets_a_pad_of_their_own(porch):
    old_round = at_the_pad(porch).type("12").prompt.round
    porch.see(Figure("B")).until(Step.PIN).wait(2)
    porch.door.press("9", old_round)
    assert (porch.name_of(porch.wait().prompt.person), porch.prompt.digits) == ("B", 0)
    assert porch.enter("5678").log == ["A no_pin", "B face_and_pin"]


def test_bending_over_the_pad_keeps_it_and_no_refusal_follows_the_grant(porch):
    behind = Figure("B", span=35, x=500)
    member = at_the_pad(porch).figures[0]
    porch.see(behind).wait(3).enter("1234").wait(1.3)
    assert (porch.prompt.step, porch.name_of(porch.prompt.person)) == (Step.GRANTED, "A")
    member.yaw = sway
    assert porch.see(member, behind).wait(20).log == ["A face_and_pin"]


@pytest.mark.parametrize("front", ["X", "B"])
def test_nobody_opens_the_door_from_behind_another(porch, front):
    behind = Figure("A", span=32, x=500, yaw=lambda now_s: 20 * math.sin(now_s * 2))
    porch.change("B", suspended=True).see(Figure(front, yaw=sway), behind).wait(60)
    assert (porch.log, porch.pulses) == (["B suspended"] * (front == "B"), [])


def test_someone_who_steps_in_front_ends_a_try_without_a_refusal(porch):
    member = Figure("A", span=40, x=450)
    porch.see(member).until(Step.STILL, Step.TURN).see(member, Figure("X", yaw=sway)).wait(10)
    assert porch.log == [] and porch.see(member).decided().log == ["A face"]


def test_the_second_in_a_queue_is_not_timed_while_waiting(porch):
    first, second = Figure("A"), Figure("B", span=36, x=480)
    first_done = porch.see(first, second).decided().wait(20).log
    second.span, second.x = 60, 320
    assert (first_done, porch.see(second).until(Step.GRANTED).log) == (
        ["A face"],
        ["A face", "B face"],
    )


def test_two_side_by_side_are_asked_one_after_the_other(porch):
    pair = Figure("A", x=200), Figure("B", x=440)
    for tick in range(200):
        pair[0].span, pair[1].span = (60, 61) if tick % 2 else (61, 60)
        porch.see(*pair)
    named = [porch.name_of(prompt.person) for prompt in porch.prompts if prompt.person]
    assert named == sorted(named) and porch.log == ["A face", "B face"]


def test_a_member_beside_a_guest_is_served(porch):
    assert porch.see(Figure("X", span=64, x=200), Figure("A", x=440)).decided().log == ["A face"]


def test_a_busy_pavement_does_not_close_the_door(porch):
    for who in "CDEFGHIJKLMNOPQRSTUVWXYZ":
        porch.see(Figure(who, span=26), Figure("B", span=20, x=50)).wait(1.5)
    assert porch.see(Figure("A")).decided().log == ["A face"]


def test_a_run_of_faces_held_up_to_the_door_pauses_it_briefly(porch):
    for who in "CDEFGHIJKL":
        porch.see(Figure(who)).wait(3.5)
    waiting = porch.see(Figure("A")).decided().prompt
    assert waiting.will_retry and 15 < waiting.seconds_left <= 20
    assert porch.until(Step.GRANTED).log == ["A too_many_failures", "A face"]


@pytest.mark.parametrize(("who", "span"), [("A", 30), ("A", 80), ("X", 80)])
def test_a_poster_locks_nobody_out(porch, who, span):
    poster = Figure(who, span=span, x=90, yaw=lambda _: 0, is_flat=True)
    for _ in range(3):
        porch.see(poster).wait(35).see().wait(2)
    before = porch.log
    for _ in range(3):
        porch.see(poster).wait(3).see(Figure("A")).wait(0.5).see(poster, *porch.figures).decided()
        porch.see(poster).wait(6)
    assert before == ["A not_live"] * 2 * (who == "A") and porch.log == before + ["A face"] * 3


@pytest.mark.parametrize("is_dead", [False, True], ids=["frozen", "dead"])
def test_a_camera_that_fails_in_mid_attempt_is_not_held_against_the_member(porch, is_dead):
    member = Figure("A", yaw=lambda _: 0)
    porch.see(member).until(Step.TURN).set(is_frozen=True).see(*[member] * (not is_dead)).wait(30)
    member.yaw = None
    assert porch.log == [] and porch.set(is_frozen=False).see(member).decided().log == ["A face"]


def test_walking_off_before_the_prompt_is_nothing_and_after_it_is_one_denial(new_porch):
    porch = new_porch(cued=False).see(Figure("A", yaw=sway)).wait(0.5).see().wait(3)
    assert porch.log == [] and porch.see(Figure("A", yaw=sway)).wait(2).see().wait(3).log == [
        "A not_live"
    ]


@pytest.mark.parametrize("how", ["key", "stepping back"])
def test_a_refused_member_tries_again_without_leaving_the_picture(porch, how):
    member = Figure("A", yaw=lambda now_s: 20 * (now_s % 2 > 1.4), is_flat=True)
    assert porch.see(member).wait(60).log == ["A not_live"] * 3 and porch.prompt.can_retry
    member.yaw, member.is_flat = None, False
    if how == "key":
        porch.type("", "retry")
    for member.span in (50, 40, 50, 60) if how != "key" else ():
        porch.wait()
    assert porch.until(Step.GRANTED).log[3:] == ["A face"]
