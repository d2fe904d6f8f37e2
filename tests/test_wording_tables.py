"""A type checker does not notice that a table lacks a row for one of its key type's literals."""

from typing import get_args

import pytest

import payload_fx as fx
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


def test_a_move_that_could_not_arrive_is_reported():
    handoff = fx.hand_off({"a": 1}, {"read": ["*"], "write": ["a"]}).unwrap()
    outcome = fx.hand_back(handoff, [{"op": "move", "from": "/a", "path": "/b"}], form="json-patch").unwrap()
    assert "x a  delete: it could not be written where it was moved to" in fx.render(outcome)
