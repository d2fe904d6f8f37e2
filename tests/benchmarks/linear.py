"""The steps whose cost does follow the payload's size."""

import payload_fx as fx
from tests.benchmarks.documents import request_for
from tests.benchmarks.headline import UNDER_SCHEMA, by_id
from tests.benchmarks.steps import NOON, Run

# Each takes a document, and gives a call and what prepares its argument.

_DELETE_FIRST = {"removeElements": {"items": ["__DELETE__"]}}


def _starting(document):
    plain = document.plain()
    return lambda: fx.start_ledger(plain, at=NOON).unwrap(), None


def _deleting(document):
    ledger = Run(document).ledger

    def step():
        outcome = fx.apply_agent_change_request(ledger.payload, _DELETE_FIRST).unwrap()
        return fx.record(ledger, outcome, at=NOON).unwrap()

    return step, None


def _stale_after_a_delete(document):
    run = Run(document)
    handoff = fx.hand_off(run.ledger.payload, fx.Policy(read=["*"], write=["*"])).unwrap()
    run.step(_DELETE_FIRST)

    def step(request):
        outcome = fx.hand_back(handoff, request, current=run.ledger.payload).unwrap()
        return fx.record(run.ledger, outcome, at=NOON).unwrap()

    return step, lambda turn: request_for(document.changes(turn))


def _first_by_id(document):
    plain, reply = document.plain(), by_id("r000000", 1.5)
    return (
        lambda handoff: fx.hand_back(handoff, reply, form="operations").unwrap(),
        lambda _: fx.hand_off(plain, UNDER_SCHEMA).unwrap(),
    )


_CASES = [
    ("starting a ledger from plain data: freeze, digest and write it all", _starting),
    ("the first step by id, which builds the index", _first_by_id),
    ("a step that deletes the list's first item", _deleting),
    ("a late reply after that delete, given only `current`", _stale_after_a_delete),
]


def linear_steps(bench):
    """Steps on the long list that are linear in its length. No target."""
    lists = list(bench.documents(shapes=["list"], largest=2_000_000))
    for name, case in _CASES if lists else ():
        yield {"work": name} | {document.name: bench.time(*case(document)) for document in lists}
