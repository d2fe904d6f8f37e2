"""The ledger as a persistent value: its entries, and the payload that they lead to."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from attrs import field, frozen
from pyrsistent import PMap, PVector, pmap, pvector
from returns.result import Result

from payload_fx.ledger.chain import checked_steps
from payload_fx.ledger.entry import Entry, Head, Step
from payload_fx.ledger.held import waiting
from payload_fx.outcome.records import Pending
from payload_fx.problems import Problem, Refusal, attempt
from payload_fx.records import Pickled
from payload_fx.values import Json, JsonList, JsonMap, Plain

Seeded: TypeAlias = bytes | str | None
"""16 or more random bytes, or their hex."""


@frozen(repr=False)
class Ledger(Pickled):
    """A payload and the hash-chained entries that led to it. `start_ledger` makes one.

    It is for the host alone: it holds the whole payload, and all that it ever held.
    """

    entries: PVector[Entry]
    payload: Json = field(eq=False)
    """What the entries lead to."""
    _requests: PMap[str, int] | None = field(default=None, init=False, eq=False)
    """The number of the entry with each request id. It is made when first needed, and handed on."""
    _sought: tuple[str, int] | None = field(default=None, init=False, eq=False)
    """The last digest that was looked for, and its position. A fan-out looks for the same one each time."""

    @property
    def format(self) -> Literal[1, 2]:
        """The ledger format that its entries are in."""
        return self.entries[-1].format

    @property
    def id(self) -> str | None:
        """The id that every entry carries, or `None` in format 1."""
        return self.entries[-1].ledger_id

    @property
    def pending(self) -> tuple[Pending, ...]:
        """The held edits that no entry has granted or denied, oldest first. Only format 2 can tell."""
        return tuple(held.pending for held in waiting(self.entries).values())

    def _requested(self, request_id: object) -> Entry | None:
        """The entry that has this request id, if one does."""
        if not isinstance(request_id, str):
            return None
        if (numbers := self._requests) is None:
            numbers = pmap({entry.request_id: entry.number for entry in self.entries if entry.request_id})
            object.__setattr__(self, "_requests", numbers)
        return self.entries[numbers[request_id] - self.entries[0].number] if request_id in numbers else None

    def _last_that_left(self, digest: str) -> int | None:
        """The position of the last entry that left a payload with this digest."""
        if (sought := self._sought) is None or sought[0] != digest:
            found = (n for n in reversed(range(len(self.entries))) if self.entries[n].after == digest)
            if (position := next(found, None)) is None:
                return None
            object.__setattr__(self, "_sought", sought := (digest, position))
        return sought[1]

    @property
    def head(self) -> Head:
        """Its length and last hash, to keep apart from it and pass to `verify` later."""
        return self.entries[-1].head

    def to_json(self) -> dict[str, Plain]:
        """A dict whose `entries` are its lines of text."""
        return {"entries": [entry.line for entry in self.entries]}

    @staticmethod
    def from_json(data: object) -> "Result[Ledger, Problem]":
        """Read what `to_json` gave, or a list of entries. It fails as `verify` does without a key."""
        return attempt(lambda: gather(checked_steps(lines_in(data))))

    def __repr__(self) -> str:
        return f"Ledger({self.head})"


def last_step(ledger: Ledger) -> Step:
    return Step(ledger.entries[-1], ledger.payload)


def appended(ledger: Ledger, step: Step) -> Ledger:
    longer, numbers = Ledger(ledger.entries.append(step.entry), step.payload), ledger._requests
    if numbers is not None and (request_id := step.entry.request_id):
        numbers = numbers.set(request_id, step.entry.number)
    object.__setattr__(longer, "_requests", numbers)
    if (sought := ledger._sought) is not None and sought[0] != step.entry.after:
        object.__setattr__(longer, "_sought", sought)
    return longer


def without_repeats(ledger: Ledger) -> Ledger:
    """For a store whose own index has shown a request to be new. It spares indexing these entries."""
    checked = Ledger(ledger.entries, ledger.payload)
    object.__setattr__(checked, "_requests", pmap())
    return checked


def position_in(ledger: Ledger, number: object) -> int:
    first, last = ledger.entries[0].number, ledger.entries[-1].number
    if type(number) is not int or not 0 <= number <= last:
        raise no_such_entry(last + 1)
    if number < first:
        raise Refusal(
            "missing_entry", f"entry {number} is needed, and the entries at hand begin with {first}"
        )
    return number - first


def gather(steps: Iterable[Step]) -> Ledger:
    entries = []
    payload = None
    for step in steps:
        entries.append(step.entry)
        payload = step.payload
    return Ledger(pvector(entries), payload)


def lines_in(data: object) -> Iterable[object]:
    lines = data.get("entries") if isinstance(data, dict | JsonMap) else data
    if isinstance(lines, str | bytes | Result) or not isinstance(lines, Iterable | JsonList):
        raise Refusal("bad_record", "expected a Ledger, its JSON, or a list of its entries")
    return lines


def no_such_entry(length: int) -> Refusal:
    return Refusal("missing_entry", f"there is no such entry: they are numbered from 0 to {length - 1}")
