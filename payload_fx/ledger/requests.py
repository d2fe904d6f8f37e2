"""Whether a request that comes with an earlier entry's `request_id` is a repeat of it."""

from collections.abc import Container
from contextlib import suppress

from payload_fx.ledger.entry import Entry
from payload_fx.problems import Problem, Refusal
from payload_fx.records import unwrap
from payload_fx.replies.request.wire import ChangeRequest, wire_form
from payload_fx.replies.unwrap import receive
from payload_fx.values import ABSENT, JsonMap, Limits, Slot, equal, thaw


def reply_in(reply: object, limits: Limits) -> Slot:
    """A reply as an entry keeps it, or `ABSENT` if none can."""
    with suppress(Refusal):
        return receive(wire_form(reply) if isinstance(reply, ChangeRequest) else reply, limits)
    return ABSENT


def require_same(first: Entry, kinds: Container[str], **fields: Slot) -> None:
    """An erased field cannot be compared, and counts as the same: that way nothing lands twice."""
    compared = (name for name in fields if name not in first.erased)
    if first.kind not in kinds or not all(equal(first.content.get(n, ABSENT), fields[n]) for n in compared):
        cause = f"entry {first.number} has this `request_id`, and was another request"
        raise Refusal("request_reused", f"{cause}; give each request an id of its own")


def require_same_reply(first: Entry, agent: str | None, form: str, reply: Slot) -> None:
    require_same(first, ("reply", "refused"), agent=agent, form=form, reply=reply)


def problem_of(refused: Entry) -> Problem:
    """What a `refused` entry's reply failed with."""
    stored = refused.content["problem"]
    erased = {"code": refused.content["code"], "message": "the reply was refused, and the cause is erased"}
    return unwrap(Problem.from_json(thaw(stored) if isinstance(stored, JsonMap) else erased))
