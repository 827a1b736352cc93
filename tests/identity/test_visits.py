"""Stories with scripted faces, then the same promises on real pictures."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface.demo.scene import Appearance, Scene
from edgeface.identity.index import Match
from edgeface.identity.recogniser import ATTEMPTS, CONFIRMATIONS
from edgeface.identity.visits import Visits
from edgeface.vision.geometry import Placement
from tools.harness.clips import watch
from tools.harness.stage import EMPTY, FIVE, SIX, STRANGER, film, portrait


def face(who, mlpg=None, sface=None, flaw=None, span=40, x=300, yaw=0, likeness=1.0):
    """Its signature has that cosine with the same letter's plain one."""
    signature = (
        np.eye(27)[ord(who) - ord("a")] * likeness + np.eye(27)[26] * (1 - likeness**2) ** 0.5
    )
    return SimpleNamespace(
        face=SimpleNamespace(place=Placement(complex(x, 200), span), yaw_deg=yaw, pitch_deg=0),
        signature=signature, flaw=flaw, quality=span, mlpg=mlpg, sface=sface,
    )  # fmt: skip


class Story:
    def __init__(self, can_confirm=False, confirm_all=False):
        self.can_confirm, self.calls, self.events, self.ids, self.tick = can_confirm, [], [], [], 0
        self.visits = Visits(self, self._emit, 1.5, confirm_all)

    def _emit(self, type, visit, person=None, reason=None, **_):
        self.events.append((type, person or reason))
        self.ids.append(visit)

    def _match(self, matcher, probe):
        self.calls.append(matcher)
        person = getattr(probe, matcher)
        return Match(person, 0.9, matcher, None if person else "no_match")

    def attempt(self, probe, _looks):
        return self._match("mlpg", probe)

    def confirm(self, probe, _looks):
        return self._match("sface", probe)

    def play(self, seconds, *faces, track=1):
        for _ in range(round(seconds * 10)):
            self.tick += 1
            self.visits.step(dict(enumerate(faces, track)), self.tick / 10)
        return self

    def end(self):
        return self.play(2).events


A, B, NOBODY = face("a", "a", "a"), face("b", "b", "b"), face("x")
NAMED_A = [("identified", "a"), ("left", "a")]
UNKNOWN = [("unknown", "no_match"), ("left", None)]


def test_a_minute_with_blinks_is_one_visit_and_one_attempt():
    story = (
        Story()
        .play(20, A)
        .play(1)
        .play(20, A, track=2)
        .play(0.5)
        .play(20, face("a", x=900), track=3)
    )
    assert (story.end(), story.calls) == (NAMED_A, ["mlpg"])


def test_a_lingering_stranger_gets_no_more_chances():
    story = Story(can_confirm=True).play(30, NOBODY).play(1).play(30, face("x", "a", "a"), track=2)
    assert story.end() == UNKNOWN
    assert (story.calls.count("mlpg"), story.calls.count("sface")) == (ATTEMPTS, CONFIRMATIONS)


def test_no_unknown_comes_just_before_the_name():
    assert Story().play(20, face("a", flaw="covered")).play(1, A).end() == NAMED_A
    assert Story().play(20, face("a", span=18)).play(1, A).end() == NAMED_A
    walking = Story()
    for step in range(50):
        walking.play(0.1, face("a", span=25 * 1.02**step))
    assert walking.play(1, face("a", "a", span=68)).end() == NAMED_A


def test_a_face_that_is_never_usable_gives_its_reason_and_a_glimpse_gives_nothing():
    dark = face("a", "a", flaw="too_dark")
    assert Story().play(3, dark).end() == [("unknown", "too_dark"), ("left", None)]
    assert Story().play(0.3, dark).end() == []
    assert Story().play(9, face("a", flaw="too_small", span=12)).end() == []


def test_a_face_that_takes_over_a_track_starts_from_nothing():
    assert sorted(Story().play(2, A).play(5, NOBODY).end(), key=str) == sorted(
        NAMED_A + UNKNOWN, key=str
    )
    assert Story().play(5, NOBODY).play(3, A).end() == [
        UNKNOWN[0],
        NAMED_A[0],
        UNKNOWN[1],
        NAMED_A[1],
    ]


@pytest.mark.parametrize("track", [1, 2])
def test_a_wide_turn_is_one_visit_even_if_the_track_breaks(track):
    story = Story().play(1, A).play(6, face("a", yaw=35, likeness=0.3), track=track)
    assert not story.visits.nearest().same_face
    assert (story.play(1, A, track=track).end(), story.calls) == (NAMED_A, ["mlpg"])


