"""An argument of the wrong kind, such as a `Result` that was not unwrapped, is refused and named."""

import pytest
from returns.result import Failure

import payload_fx as fx
from tests.replying import exchange


@pytest.mark.parametrize(
    "options",
    [
        {"form": "diff"},
        {"form": []},
        {"on_conflict": "mine"},
        {"analysis": True},
        {"analysis": fx.Thresholds(long_text="9")},
    ],
    ids=str,
)
def test_a_bad_option_is_a_failure(options):
    assert exchange({}, **options).failure().code == "bad_option"


def test_a_policy_is_not_read_under_limits_that_are_none():
    assert fx.Policy.from_json({"read": ["*"]}, limits=3).failure().code == "bad_option"


@pytest.mark.parametrize("function", [fx.thaw, fx.dumps, fx.invert])
@pytest.mark.parametrize("odd", [{1: 2}, [object()], fx.diff(1, 2), fx.loads("{")])
def test_a_function_with_no_result_raises_value_error(function, odd):
    with pytest.raises(ValueError, match=r"JSON|string|Result"):
        function(odd)


@pytest.mark.parametrize("result", [fx.diff(1, 2), fx.loads("{")], ids=["success", "failure"])
@pytest.mark.parametrize(
    "call",
    [
        lambda result: fx.patch(1, result),
        lambda result: fx.to_json_patch(result),
        lambda result: fx.hand_back_all({}, result),
    ],
)
def test_a_result_is_not_taken_for_the_list_in_it(call, result):
    assert isinstance(call(result), Failure)


@pytest.mark.parametrize(
    "function",
    [
        fx.render,
        fx.generate_questions,
        fx.describe_change,
        fx.process_feedback,
        fx.build_unintended_changes_message,
    ],
)
def test_a_result_in_place_of_a_record_is_named(function):
    with pytest.raises(ValueError, match="take it out of its Result"):
        function(fx.apply_agent_change_request({}, {}))
