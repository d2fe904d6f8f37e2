"""Each bug is real and its twin lacks it, shown without the harness."""

from itertools import chain

import pytest

from . import KINDS


@pytest.mark.parametrize("case", list(chain(*KINDS.values())), ids=lambda case: case.name)
def test_the_witness_shows_the_bug_and_clears_the_twin(case):
    assert case.witness(case.buggy)
    assert not case.witness(case.twin)
