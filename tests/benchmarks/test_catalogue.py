from collections import Counter

import pytest

from benchmarks.repair.catalogue import BenchmarkError, Edit, load_cases
from stitch_action.failures import ErrorType

CASES = load_cases()


def test_the_cases_are_many_and_varied():
    assert len(CASES) >= 60
    assert len({case.project.name for case in CASES}) >= 8
    assert {case.type for case in CASES} == set(ErrorType) - {ErrorType.POLICY}  # needs a forge
    assert sum(bool(case.fix) for case in CASES) >= 10


def test_both_halves_have_work_for_a_model_and_most_of_it_is_buried():
    for_a_model = [case for case in CASES if case.needs == "model"]
    halves = Counter(case.half for case in for_a_model)
    assert halves["held-out"] >= 24
    assert halves["tune"] >= 12
    assert sum(case.last for case in for_a_model) <= len(for_a_model) / 2


def test_a_case_gives_nothing_away():
    for case in CASES:
        assert case.message == "Work in progress" or case.needs == "human", case.name
        assert case.title not in str([case.check, case.edits, case.env]), case.name


@pytest.mark.parametrize("text", ["b", "aa"])
def test_an_edit_must_have_exactly_one_place(tmp_path, text):
    (tmp_path / "file").write_text(text)
    with pytest.raises(BenchmarkError, match="not once"):
        Edit("file", "a", "c").apply(tmp_path)
