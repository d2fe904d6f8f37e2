"""On one seed, the harness catches each bug and passes each twin."""

import pytest

from payload_fx.testing import IntentBroken

from . import changes, leaks, teams


@pytest.mark.parametrize("case", leaks.CASES + changes.CASES + teams.CASES, ids=lambda case: case.name)
def test_the_bug_is_caught(case):
    with pytest.raises(IntentBroken):
        case.check(case.buggy, seed=0)


@pytest.mark.filterwarnings("ignore:.*unjudged")
@pytest.mark.parametrize("case", leaks.CASES + changes.CASES + teams.CASES, ids=lambda case: case.name)
def test_the_twin_passes(case):
    case.check(case.twin, seed=0)
