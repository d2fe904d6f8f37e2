"""A change request: on a frozen payload, on a stale hand-off, and on plain data."""

from datetime import UTC, datetime
from math import inf

import payload_fx as fx
from tests.benchmarks.documents import request_for
from tests.benchmarks.figures import Ratio, agree, speedup

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


class Run:
    """A payload and its ledger, carried from step to step."""

    def __init__(self, document):
        self.paths = document.writable
        self.ledger = fx.start_ledger(document.plain(), at=NOON).unwrap()

    def step(self, request):
        outcome = fx.apply_agent_change_request(self.ledger.payload, request, allowed_paths=self.paths)
        self.ledger = fx.record(self.ledger, outcome.unwrap(), at=NOON).unwrap()
        return self.ledger.payload


def stale_step(document, *, appended=False):
    """A step whose hand-off was made before another agent changed a record, and perhaps added one."""
    run = Run(document)
    handed, policy = run.ledger.payload, fx.Policy(read=["*"], write=document.writable)
    others = [((*document.records[-1], "checked"), True)]
    run.step(request_for(others))
    if appended:
        run.step({"newElements": {document.body: [{"id": "late"}]}})
        others.append(((document.body, slice(len(document.records), None)), [{"id": "late"}]))

    def step(request):
        outcome = fx.hand_back(fx.hand_off(handed, policy).unwrap(), request, current=run.ledger.payload)
        return fx.record(run.ledger, outcome.unwrap(), at=NOON).unwrap().payload

    changes = document.changes(0)
    agree("the stale step", fx.thaw(step(request_for(changes))), document.changed(others + changes))
    return step


def late_turn(document, deleted):
    """A turn whose hand-off was made before another agent deleted a list item, as the ledger shows."""
    run = Run(document)
    handoff = fx.hand_off(run.ledger.payload, fx.Policy(read=["*"], write=document.writable)).unwrap()
    run.step({"removeElements": {f"{document.body}[{deleted}]": "__DELETE__"}})

    def step(request):
        return fx.run(fx.turn(run.ledger, handoff, request)).unwrap().ledger.payload

    expected = document.changed(changes := document.changes(0))
    del expected[document.body][deleted]
    agree("the late turn", fx.thaw(step(request_for(changes))), expected)
    return step


def steps(bench):
    """Step. Targets: warm 5x MemberJunction at 10 KB and 300x from 1 MB, and at 10 MB within 3x its own time
    at 10 KB; cold level with MemberJunction up to 1 MB."""
    smallest = {}
    for document in bench.documents():
        row = _step_row(bench, document)
        if document.name.endswith(" 10 KB"):
            smallest[document.shape] = row["warm"]
        elif document.shape in smallest:
            row["warm / warm at 10 KB"] = Ratio(row["warm"] / smallest[document.shape], at_most=3)
        yield row


def _step_row(bench, document):
    plain, run, paths = document.plain(), Run(document), document.writable
    changes = document.changes(0)
    expected = document.changed(changes)

    def request(turn):
        return request_for(document.changes(turn))

    def cold_call(request):
        return fx.thaw(fx.apply_agent_change_request(plain, request, allowed_paths=paths).unwrap().payload)

    agree("the warm step", fx.thaw(run.step(request(0))), expected)
    agree("the cold call", cold_call(request(0)), expected)
    theirs = bench.peer.time(
        "applyAgentChangeRequest",
        plain,
        request_for(changes, padded=True),
        # MemberJunction judges a list item's field by its bare name, so it needs those grants too.
        {"allowedPaths": paths + list(document.fields[1:] if document.shape == "list" else ())},
        field="result",
        expected=expected,
    )
    warm, cold = bench.time(run.step, request), bench.time(cold_call, request)
    return {
        "payload": document.name,
        "MJ": theirs,
        "warm": warm,
        "cold": cold,
        "MJ / warm": speedup(warm, theirs, 5 if document.size < 900_000 else 300),
        "MJ / cold": speedup(cold, theirs, 1 if document.size < 1_500_000 else -inf),
        "warm / warm at 10 KB": None,
    }


def late_steps(bench):
    """A reply after another agent's change. Targets: within 3x a warm step, or 5x after a delete."""
    for document in bench.documents(largest=2_000_000):
        cases = {"a change": (stale_step(document), 3)}
        if document.shape == "list":
            cases["an append"] = stale_step(document, appended=True), 3
            cases["a known delete"] = late_turn(document, len(document.records) // 3), 5

        def request(turn, document=document):
            return request_for(document.changes(turn))

        warm = bench.time(Run(document).step, request)
        ratios = {
            f"after {name} / warm": Ratio(bench.time(step, request) / warm, at_most=most)
            for name, (step, most) in cases.items()
        }
        yield {"payload": document.name, "warm": warm, **ratios}
