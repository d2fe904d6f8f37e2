"""Whether one policy allows anything that another does not, decided for all payloads."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from attrs import field, frozen

from payload_fx.access.policy import Guard, PolicyLike, guard_of
from payload_fx.access.rules import Bound, Rule
from payload_fx.paths.patterns import ADD, APPEND, DELETE, UPDATE, Part
from payload_fx.paths.selectors import Select
from payload_fx.policy_tools import reach
from payload_fx.policy_tools.reach import DEFAULT_STEPS
from payload_fx.policy_tools.schemas import keeps_schema
from payload_fx.problems import Location, Refusal, Segment, format_path, name_place, total
from payload_fx.records import ADDED, Record
from payload_fx.values import DEFAULT_LIMITS, Limits, equal, freeze, token
from payload_fx.values.numbers import amount

Kind: TypeAlias = Literal[
    "read", "add", "update", "delete", "append", "fill", "shift", "schema", "rule", "depends_on"
]

_WRITES: dict[Kind, int] = {"add": ADD, "update": UPDATE, "delete": DELETE, "append": APPEND}
_WORDING: dict[Kind, str] = {
    "read": "may read {}",
    "add": "may add {}",
    "update": "may update {}",
    "delete": "may delete {}",
    "append": "may append to {}",
    "fill": "may bring in {} by overwriting what holds it",
    "shift": "may shift {}, which the other policy holds in place",
    "schema": "may write in {} without keeping to the other policy's schema",
    "rule": "may change {} without keeping to the other policy's rule",
    "depends_on": "may reply although {} has changed since it was read",
}


@frozen
class Widening(Record):
    """One example of what a policy allows and another does not."""

    kind: Kind
    path: str
    unsure: bool = field(default=False, metadata=ADDED)
    """It could not be ruled out, but it may be that no reply can make use of it."""

    def __str__(self) -> str:
        return _WORDING[self.kind].format(name_place(self.path)) + " (unsure)" * self.unsure


@total
def widening(
    policy: PolicyLike,
    baseline: PolicyLike,
    *,
    max_steps: int = DEFAULT_STEPS,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[Widening, ...]:
    """What `policy` allows and `baseline` does not, as a tuple with one `Widening` of each kind.

    An empty tuple means that it is no wider, for any payload. It fails as `Policy.from_json` does, and with
    `too_complex` if `max_steps` pass before any example is found.

    >>> old, new = {"read": ["*", "!ssn"]}, {"read": ["*"]}
    >>> [(found.kind, found.path) for found in fx.widening(new, old).unwrap()]
    [('read', 'ssn')]
    >>> fx.widening(old, new).unwrap()
    ()
    """
    new, old = guard_of(policy, limits), guard_of(baseline, limits)
    budget = reach.Budget(max_steps)
    found: dict[Kind, Widening] = {}
    try:
        for kind, at in _excesses(new, old, budget):
            is_unsure = kind == "shift" and (
                new.write.has_selectors or old.write.has_selectors or new.write.has_append
            )
            found.setdefault(kind, Widening(kind, format_path(at), is_unsure))
        for dropped in _dropped_terms(new, old, budget):
            found.setdefault(dropped.kind, dropped)
    except Refusal:
        # One example already answers the question.
        if not found:
            raise
    return tuple(found[kind] for kind in _WORDING if kind in found)


def _dropped_terms(new: Guard, old: Guard, budget: reach.Budget) -> Iterator[Widening]:
    """The other's rules and dependencies that are not plainly kept, whether or not a write can reach them."""
    if (old.rules or old.depends.patterns) and reach.exceeds(new.write.patterns, (), budget, new.scope):
        for rule in old.rules:
            budget.spend(1 + len(new.rules))
            if not any(implies(mine, rule) for mine in new.rules):
                yield Widening("rule", str(rule.at), unsure=True)
        for pattern in old.depends.patterns:
            if reach.exceeds([pattern], new.depends.patterns, budget):
                yield Widening("depends_on", str(pattern), unsure=True)


def implies(rule: Rule, other: Rule) -> bool:
    if rule.at != other.at or (rule.otherwise == "ask" and other.otherwise != "ask"):
        return False
    if not other.has_condition:
        return not rule.has_condition
    mine, theirs = rule.to_json(), other.to_json()
    keeps_steps = all(
        equal(freeze(mine.get(key)), freeze(theirs[key])) for key in ("steps", "first") if key in theirs
    )
    keeps_choice = other.one_of is None or (
        rule.one_of is not None and {*map(token, rule.one_of)} <= {*map(token, other.one_of)}
    )
    keeps_bounds = all(any(_is_as_tight(own, bound) for own in rule.bounds) for bound in other.bounds)
    return keeps_steps and keeps_choice and keeps_bounds and rule.required >= other.required


def _is_as_tight(bound: Bound, other: Bound) -> bool:
    if bound.side not in (other.side, "equals"):
        return False
    mine, theirs = amount(bound.term), amount(other.term)
    if mine is None or theirs is None:
        return mine is theirs and (bound.source, bound.is_sum) == (other.source, other.is_sum)
    return other.admits(mine, theirs)


