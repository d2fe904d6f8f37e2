"""Sets of places, which may have wildcards: finding them in a value, and following them through edits."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import TypeAlias

from payload_fx.edits.edit import Edit, EditTree, Shift, arrange, follow
from payload_fx.edits.following import Following
from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.paths.lookup import child, locate, parts_of
from payload_fx.paths.patterns import EVERY_OPERATION, fits, parse_pattern
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Location, Refusal, Segment
from payload_fx.values import ABSENT, EMPTY_LIST, STORED_LIMITS, Json, JsonList, Slot

Place: TypeAlias = tuple[Segment | Wildcard, ...]
Places: TypeAlias = frozenset[Place]
"""Counted from some value. With the empty place among them, all of that value is meant."""

NOWHERE: Places = frozenset()
_ALL: Places = frozenset({()})


def read_place(path: object, payload: Json) -> Places:
    if not isinstance(path, str):
        raise Refusal("bad_path", 'a path is text, such as "people[0].ssn" or "people[*].ssn"')
    pattern = parse_pattern(path, STORED_LIMITS.segments)
    parts = tuple(part for part in pattern.parts if not isinstance(part, Select))
    fixed = _fixed(parts)
    is_plain = parts == pattern.parts and not pattern.excludes and pattern.operations == EVERY_OPERATION
    if not is_plain or any(isinstance(part, int) for part in parts[len(fixed) :]):
        cause = 'a path to erase has keys, indices and wildcards, with no index after a wildcard and no "!"'
        if parts != pattern.parts:
            cause = "a path to erase cannot hold a selector; name the item by its index or key, or use [*]"
        raise Refusal("bad_path", cause)
    return frozenset({(*locate(payload, fixed)[0], *parts[len(fixed) :])})


def matches(value: Slot, places: Places, at: Location = ()) -> Iterator[tuple[Location, Json]]:
    """The outermost values at these places."""
    if () in places and value is not ABSENT:
        yield at, value
    elif places:
        for segment, part in parts_of(value):
            yield from matches(part, within(places, (segment,)), (*at, segment))


def _fixed(place: Place) -> Location:
    """Its segments up to the first wildcard."""
    leading = takewhile(lambda part: not isinstance(part, Wildcard), place)
    return tuple(part for part in leading if not isinstance(part, Wildcard))


def within(places: Places, at: Location) -> Places:
    """The same places, counted from a part of the value."""
    for segment in at:
        if not places or () in places:
            break
        places = frozenset(rest for place in places for rest in _past(place, segment))
    return _ALL if () in places else places


def is_below(places: Places, at: Location) -> bool:
    return bool(at) and () in within(places, at[:-1])


def _past(place: Place, segment: Segment) -> Iterator[Place]:
    if place[0] is Wildcard.DEEP:
        yield place
        yield from _past(place[1:], segment) if place[1:] else [()]
    elif fits(place[0], segment):
        yield place[1:]


def destinations(edits: Sequence[Edit]) -> list[Location | None]:
    """Where each edit's `after` is in the payload that they lead to."""
    tree, shift_of = arrange(edits), cache(Shift.of)
    holders: dict[Location, Iterator[int]] = {}
    found: list[Location | None] = []
    for edit in edits:
        if edit.op == "move" or (edit.op == "add" and edit.is_on_item):
            if (at := edit.at[:-1]) not in holders:
                holder = tree
                for segment in at:
                    holder = holder.children[segment]
                holders[at] = iter(shift_of(holder).arrived)
            found.append((*(follow(tree, at, shift_of) or ()), next(holders[at])))
        else:
            found.append(follow(tree, edit.at, shift_of))
    return found


def earlier_place(back: EditTree, place: Place, shift_of: Callable[[EditTree], Shift]) -> Place | None:
    """Where a place was, given the edits that lead back. A key is the same place even while it is absent."""
    fixed, was = _fixed(place), list[Segment]()
    now: Slot = ABSENT
    then: Slot = ABSENT
    is_rewritten = False
    for segment in fixed:
        if back.own is not None and not is_rewritten:
            now, then, is_rewritten = back.own.before, back.own.after, True
        source: Segment | None = segment
        if isinstance(segment, int) and not is_rewritten:
            source = shift_of(back).new_index(segment)
        elif isinstance(segment, int) and isinstance(now, JsonList):
            old = then if isinstance(then, JsonList) else EMPTY_LIST
            source = Following.by_content(now, old, USUAL_KEYS).trace(segment).now
        if source is None:
            return None
        was.append(source)
        now, then, back = child(now, segment), child(then, source), back.children.get(segment, EditTree())
    return (*was, *place[len(fixed) :])
