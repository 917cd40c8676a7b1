"""The Python API runs in the caller's process, and leaves its settings as they were."""

import gc

import pytest

from stitch_action import FixError, StitchClient, parse_ci_log


@pytest.mark.parametrize("thresholds", [(700, 10, 10), (0, 5, 5), (9_000_000, 2, 3)])
def test_the_callers_thresholds_are_put_back(thresholds, tmp_path):
    before = gc.get_threshold()
    gc.set_threshold(*thresholds)
    try:
        parse_ci_log("error: no")
        with pytest.raises(FixError):
            StitchClient(tmp_path)
        assert gc.get_threshold() == thresholds
    finally:
        gc.set_threshold(*before)
