import pytest

from tools.fuzz.__main__ import TARGETS, outcomes

FAILED_ONCE = {"videos": [1049]}


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_refused_or_leaves_all_in_order(target, tmp_path):
    seeds = [*range(250), *FAILED_ONCE.get(target, ())]
    assert set(outcomes(target, tmp_path, seeds)) == {"accepted", "refused"}
