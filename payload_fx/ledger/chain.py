"""Following a chain from its lines, one at a time, and trusting none of them."""

from collections.abc import Container, Iterable, Iterator, Mapping

from attrs import evolve

from payload_fx.edits.patch import patch
from payload_fx.ledger.entry import Entry, Head, read_entry
from payload_fx.ledger.lines import is_signed_by
from payload_fx.ledger.rejudging import require_allowed
from payload_fx.ledger.writing import Step, require_key
from payload_fx.problems import Refusal
from payload_fx.values import digest


def checked_steps(
    lines: Iterable[object],
    *,
    secret: bytes | None = None,
    rejudge: bool = False,
    head: Head | None = None,
    reverted: Container[int] | None = None,
) -> Iterator[Step]:
    """Re-judging a revert takes the step that it undoes. Without `reverted` to name those, all are kept."""
    last = None
    earlier: dict[int, Step] = {}
    for line in lines:
        if is_blank(line):
            continue
        last = checked_step(last, line, secret, rejudge_with=earlier if rejudge else None)
        if rejudge and (reverted is None or last.entry.number in reverted):
            earlier[last.entry.number] = last
        if head is not None and last.entry.number + 1 == head.length and last.entry.hash != head.hash:
            cause = "it is not the entry that the head names, so it or an earlier one was rewritten"
            raise Refusal("wrong_head", f"entry {last.entry.number}: {cause}")
        yield last
    if last is None:
        raise Refusal("empty_ledger", "entry 0: it is missing, since the ledger is empty")
    if head is not None and (length := last.entry.number + 1) < head.length:
        cause = f"it is missing, since the head counts {head.length} entries; the ledger's end was cut off"
        raise Refusal("wrong_head", f"entry {length}: {cause}")


def is_blank(line: object) -> bool:
    return isinstance(line, str | bytes) and (not line or line.isspace())


def checked_step(
    last: Step | None, line: object, secret: bytes | None, *, rejudge_with: Mapping[int, Step] | None = None
) -> Step:
    try:
        entry = read_entry(line)
        _check_link(last and last.entry, entry, secret)
        step = _replayed(last, entry)
        if rejudge_with is not None and last is not None:
            require_allowed(entry, last.payload, step.payload, rejudge_with)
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
        raise Refusal(
            "broken_chain", "it does not follow the entry before it, so one of the two was replaced"
        )
    if (entry.kind == "start") != (last is None):
        raise Refusal("broken_chain", "the first entry, and no other, starts the ledger")
    if entry.reverts is not None and not 0 < entry.reverts < number:
        raise Refusal("broken_chain", "it reverts no earlier change")
    if last is not None and entry.key_id != last.key_id:
        raise Refusal("bad_mac", "it is not signed as the entries before it are")
    if secret is not None:
        require_key(entry, secret)
        if not is_signed_by(entry.line, secret):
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
