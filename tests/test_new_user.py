"""What a newcomer meets: the typed program, `help`, and the usual slips."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from returns.result import Failure, Result

import payload_fx as fx


def test_the_typed_program_runs(tmp_path):
    program = Path(__file__).parent / "typing" / "program.py"
    done = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "ticket.jsonl").exists()


def test_help_shows_the_result():
    shown = inspect.signature(fx.hand_off).return_annotation
    assert (shown.__origin__, shown.__args__) == (Result, (fx.Handoff, fx.Problem))
    assert fx.hand_off.__annotations__["return"] == shown


@pytest.mark.parametrize("function", [fx.thaw, fx.dumps, fx.invert])
@pytest.mark.parametrize("odd", [{1: 2}, [object()], fx.diff(1, 2), fx.loads("{")])
def test_a_function_with_no_result_raises_value_error(function, odd):
    with pytest.raises(ValueError, match=r"JSON|string|Result"):
        function(odd)


def test_invert_takes_the_json_of_edits():
    edits = fx.diff({"a": 1}, {"a": 2}).unwrap()
    assert fx.invert([edit.to_json() for edit in edits]) == fx.diff({"a": 2}, {"a": 1}).unwrap()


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


@pytest.mark.parametrize("field", ["keys", "schema"])
def test_a_policy_that_cannot_be_read_stays_refused_after_a_round_trip(field):
    policy = fx.Policy(**{field: {1: 2}})
    assert fx.hand_off({}, policy).failure().code == "bad_policy"
    assert fx.Policy.from_json(policy.to_json()).failure().code == "bad_policy"
