"""The keys that a graph's state needs. All that they hold is plain JSON, packed for a checkpointer."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, NotRequired

from langgraph.channels import DeltaChannel
from typing_extensions import TypedDict

import payload_fx as fx
from payload_fx.integrations._judge import Plain
from payload_fx.integrations.langgraph._channels import ExactValue, extend_ledger


class Sender(TypedDict):
    agent: str | None
    policy_digest: str
    """One node can run under several policies, and each may see only its own receipts."""


class Loan(TypedDict, total=False):
    """What a node was shown: a whole hand-off, or with a `Session`, the policy and an entry's number."""

    handoff: Plain
    policy: Plain
    seen: int


class Letter(Loan):
    """What one run of a guarded node left for the gate. Those of release 1.0 lack the optional keys."""

    sender: Sender
    replies: list[Plain]
    """Each is `{"reply": ...}`, or `{"problem": ...}` for one that could not be taken."""
    form: fx.Form
    message: str | None
    id: NotRequired[str]
    task: NotRequired[str | None]
    """LangGraph's id for the node's run, which a replay after a crash keeps."""
    input: NotRequired[list[str] | None]
    """The thread and its input at the time."""


class Receipt(Sender):
    text: str
    complete: bool
    problem: str | None
    """The code of the problem, if the reply was refused whole."""


class Judged(TypedDict):
    judged: int


class GateMemory(TypedDict):
    judged: list[str]
    """The ids of letters that may come back, from a node or a parent graph that kept a copy of the inbox."""
    head: str
    """The ledger's head as the gate left it."""


def _deliver(inbox: list[Letter], update: list[Letter] | Judged) -> list[Letter]:
    if isinstance(update, dict):
        # The gate removes only what it has read, since a slower branch can deliver in the same step.
        return inbox[update["judged"] :]
    # A node or a sub-graph that returns its state sends the inbox in again.
    known = {letter.get("id") or id(letter) for letter in inbox}
    return [*inbox, *(letter for letter in update if (letter.get("id") or id(letter)) not in known)]


class PayloadState(TypedDict, total=False):
    """Use it as a graph's state, or inherit from it. It is for the host, since it holds hidden values."""

    payload: Annotated[Plain, ExactValue]
    inbox: Annotated[list[Letter], _deliver]
    receipts: list[Receipt]
    ledger: Annotated[list[str], DeltaChannel(extend_ledger, snapshot_frequency=1000)]
    gate_memory: GateMemory


def as_state(state: object) -> Mapping[str, Plain]:
    if not isinstance(state, Mapping):
        kind = type(state).__name__
        raise ValueError(
            f"the graph's state is a {kind}; make it a TypedDict that inherits from PayloadState"
        )
    return state


def payload_in(state: Mapping[str, Plain]) -> Plain:
    if "payload" not in state:
        raise ValueError("there is no `payload`: give the graph one, and reach a guarded node with `send`")
    return {} if state["payload"] is None else unpack(state["payload"])


_BOX = "payload_fx:int"
_BOX_OR_ESCAPED = re.compile(f"~*{_BOX}")
_DIGITS = re.compile(r"-?[0-9]+")


def pack(data: object) -> Plain:
    """Plain JSON in which each integer over 64 bits is `{"payload_fx:int": "digits"}`.

    A checkpointer's MessagePack raises on such an integer.

    >>> pack({"id": 2**64})
    {'id': {'payload_fx:int': '18446744073709551616'}}
    """
    if isinstance(data, fx.JsonMap | fx.JsonList):
        data = fx.thaw(data)
    if isinstance(data, list | tuple):
        return [pack(item) for item in data]
    if isinstance(data, dict):
        # A key of the payload's own that looks like the box gains a tilde, so that it reads back as itself.
        return {"~" + key if _is_reserved(key) else key: pack(item) for key, item in data.items()}
    if isinstance(data, int) and not -(2**63) <= data < 2**64:
        return {_BOX: str(Decimal(data))}
    return float(data) if isinstance(data, float) else data


def unpack(data: Plain) -> Plain:
    """Undo `pack`. What is not JSON is left for the library to refuse.

    >>> unpack(pack([2**64])) == [2**64]
    True
    """
    if isinstance(data, list | tuple):
        return [unpack(item) for item in data]
    if not isinstance(data, dict):
        return data
    digits = data.get(_BOX)
    if len(data) == 1 and isinstance(digits, str) and _DIGITS.fullmatch(digits):
        # `int` and `str` alone stop at 4,300 digits, and the limit on digits can be raised past that.
        return int(Decimal(digits))
    return {key.removeprefix("~") if _is_reserved(key) else key: unpack(item) for key, item in data.items()}


def _is_reserved(key: object) -> bool:
    return isinstance(key, str) and _BOX_OR_ESCAPED.fullmatch(key) is not None
