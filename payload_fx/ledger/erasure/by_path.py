"""Erasing a place: all that it ever held goes, and so do the copies of that outside the payload.

The place is followed back from the current payload, through list shifts, and to wherever its value was moved
or restored from. Equal values at other places of the payload stay.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache

from attrs import evolve

from payload_fx.access.policy import guard_of
from payload_fx.edits.edit import Edit, Shift, arrange
from payload_fx.edits.identity import USUAL_KEYS, identity_of
from payload_fx.edits.patch import invert
from payload_fx.edits.text import sentences
from payload_fx.ledger.entry import Entry, Step
from payload_fx.ledger.erasure.places import (
    NOWHERE,
    Places,
    destinations,
    earlier_place,
    is_below,
    matches,
    within,
)
from payload_fx.ledger.erasure.search import DISTINCT, Search, texts_in
from payload_fx.ledger.erasure.target import StandIns, rebuilt, with_parts
from payload_fx.ledger.format1 import REMARKS, read_policy
from payload_fx.ledger.format2 import is_stand_in
from payload_fx.ledger.outcomes import listed
from payload_fx.paths.lookup import child, locate, parts_of
from payload_fx.paths.syntax import parse_path
from payload_fx.problems import Location, Segment, attempt
from payload_fx.records import read_record
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonList, JsonMap, token

_SENTENCE = 20


class PathTarget:
    def __init__(self, places: Places, steps: Sequence[Step], end: int, stand_ins: StandIns) -> None:
        """`places` are those of the payload that entry `end` left. A later entry only deletes them."""
        self._stand_ins, self._steps = stand_ins, steps
        entries = [step.entry for step in steps]
        self._found: dict[int, Places] = {}
        """For each entry, the places of the payload that it found."""
        self._written: dict[tuple[int, int], Places] = {}
        """For each entry and edit, the places of its `after`."""
        self._arrived: dict[Hashable, Places] = {}
        self._is_edited_inside = False
        values: list[Json] = []
        for entry in reversed(entries[1:]):
            places = places if entry.number > end else self._follow_back(entry, places)
            self._found[entry.number] = places
            for position, edit in enumerate(entry.edits):
                self._is_edited_inside |= is_below(places, edit.at)
                written = self._written.get((entry.number, position), NOWHERE)
                values += (value for _, value in matches(edit.after, written))
        self._found[0] = places
        values += (value for _, value in matches(entries[0].content["payload"], places))
        self._set_searches(values, (value for entry in entries[1:] for value in self._proposed(entry)))

    def _proposed(self, entry: Entry) -> Iterator[Json]:
        """What its held, blocked, conflicting and withheld edits would have put at the places."""
        held = (edit for pending in entry.pending for edit in pending.edits)
        aside = (_edit_in(remark) for name in REMARKS for remark in listed(entry.content, name))
        for edit in (*held, *filter(None, aside)):
            places = within(self._in_either(entry), _aim(edit))
            yield from (value for _, value in matches(edit.after, places))

    def _set_searches(self, values: Iterable[Json], proposed: Iterable[Json]) -> None:
        texts, has_mute = set[str](), False
        for scalar in (scalar for value in values for scalar in _telling(value)):
            has_mute |= not any(texts_in(scalar))
            texts.update(map(str.strip, texts_in(scalar)))
        texts |= {part.strip() for text in texts for part in sentences(text) if len(part) >= _SENTENCE}
        long = {text for text in texts if len(text) >= DISTINCT}
        # An agent can propose anything, so a common word of its choice must not take others' replies along.
        offered = {text.strip() for value in proposed for part in _telling(value) for text in texts_in(part)}
        words = (texts - long) | {text for text in offered if len(text) >= DISTINCT}
        self.distinct, self.search = Search(long), Search(long, words)
        ever = NOWHERE.union(*self._found.values())
        keys = ([part for part in place if isinstance(part, str)] for place in ever)
        self._by_name = Search((), (name for names in keys for name in names[-1:]))
        self._has_mute = has_mute

    def _follow_back(self, entry: Entry, places: Places) -> Places:
        if not entry.edits:
            return places
        for position, (edit, at) in enumerate(zip(entry.edits, destinations(entry.edits), strict=True)):
            if at is not None and edit.after is not ABSENT and (inside := within(places, at)):
                self._written[entry.number, position] = inside
                sources = (entry.number, entry.reverts, entry.held_in)
                for name in (_identity(edit, edit.after), *(_arrival(n, edit.after) for n in sources)):
                    self._arrived[name] = self._arrived.get(name, NOWHERE) | inside
        back, shift_of = arrange(invert(entry.edits)), cache(Shift.of)
        earlier = {was for place in places if (was := earlier_place(back, place, shift_of)) is not None}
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
            self._edit(entry, edit, self._written.get((entry.number, n), NOWHERE)) for n, edit in numbered
        ]

    def held(self, entry: Entry, edit: Edit) -> Edit:
        written = within(self._found[entry.number], _aim(edit))
        if edit.after is not ABSENT:
            written |= self._arrived.get(_arrival(entry.number, edit.after), NOWHERE)
        erased = self._edit(entry, edit, written)
        before, after = (
            value if value is ABSENT else self._stand_ins.where(self.distinct.finds, value)
            for value in (erased.before, erased.after)
        )
        return with_parts(erased, evolve(erased, before=before, after=after))

    def variable(self, value: Json) -> Json:
        """It stays, as the equal values at other places do which it may select."""
        return value

    def is_inside(self, entry: Entry, path: Json) -> bool:
        if (at := attempt(parse_path, str(path)).value_or(None)) is None:
            return self._by_name.finds(path)
        return bool(at) and is_below(self._in_either(entry), self._in_scope(entry, at))

    def _in_scope(self, entry: Entry, at: Location) -> Location:
        """Where a path of the entry's agent leads. Only the payload tells whether digits are an index."""
        handed = self._steps[entry.number - 1 if entry.handed is None else entry.handed].payload
        return locate(handed, (*guard_of(read_policy(entry.content), STORED_LIMITS).scope, *at))[0]

    def _in_either(self, entry: Entry) -> Places:
        """The places of the payload that it found and of the one that it was handed, which may differ."""
        handed = NOWHERE if entry.handed is None else self._found[entry.handed + 1]
        return self._found[entry.number] | handed

    def is_named_by(self, entry: Entry, field: str) -> bool:
        if field in REMARKS:
            return any(self._is_about(entry, remark) for remark in listed(entry.content, field))
        if field == "reasoning":
            return False
        # An agent whose scope is at the place writes of nothing else, and never names it.
        if () in within(self._in_either(entry), self._in_scope(entry, ())):
            return True
        # `true` cannot be searched for, and a refused reply's value never was in the payload.
        if (self._has_mute or entry.kind == "refused") and self._by_name.finds(entry.content[field]):
            return True
        written = (
            (edit, self._written.get((entry.number, n), NOWHERE)) for n, edit in enumerate(entry.edits)
        )
        held = (edit for pending in entry.pending for edit in pending.edits)
        return (
            any(any(matches(edit.after, places)) for edit, places in written)
            or any(is_below(self._found[entry.number], edit.at) for edit in entry.edits)
            or any(self.held(entry, edit) is not edit for edit in held)
            or any(self.is_named_by(entry, name) for name in REMARKS)
        )

    def _is_about(self, entry: Entry, remark: Json) -> bool:
        if not isinstance(remark, JsonMap):
            return False
        here, edit = within(self._in_either(entry), parse_path(str(remark.get("path")))), _edit_in(remark)
        values = (edit.before, edit.after) if edit else ()
        return () in here or any(any(matches(value, here)) for value in values)

    def _edit(self, entry: Entry, edit: Edit, written: Places) -> Edit:
        places, at = self._found[entry.number], list[Segment]()
        for segment in edit.at:
            at.append(self._stand_ins.of(segment) if () in places and isinstance(segment, str) else segment)
            places = within(places, (segment,))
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
            children.append(self._erased(part, within(places, (segment,))))
        return rebuilt(value, children)


def _edit_in(remark: Json) -> Edit | None:
    """Only as far as the line holds it."""
    stored = child(remark, "edit")
    return read_record(Edit, stored.discard("in").discard("splices")) if isinstance(stored, JsonMap) else None


def _aim(edit: Edit) -> Location:
    """An index that an item was to be put before is not that item's."""
    return (*edit.at[:-1], -1) if edit.op == "add" and edit.is_on_item else edit.at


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
