"""A JSON Patch sees only the mask, so it may reorder masked items but not carry one elsewhere."""

import pytest

from tests.forms.replying import EVERYTHING, reply, result_of
from tests.forms.telling import assert_says

PAYLOAD = {"o": {"l": [{"id": 1, "pin": "12"}, {"id": 2, "pin": "34"}, {"id": 3}], "m": [], "pin": "56"}}


def moved(source, target):
    patch = [{"op": "move", "from": source, "path": target}]
    return reply("json-patch", PAYLOAD, patch, EVERYTHING | {"mask": {"**.pin": "all"}})


def test_a_list_is_reordered_with_its_real_values():
    assert [item.get("pin") for item in result_of(moved("/o/l/0", "/o/l/1"))["o"]["l"]] == ["34", "12", None]


def test_an_item_that_holds_no_mask_may_leave_its_list():
    assert result_of(moved("/o/l/2", "/o/m/0"))["o"]["m"] == [{"id": 3}]


@pytest.mark.parametrize(
    ("source", "target", "path"), [("/o/l/0", "/o/m/0", "o.l[0]"), ("/o/pin", "/o/x", "o.pin")]
)
def test_any_other_move_of_a_masked_value_fails(source, target, path):
    problem = moved(source, target).failure()
    assert (problem.code, problem.path) == ("patch_failed", path)
    assert_says(problem.message, ["a masked value cannot be moved"])