def test_a_turned_face_inherits_no_name():
    unlike = Story().play(1, A).play(5, face("x", yaw=35)).end()
    assert sorted(unlike, key=str) == sorted(NAMED_A + UNKNOWN, key=str)
    alike = Story().play(1, A).play(3, face("a", yaw=35, likeness=0.4))
    assert not alike.visits.nearest().same_face
    assert alike.play(5, face("a", likeness=0.4)).visits.nearest().person is None


def test_a_frozen_camera_that_is_opened_again_makes_no_new_visits(config, members):
    clip = film(*[(portrait(FIVE, 6), 1), (None, 3)] * 3, (portrait(SIX, 6), 1))
    named = [event.name for _, event in watch(config, clip) if event.type == "identified"]
    assert named == ["Five", "Six"]


def test_two_faces_that_swap_tracks_stay_two_visits():
    assert len(Story().play(2, A, B).play(3, B, A).end()) == 4


def test_sface_settles_only_what_mlpg_leaves_open():
    story = Story(can_confirm=True).play(2, A)
    assert story.calls == ["mlpg"]
    story = Story(can_confirm=True).play(0.2, face("a", sface="a"))
    assert (story.events, story.calls) == (NAMED_A[:1], ["mlpg", "mlpg", "sface"])


def test_at_a_door_sface_must_agree():
    def verdict(probe):
        return Story(can_confirm=True, confirm_all=True).play(5, probe).end()[0]

    assert verdict(A) == ("identified", "a")
    assert verdict(face("x", mlpg="a")) == ("unknown", "no_match")
    assert verdict(face("b", mlpg="a", sface="b")) == ("unknown", "matchers_disagree")


CAST = st.lists(
    st.sampled_from([A, B, NOBODY, face("a", flaw="blurred"), face("c", sface="a")]), max_size=3
)


@given(st.lists(st.tuples(st.floats(0.1, 3), CAST, st.integers(1, 3)), max_size=12), st.booleans())
def test_every_visit_is_one_verdict_then_one_left(script, at_a_door):
    story = Story(can_confirm=True, confirm_all=at_a_door)
    for seconds, faces, track in script:
        story.play(seconds, *faces, track=track)
    events = story.end()
    for visit in set(story.ids):
        (verdict, who), (left, leaver) = (
            e for e, own in zip(events, story.ids, strict=True) if own == visit
        )
        assert (verdict, left, leaver) in (("identified", "left", who), ("unknown", "left", None))


@pytest.mark.parametrize("with_sface", [False, True])
def test_real_faces_cut_one_into_another(request, config, with_sface):
    if with_sface:
        request.getfixturevalue("sface")
    request.getfixturevalue("members")
    clip = film((portrait(FIVE, 6), 2), (portrait(STRANGER), 5), (portrait(SIX, 6), 2), (EMPTY, 2))
    events = [event for _, event in watch(config, clip)]
    verdicts = [event for event in events if event.type != "left"]
    assert [(e.type, e.name) for e in verdicts] == [
        ("identified", "Five"),
        ("unknown", None),
        ("identified", "Six"),
    ]
    assert (verdicts[1].person, verdicts[1].score) == (None, None)
    assert [e.visit for e in events if e.type == "left"] == [e.visit for e in verdicts]


@pytest.mark.parametrize("arrival_s", [2.1, 2.2, 2.3, 2.4, 2.7])
def test_a_second_visitor_is_named_within_half_a_second(config, members, arrival_s):
    cast = [Appearance(FIVE, 6, 0, 9, 0.25, 1.4), Appearance(SIX, 6, arrival_s, 9, 0.75, 1.4)]
    clip = [(look / 20, partial(Scene(cast, 9).draw, look / 20)) for look in range(70)]
    [first, (at_s, second)] = [(s, e.name) for s, e in watch(config, clip) if e.name][:2]
    assert (first[1], second) == ("Five", "Six") and at_s - arrival_s <= 0.5


def test_a_named_face_is_seldom_looked_at_until_it_moves(config, members):
    looked_s = []

    def draw(time_s):
        looked_s.append(time_s)
        return np.roll(portrait(FIVE, 6, x=0.3, zoom=1.4), round(max(time_s - 4, 0) * 150), 1)

    events = watch(config, [(look / 20, partial(draw, look / 20)) for look in range(120)])
    assert [event.type for _, event in events] == ["identified", "left"]
    assert sum(1 <= time_s < 4 for time_s in looked_s) <= 8
    assert sum(time_s >= 5 for time_s in looked_s) >= 9
