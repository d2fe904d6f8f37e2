"""Each table that is keyed by a `Literal` has a row for every value. A type checker does not check this."""

from typing import get_args

import pytest

from payload_fx import prompts
from payload_fx.cli import terminal
from payload_fx.outcome import receipt, report
from payload_fx.policy_tools import compare, explain


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (report, "_WHY_BLOCKED"),
        (receipt, "_WHY_BLOCKED"),
        (receipt, "WHY_IN_CONFLICT"),
        (receipt, "WHY_LOST"),
        (terminal, "_TOPIC_COLOURS"),
        (prompts, "_FORMS"),
        (compare, "_WORDING"),
        (explain, "_WORDING"),
    ],
)
def test_a_table_has_a_row_for_every_literal(module, name):
    key_type, _ = get_args(module.__annotations__[name])
    assert set(getattr(module, name)) == set(get_args(key_type))
