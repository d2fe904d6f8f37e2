"""Tells whether a policy allows one operation at one place, and which pattern decides that."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal, TypeAlias, get_args

from attrs import field, frozen

from payload_fx.access.policy import Guard, PolicyLike, guard_of
from payload_fx.access.rules import Rule
from payload_fx.access.sight import selected_fields
from payload_fx.paths.lookup import locate, value_at
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import ADD, APPEND, EVERY_OPERATION, SUFFIXES, UPDATE, Pattern
from payload_fx.paths.syntax import Digits, Wildcard, parse_path, read_steps
from payload_fx.paths.trie import Chooser, any_item
from payload_fx.policy_tools.reach import Reach, barred_on_scope
from payload_fx.problems import Location, Refusal, format_path, name_place, require_choice, total
from payload_fx.records import ADDED, Record
from payload_fx.values import ABSENT, DEFAULT_LIMITS, JsonList, Limits, Slot, freeze

Operation: TypeAlias = Literal["read", "add", "update", "delete", "append"]
Why: TypeAlias = Literal["granted", "not_granted", "excluded", "outside_scope", "is_scope"]

_WORDING: dict[Why, str] = {
    "granted": "allowed by {}",
    "not_granted": "denied, since no pattern grants it",
    "excluded": "denied by {}",
    "outside_scope": "denied, since it lies outside the scope",
    "is_scope": "denied, since a reply works only inside it",
}


@frozen
class Explanation(Record):
    """The answer of `explain`, which prints as a sentence. It is for the host, since it names exclusions."""

    derived = ("allowed",)

    path: str
    operation: Operation
    reason: Why
    rule: str | None
    """The pattern that decided, if one did."""
    exceptions: tuple[str, ...] = ()
    """Patterns that may rule otherwise on a part of this place, or that hold a later list item in place."""
    rules: tuple[str, ...] = field(default=(), metadata=ADDED)
    """The rules that a write here may have to keep to, or for a read the masks that may apply."""

    @property
    def allowed(self) -> bool:
        """Whether the operation is granted. `exceptions` and `rules` may still stop a part of it."""
        return self.reason == "granted"

    def __str__(self) -> str:
        verdict = f"{self.operation} {name_place(self.path)}: {_WORDING[self.reason].format(self.rule)}"
        lead = "subject to" if self.allowed else "though parts of it are granted by"
        verdict += f", {lead} {'; '.join(self.exceptions)}" if self.exceptions else ""
        return f"{verdict}, under {'; '.join(self.rules)}" if self.rules else verdict


@total
def explain(
    policy: PolicyLike,
    path: str,
    operation: Operation = "read",
    *,
    payload: object = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Explanation:
    """Whether a policy allows an operation at a path from the payload's root, and why, as an `Explanation`.

    `payload` tells whether digits in the path are an index or a key. Otherwise only quoted ones are a key. It
    also gives selectors their items. Without it none is selected, and they are listed as exceptions. It fails
    with `bad_path`, with `bad_option` for an unknown operation, and as `Policy.from_json` and `freeze` do.

    >>> answer = fx.explain({"write": ["order", "!order.total"]}, "order.total", "update").unwrap()
    >>> answer.allowed, answer.reason, answer.rule
    (False, 'excluded', '!order.total')
    """
    guard = guard_of(policy, limits)
    require_choice("operation", operation, get_args(Operation))
    sample = freeze(payload, limits)
    at, _ = locate(sample, _location(path, limits))
    bit = SUFFIXES.get(operation, EVERY_OPERATION)
    rules = guard.read if operation == "read" else guard.write
    items: list[Slot] = [value_at(sample, at[:depth]) for depth in range(1, len(at) + 1)]
    if operation == "add" and at and isinstance(at[-1], int):
        items[-1] = ABSENT
    known = [any_item if item is ABSENT else item for item in items]
    coverage = reduce(lambda above, step: above.child(*step), zip(at, items, strict=True), rules.root)
    reach = Reach(coverage, Reach.of((), guard.scope).scope.at(at))
    if operation == "append":
        held = value_at(sample, at)
        bit |= ADD if isinstance(held, JsonList) else UPDATE if isinstance(held, str) else ADD | UPDATE
    beneath = [pattern for pattern, _ in rules.inside(at, known) if pattern.operations & bit]
    grants, exclusions = ([p for p in beneath if p.excludes == excludes] for excludes in (False, True))

    def explained(reason: Why, rule: str | None, exceptions: Sequence[Pattern] = ()) -> Explanation:
        terms = _terms(guard, operation, at, known) if reason == "granted" else ()
        return Explanation(
            format_path(at), operation, reason, rule, tuple(sorted(set(map(str, exceptions)))), terms
        )

    if not reach.scope.possible:
        return explained("outside_scope", None)
    if reach.rules.excluded & bit:
        return explained("excluded", rules.deciding(at, bit, items, excludes=True))
    if (
        operation not in ("read", "append")
        and len(at) == len(guard.scope)
        and reach.allowed & bit & barred_on_scope(at)
    ):
        return explained("is_scope", None, grants)
    if reach.allowed & bit:
        holding = _holding(guard, at) if operation in ("add", "delete") else []
        return explained("granted", rules.deciding(at, bit, items, excludes=False), [*exclusions, *holding])
    if operation in ("add", "update"):
        grants += (p for p, _ in rules.inside(at, known) if p.operations & APPEND and not p.excludes)
    return explained("not_granted", None, grants) if reach.scope.allowed else explained("outside_scope", None)


def _terms(
    guard: Guard, operation: Operation, at: Location, items: Sequence[Slot | Chooser]
) -> tuple[str, ...]:
    def bears(pattern: Pattern) -> bool:
        # With a spare wildcard, the pattern's own last one is not taken to cover its container.
        exact = Rules([Pattern((*pattern.parts, Wildcard.ANY))])
        # A rule's selector also counts if it holds only after the write.
        return any(exact.inside(at, items if operation == "read" else ()))

    if operation == "read":
        return tuple(f"the mask on {pattern}" for pattern, _ in guard.read.masks if bears(pattern))

    def places(rule: Rule) -> list[Pattern]:
        sources = [rule.at, *(bound.source for bound in rule.bounds if bound.source)]
        return [*sources, *(Pattern(field) for source in sources for field in selected_fields(source.parts))]

    return tuple(str(rule) for rule in guard.rules if any(map(bears, places(rule))))


def _location(path: object, limits: Limits) -> Location:
    if not isinstance(path, str):
        raise Refusal("bad_path", 'a path is text, such as "items[0].price"')
    at = parse_path(path, most=limits.depth)
    steps, _ = read_steps(path, "bad_path")
    return tuple(int(key) if isinstance(step, Digits) else key for key, step in zip(at, steps, strict=True))


def _holding(guard: Guard, at: Location) -> list[Pattern]:
    """The exclusions that name this item or a later one by number, which the gate lets nothing shift."""
    if not at or not isinstance(index := at[-1], int):
        return []
    exclusions = (pattern for pattern in (*guard.write.patterns, *guard.read.patterns) if pattern.excludes)
    return [p for p in exclusions if max(Rules([p]).root.at(at[:-1]).excluded_indices(), default=-1) >= index]
