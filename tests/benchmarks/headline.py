"""The step that users take: one field of one record, found by its id, under a schema and rules."""

from typing import Literal

import jsonpatch
from pydantic import BaseModel, Field

import payload_fx as fx
from payload_fx.session import Session
from tests.benchmarks.documents import operation, request_for
from tests.benchmarks.figures import Ratio, agree, speedup


class Item(BaseModel):
    id: str
    name: str = Field(max_length=200)
    state: Literal["new", "packed", "sent"]
    price: float = Field(ge=0)
    quantity: int = Field(ge=0)
    tags: list[str]


class Meta(BaseModel):
    title: str
    status: str
    owner: str


class Order(BaseModel):
    meta: Meta
    items: list[Item]


UNDER_SCHEMA = fx.Policy(agent="clerk", read=["*"], write=["items[*].price"], schema=Order)
UNDER_RULES_TOO = UNDER_SCHEMA.replace(
    rules=[
        {"at": "items.*.price", "min": 0, "max": 1000},
        {"at": "items.*.state", "steps": {"new": ["packed"], "packed": ["sent"]}},
        {"at": "meta.owner", "else": "ask"},
    ]
)


def change(document, turn):
    """A record's index, its id and a new price, which differ from turn to turn."""
    (_, index, _), _ = document.changes(turn)[1]
    return index, f"r{index:06}", turn % 90_000 / 100 + 0.005


def by_id(name, price):
    return {"operations": [operation("set", f'items[id="{name}"].price', price)]}


# Each takes a document, and gives a step that takes a `change` and carries its payload on to the next.


def by_hand(document):
    """What one writes without a guard. `apply_patch` copies, so that a refused patch leaves no trace."""
    payload = document.plain()

    def step(change):
        nonlocal payload
        _, name, price = change
        index = next(n for n, item in enumerate(payload["items"]) if item["id"] == name)
        patch = [{"op": "replace", "path": f"/items/{index}/price", "value": price}]
        patched = jsonpatch.apply_patch(payload, patch)
        Order.model_validate(patched)
        payload = patched
        return payload

    return step


def judged(document):
    payload = fx.freeze(document.plain()).unwrap()

    def step(change):
        nonlocal payload
        handoff = fx.hand_off(payload, UNDER_SCHEMA).unwrap()
        payload = fx.hand_back(handoff, by_id(*change[1:]), form="operations").unwrap().payload
        return payload

    return step


def in_session(document):
    session = Session.open(document.plain()).unwrap()
    agent = session.agent(UNDER_RULES_TOO).unwrap()

    def step(change):
        agent.hand_off().unwrap()
        return agent.change(by_id(*change[1:])).unwrap().payload

    return step


def headline(bench):
    """One field by id. Targets: `judged` level with jsonpatch and pydantic at 10 KB and 30x from 1 MB, and
    within 3x its own time at 10 KB."""
    first = None
    for document in bench.documents(shapes=["list"]):
        times = _times(bench, document)
        first = first or times
        by_hand_time, is_large = times["by hand"], document.size > 900_000
        bench.curves.append((document.size, times))
        yield {
            "payload": document.name,
            **times,
            "by hand / session": speedup(times["session"], by_hand_time),
            "MJ / session": speedup(times["session"], times["MJ"]),
            "by hand / judged": speedup(times["judged"], by_hand_time, 30 if is_large else 1),
            "judged / judged at 10 KB": Ratio(times["judged"] / first["judged"], at_most=3),
        }


def _times(bench, document):
    index, _, price = change(document, 0)
    changes = [(("items", index, "price"), price)]
    expected, times = document.changed(changes), {}
    for name, make in ("session", in_session), ("judged", judged), ("by hand", by_hand):
        step = make(document)
        payload = step(change(document, 0))
        agree(name, payload if isinstance(payload, dict) else fx.thaw(payload), expected)
        times[name] = bench.time(step, lambda turn: change(document, turn))
    times["MJ"] = bench.peer.time(
        "applyAgentChangeRequest",
        document.plain(),
        request_for(changes, padded=True),
        {"allowedPaths": ["items.*", "price"]},
        field="result",
        expected=expected,
    )
    return times
