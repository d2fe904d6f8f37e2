"""Each bug is real and its twin lacks it, shown by one input and without the harness."""

import pytest

from . import changes, leaks, teams


@pytest.mark.parametrize("case", leaks.CASES + changes.CASES + teams.CASES, ids=lambda case: case.name)
def test_the_witness_shows_the_bug_and_clears_the_twin(case):
    assert case.witness(case.buggy)
    assert not case.witness(case.twin)
