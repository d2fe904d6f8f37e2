"""Where a change breaks a policy's rules, and which edits are behind that.

Rules are judged on the payloads before and after, and not on the edits, so no way of making a change gets
round one. The edits only say where to look, which keeps the cost to that of the change.
"""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from payload_fx.access.policy import Guard
from payload_fx.access.rules import Bound, Rule
from payload_fx.access.sums import total
from payload_fx.access.view import shown
from payload_fx.edits.changes import Change
from payload_fx.edits.edit import Edit
from payload_fx.paths.lookup import locate
from payload_fx.paths.patterns import Part, fits
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, equal
from payload_fx.values.numbers import amount


class Match(NamedTuple):
    """A place that a pattern names, with what happened on the way to it."""

    place: Change
    entry: Change | None = None
    """The innermost entry that a wildcard or a selector stands for or, failing that, a new holder."""
    selecting: tuple[Edit, ...] = ()
    """The edits to a selector's field on the way, which make a place count although it did not change."""


class Judgement(NamedTuple):
    rule: Rule
    match: Match
    behind: tuple[Edit, ...]
    """The edits to the place, or to a selector's field, that made the rule be judged here."""
    bounding: tuple[Edit, ...]
    """The edits to a bound's place that did so. They are the same for all places of the rule."""
    holds: bool


def judgements(
    before: Json, after: Json, edits: Sequence[Edit], guard: Guard, idle: Collection[Edit] = ()
) -> Iterator[Judgement]:
    """`idle` are writes to hidden places that changed nothing. They are judged as if they had."""
    root, blind = Change.of(before, after, [*edits, *idle], guard.identity_keys), set(map(id, idle))

    def is_changed(place: Change) -> bool:
        if not place.is_touched or place.differs:
            return place.is_touched
        # An item can be deleted and added again with a guess at its hidden fields.
        if place.is_rewritten and shown(place.old, guard.read.at(place.at, before)) is not place.old:
            return True
        # Another value, had it been written, would not have changed a place that is missing beneath it.
        return any(id(e) in blind and (place.was_there or e.op != "update") for e in place.edits)

    for rule in guard.rules:
        sources = (bound.source.parts for bound in rule.bounds if bound.source)
        moved = (match for parts in sources for match in matches(root, parts, is_sum=True))
        to_bounds = tuple(
            e for m in moved for e in (*m.selecting, *(m.place.edits if is_changed(m.place) else ()))
        )
        limits: list[Decimal | None] | None = None
        for match in matches(root, rule.at.parts, every=bool(to_bounds)):
            place, changed = match.place, is_changed(match.place)
            behind = (*(place.edits if changed else ()), *match.selecting)
            if place.new is not ABSENT and (behind or to_bounds):
                limits = limits or [limit_of(bound, after) for bound in rule.bounds]
                yield Judgement(rule, match, behind, to_bounds, _admits(rule, place, changed, limits))
            elif place.new is ABSENT and changed:
                yield Judgement(rule, match, place.edits, (), _may_go(rule, match))
            elif rule.required and match.entry and place.new is ABSENT and _is_new(match.entry, rule):
                yield Judgement(rule, match, match.entry.edits, (), False)


def limit_of(bound: Bound, payload: Json) -> Decimal | None:
    if bound.source is None:
        return amount(bound.term)
    if bound.is_sum:
        return total(payload, bound.source.parts)
    return amount(
        locate(payload, tuple(part for part in bound.source.parts if isinstance(part, str | int)))[1]
    )


def _admits(rule: Rule, place: Change, is_changed: bool, limits: Sequence[Decimal | None]) -> bool:
    new = place.new
    assert new is not ABSENT, "a removal is judged apart"
    number = amount(new) if rule.bounds else None
    for bound, limit in zip(rule.bounds, limits, strict=True):
        if number is None or limit is None or not bound.admits(number, limit):
            return False
    if rule.one_of is not None and not any(equal(new, allowed) for allowed in rule.one_of):
        return False
    if rule.steps is None:
        return rule.has_condition
    # A value that stays takes no step, but it must be one that the steps could have led to.
    return (
        any(equal(new, step) for step in rule.steps_from(place.old)) if is_changed else rule.knows_step(new)
    )


def _may_go(rule: Rule, match: Match) -> bool:
    """A place may go with its entry, unless the rule is there to stop any change to the entry itself."""
    if match.entry is match.place:
        return rule.has_condition
    return match.entry is not None and match.entry.was_there and match.entry.new is ABSENT


def _is_new(entry: Change, rule: Rule) -> bool:
    if isinstance(entry.new, JsonMap):
        return not isinstance(entry.old, JsonMap)
    # What `**` stands for includes every scalar, and only an object could hold the place.
    return entry.new is not ABSENT and not entry.was_there and Wildcard.DEEP not in rule.at.parts


def matches(
    root: Change, parts: tuple[Part, ...], *, every: bool = False, is_sum: bool = False
) -> Iterator[Match]:
    """The places that the parts name and that the edits bear on, or every one, present or not.

    An item that leaves a selector bears on a sum. For a rule, only one that holds it afterwards does.
    """
    pending = [(0, Match(root))]
    visited: set[tuple[object, ...]] = set()
    may_repeat = parts.count(Wildcard.DEEP) > 1
    while pending:
        position, match = pending.pop()
        place, is_open = match.place, every or bool(match.selecting)
        if not (place.is_touched or is_open):
            continue
        if may_repeat:
            if (visit := (position, place.at, id(place.old), id(place.new), is_open)) in visited:
                continue
            visited.add(visit)
        if position == len(parts):
            yield match
        elif isinstance(part := parts[position], str | int):
            entry = match.entry or (place if place.new is not ABSENT and not place.was_there else None)
            pending += ((position + 1, Match(below, entry, match.selecting)) for below in _named(place, part))
        elif part is Wildcard.DEEP:
            inner = [Match(below, below, match.selecting) for _, below in place.parts(every=is_open)]
            pending += [*((position, below) for below in reversed(inner)), (position + 1, match)]
        else:
            entries = (
                (s, below)
                for s, below in place.parts(every=is_open)
                if isinstance(part, Select) or fits(part, s)
            )
            found = (_entered(part, below, match, is_sum) for _, below in entries)
            pending += reversed([(position + 1, below) for below in found if below])


def _named(place: Change, part: str | int) -> Iterator[Change]:
    """A number names an index, and the key with its digits."""
    has_items = isinstance(part, int) and any(isinstance(value, JsonList) for value in (place.old, place.new))
    if isinstance(part, int) and has_items:
        yield place.item_at(part)
    if not has_items or any(isinstance(value, JsonMap) for value in (place.old, place.new)):
        yield place.member(str(part))


def _entered(part: Wildcard | Select, entry: Change, above: Match, is_sum: bool) -> Match | None:
    if isinstance(part, Wildcard):
        return Match(entry, entry, above.selecting)
    held, holds = part.holds(entry.old), part.holds(entry.new)
    if not (held or holds):
        return None
    fields = map(entry.member, part.keys) if (holds or is_sum) and entry.is_touched else ()
    selecting = [edit for field in fields if field.differs for edit in field.edits]
    # A new item that lacks the field can come under the selector as well.
    selecting += entry.edits if held != holds and (holds or is_sum) and not selecting else ()
    return Match(entry, entry, (*above.selecting, *selecting))
