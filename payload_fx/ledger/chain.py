"""The hash chain: making its next link in format 1, and following either format while trusting no line."""

from collections.abc import Container, Iterable, Iterator

from attrs import evolve

from payload_fx.edits.patch import patch
from payload_fx.edits.trail import Trail
from payload_fx.exchange.handoff import writable_payload
from payload_fx.ledger import format1, format2
from payload_fx.ledger.entry import Entry, Head, Step, read_entry
from payload_fx.ledger.holes import Holes
from payload_fx.ledger.rejudge import Rejudge
from payload_fx.ledger.rejudge_format2 import Rejudge2
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect, quote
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
    if last.format != 1:
        raise Refusal(
            "bad_option", "the ledger is in format 2, so add to it through a Session or with a `seed`"
        )
    outcome = recordable(last, outcome)
    kind = "reply" if reverts is None else "revert"
    source = format1.write_reply(outcome, trail) if reverts is None else {"reverts": reverts}
    content = source | format1.write_change(outcome)
    entry = _link(last, kind, outcome.agent, digest(outcome.payload), content, at, secret)
    return Step(entry, outcome.payload)


def recordable(last: Entry, outcome: Outcome) -> Outcome:
    if digest(outcome.before) != last.after:
        cause = "the outcome was not made from the ledger's current payload"
        raise Refusal("stale_outcome", f"{cause}; pass that payload to `hand_back` as `current`")
    # An entry that does not replay would spoil the ledger for good.
    if not outcome._is_committed and not equal(patch(outcome.before, outcome.edits), outcome.payload):
        raise Refusal("bad_record", "the outcome's edits do not lead to its payload")
    if outcome.payload is None:
        return evolve(outcome, payload=EMPTY_MAP, edits=format1.without_null_root(outcome.edits))
    return outcome


def require_signed(entry: Entry, secret: bytes) -> None:
    require_key(entry, secret)
    if not (format1 if entry.format == 1 else format2).is_signed_by(entry.line, secret):
        raise Refusal("bad_mac", "its HMAC is wrong, so it was written without the key")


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
    allow_erased: bool = False,
    id: str | None = None,
) -> Iterator[Step]:
    """`reverted` names the entries that later ones cite, as `citations` does. Without it all are kept.

    A hole that no entry lists is refused only after the last step, so a caller must go to the end.
    """
    last, holes = None, Holes(head, allow_erased)
    judges = (Rejudge(reverted), Rejudge2(reverted)) if rejudge else None
    for line in lines:
        if isinstance(line, str | bytes) and not line.strip():
            continue
        last = checked_step(last, line, secret, judges)
        if id is not None and (name := last.entry.ledger_id) != id:
            cause = (
                "it is in format 1, which has no id" if name is None else f"its ledger's id is {quote(name)}"
            )
            raise Refusal("wrong_ledger", f"entry {last.entry.number}: {cause}")
        holes.add(last.entry)
        if head is not None and last.entry.number + 1 == head.length and last.entry.hash != head.hash:
            cause = "it is not the entry that the head names, so it or an earlier one was rewritten"
            raise Refusal("wrong_head", f"entry {last.entry.number}: {cause}")
        yield last
    if last is None:
        raise Refusal("empty_ledger", "entry 0: it is missing, since the ledger is empty")
    if head is not None and (length := last.entry.number + 1) < head.length:
        cause = f"it is missing, since the head counts {head.length} entries; the ledger's end was cut off"
        raise Refusal("wrong_head", f"entry {length}: {cause}")
    holes.require_listed()


def checked_step(
    last: Step | None, line: object, secret: bytes | None, judges: tuple[Rejudge, Rejudge2] | None = None
) -> Step:
    try:
        entry = read_entry(line)
        check_link(last and last.entry, entry, secret)
        step = _replayed(last, entry)
        if judges is not None and entry.format == 2:
            step = judges[1].checked(step, last and last.payload)
        elif judges is not None and last is not None:
            step = judges[0].checked(step, last.payload)
    except Refusal as refusal:
        problem, number = refusal.problem, 0 if last is None else last.entry.number + 1
        raise Refusal.of(evolve(problem, message=f"entry {number}: {problem}", path=None)) from None
    return step


def check_link(last: Entry | None, entry: Entry, secret: bytes | None) -> None:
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
    if not all(cited is None or 0 <= cited < number for cited in (entry.handed, entry.held_in)):
        raise Refusal("broken_chain", "it cites no earlier entry")
    if last is not None and entry.ledger_id != last.ledger_id:
        raise Refusal("broken_chain", "it is in another format or has another id than the entry before it")
    if last is not None and (entry.reader or 0) < (last.reader or 0):
        raise Refusal("broken_chain", "it names an older reader than the entry before it")
    if last is not None and entry.key_id != last.key_id:
        raise Refusal("bad_mac", "it is not signed as the entries before it are")
    if secret is not None:
        require_signed(entry, secret)
    if entry.before != before:
        raise Refusal("bad_replay", "it was made from another payload than the entry before it left")


def _replayed(last: Step | None, entry: Entry) -> Step:
    try:
        payload = (
            entry.content["payload"]
            if last is None
            else patch(last.payload, entry.edits_on(before=last.payload))
        )
    except Refusal as refusal:
        raise Refusal("bad_replay", f"its edits do not apply: {refusal.problem}") from None
    if payload is None or ("after" not in entry.erased and digest(payload) != entry.after):
        raise Refusal("bad_replay", "it does not lead to the payload that its digest names")
    return Step(entry, payload)
