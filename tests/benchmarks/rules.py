"""A step under a policy that depends on values."""

from decimal import Decimal

import payload_fx as fx
from tests.benchmarks.documents import request_for
from tests.benchmarks.figures import Ratio, agree
from tests.benchmarks.steps import NOON

PLAIN = fx.Policy(agent="clerk", read=["*"], write=["meta", "items"])
RULED = PLAIN.replace(
    vars={"limit": 900},
    read=["meta", 'items[state!="lost"]'],
    write=["meta", "items[quantity>=0]"],
    rules=[
        {"at": "meta.budget", "min": {"sum": "items.*.price"}},
        {"at": "meta.status", "steps": {"draft": ["open"], "open": ["closed"]}},
        {"at": "meta.owner", "else": "ask"},
        {"at": "items.*.price", "min": 0, "max": 1000},
        {"at": "items.*.price", "max": {"path": "meta.budget"}},
        {"at": "items.*.quantity", "min": 0, "max": 99},
        {"at": "items.*.state", "one_of": ["new", "packed", "sent"], "required": True},
        {"at": "items.*.id", "else": "refuse"},
        {"at": "items.*.tags[*]", "one_of": ["amber", "cedar"]},
        {"at": "items[price>$limit].quantity", "min": 0, "else": "ask"},
    ],
)


class RuledRun:
    """Each step hands off, takes the view, sets one price, and is recorded."""

    def __init__(self, document, policy):
        plain = document.plain()
        plain["meta"]["budget"] = 10**9
        self.ledger, self.policy = fx.start_ledger(plain, at=NOON).unwrap(), policy

    def step(self, request):
        outcome = fx.hand_back(fx.hand_off(self.ledger.payload, self.policy).unwrap(), request).unwrap()
        self.ledger = fx.record(self.ledger, outcome, at=NOON).unwrap()
        return outcome


def price_request(document, turn):
    (*record, _), _ = document.changes(turn)[1]
    return request_for([((*record, "price"), float(Decimal(turn % 90_000) / 100))])


def ruled_steps(bench):
    """A one-field step under ten rules and two selectors. Target: at 1 MB, within 3x its time at 10 KB."""
    smallest = {}
    for document in bench.documents(shapes=("list", "wide"), largest=2_000_000):
        times = {}
        for name, policy in ("plain", PLAIN), ("ruled", RULED):
            run = RuledRun(document, policy)
            outcome = run.step(price_request(document, 0))
            agree(f"the {name} step", (len(outcome.edits), outcome.complete), (1, True))
            times[name] = bench.time(run.step, lambda turn, document=document: price_request(document, turn))
        growth = times["ruled"] / smallest.setdefault(document.shape, times["ruled"])
        yield {
            "payload": document.name,
            **times,
            "ruled / plain": Ratio(times["ruled"] / times["plain"]),
            "ruled / ruled at 10 KB": Ratio(growth, at_most=3),
        }
