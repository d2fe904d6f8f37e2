"""The one gate. Nothing else decides whether an edit may be applied."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from attrs import evolve, frozen

from payload_fx.access.policy import Guard
from payload_fx.access.view import shown
from payload_fx.edits.edit import Edit
from payload_fx.paths.lookup import child, parts_of, value_at
from payload_fx.paths.matcher import Coverage
from payload_fx.paths.patterns import ADD, DELETE, UPDATE
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, make_list, make_map

Reason: TypeAlias = Literal[
    "not_granted", "excluded", "holds_protected", "shifts_items", "follows_blocked_item", "ambiguous",
    "move_incomplete",
]  # fmt: skip


class Guess(NamedTuple):
    """A list in a reply that could be read in more than one way."""

    at: Location
    items: frozenset[int]
    """The old items that are in doubt."""
    only_twins: bool
    """All readings add and drop the same shown content, and differ only in which of several equal items."""


class Proposal(NamedTuple):
    edit: Edit
    idle: bool = False
    """It changes nothing, but aims at a place that the agent cannot read, so it is judged as if it did."""
    guesses: tuple[Guess, ...] = ()
    """The lists, of those that hold it, in which it rests on a guess at which item is which."""


@frozen
class Denial:
    edit: Edit
    reason: Reason
    rule: str | None = None
    """The exclusion that decided, if one did."""


Ruling: TypeAlias = tuple[Edit | None, list[Denial]]
"""What may be applied of one proposal, and what may not. An add can be split between the two."""


def rule_on(payload: Json, guard: Guard, proposals: Sequence[Proposal]) -> list[Ruling]:
    """One ruling for each proposal, in order."""
    gate = _Gate(payload, guard, proposals)
    rulings = [gate.rule_on(proposal) for proposal in proposals]
    harmful = gate.harmful_guesses(proposals, rulings)
    if not harmful:
        return rulings
    return [
        ruling if harmful.isdisjoint(proposal.guesses) else (None, [Denial(proposal.edit, "ambiguous")])
        for proposal, ruling in zip(proposals, rulings, strict=True)
    ]


def judge(payload: Json, guard: Guard, proposals: Sequence[Proposal]) -> tuple[list[Edit], list[Denial]]:
    """All the edits that may be applied, and all that may not."""
    rulings = rule_on(payload, guard, proposals)
    return [edit for edit, _ in rulings if edit], [denial for _, denials in rulings for denial in denials]


def _first_protected(at: Location, value: Slot, coverage: Coverage, operation: int) -> Location | None:
    """The first place inside a value where the operation is not allowed."""
    if coverage.allowed_throughout & operation:
        return None
    for segment, part in parts_of(value):
        below = coverage.child(segment)
        if not below.allowed & operation:
            return (*at, segment)
        if found := _first_protected((*at, segment), part, below, operation):
            return found
    return None


class _Gate:
    def __init__(self, payload: Json, guard: Guard, proposals: Sequence[Proposal]) -> None:
        self._payload, self._guard, self._writable = payload, guard, guard.write.root
        self._proposals = proposals
        self._last_fixed: dict[tuple[Location, int], int] = {}

    @cached_property
    def _added(self) -> Counter[Location]:
        return Counter(edit.at[:-1] for edit, _, _ in self._proposals if edit.op == "add" and edit.is_on_item)

    def rule_on(self, proposal: Proposal) -> Ruling:
        edit = proposal.edit
        coverage = self._writable.at(edit.at)
        if edit.op == "update":
            return self._update(edit, coverage)
        operation = ADD if edit.op == "add" else DELETE if edit.op == "delete" else UPDATE
        if (edit.op != "add" or edit.is_on_item) and not coverage.allowed & operation:
            return None, [self._denial(edit, operation)]
        if edit.is_on_item and self._shifts_fixed_item(edit, operation):
            return None, [Denial(edit, "shifts_items")]
        if edit.op == "add":
            return self._admit(edit, coverage, granted=False)
        return self._clearing(edit, coverage) if edit.op == "delete" else (edit, [])

    def harmful_guesses(self, proposals: Sequence[Proposal], rulings: Sequence[Ruling]) -> set[Guess]:
        """A wrong guess does harm when some part of an item would not follow the rest of it."""
        harmful = set(filter(self._has_fixed_parts, {guess for p in proposals for guess in p.guesses}))
        for (edit, _, guesses), (accepted, _) in zip(proposals, rulings, strict=True):
            if guesses and accepted is None and edit.op == "delete":
                harmful.update(guess for guess in guesses if len(edit.at) > len(guess.at) + 1)
        return harmful

    def _has_fixed_parts(self, guess: Guess) -> bool:
        items = value_at(self._payload, guess.at)
        readable, writable = self._guard.read.root.at(guess.at), self._writable.at(guess.at)
        for index in guess.items:
            item, coverage = child(items, index), writable.child(index)
            if shown(item, readable.child(index)) is not item:
                return True
            is_fixed = not coverage.allowed & UPDATE or _first_protected((index,), item, coverage, UPDATE)
            if is_fixed and not guess.only_twins:
                return True
        return False

    def _update(self, edit: Edit, coverage: Coverage) -> Ruling:
        brings_container = isinstance(edit.after, (JsonMap, JsonList))
        if brings_container and edit.before is edit.after:
            # An idle write that a container absorbs would have been an add had the container been missing.
            return (edit, []) if coverage.allowed & (ADD | UPDATE) else (None, [self._denial(edit, ADD)])
        if not coverage.allowed & UPDATE:
            if edit.before is None and brings_container and (coverage.allowed & ADD or not edit.is_on_item):
                return self._admit(edit, coverage, granted=False)
            return None, [self._denial(edit, UPDATE)]
        cleared, denials = self._clearing(edit, coverage)
        if cleared is None or not brings_container:
            return cleared, denials
        return self._admit(edit, coverage, granted=True)

    def _clearing(self, edit: Edit, coverage: Coverage) -> Ruling:
        protected = _first_protected(edit.at, edit.before, coverage, DELETE)
        if protected is None:
            return edit, []
        return None, [Denial(edit, "holds_protected", self._exclusion(protected, DELETE))]

    def _admit(self, edit: Edit, coverage: Coverage, *, granted: bool) -> Ruling:
        """Let in as much of the new content as is allowed. `granted` says that an update covers it."""
        denials: list[Denial] = []

        def lets_in(coverage: Coverage) -> bool:
            return bool(coverage.allowed & ADD) or (granted and not coverage.excluded & (ADD | UPDATE))

        def deny(at: Location, value: Slot) -> Slot:
            part = edit if at == edit.at else Edit("add", at, after=value)
            denials.append(self._denial(part, ADD | UPDATE if granted else ADD))
            return ABSENT

        def admitted(at: Location, value: Slot, coverage: Coverage, is_let_in: bool) -> Slot:
            if coverage.allowed_throughout & ADD:
                return value
            is_filled = isinstance(value, (JsonMap, JsonList)) and len(value) > 0
            if not is_let_in and not (is_filled and coverage.possible & ADD):
                return deny(at, value)
            denied_before = len(denials)
            kept = dict(admitted_parts(at, value, coverage))
            if len(denials) == denied_before:
                return value
            if not (kept or is_let_in):
                return ABSENT
            if isinstance(value, JsonList):
                return make_list(kept.values())
            return make_map({str(key): part for key, part in kept.items()})

        def admitted_parts(at: Location, value: Slot, coverage: Coverage) -> Iterator[tuple[Segment, Json]]:
            has_gap = False
            for segment, part in parts_of(value):
                place, below = (*at, segment), coverage.child(segment)
                if isinstance(segment, int) and not lets_in(below):
                    has_gap = True
                    deny(place, part)
                elif has_gap:
                    denials.append(Denial(Edit("add", place, after=part), "follows_blocked_item"))
                elif (content := admitted(place, part, below, lets_in(below))) is not ABSENT:
                    yield segment, content

        content = admitted(edit.at, edit.after, coverage, granted or lets_in(coverage))
        if content is ABSENT:
            return None, denials
        return (edit if content is edit.after else evolve(edit, after=content)), denials

    def _shifts_fixed_item(self, edit: Edit, operation: int) -> bool:
        at, index = edit.at[:-1], edit.at[-1]
        assert isinstance(index, int), "only a list item shifts others"
        if (at, operation) not in self._last_fixed:
            self._last_fixed[at, operation] = self._last_fixed_position(at, operation)
        return self._last_fixed[at, operation] >= (0 if edit.op == "move" else index)

    def _last_fixed_position(self, at: Location, operation: int) -> int:
        """The last position of a list that a shift may not reach, or -1."""
        items = value_at(self._payload, at)
        length = len(items) if isinstance(items, JsonList) else 0
        end, coverage = length + self._added[at], self._writable.at(at)
        named = coverage.named_indices()
        fixed = coverage.excluded_indices() | {n for n in named if not coverage.child(n).allowed & operation}
        if not coverage.other_index().allowed & operation:
            fixed.add(next((n for n in reversed(range(end)) if n not in named), -1))
        # An item that is hidden by its number would come into view if it shifted.
        fixed.update(n for n in self._guard.read.root.at(at).excluded_indices() if n < length)
        return max((n for n in fixed if n < end), default=-1)

    def _denial(self, edit: Edit, operations: int) -> Denial:
        rule = self._exclusion(edit.at, operations)
        return Denial(edit, "not_granted" if rule is None else "excluded", rule)

    def _exclusion(self, at: Location, operations: int) -> str | None:
        if not self._writable.at(at).excluded & operations:
            return None
        return self._guard.write.deciding(at, operations, excludes=True)
