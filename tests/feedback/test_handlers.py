import asyncio
import contextvars
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import payload_fx as fx
from payload_fx.testing.feedback import FakeClock, ScriptedDecider, StallingDecider
from tests.feedback.outcomes import reasons, reviewed, truncated


async def approve(decision):
    await asyncio.sleep(0)
    return [1.0]


@pytest.mark.parametrize("decide", [approve, lambda decision: approve(decision), lambda _: [1.0]])
def test_plain_and_async_deciders(run, decide):
    assert reviewed(truncated(), decide, run=run).verdicts[0].status == "intended"


def test_run_works_inside_a_running_loop():
    async def host():
        return reviewed(truncated(), approve)

    assert asyncio.run(host()).verdicts[0].status == "intended"


def test_a_decider_sees_the_callers_context(run):
    likelihood = contextvars.ContextVar("likelihood")
    likelihood.set(0.75)
    assert reviewed(truncated(), lambda _: [likelihood.get()], run=run).verdicts[0].probability == 0.75


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (OSError("down"), "decider_failed"),
        (TimeoutError(), "decider_failed"),
        (StopIteration(), "decider_failed"),
        (SystemExit(1), "decider_failed"),
        (asyncio.CancelledError(), "cancelled"),
    ],
)
def test_a_decider_that_raises(run, is_async, error, reason):
    async def raising(_):
        raise error

    review = reviewed(truncated(), raising if is_async else ScriptedDecider(error), run=run)
    assert (reasons(review), review.decision.failure.code) == ([reason], reason)


def test_an_async_call_is_cancelled_at_the_deadline(run):
    clock = FakeClock()
    decider = StallingDecider(clock)
    review = reviewed(truncated(), decider, clock=clock, run=run)
    assert (reasons(review), review.decision.duration, decider.cancelled) == (["timeout"], 30, True)


def test_a_blocking_call_is_abandoned_at_the_deadline(run):
    clock, release = FakeClock(), threading.Event()

    def blocking(_):
        clock.advance(5)
        release.wait()

    assert reasons(reviewed(truncated(), blocking, clock=clock, run=run, timeout=5)) == ["timeout"]
    release.set()


def test_the_deadline_holds_when_the_clock_stands_still(run):
    review = reviewed(truncated(), StallingDecider(FakeClock()), run=run, timeout=0.001)
    assert reasons(review) == ["timeout"]


def test_a_late_answer_is_ignored_and_its_cost_is_kept(run):
    clock = FakeClock()
    decider = ScriptedDecider(fx.Answer([0.0], cost=2), clock=clock, seconds=31)
    review = reviewed(truncated(), decider, clock=clock, run=run)
    assert (reasons(review), review.decision.cost) == (["timeout"], 2)
    assert reasons(reviewed(truncated(), decider, clock=clock, run=run, timeout=None)) == [None]


def test_an_abandoned_call_does_not_keep_the_process_alive():
    script = """if True:
        import asyncio, threading
        import payload_fx as fx
        from tests.feedback.outcomes import truncated

        def blocking(_):
            threading.Event().wait()

        async def offloading(decision):
            await asyncio.to_thread(blocking, decision)

        program = fx.review(truncated(), timeout=0.05)
        for result in (
            fx.run(program, fx.Handler(decide=blocking)),
            fx.run(program, fx.Handler(decide=offloading)),
            asyncio.run(fx.run_async(program, fx.Handler(decide=blocking))),
        ):
            print(result.unwrap().verdicts[0].reason)
    """
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=root, capture_output=True, text=True, timeout=60
    )
    assert (done.stdout.split(), done.stderr, done.returncode) == (["timeout"] * 3, "", 0)


def test_cancellation_before_the_call(run):
    cancel, decider = threading.Event(), ScriptedDecider(0)
    cancel.set()
    assert reasons(reviewed(truncated(), decider, cancel=cancel, run=run)) == ["cancelled"]
    assert decider.decisions == []


def test_cancellation_during_the_call(run):
    cancel = threading.Event()

    async def cancelled_meanwhile(_):
        cancel.set()
        await asyncio.Event().wait()

    assert reasons(reviewed(truncated(), cancelled_meanwhile, cancel=cancel, run=run)) == ["cancelled"]


def test_cancelling_the_callers_task_propagates():
    async def host():
        started, ended = asyncio.Event(), asyncio.Event()

        async def waiting(_):
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                ended.set()

        task = asyncio.create_task(fx.run_async(fx.review(truncated()), fx.Handler(decide=waiting)))
        await started.wait()
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), ended.is_set()

    assert asyncio.run(host()) == (True, True)


def test_programs_combine_in_a_generator_which_runs_once(run):
    outcome = truncated()

    def review_and_settle():
        review = yield from fx.review(outcome)
        return review.bind(lambda verdicts: fx.settle(outcome, verdicts))

    program, handler = review_and_settle(), fx.Handler(decide=ScriptedDecider(0))
    assert [entry.path for entry in run(program, handler).unwrap().withheld] == ["text0"]
    assert run(program, handler).failure().code == "bad_option"


@pytest.mark.parametrize("recording", [None, [], {}, {"steps": [{"time": "noon"}]}, {"steps": [3]}])
def test_what_is_no_recording_is_refused(recording):
    assert fx.rerun(fx.review(truncated()), recording).failure().code == "bad_record"
