"""Making the next link of a chain."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import patch
from payload_fx.exchange.handoff import writable_payload
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.fields import write_change, write_reply, write_time
from payload_fx.ledger.lines import id_of, seal, secret_of
from payload_fx.outcome.outcome import Outcome, checked_outcome
from payload_fx.problems import Refusal
from payload_fx.values import EMPTY_MAP, STORED_LIMITS, Json, digest, equal


class Step(NamedTuple):
    """An entry, and the payload that it leaves."""

    entry: Entry
    payload: Json

    def __repr__(self) -> str:
        return f"Step({self.entry!r})"


def first_step(payload: object, at: object, key: object) -> Step:
    start = writable_payload(payload, STORED_LIMITS)
    return Step(_link(None, "start", None, digest(start), {"payload": start}, at, secret_of(key)), start)


def next_step(last: Step, outcome: Outcome, at: object, key: object, reverts: int | None = None) -> Step:
    entry, payload = entry_after(last.entry, outcome, at, key, reverts)
    # An equal payload can differ in key order, and the ledger's must be the one that a replay gives.
    if outcome.before is not last.payload:
        payload = patch(last.payload, without_null_root(outcome.edits))
    return Step(entry, payload)


def entry_after(last: Entry, outcome: object, at: object, key: object, reverts: int | None = None) -> Step:
    outcome = checked_outcome(outcome)
    secret = secret_of(key)
    require_key(last, secret)
    if digest(outcome.before) != last.after:
        cause = "the outcome was not made from the ledger's current payload"
        raise Refusal("stale_outcome", f"{cause}; pass that payload to `hand_back` as `current`")
    # An entry that does not replay would spoil the ledger for good.
    if not equal(patch(outcome.before, outcome.edits), outcome.payload):
        raise Refusal("bad_record", "the outcome's edits do not lead to its payload")
    if outcome.payload is None:
        outcome = evolve(outcome, payload=EMPTY_MAP, edits=without_null_root(outcome.edits))
    kind, source = ("reply", write_reply(outcome)) if reverts is None else ("revert", {"reverts": reverts})
    entry = _link(
        last, kind, outcome.agent, digest(outcome.payload), source | write_change(outcome), at, secret
    )
    return Step(entry, outcome.payload)


def without_null_root(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """A null payload counts as `{}` at the next write, so that is what the ledger holds."""
    return tuple(
        edit if edit.at or edit.after is not None else evolve(edit, after=EMPTY_MAP) for edit in edits
    )


def require_key(entry: Entry, secret: bytes | None) -> None:
    if id_of(secret) == entry.key_id:
        return
    if secret is None:
        raise Refusal("wrong_key", "the ledger is signed, so adding to it takes its key")
    if entry.key_id is None:
        raise Refusal("wrong_key", "a key was given, but the ledger is not signed")
    raise Refusal("wrong_key", "the ledger is signed with another key")


def _link(
    last: Entry | None,
    kind: str,
    agent: str | None,
    after: str,
    content: dict[str, object],
    at: object,
    secret: bytes | None,
) -> Entry:
    number, key_id = (0, id_of(secret)) if last is None else (last.number + 1, last.key_id)
    fields = {
        "number": number,
        "kind": kind,
        "time": write_time(at),
        "agent": agent,
        **content,
        "before": last and last.after,
        "after": after,
        "previous": last and last.hash,
        "key_id": key_id,
    }
    line, line_hash = seal(fields, secret)
    return Entry(line, number, line_hash, after, key_id)
