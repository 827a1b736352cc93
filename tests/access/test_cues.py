"""The cues against fixed recordings and simulated members."""

import random
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.access.cues import LIGHT_PLANS, SCREEN_PLANS, Cue, Cues
from edgeface.access.prompt import Step
from tests.support.porch import Figure
from tools.harness.members import Follower

KINDS = pytest.mark.parametrize("plans", [SCREEN_PLANS, LIGHT_PLANS], ids=["screen", "light"])


def followed_at(plan, head, pace=1.0):
    """When the head had followed the plan, if it did. Any turn of 10° counts as real."""
    cues, is_real = Cues(plan, 0, pace), False
    for tick in range(400):
        degrees = head(cues.cue, tick / 10)
        cues.step(degrees, tick / 10)
        if cues.cue == Cue.TURN and degrees * cues.side >= 10 and not is_real:
            is_real = True
            cues.turn_was_real(tick / 10)
        if cues.cue in (Cue.FOLLOWED, Cue.MISSED):
            return tick / 10 if cues.cue == Cue.FOLLOWED else None
    raise AssertionError("The cues never ended.")


@KINDS
@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.floats(0.05, 2), st.sampled_from([0, 0, 7, -7, 9, 12, 30, -30])), min_size=2
    )
)
def test_no_recording_fits_two_plans(plans, moves):
    times, angles = np.cumsum([0] + [s for s, _ in moves]), [0] + [to for _, to in moves]
    fits = [p for p in plans if followed_at(p, lambda _, now_s: np.interp(now_s, times, angles))]
    assert len(fits) <= 1 and len(set(plans)) > 10


@KINDS
def test_nor_does_one_that_aims_between_two_windows(plans):
    fitted = set()
    for start_s in np.arange(0, 5.5, 0.07):
        for hold_s in np.arange(0.4, 5, 0.4) if plans is LIGHT_PLANS else [9]:
            times = [start_s, start_s + 0.3, start_s + hold_s, start_s + hold_s + 0.3]

            def head(_, now_s, times=times):
                return np.interp(now_s, times, [0, 25, 25, 0])

            fits = [plan for plan in plans if followed_at(plan, head)]
            assert len(fits) <= 1
            fitted.update(fits)
    assert fitted == {plan for plan in plans if plan.side != "right"}


@KINDS
def test_members_follow_them_at_the_first_try(plans):
    def time_taken(seed):
        member, plan = Follower(random.Random(seed)), plans[seed % len(plans)]
        side = plan.side or "either"
        return followed_at(
            plan, lambda cue, now_s: member.obey(side if cue == Cue.TURN else None, now_s)
        )

    times = list(filter(None, map(time_taken, range(1100))))
    assert len(times) >= 0.98 * 1100
    assert statistics.median(times) <= (2.7 if plans is SCREEN_PLANS else 3.8)


def test_a_slow_member_gets_wider_windows_on_the_next_tries(porch, monkeypatch):
    monkeypatch.setattr("tools.harness.members.REACTION_SPREAD", 0)
    porch.see(Figure("A", reaction_s=1.3)).wait(45)
    assert (porch.log[0], porch.log[-1]) == ("A not_live", "A face")


def test_with_no_way_to_cue_a_face_alone_is_denied_and_a_fault_says_why(new_porch):
    porch = new_porch(has_screen=False).change("B", pin_hash="1234")
    porch.see(Figure("A")).wait(9).see(Figure("B")).until(Step.PIN).enter("1234")
    assert porch.log == ["A no_cue", "B face_and_pin"]
    assert "cued = false" in porch.faults.active["access"]
    assert not porch.set(has_screen=True).wait(1).faults.active


@pytest.mark.parametrize("door", [{"cued": False}, {"liveness": False}])
def test_the_owner_may_do_without(new_porch, door):
    porch = new_porch(has_screen=False, **door).see(Figure("A")).wait(3)
    assert (porch.log, porch.faults.active) == (["A face"], {})


def test_the_light_and_the_buzzer_alone_carry_two_moves(new_porch, monkeypatch):
    monkeypatch.setattr("secrets.choice", lambda plans: plans[4])
    porch = new_porch(has_screen=False, led_pin=23).see(Figure("A")).decided().wait(6)
    steps = [prompt.step for prompt in porch.prompts]
    turn_s, back_s, in_s = ((steps.index(s) + 1) / 10 for s in (Step.TURN, Step.BACK, Step.GRANTED))
    assert porch.log == ["A face"]
    assert [(round(at, 1), *levels) for at, *levels in porch.signals if at >= turn_s] == [
        (turn_s, True, True),
        (pytest.approx(turn_s + 0.2), True, False),
        (back_s, False, True),
        (pytest.approx(back_s + 0.2), False, False),
        (in_s, True, True),
        (pytest.approx(in_s + 0.4, abs=0.11), True, False),
        (pytest.approx(in_s + 5, abs=0.11), False, False),
    ]


def test_a_pin_that_is_removed_in_mid_turn_does_not_spare_the_cues(porch):
    porch.change("A", pin_hash="1234").see(Figure("A", yaw=lambda now_s: 20 * (now_s > 0.5)))
    assert "A face" not in porch.change("A", pin_hash=None).wait(20).log


def test_a_recording_that_is_left_playing_runs_into_the_back_off(porch, monkeypatch):
    monkeypatch.setattr("secrets.choice", lambda plans: plans[-1])
    for _ in range(12):
        start_s = porch.now_s()
        porch.see(Figure("A", yaw=lambda now_s, at=start_s: 20 * (now_s > at + 1))).wait(
            1.2
        ).see().wait(2)
    assert porch.log[:6] == ["A not_live"] * 5 + ["A too_many_failures"] and not porch.pulses
