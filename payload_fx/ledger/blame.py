"""Who changed a place, or the places that a pattern matches, and from what to what."""

from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from attrs import field, frozen
from returns.result import Success

from payload_fx.edits.edit import Edit, Placed
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.lineage import Replay, follow
from payload_fx.ledger.places import Place
from payload_fx.ledger.replay import steps_of
from payload_fx.ledger.scenes import whole_ledger
from payload_fx.ledger.value import Ledger
from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.paths.patterns import EVERY_OPERATION, Pattern, parse_pattern
from payload_fx.paths.syntax import Wildcard, parse_path
from payload_fx.problems import Location, Refusal, attempt, format_path, quote, short_place, total
from payload_fx.records import ADDED
from payload_fx.values import ABSENT, STORED_LIMITS, Slot


@frozen
class Change(Placed):
    """What one entry did to a place. The entry tells who, when and why."""

    entry: Entry
    at: Location
    """Where the place was just after this entry. For a list item that it deleted, just before."""
    edits: tuple[Edit, ...]
    """The entry's edits at the place, inside it, or on something that holds it. The start has none."""
    before: Slot = field(default=ABSENT, repr=False, eq=False, metadata=ADDED)
    after: Slot = field(default=ABSENT, repr=False, eq=False, metadata=ADDED)
    """What the place itself held before the entry and after it, or `ABSENT`."""


@total
def blame(ledger: Ledger, path: str) -> Change:
    """The last entry that changed a place of the current payload, or that deleted it.

    It fails with `bad_path`, and with `missing_path` if the place never held anything.

    >>> ledger = fx.start_ledger({"n": 1}, at="2026-03-01T12:00Z").unwrap()
    >>> outcome = fx.apply_agent_change_request({"n": 1}, {"updateElements": {"n": 2}}).unwrap()
    >>> change = blame(fx.record(ledger, outcome, at="2026-03-01T13:00Z").unwrap(), "n").unwrap()
    >>> change.entry.number, change.before, change.after
    (1, 1, 2)
    """
    return last_change(replay_of(ledger), path)


@total
def history(ledger: Ledger, path: str) -> tuple[Change, ...]:
    """Every change of a place of the current payload, or of the places that a pattern matches, oldest first.

    A pattern also finds list items that have been deleted since. It fails with `bad_path` or `bad_pattern`,
    and with `missing_path` if no such place ever held anything.

    >>> ledger = fx.start_ledger({"items": [{"amount": 5}, {"amount": 7}]}, at="2026-03-01T12:00Z").unwrap()
    >>> [(change.path, change.after) for change in history(ledger, "items[*].amount").unwrap()]
    [('items[0].amount', 5), ('items[1].amount', 7)]
    """
    return tuple(changes(replay_of(ledger), read_places(path)))


def replay_of(ledger: object) -> Replay:
    checked = whole_ledger(ledger)
    return lambda: steps_of(checked)


class Places(NamedTuple):
    """A path or a pattern: the one place that it starts with, and what it matches from there."""

    start: Location
    inside: Coverage
    text: str

    @property
    def missing(self) -> Refusal:
        cause = "the payload has nothing here, and no entry wrote it"
        return Refusal("missing_path", cause, self.text)


def read_places(text: object) -> Places:
    try:
        return _one_place(text)
    except Refusal:
        if not (isinstance(text, str) and any(mark in text for mark in "*=<>")):
            raise
    pattern = parse_pattern(text, STORED_LIMITS.depth)
    if pattern.excludes or pattern.operations != EVERY_OPERATION:
        raise Refusal(
            "bad_pattern", f'{short_place(quote(text))} names places, so it has no "!" and no operations'
        )
    plain = takewhile(lambda part: isinstance(part, str | int), pattern.parts)
    start = tuple(part for part in plain if isinstance(part, str | int))
    return Places(start, _matching(Pattern(pattern.parts[len(start) :])), str(pattern))


def _one_place(text: object) -> Places:
    if not isinstance(text, str):
        raise Refusal("bad_path", 'a path is text, such as "items[0].price"')
    at = parse_path(text, most=STORED_LIMITS.depth)
    return Places(at, _matching(Pattern(())), format_path(at))


def _matching(pattern: Pattern) -> Coverage:
    # In a policy, `items[*]` also covers the list. One more wildcard makes it match just the items.
    return Rules([Pattern((*pattern.parts, Wildcard.ANY))]).root


def last_change(replay: Replay, path: object) -> Change:
    try:
        place = _one_place(path)
    except Refusal as refusal:
        hint = "; `history` takes a pattern" if isinstance(attempt(read_places, path), Success) else ""
        raise Refusal(refusal.problem.code, refusal.problem.message + hint) from None
    return deque(changes(replay, place), maxlen=1)[0]


def changes(replay: Replay, places: Places) -> Iterator[Change]:
    """Oldest first, holding one entry at a time."""
    is_known = False
    for step, _, start in follow(replay, places.start):
        if start is not None and start.is_changed:
            for place in _matched(start, places.inside, places.inside):
                is_known = True
                yield Change(step.entry, place.at, place.edits, place.old, place.new)
    if not is_known:
        raise places.missing


def _matched(place: Place, was: Coverage, now: Coverage) -> Iterator[Place]:
    """A selector may pick an item as it was, or as it is now."""
    if was.allowed or now.allowed:
        yield place
    elif was.possible or now.possible:
        for part in place.changed_parts():
            segment = part.at[-1]
            yield from _matched(part, was.child(segment, part.old), now.child(segment, part.new))
