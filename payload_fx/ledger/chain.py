"""The hash chain: making its next link, and following it from its lines while trusting none of them."""

from collections.abc import Container, Iterable, Iterator

from attrs import evolve

from payload_fx.edits.patch import patch
from payload_fx.edits.trail import Trail
from payload_fx.exchange.handoff import writable_payload
from payload_fx.ledger import format1
from payload_fx.ledger.entry import Entry, Head, Step, read_entry
from payload_fx.ledger.rejudge import Rejudge
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect
from payload_fx.values import EMPTY_MAP, STORED_LIMITS, Plain, digest, equal


def first_step(payload: object, at: object, key: object) -> Step:
    start = writable_payload(payload, STORED_LIMITS)
    entry = _link(None, "start", None, digest(start), {"payload": start}, at, key)
    return Step(entry, start)


def next_step(
    last: Step, outcome: Outcome, at: object, key: object, reverts: int | None, trail: Trail | None
) -> Step:
    entry, payload = entry_after(last.entry, outcome, at, key, reverts, trail)
    # An equal payload can differ in key order, and the ledger's must be the one that a replay gives.
    if outcome.before is not last.payload:
        payload = patch(last.payload, format1.without_null_root(outcome.edits))
    return Step(entry, payload)


def entry_after(
    last: Entry, outcome: object, at: object, key: object, reverts: int | None, trail: Trail | None
) -> Step:
    outcome = expect(Outcome, "outcome", outcome)
    secret = format1.secret_of(key)
    require_key(last, secret)
    if digest(outcome.before) != last.after:
        cause = "the outcome was not made from the ledger's current payload"
        raise Refusal("stale_outcome", f"{cause}; pass that payload to `hand_back` as `current`")
    # An entry that does not replay would spoil the ledger for good.
    if not outcome._is_committed and not equal(patch(outcome.before, outcome.edits), outcome.payload):
        raise Refusal("bad_record", "the outcome's edits do not lead to its payload")
    if outcome.payload is None:
        outcome = evolve(outcome, payload=EMPTY_MAP, edits=format1.without_null_root(outcome.edits))
    kind = "reply" if reverts is None else "revert"
    source = format1.write_reply(outcome, trail) if reverts is None else {"reverts": reverts}
    content = source | format1.write_change(outcome)
    entry = _link(last, kind, outcome.agent, digest(outcome.payload), content, at, secret)
    return Step(entry, outcome.payload)


def require_key(entry: Entry, secret: bytes | None) -> None:
    if format1.id_of(secret) == entry.key_id:
        return
    if secret is None:
        raise Refusal("wrong_key", "the ledger is signed, so adding to it takes its key")
    if entry.key_id is None:
        raise Refusal("wrong_key", "a key was given, but the ledger is not signed")
    raise Refusal("wrong_key", "the ledger is signed with another key")


def _link(
    last: Entry | None, kind: str, agent: str | None, after: str, content: Plain, at: object, key: object
) -> Entry:
    secret = format1.secret_of(key)
    number, key_id = (0, format1.id_of(secret)) if last is None else (last.number + 1, last.key_id)
    opening = {"number": number, "kind": kind, "time": format1.write_time(at), "agent": agent}
    links = {"before": last and last.after, "after": after, "previous": last and last.hash, "key_id": key_id}
    fields = opening | content | links
    line, line_hash = format1.seal(fields, secret)
    return Entry(line, number, line_hash, after, key_id)


def checked_steps(
    lines: Iterable[object],
    *,
    secret: bytes | None = None,
    rejudge: bool = False,
    head: Head | None = None,
    reverted: Container[int] | None = None,
) -> Iterator[Step]:
    last, judge = None, Rejudge(reverted) if rejudge else None
    for line in lines:
        if isinstance(line, str | bytes) and not line.strip():
            continue
        last = checked_step(last, line, secret, judge)
        if head is not None and last.entry.number + 1 == head.length and last.entry.hash != head.hash:
            cause = "it is not the entry that the head names, so it or an earlier one was rewritten"
            raise Refusal("wrong_head", f"entry {last.entry.number}: {cause}")
        yield last
    if last is None:
        raise Refusal("empty_ledger", "entry 0: it is missing, since the ledger is empty")
    if head is not None and (length := last.entry.number + 1) < head.length:
        cause = f"it is missing, since the head counts {head.length} entries; the ledger's end was cut off"
        raise Refusal("wrong_head", f"entry {length}: {cause}")


def checked_step(last: Step | None, line: object, secret: bytes | None, judge: Rejudge | None = None) -> Step:
    try:
        entry = read_entry(line)
        _check_link(last and last.entry, entry, secret)
        step = _replayed(last, entry)
        if judge is not None and last is not None:
            step = judge.checked(step, last.payload)
    except Refusal as refusal:
        problem, number = refusal.problem, 0 if last is None else last.entry.number + 1
        raise Refusal.of(evolve(problem, message=f"entry {number}: {problem}", path=None)) from None
    return step


def _check_link(last: Entry | None, entry: Entry, secret: bytes | None) -> None:
    number, previous, before = (0, None, None) if last is None else (last.number + 1, last.hash, last.after)
    if entry.number != number:
        cause = f"entry {entry.number} stands in its place, so entries were dropped, repeated or reordered"
        raise Refusal("broken_chain", cause)
    if entry.previous != previous:
        cause = "it does not follow the entry before it, so one of the two was replaced"
        raise Refusal("broken_chain", cause)
    if (entry.kind == "start") != (last is None):
        raise Refusal("broken_chain", "the first entry, and no other, starts the ledger")
    if entry.reverts is not None and not 0 < entry.reverts < number:
        raise Refusal("broken_chain", "it reverts no earlier change")
    if last is not None and entry.key_id != last.key_id:
        raise Refusal("bad_mac", "it is not signed as the entries before it are")
    if secret is not None:
        require_key(entry, secret)
        if not format1.is_signed_by(entry.line, secret):
            raise Refusal("bad_mac", "its HMAC is wrong, so it was written without the key")
    if entry.before != before:
        raise Refusal("bad_replay", "it was made from another payload than the entry before it left")


def _replayed(last: Step | None, entry: Entry) -> Step:
    try:
        payload = entry.content["payload"] if last is None else patch(last.payload, entry.edits)
    except Refusal as refusal:
        raise Refusal("bad_replay", f"its edits do not apply: {refusal.problem}") from None
    if payload is None or digest(payload) != entry.after:
        raise Refusal("bad_replay", "it does not lead to the payload that its digest names")
    return Step(entry, payload)
