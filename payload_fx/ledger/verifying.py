"""Checking a whole ledger, and reporting what could not be checked in full."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from payload_fx.ledger.chain import checked_steps
from payload_fx.ledger.entry import Entry, Head, Step, read_head
from payload_fx.ledger.format1 import Key, secret_of
from payload_fx.ledger.recall import citations
from payload_fx.ledger.value import Ledger, lines_in
from payload_fx.problems import Refusal, expect, total
from payload_fx.values import digest


@total
def verify(
    ledger: Ledger | Iterable[object],
    *,
    head: Head | str | None = None,
    key: Key = None,
    rejudge: bool = False,
    allow_erased: bool = False,
    id: str | None = None,
) -> Head:
    """Check every hash and link, and replay every edit. A failure's message starts with the first bad entry.

    It takes a `Ledger`, its JSON, or any stream of entries. `head` may be an earlier one.
    With `rejudge`, the head's `by_grants` and `cannot_tell` list the entries that were not judged in full.
    Its `erasures` lists the erase entries. One after `head` fails with `erased`, unless `allow_erased`, and
    a ledger with another `id` fails with `wrong_ledger`.

    >>> ledger = fx.start_ledger({"a": 1}, at="2026-01-01T00:00Z").unwrap()
    >>> verify(ledger.to_json(), head=ledger.head, rejudge=True).unwrap().length
    1
    """
    lines = ledger.entries if isinstance(ledger, Ledger) else lines_in(ledger)
    steps = checked_steps(
        lines,
        head=None if head is None else read_head(head),
        secret=secret_of(key),
        rejudge=rejudge,
        reverted=citations(lines) if rejudge and isinstance(lines, Sequence) else None,
        allow_erased=expect(bool, "allow_erased", allow_erased),
        id=id,
    )
    last, found = verified(steps)
    if isinstance(ledger, Ledger) and digest(ledger.payload) != last.after:
        raise Refusal("bad_replay", f"entry {last.number}: it does not lead to the ledger's `payload`")
    return found


def verified(steps: Iterable[Step]) -> tuple[Entry, Head]:
    """Go through checked steps, of which there is at least one. Gives the last entry and its head."""
    numbers: dict[str, list[int]] = {"by_grants": [], "cannot_tell": [], "erasures": []}
    for step in steps:
        if (name := "erasures" if step.entry.kind == "erase" else step.status) in numbers:
            numbers[name].append(step.entry.number)
    by_grants, cannot_tell, erasures = map(tuple, numbers.values())
    return step.entry, evolve(
        step.entry.head, by_grants=by_grants, cannot_tell=cannot_tell, erasures=erasures
    )
