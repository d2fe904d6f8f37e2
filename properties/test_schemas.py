"""Checking only what edits can affect gives the verdict of checking everything, word for word."""

from random import Random
from unittest.mock import patch as replaced

import pytest
from hypothesis import event, given, note
from hypothesis import strategies as st

from payload_fx.access.policy import guard_of
from payload_fx.edits.patch import diff, patch
from payload_fx.exchange.schema import budget, require_usable
from payload_fx.exchange.schema.verdict import Verdict
from payload_fx.problems import Refusal
from payload_fx.values import DEFAULT_LIMITS
from properties.schema_cases import Schemas, container, edits, frozen

READS = (["*"], ["*"], ["**.a", "**.b"], ["a", "c"], [])
seeds = st.integers(0, 2**64)


def verdicts(seed, batches):
    """Batches of edits to one payload, under one schema. Most such payloads have faults already."""
    rng = Random(seed)
    content = container(rng, 3)
    schema, scope = Schemas(rng).document(content), rng.choice(((), (), ("in", 1)))
    before = frozen({"in": [0, content]} if scope else content)
    policy = {"read": rng.choice(READS), "write": ["*"], "schema": schema}
    guard = guard_of(policy | ({"scope": "in[1]"} if scope else {}), DEFAULT_LIMITS)
    compiled = require_usable(guard.policy.schema)
    assert compiled.can_recheck
    note(f"{policy=} {content=}")
    for _ in range(batches):
        batch = list(edits(rng, content, scope))
        note([(edit.op, edit.at, edit.after, edit.to) for edit in batch])
        yield Verdict(compiled, before, batch, patch(before, batch), guard)


def answer(ask):
    try:
        return ask()
    except Refusal as refusal:
        return refusal.problem.code


@given(seeds)
def test_checking_the_changes_gives_the_verdict_of_checking_everything(seed):
    for verdict in verdicts(seed, 12):
        expected = verdict.of_everything()
        event("refused" if expected else "lands")
        assert verdict.faults() == expected


@given(seeds, st.integers(0, 150))
def test_the_bound_on_work_refuses_only_what_it_would_refuse_if_everything_were_checked(seed, steps):
    """Parts that are skipped cost no steps. So a check may end within the bound, with the true verdict."""
    for verdict in verdicts(seed, 4):
        unbounded = verdict.of_everything()
        with replaced.multiple(budget, BASE_STEPS=steps, STEPS_PER_VALUE=0):
            assert answer(verdict.faults) in (answer(verdict.of_everything), unbounded)


NEEDS_Z = {"$ref": "#/$defs/needs_z"}
A_IS_1 = {"properties": {"a": {"const": 1}}}
NO_OBJECT_WITH_B = {"if": {"required": ["b"]}, "then": {"type": "string"}}
X, Y = ({"properties": {"kind": {"const": tag}}} for tag in "xy")


@pytest.mark.parametrize(
    ("schema", "before", "after", "lands"),
    [
        pytest.param(
            {"allOf": [NEEDS_Z], "if": A_IS_1, "then": NEEDS_Z, "$defs": {"needs_z": {"required": ["z"]}}},
            {"a": 0},
            {"a": 1},
            True,
            id="an old fault is reached in a second way",
        ),
        pytest.param(
            {"properties": {"a": {}}, "if": A_IS_1, "then": {"properties": {"b": {}}}}
            | {"unevaluatedProperties": False},
            {"a": 1, "b": 1},
            {"a": 0, "b": 1},
            False,
            id="one key decides whether another is evaluated",
        ),
        pytest.param(
            {"propertyNames": {"required": ["z"]}},
            {"a": {"z": 1}},
            {"a": {}},
            True,
            id="a key is not the container under it",
        ),
        pytest.param(
            {"anyOf": [A_IS_1 | NO_OBJECT_WITH_B, {"type": "null"}]},
            {"a": 1, "b": 1},
            {"a": 0, "b": 1},
            True,
            id="a condition rules out the last branch",
        ),
        pytest.param(
            {"anyOf": [A_IS_1 | {"oneOf": [X | NO_OBJECT_WITH_B, Y]}, {"type": "null"}]},
            {"kind": "x", "a": 1, "b": 1},
            {"kind": "x", "a": 0, "b": 1},
            True,
            id="a tag picks a branch that a condition rules out",
        ),
    ],
)
def test_cases_that_are_seldom_drawn(schema, before, after, lands):
    guard = guard_of({"read": ["*"], "write": ["*"], "schema": schema}, DEFAULT_LIMITS)
    before, after = frozen(before), frozen(after)
    verdict = Verdict(require_usable(guard.policy.schema), before, diff(before, after), after, guard)
    assert verdict.faults() == verdict.of_everything()
    assert (not verdict.faults()) == lands
