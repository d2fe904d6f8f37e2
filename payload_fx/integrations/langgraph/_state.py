"""The keys that a graph's state needs. All that they hold is plain JSON, packed for a checkpointer."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, NotRequired

from typing_extensions import TypedDict

import payload_fx as fx
from payload_fx.integrations._judge import Plain


class Sender(TypedDict):
    agent: str | None
    policy_digest: str
    """One node can run under several policies, and each may see only its own receipts."""


class Letter(TypedDict):
    """What one run of a guarded node left for the gate."""

    sender: Sender
    replies: list[Plain]
    """Each is `{"reply": ...}`, or `{"problem": ...}` for one that could not be taken."""
    handoff: NotRequired[Plain]
    form: fx.Form
    message: str | None


class Receipt(Sender):
    text: str
    complete: bool
    problem: str | None
    """The code of the problem, if the reply was refused whole."""


class Judged(TypedDict):
    judged: int


def _deliver(inbox: list[Letter], update: list[Letter] | Judged) -> list[Letter]:
    # The gate removes only what it has read, since a slower branch can deliver in the same step.
    return inbox[update["judged"] :] if isinstance(update, dict) else [*inbox, *update]


class PayloadState(TypedDict, total=False):
    """Use it as a graph's state, or inherit from it."""

    payload: Plain
    inbox: Annotated[list[Letter], _deliver]
    receipts: list[Receipt]
    ledger: list[str]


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
    """Undo `pack`. What is not JSON is left for the library to refuse."""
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
