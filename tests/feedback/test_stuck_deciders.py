"""A decider that never returns cannot use up threads without bound."""

import asyncio
import threading

import pytest

import payload_fx as fx
from payload_fx.effects import calls

HANDOFF = fx.hand_off({"text": "A paragraph that matters. " * 20}, {"read": ["*"], "write": ["*"]}).unwrap()
OUTCOME = fx.hand_back(HANDOFF, {"text": "x"}, form="whole").unwrap()


def blocking(release):
    return lambda decision: release.wait() and [1.0] * len(decision.questions)


def blocking_in_a_coroutine(release):
    async def decide(decision):
        return await asyncio.to_thread(blocking(release), decision)

    return decide


def run_async(program, handler):
    return asyncio.run(fx.run_async(program, handler))


@pytest.mark.parametrize(
    ("run", "decider"), [(fx.run, blocking), (run_async, blocking), (fx.run, blocking_in_a_coroutine)]
)
def test_it_is_not_called_while_too_many_calls_hang_and_others_still_are(run, decider, monkeypatch):
    monkeypatch.setattr(calls, "_MOST_LEFT_BEHIND", 3)
    monkeypatch.setattr(calls, "_left_behind", {})
    release, others = threading.Event(), set(threading.enumerate())

    def reason(decide, timeout):
        return run(fx.review(OUTCOME, timeout=timeout), fx.Handler(decide=decide)).unwrap().verdicts[0].reason

    try:
        reasons = [reason(decider(release), 0.05) for _ in range(10)]
        assert (reasons[0], reasons[-1]) == ("timeout", "decider_failed")
        assert reason(lambda decision: [1.0] * len(decision.questions), 30) is None
    finally:
        release.set()
    for thread in set(threading.enumerate()) - others:
        thread.join(30)
    assert reason(decider(release), 30) is None
