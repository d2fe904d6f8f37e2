"""Which held edits still wait for a person, as far as a format 2 ledger tells."""

from collections.abc import Iterable, Reversible
from typing import NamedTuple

from payload_fx.ledger.entry import Entry
from payload_fx.outcome.records import Pending
from payload_fx.problems import Refusal


class Held(NamedTuple):
    number: int
    """The entry that holds the edits."""
    agent: str | None
    pending: Pending


def waiting(entries: Iterable[Entry]) -> dict[tuple[int, str], Held]:
    """What no entry has granted or denied, by the number of its entry and its id, oldest first."""
    found: dict[tuple[int, str], Held] = {}
    for entry in entries:
        if entry.held_in is not None and entry.decides is not None:
            found.pop((entry.held_in, entry.decides), None)
        found |= {(entry.number, held.id): Held(entry.number, entry.agent, held) for held in entry.pending}
    return found


def find_held(entries: Reversible[Entry], id: object, number: object = None) -> int:
    """The last entry that holds edits under this id which still wait. Only those after it are read."""
    decided = set()
    for entry in reversed(entries) if isinstance(id, str) else ():
        if entry.decides == id:
            decided.add(entry.held_in)
        if number in (None, entry.number) and entry.number not in decided and id in entry.holds:
            return entry.number
    cause = "an entry has granted or denied them" if decided else "no entry holds them, or they were erased"
    raise Refusal("no_such_pending", f"no edits wait under that id: {cause}")
