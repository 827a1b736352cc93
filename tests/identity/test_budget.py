import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface.bundle import SHIPPED, read_calibration
from edgeface.identity.index import Index
from edgeface.research.calibration import calibrate, stranger_scores
from edgeface.research.evaluation import Tally


def random_templates(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 24)).astype(np.float32)
    return np.pad(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), ((0, 0), (0, 1)))


def test_a_small_calibration_holds_the_budget_for_a_much_larger_gallery():
    calibration = calibrate([stranger_scores(random_templates(60, 0), range(60))], margin=0.5)
    index = Index([str(number) for number in range(1000)], random_templates(1000, 1))
    threshold = index.threshold(calibration, 0.001, attempts=1)
    named = [index.match(probe, "m", threshold, 0).person for probe in random_templates(5000, 2)]
    assert sum(map(bool, named)) <= 5 and threshold < 0.95


def test_the_worst_set_decides():
    easy, hard = (np.random.default_rng(0).normal(mean, 0.08, 5000) for mean in (0, 0.3))
    assert calibrate([easy, hard], 0).thresholds == calibrate([hard], 0).thresholds


@given(
    st.sampled_from(["mlpg", "sface"]),
    st.integers(1, 5000),
    st.integers(0, 5000),
    st.integers(1, 6),
)
def test_more_templates_or_attempts_never_lower_the_threshold(matcher, templates, more, attempts):
    calibration = read_calibration(SHIPPED / matcher)
    alone = Index(["p"] * templates).threshold(calibration, 0.001, 1)
    assert Index(["p"] * (templates + more)).threshold(calibration, 0.001, attempts) >= alone
    assert alone >= calibration.threshold(1e-5)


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
def test_only_a_clear_winner_is_named(found, expected):
    rows = [(person, [score, 0]) for person, scores in found.items() for score in scores]
    index = Index([row[0] for row in rows], np.array([row[1] for row in rows], np.float32))
    match = index.match(np.array([1, 0], np.float32), "m", threshold=0.7, tie_margin=0.05)
    assert (match.person, match.reason) == expected


def test_reusing_photos_does_not_narrow_the_bounds():
    tally = Tally()
    for photo in list(range(100)) * 20:
        tally.count(photo, hit=False)
    assert tally.bounds() == pytest.approx((0, 0.037), abs=0.001)
