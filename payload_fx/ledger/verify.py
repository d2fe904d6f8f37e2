"""Checking a ledger, and looking back through it."""

from collections import deque
from collections.abc import Iterable

from payload_fx.ledger.chain import checked_steps
from payload_fx.ledger.entry import Head, Step, read_head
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
    """
    lines = ledger.entries if isinstance(ledger, Ledger) else lines_in(ledger)
    kept = None if head is None else read_head(head)
    last = last_of(checked_steps(lines, secret=secret_of(key), rejudge=rejudge, head=kept)).entry
    if isinstance(ledger, Ledger) and digest(ledger.payload) != last.after:
        raise Refusal("bad_replay", f"entry {last.number}: it does not lead to the ledger's `payload`")
    return last.head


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


def last_of(steps: Iterable[Step]) -> Step:
    return deque(steps, maxlen=1)[0]
