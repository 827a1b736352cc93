import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface.bundle import SHIPPED
from edgeface.identity.index import Index
from edgeface.matchers.calibration import Bar, read_calibration
from edgeface.research.calibration import calibrate, stranger_scores
from edgeface.research.evaluation import Tally


def random_templates(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 24)).astype(np.float32)
    return np.pad(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), ((0, 0), (0, 1)))


def test_a_small_calibration_holds_the_budget_for_a_much_larger_gallery():
    calibration = calibrate([stranger_scores(random_templates(60, 0), range(60))], margin=0.5)
    index = Index([str(number) for number in range(1000)], random_templates(1000, 1))
    bar = calibration.bar(1000, 0.001, attempts=1)
    named = [index.match(probe, "m", bar).person for probe in random_templates(5000, 2)]
    assert sum(map(bool, named)) <= 5 and bar.threshold < 0.95


def test_the_worst_set_decides():
    easy, hard = (np.random.default_rng(0).normal(mean, 0.08, 5000) for mean in (0, 0.3))
    assert calibrate([easy, hard], 0).thresholds == calibrate([hard], 0).thresholds


@given(st.sampled_from(["mlpg", "sface", "radon"]), st.integers(0, 10**6), st.floats(1e-7, 0.005))
def test_a_visit_or_a_smaller_budget_never_lowers_the_threshold(matcher, members, budget):
    calibration = read_calibration(SHIPPED / matcher)
    photo = calibration.bar(members, budget, 1).threshold
    assert calibration.bar(members, budget, 6).threshold >= photo
    assert calibration.bar(members, budget * 2, 1).threshold < photo
    assert calibration.bar(max(members, 1000) * 10, budget, 1).threshold > (
        calibration.bar(max(members, 1000), budget, 1).threshold
    )


def scoring(found, **learned):
    """An index whose rows give those scores to the face FACE."""
    rows = [(who, score) for who, scores in found.items() for score in scores]
    vectors = np.array([[score, 0] for _, score in rows + list(learned.items())], np.float32)
    owners = [who for who, _ in rows] + list(learned)
    return Index(owners, vectors, np.arange(len(rows), len(owners)))


FACE = np.array([1, 0], np.float32)


def test_a_face_that_resembles_many_members_must_score_higher():
    bar = Bar(0.5, 0.05, usual_runners_up=0.1)
    ordinary, common = (scoring({"a": [0.6]} | {who: [s] for who in "bcdef"}) for s in (0.1, 0.4))
    assert ordinary.match(FACE, "m", bar).person == "a"
    assert common.match(FACE, "m", bar).reason == "no_match"


def test_a_member_s_learned_views_are_no_runner_up_and_can_be_left_out():
    index, bar = scoring({"a": [0.49], "b": [0.1]}, a=0.51), Bar(0.5, 0.05, 0.1)
    assert index.match(FACE, "m", bar).person == "a"
    assert index.match(FACE, "m", bar, enrolled_only=True).person is None


def test_the_score_is_the_similarity_and_the_handicaps_only_decide():
    index, bar = Index(["a"], np.array([[0.8, 0.1]], np.float32)), Bar(0.5, 0.05, 0.0)
    plain, common = (index.match(np.array([1, h], np.float32), "m", bar) for h in (0.1, 0.3))
    assert (plain.person, common.person) == ("a", None)
    assert plain.score == common.score == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ({"a": [0.9, 0.89], "b": [0.5]}, ("a", None)),
        ({"a": [0.9], "b": [0.88]}, (None, "ambiguous")),
        ({"a": [0.71], "b": [0.69]}, (None, "ambiguous")),
        ({"a": [0.69]}, (None, "no_match")),
        ({"a": [float("nan")]}, (None, "no_match")),
        ({}, (None, "no_match")),
    ],
)
@pytest.mark.parametrize("usual_runners_up", [None, 0.9])
def test_only_a_clear_winner_is_named(found, expected, usual_runners_up):
    match = scoring(found).match(FACE, "m", Bar(0.7, 0.05, usual_runners_up))
    assert (match.person, match.reason) == expected


def test_reusing_photos_does_not_narrow_the_bounds():
    tally = Tally()
    for photo in list(range(100)) * 20:
        tally.count(photo, hit=False)
    assert tally.bounds() == pytest.approx((0, 0.037), abs=0.001)
