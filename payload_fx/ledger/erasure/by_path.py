"""Erasing a place: all that it ever held goes, and so do the copies of that outside the payload.

The place is followed back from the current payload, through list shifts, and to wherever its value was moved
or restored from. Equal values at other places of the payload stay.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import TypeAlias

from attrs import evolve

from payload_fx.access.policy import guard_of
from payload_fx.edits.edit import Edit, EditTree, Shift, arrange, follow
from payload_fx.edits.following import Following
from payload_fx.edits.identity import USUAL_KEYS, identity_of
from payload_fx.edits.patch import invert
from payload_fx.edits.text import sentences
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.erasure.search import DISTINCT, Search, texts_in
from payload_fx.ledger.erasure.target import StandIns, rebuilt, with_parts
from payload_fx.ledger.format1 import REMARKS, read_policy
from payload_fx.ledger.format2 import is_stand_in
from payload_fx.ledger.outcomes import listed
from payload_fx.paths.lookup import child, locate, parts_of
from payload_fx.paths.patterns import EVERY_OPERATION, fits, parse_pattern
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard, as_index, parse_path
from payload_fx.problems import Location, Refusal, Segment, attempt
from payload_fx.values import ABSENT, EMPTY_LIST, STORED_LIMITS, Json, JsonList, JsonMap, Slot, token

Place: TypeAlias = tuple[Segment | Wildcard, ...]
Places: TypeAlias = frozenset[Place]
"""Counted from some value. With the empty place among them, all of that value is meant."""

_NOWHERE: Places = frozenset()
_ALL: Places = frozenset({()})
_SENTENCE = 20


def read_place(path: object, payload: Json) -> Places:
    if not isinstance(path, str):
        raise Refusal("bad_path", 'a path is text, such as "people[0].ssn" or "people[*].ssn"')
    pattern = parse_pattern(path, STORED_LIMITS.segments)
    parts = tuple(part for part in pattern.parts if not isinstance(part, Select))
    fixed = _fixed(parts)
    is_plain = parts == pattern.parts and not pattern.excludes and pattern.operations == EVERY_OPERATION
    if not is_plain or any(isinstance(part, int) for part in parts[len(fixed) :]):
        cause = 'a path to erase has keys, indices and wildcards, with no index after a wildcard and no "!"'
        raise Refusal("bad_path", cause)
    return frozenset({(*locate(payload, fixed)[0], *parts[len(fixed) :])})


def matches(value: Slot, places: Places, at: Location = ()) -> Iterator[tuple[Location, Json]]:
    """The outermost values at these places."""
    if () in places and value is not ABSENT:
        yield at, value
    elif places:
        for segment, part in parts_of(value):
            yield from matches(part, _inside(places, (segment,)), (*at, segment))


class PathTarget:
    def __init__(self, places: Places, entries: Sequence[Entry], end: int, stand_ins: StandIns) -> None:
        """`places` are those of the payload that entry `end` left. A later entry only deletes them."""
        self._stand_ins = stand_ins
        self._found: dict[int, Places] = {}
        """For each entry, the places of the payload that it found."""
        self._written: dict[tuple[int, int], Places] = {}
        """For each entry and edit, the places of its `after`."""
        self._arrived: dict[Hashable, Places] = {}
        self._is_edited_inside = False
        self._names = {part for place in places for part in place[-1:] if isinstance(part, str)}
        values: list[Json] = []
        for entry in reversed(entries[1:]):
            places = places if entry.number > end else self._follow_back(entry, places)
            self._found[entry.number] = places
            for position, edit in enumerate(entry.edits):
                self._is_edited_inside |= _is_below(places, edit.at)
                written = self._written.get((entry.number, position), _NOWHERE)
                values += (value for _, value in matches(edit.after, written))
        self._found[0] = places
        values += (value for _, value in matches(entries[0].content["payload"], places))
        self._set_searches(values)

    def _set_searches(self, values: Iterable[Json]) -> None:
        texts, has_mute = set[str](), False
        for scalar in (scalar for value in values for scalar in _telling(value)):
            has_mute |= not any(texts_in(scalar))
            texts.update(texts_in(scalar))
        texts |= {part.strip() for text in texts for part in sentences(text) if len(part) >= _SENTENCE}
        long = {text for text in texts if len(text.strip()) >= DISTINCT}
        self.distinct, self.search = Search(long), Search(long, texts - long)
        self._by_name = Search((), self._names)
        self._has_mute = has_mute

    def _follow_back(self, entry: Entry, places: Places) -> Places:
        if not entry.edits:
            return places
        for position, (edit, at) in enumerate(zip(entry.edits, _destinations(entry.edits), strict=True)):
            if at is not None and edit.after is not ABSENT and (inside := _inside(places, at)):
                self._written[entry.number, position] = inside
                sources = (entry.number, entry.reverts, entry.held_in)
                for name in (_identity(edit, edit.after), *(_arrival(n, edit.after) for n in sources)):
                    self._arrived[name] = self._arrived.get(name, _NOWHERE) | inside
        back, shift_of = arrange(invert(entry.edits)), cache(Shift.of)
        earlier = {was for place in places if (was := _earlier(back, place, shift_of)) is not None}
        for edit in entry.edits:
            if edit.op == "delete" and edit.before is not ABSENT:
                names = {_identity(edit, edit.before), _arrival(entry.number, edit.before)} - {None}
                earlier.update((*edit.at, *place) for name in names for place in self._arrived.get(name, ()))
        return places if earlier == places else frozenset(earlier)

    def start(self, payload: Json) -> Json:
        return self._erased(payload, self._found[0])

    def edits(self, entry: Entry) -> list[Edit]:
        numbered = enumerate(entry.edits)
        return [
            self._edit(entry, edit, self._written.get((entry.number, n), _NOWHERE)) for n, edit in numbered
        ]

    def held(self, entry: Entry, edit: Edit) -> Edit:
        # An index that an item was to be put before is not that item's.
        at = (*edit.at[:-1], -1) if edit.op == "add" and edit.is_on_item else edit.at
        written = _inside(self._found[entry.number], at)
        if edit.after is not ABSENT:
            written |= self._arrived.get(_arrival(entry.number, edit.after), _NOWHERE)
        erased = self._edit(entry, edit, written)
        before, after = (
            value if value is ABSENT else self._stand_ins.where(self.distinct.finds, value)
            for value in (erased.before, erased.after)
        )
        return with_parts(erased, evolve(erased, before=before, after=after))

    def is_inside(self, entry: Entry, path: Json) -> bool:
        scope = guard_of(read_policy(entry.content), STORED_LIMITS).scope
        at = attempt(parse_path, str(path)).value_or(())
        # In a scope and in a path, digits may be an index.
        exact = tuple(segment if (index := as_index(segment)) is None else index for segment in (*scope, *at))
        return bool(at) and _is_below(self._in_either(entry), exact)

    def _in_either(self, entry: Entry) -> Places:
        """The places of the payload that it found and of the one that it was handed, which may differ."""
        handed = _NOWHERE if entry.handed is None else self._found[entry.handed + 1]
        return self._found[entry.number] | handed

    def is_named_by(self, entry: Entry, field: str) -> bool:
        if field in REMARKS:
            return any(self._is_about(entry, remark) for remark in listed(entry.content, field))
        if field == "reasoning":
            return False
        # `true` cannot be searched for, and a refused reply's value never was in the payload.
        if (self._has_mute or entry.kind == "refused") and self._by_name.finds(entry.content[field]):
            return True
        written = (
            (edit, self._written.get((entry.number, n), _NOWHERE)) for n, edit in enumerate(entry.edits)
        )
        held = (edit for pending in entry.pending for edit in pending.edits)
        return (
            any(any(matches(edit.after, places)) for edit, places in written)
            or any(_is_below(self._found[entry.number], edit.at) for edit in entry.edits)
            or any(self.held(entry, edit) is not edit for edit in held)
            or any(self.is_named_by(entry, name) for name in REMARKS)
        )

    def _is_about(self, entry: Entry, remark: Json) -> bool:
        if not isinstance(remark, JsonMap):
            return False
        at, edit = parse_path(str(remark.get("path"))), remark.get("edit")
        inside = _inside(self._in_either(entry), at)
        values = (edit.get(name, ABSENT) for name in ("before", "after")) if isinstance(edit, JsonMap) else ()
        return () in inside or any(any(matches(value, inside)) for value in values)

    def _edit(self, entry: Entry, edit: Edit, written: Places) -> Edit:
        places, at = self._found[entry.number], list[Segment]()
        for segment in edit.at:
            at.append(self._stand_ins.of(segment) if () in places and isinstance(segment, str) else segment)
            places = _inside(places, (segment,))
        before = edit.before if edit.before is ABSENT else self._erased(edit.before, places)
        after = edit.after if edit.after is ABSENT else self._erased(edit.after, written)
        return with_parts(edit, evolve(edit, at=tuple(at), before=before, after=after))

    def _erased(self, value: Json, places: Places) -> Json:
        if () in places:
            # Edits inside a container can be replayed only if it keeps its shape.
            return (
                self._stand_ins.where(lambda _: True, value)
                if self._is_edited_inside
                else self._stand_ins.of(value)
            )
        if not (places and isinstance(value, JsonMap | JsonList)):
            return value
        children: list[Json] = []
        for segment, part in parts_of(value):
            children += [segment] if isinstance(value, JsonMap) else []
            children.append(self._erased(part, _inside(places, (segment,))))
        return rebuilt(value, children)


def _fixed(place: Place) -> Location:
    """Its segments up to the first wildcard."""
    leading = takewhile(lambda part: not isinstance(part, Wildcard), place)
    return tuple(part for part in leading if not isinstance(part, Wildcard))


def _inside(places: Places, at: Location) -> Places:
    """The same places, counted from a part of the value."""
    for segment in at:
        if not places or () in places:
            break
        places = frozenset(rest for place in places for rest in _past(place, segment))
    return _ALL if () in places else places


def _is_below(places: Places, at: Location) -> bool:
    return bool(at) and () in _inside(places, at[:-1])


def _past(place: Place, segment: Segment) -> Iterator[Place]:
    if place[0] is Wildcard.DEEP:
        yield place
        yield from _past(place[1:], segment) if place[1:] else [()]
    elif fits(place[0], segment):
        yield place[1:]


def _destinations(edits: Sequence[Edit]) -> list[Location | None]:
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


def _earlier(back: EditTree, place: Place, shift_of: Callable[[EditTree], Shift]) -> Place | None:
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


def _arrival(number: int | None, value: Json) -> Hashable:
    """A record is known by its content wherever it was. A scalar is, only in the entry that it came from."""
    return (None if isinstance(value, JsonMap | JsonList) and value else number or 0, token(value))


def _identity(edit: Edit, item: Json) -> Hashable:
    """An item that is deleted, and added to the same list again under its id, is the same item."""
    ids = ((key, id) for key in USUAL_KEYS if (id := identity_of(item, key)) is not ABSENT)
    found = next(ids, None) if edit.is_on_item else None
    return found and (tuple(segment for segment in edit.at if isinstance(segment, str)), *found)


def _telling(value: Json) -> Iterator[Json]:
    """Its scalars and empty containers, and those of its keys that are data and not the name of a field."""
    for segment, part in parts_of(value):
        if isinstance(segment, str) and not segment.isidentifier():
            yield from _telling(segment)
        yield from _telling(part)
    if not (any(parts_of(value)) or is_stand_in(value)):
        yield value
