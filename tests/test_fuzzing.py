import pytest

from tools.fuzz.__main__ import TARGETS, outcomes


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_refused_or_leaves_all_in_order(target, tmp_path):
    assert set(outcomes(target, tmp_path, range(250))) == {"accepted", "refused"}
