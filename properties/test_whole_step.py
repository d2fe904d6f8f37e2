"""Whatever outcome a reply leads to, in any form and however stale, all that comes after can take it."""

import json
import pickle
from typing import get_args

import jsonpatch
from hypothesis import given
from hypothesis import strategies as st
from returns.result import Failure

import payload_fx as fx
from payload_fx.testing import payloads, policies, replies

NOON = "2026-01-01T12:00:00+00:00"
# The payloads are small, so the analyzer must be touchy to have anything to ask.
TOUCHY = fx.Thresholds(long_text=1, substantial_text=0, large_key=1, list_loss=0, key_loss=0)
EVERYTHING = fx.Policy(read=["*"], write=["*"])


def through_json(record):
    return type(record).from_json(json.loads(json.dumps(record.to_json()))).unwrap()


def assert_usable(outcome):
    assert fx.patch(outcome.before, outcome.edits).unwrap() == outcome.payload
    exported = jsonpatch.apply_patch(fx.thaw(outcome.before), fx.to_json_patch(outcome.edits).unwrap())
    assert fx.freeze([exported]).unwrap() == [outcome.payload]
    for copy in (through_json(outcome), pickle.loads(pickle.dumps(outcome))):
        assert copy.receipt == outcome.receipt
        assert fx.render(copy, verbose=True) == fx.render(outcome, verbose=True)
    report = fx.render(outcome)
    assert all(entry.path in report for entry in (*outcome.edits, *outcome.blocked, *outcome.withheld))


@given(data=st.data(), payload=payloads(), form=st.sampled_from(get_args(fx.Form)))
def test_any_outcome_is_reported_reviewed_recorded_and_reverted(data, payload, form):
    ledger = fx.start_ledger(payload, at=NOON).unwrap()
    policy = data.draw(st.just(EVERYTHING) | policies(payload))
    handoff = fx.hand_off(payload, policy)
    if data.draw(st.booleans()):
        other = fx.apply_agent_change_request(payload, data.draw(replies(payload, mistakes=False)))
        ledger = other.bind(lambda outcome: fx.record(ledger, outcome, at=NOON)).value_or(ledger)
    if isinstance(handoff, Failure):
        return
    taken = fx.hand_back(
        through_json(handoff.unwrap()),
        data.draw(replies(payload, policy, form=form)),
        form=form,
        current=ledger.payload,
        on_conflict=data.draw(st.sampled_from(["keep", "overwrite"])),
        analysis=TOUCHY,
    )
    if isinstance(taken, Failure):
        assert through_json(taken.failure()) == taken.failure()
        return
    outcome = taken.unwrap()
    assert_usable(outcome)

    answers = [data.draw(st.sampled_from([0.0, 0.0, 1.0, None])) for _ in outcome.findings]
    review = fx.run(fx.review(outcome, max_questions=1000), fx.Handler(decide=lambda _: answers)).unwrap()
    settled = fx.settle(outcome, through_json(review)).unwrap()
    assert len(settled.edits) + len(settled.withheld) == len(outcome.edits)
    assert_usable(settled)

    recorded = fx.record(ledger, settled, at=NOON).unwrap()
    entry = recorded.entries[-1]
    assert entry.outcome(ledger.payload).unwrap().receipt == settled.receipt
    if entry.edits:
        recorded, undone = fx.revert(recorded, entry.number, at=NOON).unwrap()
        assert recorded.payload == ledger.payload
        assert_usable(undone)
    assert fx.verify(recorded.to_json(), rejudge=True).unwrap() == recorded.head