class _Writer(NamedTuple):
    write: reach.Reach
    hiding: reach.Reach
    """The read exclusions that name an index, since the gate holds those items in place too."""

    @classmethod
    def of(cls, guard: Guard) -> "_Writer":
        numbered = (p for p in guard.read.patterns if p.excludes and any(map(_names_index, p.parts)))
        return cls(reach.Reach.of(guard.write.patterns, guard.scope), reach.Reach.of(numbered))


def _names_index(part: Part) -> bool:
    return isinstance(part.only if isinstance(part, Select) else part, int)


def _excesses(new: Guard, old: Guard, budget: reach.Budget) -> Iterator[tuple[Kind, Location]]:
    if not keeps_schema(new, old) and reach.exceeds(new.write.patterns, (), budget, new.scope):
        yield "schema", old.scope
    wide, bound = (reach.Reach.of(guard.read.patterns, guard.scope, guard.read.masks) for guard in (new, old))
    if (read := reach.first_excess(wide, bound, budget)) is not None:
        yield "read", read
    for at, state in reach.explore((*_Writer.of(new), *_Writer.of(old)), _may_differ, budget):
        one, other = _Writer(*state[:2]), _Writer(*state[2:])
        excess = one.write.beyond(other.write)
        yield from ((kind, at) for kind, operation in _WRITES.items() if excess & operation)
        if _may_differ(state) and one.write.scope.allowed:
            yield from (
                (kind, (*at, segment)) for kind, segment in _on_other_scope(one.write, other.write, budget)
            )
            yield from (("fill", (*at, segment)) for segment in _fills(one.write, other.write, budget))
            yield from (("shift", (*at, index)) for index in _shifts(one, other, budget))


def _may_differ(state: reach.State) -> bool:
    write, _, other, hiding = state
    is_hemmed = other.rules.excluded | other.rules.excluded_below | hiding.rules.excluded_below
    return bool(write.possible and (is_hemmed or write.possible & ~other.allowed_throughout))


def _on_other_scope(
    one: reach.Reach, other: reach.Reach, budget: reach.Budget
) -> Iterator[tuple[Kind, Segment]]:
    """What only the one can do to the other's scope, since it works from above."""
    for segment, item in () if other.scope.allowed else reach.distinct_steps((one, other), budget):
        mine = one.appended(segment, item) if isinstance(segment, int) else one.child(segment, item)
        excess = mine.allowed & other.child(segment, item).allowed & reach.barred_on_scope((segment,))
        yield from ((kind, segment) for kind, operation in _WRITES.items() if excess & operation)


def _fills(one: reach.Reach, other: reach.Reach, budget: reach.Budget) -> Iterator[Segment]:
    """An update lets in new content that no exclusion covers, though no `add` is granted there."""
    if not one.allowed & other.allowed & UPDATE:
        return
    for segment, item in reach.distinct_steps((one, other), budget):
        mine, theirs = one.child(segment, item), other.child(segment, item)
        is_let_in = not mine.rules.excluded & (ADD | UPDATE)
        # Where `add` is granted, that is the simpler example.
        if is_let_in and not mine.allowed & ADD and theirs.rules.excluded & ADD:
            yield segment


def _shifts(one: _Writer, other: _Writer, budget: reach.Budget) -> Iterator[int]:
    """The indices that only the other holds in place. The shortest list that reaches one decides."""
    held, hidden = one.write.rules.excluded_indices(), one.hiding.rules.excluded_indices()
    held_by_other = other.write.rules.excluded_indices()
    named = one.write.rules.named_indices() | held | hidden
    if one.write.rules.selectors or other.write.rules.selectors or one.write.rules.grows:
        # A selector shifts any item that no index pins, so each index that only the other names is suspect.
        pinned = other.write.rules.named_indices() | other.hiding.rules.excluded_indices()
        yield from sorted(
            pinned - named | (held_by_other | other.hiding.rules.excluded_indices()) - held - hidden
        )

    def is_free(index: int, operation: int, *, is_old: bool = True) -> bool:
        budget.spend()
        is_held = index in held or (is_old and index in hidden)
        return not is_held and bool(one.write.child(index).allowed & operation)

    def moves(last: int) -> bool:
        # Among the first positions is one that no pattern names, and it stands for all the rest.
        positions = {*range(min(last, len(named)) + 1), *(index for index in named if index <= last)}
        return all(is_free(index, UPDATE) for index in sorted(positions))

    for index in sorted(held_by_other | other.hiding.rules.excluded_indices()):
        # Where the other lacks the operation itself, that is the simpler example.
        shared = other.write.child(index).allowed
        appends = index in held_by_other and is_free(index, ADD & shared, is_old=False)
        inserts = is_free(index, ADD & shared) and is_free(index + 1, ADD, is_old=False)
        deletes = is_free(index, DELETE & shared)
        if appends or inserts or deletes or (shared & UPDATE and moves(max(index, 1))):
            yield index
