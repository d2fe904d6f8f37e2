"""Checking a ledger, and looking back through it."""

from collections.abc import Iterable

from attrs import evolve

from payload_fx.ledger.chain import checked_steps
from payload_fx.ledger.entry import Entry, Head, Step, read_head
from payload_fx.ledger.format1 import Key, secret_of
from payload_fx.ledger.ledger import Ledger, checked_ledger, lines_in, no_such_entry, steps_of
from payload_fx.problems import Refusal, total
from payload_fx.values import Json, digest


@total
def verify(
    ledger: Ledger | Iterable[object],
    *,
    head: Head | str | None = None,
    key: Key = None,
    rejudge: bool = False,
) -> Head:
    """Check every hash and link, and replay every edit. A failure's message starts with the first bad entry.

    It takes a `Ledger`, its JSON, or any stream of entries. `head` may be an earlier one.
    With `rejudge`, the head's `by_grants` lists the entries that could be checked only against their grants.
    """
    lines = ledger.entries if isinstance(ledger, Ledger) else lines_in(ledger)
    kept = None if head is None else read_head(head)
    last, found = verified(checked_steps(lines, secret=secret_of(key), rejudge=rejudge, head=kept))
    if isinstance(ledger, Ledger) and digest(ledger.payload) != last.after:
        raise Refusal("bad_replay", f"entry {last.number}: it does not lead to the ledger's `payload`")
    return found


@total
def payload_at(ledger: Ledger, number: int) -> Json:
    """The payload as an entry left it. Entry 0 is the start."""
    return step_numbered(steps_of(checked_ledger(ledger)), number).payload


def step_numbered(steps: Iterable[Step], number: object) -> Step:
    length = 0
    for step in steps:
        if type(number) is int and step.entry.number == number:
            return step
        length += 1
    raise no_such_entry(length)


def verified(steps: Iterable[Step]) -> tuple[Entry, Head]:
    """Go through checked steps, of which there is at least one. Gives the last entry and its head."""
    by_grants = []
    for step in steps:
        by_grants += [step.entry.number] if step.by_grants else []
    return step.entry, evolve(step.entry.head, by_grants=tuple(by_grants))
