import payload_fx as fx
from payload_fx.testing.feedback import FakeClock

PROSE = "Confidential prose. " * 30


def truncated(count=1, **request):
    """An outcome with `count` findings, at `text0`, `text1` and so on, and one harmless edit."""
    payload = {f"text{n}": PROSE for n in range(count)} | {"status": "draft"}
    updates = {f"text{n}": "Stub." for n in range(count)} | {"status": "done"}
    return fx.apply_agent_change_request(
        payload, {"updateElements": updates, **request}, agent="writer"
    ).unwrap()


def handed_back(payload, policy, reply, **options):
    return fx.hand_back(fx.hand_off(payload, policy).unwrap(), reply, **options).unwrap()


def reviewed(outcome, decide, *, clock=None, cancel=None, run=fx.run, **options):
    handler = fx.Handler(decide=decide, clock=clock or FakeClock(), cancel=cancel)
    return run(fx.review(outcome, **options), handler).unwrap()


def reasons(review):
    return [verdict.reason for verdict in review.verdicts]
