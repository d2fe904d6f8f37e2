"""The one gate. Nothing else decides whether an edit may be applied."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from attrs import evolve, frozen

from payload_fx.access.masks import MaskTrades
from payload_fx.access.policy import Guard
from payload_fx.access.view import shown
from payload_fx.edits.edit import Edit
from payload_fx.paths.lookup import child, parts_of, value_at
from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.paths.patterns import ADD, APPEND, DELETE, UPDATE
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, make_list, make_map

Reason: TypeAlias = Literal[
    "not_granted", "excluded", "holds_protected", "shifts_items", "follows_blocked_item", "ambiguous",
    "move_incomplete", "holds_mask", "breaks_rule", "waits_with_held",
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
    is_append: bool = False
    """It was sent as text to append. Any other text counts as such only where the agent can read the old."""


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
    guessed = {guess for proposal in proposals for guess in proposal.guesses}
    harmful = guessed and gate.harmful_guesses(guessed, proposals, rulings)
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
        below = coverage.child(segment, part)
        if not below.allowed & operation:
            return (*at, segment)
        if found := _first_protected((*at, segment), part, below, operation):
            return found
    return None


def _holds_what_was_sent(proposal: Proposal) -> bool:
    """A right guess at a masked value does, and so it meets every check that a wrong one meets."""
    edit = proposal.edit
    return not (proposal.idle and edit.op == "update" and isinstance(edit.after, JsonMap | JsonList))


def extends_text(edit: Edit) -> bool:
    return isinstance(edit.before, str) and isinstance(edit.after, str) and edit.after.startswith(edit.before)


def _may_start(coverage: Coverage, value: Slot) -> bool:
    """Whether `:append` lets this value fill a place that is missing or null."""
    implied_by = ADD if isinstance(value, JsonList) else UPDATE if isinstance(value, str) else 0
    return bool(coverage.allowed & APPEND and implied_by) and coverage.appends(ADD | implied_by)


class _Gate:
    def __init__(self, payload: Json, guard: Guard, proposals: Sequence[Proposal]) -> None:
        self._payload, self._guard, self._write = payload, guard, guard.write
        self._proposals = proposals
        self._last_fixed: dict[tuple[Location, int], int] = {}

    @cached_property
    def _added(self) -> Counter[Location]:
        return Counter(edit.at[:-1] for edit, *_ in self._proposals if edit.op == "add" and edit.is_on_item)

    def rule_on(self, proposal: Proposal) -> Ruling:
        edit = proposal.edit
        if self._guard.read.masks and self._trades_value_for_mask(proposal):
            return None, [Denial(edit, "holds_mask")]
        if edit.op == "add":
            return self._add(edit)
        coverage = self._write.at(edit.at, self._payload)
        if edit.op == "update":
            return self._update(proposal, coverage)
        operation = DELETE if edit.op == "delete" else UPDATE
        if not coverage.allowed & operation:
            return None, [self._denial(edit, operation)]
        if edit.is_on_item and self._shifts_fixed_item(edit, operation):
            return None, [Denial(edit, "shifts_items")]
        return self._clearing(edit, coverage) if edit.op == "delete" else (edit, [])

    @cached_property
    def _masks(self) -> MaskTrades:
        sent = [proposal.edit for proposal in self._proposals if _holds_what_was_sent(proposal)]
        return MaskTrades(self._payload, self._guard.read, sent)

    def _trades_value_for_mask(self, proposal: Proposal) -> bool:
        edit, landing = proposal.edit, self._as_landed(self._guard.read, proposal.edit)
        return _holds_what_was_sent(proposal) and self._masks.include(
            edit, landing, is_append=proposal.is_append
        )

    def _as_landed(self, patterns: Rules, edit: Edit) -> Coverage:
        """A selector looks at an old item as it was before the reply, and at a new one as it would land."""
        if not patterns.has_selectors or not edit.at or (type(edit.before) is type(edit.after) is JsonMap):
            return patterns.at(edit.at, self._payload)
        return patterns.at(edit.at[:-1], self._payload).child(edit.at[-1], edit.after)

    def _add(self, edit: Edit) -> Ruling:
        coverage = self._as_landed(self._write, edit)
        if edit.is_on_item:
            if self._write.has_append and self._is_last(edit):
                if coverage.excluded & APPEND:
                    return None, [self._denial(edit, ADD | APPEND, edit)]
                if coverage.appends(ADD) or self._write.at(edit.at[:-1], self._payload).appends(ADD):
                    coverage = coverage.granting(ADD)
            if not coverage.allowed & ADD:
                return None, [self._denial(edit, ADD, edit)]
            if self._shifts_fixed_item(edit, ADD):
                return None, [Denial(edit, "shifts_items")]
        elif coverage.excluded & APPEND and isinstance(edit.after, JsonList | str):
            return None, [self._denial(edit, APPEND, edit)]
        return self._admit(edit, coverage, granted=False)

    def _is_last(self, edit: Edit) -> bool:
        items = value_at(self._payload, edit.at[:-1])
        return isinstance(items, JsonList) and edit.at[-1] == len(items)

    def harmful_guesses(
        self, guessed: set[Guess], proposals: Sequence[Proposal], rulings: Sequence[Ruling]
    ) -> set[Guess]:
        """A wrong guess does harm when some part of an item would not follow the rest of it."""
        harmful = set(filter(self._has_fixed_parts, guessed))
        for (edit, _, guesses, _), (accepted, _) in zip(proposals, rulings, strict=True):
            if guesses and accepted is None and edit.op == "delete":
                harmful.update(guess for guess in guesses if len(edit.at) > len(guess.at) + 1)
        return harmful

    def _has_fixed_parts(self, guess: Guess) -> bool:
        items = value_at(self._payload, guess.at)
        readable, writable = (
            self._guard.read.at(guess.at, self._payload),
            self._write.at(guess.at, self._payload),
        )
        for index in guess.items:
            item = child(items, index)
            coverage = writable.child(index, item)
            if shown(item, readable.child(index, item)) is not item:
                return True
            is_fixed = not coverage.allowed & UPDATE or _first_protected((index,), item, coverage, UPDATE)
            if is_fixed and not guess.only_twins:
                return True
        return False

    def _update(self, proposal: Proposal, coverage: Coverage) -> Ruling:
        edit = proposal.edit
        if self._write.has_append and (ruling := self._append(proposal, coverage)):
            return ruling
        brings_container = isinstance(edit.after, (JsonMap, JsonList))
        if brings_container and edit.before is edit.after:
            # An idle write that a container absorbs would have been an add had the container been missing.
            return (edit, []) if coverage.allowed & (ADD | UPDATE) else (None, [self._denial(edit, ADD)])
        landing = self._as_landed(self._write, edit) if brings_container else coverage
        if not coverage.allowed & UPDATE:
            if edit.before is None and brings_container and (landing.allowed & ADD or not edit.is_on_item):
                return self._admit(edit, landing, granted=False)
            return None, [self._denial(edit, UPDATE)]
        cleared, denials = self._clearing(edit, coverage)
        if cleared is None or not brings_container:
            return cleared, denials
        if landing.excluded & ~coverage.excluded & (ADD | UPDATE):
            return None, [self._denial(edit, ADD | UPDATE, edit)]
        return self._admit(edit, landing, granted=True)

    def _append(self, proposal: Proposal, coverage: Coverage) -> Ruling | None:
        """The ruling on an update, if it is `:append` that decides it."""
        edit, readable = proposal.edit, self._guard.read.at(proposal.edit.at, self._payload)
        # Where the old text is hidden, neither a grant nor an exclusion may confirm a guess at it.
        is_known = proposal.is_append or (bool(readable.allowed) and readable.mask is None)
        is_start = edit.before is None and isinstance(edit.after, JsonList | str)
        may_extend = extends_text(edit) if is_known else isinstance(edit.after, str)
        if coverage.excluded & APPEND and (is_start or may_extend):
            return None, [self._denial(edit, APPEND)]
        if edit.before is None and _may_start(coverage, edit.after) and not coverage.allowed & UPDATE:
            return self._admit(edit, coverage, granted=False)
        return (edit, []) if is_known and may_extend and coverage.appends(UPDATE) else None

    def _clearing(self, edit: Edit, coverage: Coverage) -> Ruling:
        protected = _first_protected(edit.at, edit.before, coverage, DELETE)
        if protected is None:
            return edit, []
        return None, [Denial(edit, "holds_protected", self._exclusion(protected, DELETE))]

    def _admit(self, edit: Edit, coverage: Coverage, *, granted: bool) -> Ruling:
        """Let in as much of the new content as is allowed. `granted` says that an update covers it."""
        admitted, denials = self._admit_once(edit, coverage, granted)
        # What is left of a new item may no longer be what its selectors asked for.
        if admitted is None or admitted is edit or not self._write.has_selectors:
            return admitted, denials
        admitted, more = self.rule_on(Proposal(admitted))
        return admitted, denials + more

    def _admit_once(self, edit: Edit, coverage: Coverage, granted: bool) -> Ruling:
        denials: list[Denial] = []

        def lets_in(coverage: Coverage) -> bool:
            return bool(coverage.allowed & ADD) or (granted and not coverage.excluded & (ADD | UPDATE))

        def deny(at: Location, value: Slot) -> Slot:
            part = edit if at == edit.at else Edit("add", at, after=value)
            denials.append(self._denial(part, ADD | UPDATE if granted else ADD, edit))
            return ABSENT

        def admitted(at: Location, value: Slot, coverage: Coverage, is_let_in: bool) -> Slot:
            if coverage.allowed_throughout & ADD:
                return value
            if not is_let_in and coverage.allowed & APPEND:
                is_let_in = _may_start(coverage, value)
                coverage = coverage.granting(ADD) if is_let_in else coverage
            is_filled = isinstance(value, (JsonMap, JsonList)) and len(value) > 0
            may_hold_grant = coverage.possible & ADD or coverage.possible & ~coverage.allowed & APPEND
            if not is_let_in and not (is_filled and may_hold_grant):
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
                place, below = (*at, segment), coverage.child(segment, part)
                if isinstance(segment, int) and below.appends(ADD):
                    below = below.granting(ADD)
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
        end, coverage = length + self._added[at], self._write.at(at, self._payload)
        named = coverage.named_indices()
        fixed = coverage.excluded_indices() | {n for n in named if not coverage.child(n).allowed & operation}
        if not coverage.other_index().allowed & operation:
            unnamed = next((n for n in reversed(range(end)) if n not in named), -1)
            # A selector follows its item, and an append shifts none. But none may shift into a named index.
            follows = coverage.selectors or (operation == ADD and coverage.appends(ADD))
            fixed.add(min(unnamed, max(named, default=-1)) if follows else unnamed)
        # An item that is hidden by its number would come into view if it shifted.
        fixed.update(n for n in self._guard.read.at(at, self._payload).excluded_indices() if n < length)
        return max((n for n in fixed if n < end), default=-1)

    def _denial(self, edit: Edit, operations: int, bringing: Edit | None = None) -> Denial:
        """`bringing` is the edit that would put the place there, if it is new."""
        rule = self._exclusion(edit.at, operations, bringing)
        return Denial(edit, "not_granted" if rule is None else "excluded", rule)

    def _exclusion(self, at: Location, operations: int, bringing: Edit | None = None) -> str | None:
        items = self._items_along(at, bringing) if self._write.has_selectors else ()
        if not items and not self._write.root.at(at).excluded & operations:
            return None
        return self._write.deciding(at, operations, items, excludes=True)

    def _items_along(self, at: Location, bringing: Edit | None) -> list[Slot]:
        items: list[Slot] = [self._payload]
        for depth, segment in enumerate(at, start=1):
            items.append(
                bringing.after if bringing and depth == len(bringing.at) else child(items[-1], segment)
            )
        return items[1:]
