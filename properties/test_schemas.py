"""Checking only what edits can affect gives the verdict of checking everything, word for word."""

from random import Random
from unittest.mock import patch as replaced

from hypothesis import event, given, note
from hypothesis import strategies as st

from payload_fx.access.policy import guard_of
from payload_fx.edits.patch import patch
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
    for verdict in verdicts(seed, 20):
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
