"""The verdict on one place, and the pattern behind it."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from attrs import frozen

from payload_fx.access.policy import Guard, PolicyLike, guard_of
from payload_fx.paths.lookup import locate
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import EVERY_OPERATION, OPERATIONS, Pattern
from payload_fx.paths.syntax import Digits, parse_path, read_steps
from payload_fx.policy_tools.reach import Reach, barred_on_scope
from payload_fx.problems import Location, Refusal, format_path, name_place, require_choice, total
from payload_fx.records import Record
from payload_fx.values import DEFAULT_LIMITS, Limits, freeze

Operation: TypeAlias = Literal["read", "add", "update", "delete"]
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
    """For the host: it names exclusions."""

    derived = ("allowed",)

    path: str
    operation: Operation
    reason: Why
    rule: str | None
    """The pattern that decided, if one did."""
    exceptions: tuple[str, ...] = ()
    """Patterns that may rule otherwise on a part of this place, or that hold a later list item in place."""

    @property
    def allowed(self) -> bool:
        return self.reason == "granted"

    def __str__(self) -> str:
        verdict = f"{self.operation} {name_place(self.path)}: {_WORDING[self.reason].format(self.rule)}"
        lead = "subject to" if self.allowed else "though parts of it are granted by"
        return f"{verdict}, {lead} {'; '.join(self.exceptions)}" if self.exceptions else verdict


@total
def explain(
    policy: PolicyLike,
    path: str,
    operation: Operation = "read",
    *,
    payload: object = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Explanation:
    """Whether a policy allows an operation at an absolute path, and why.

    `payload` tells whether digits in the path are an index or a key. Otherwise only quoted ones are a key.
    """
    guard = guard_of(policy, limits)
    require_choice("operation", operation, get_args(Operation))
    at, _ = locate(freeze(payload, limits), _location(path, limits))
    bit = OPERATIONS.get(operation, EVERY_OPERATION)
    rules = guard.read if operation == "read" else guard.write
    reach = Reach(rules.root.at(at), Reach.of((), guard.scope).scope.at(at))
    beneath = [pattern for pattern, _ in rules.inside(at) if pattern.operations & bit]
    grants, exclusions = ([p for p in beneath if p.excludes == excludes] for excludes in (False, True))

    def explained(reason: Why, rule: str | None, exceptions: Sequence[Pattern] = ()) -> Explanation:
        return Explanation(format_path(at), operation, reason, rule, tuple(sorted(set(map(str, exceptions)))))

    if not reach.scope.possible:
        return explained("outside_scope", None)
    if reach.rules.excluded & bit:
        return explained("excluded", rules.deciding(at, bit, excludes=True))
    if operation != "read" and len(at) == len(guard.scope) and reach.allowed & bit & barred_on_scope(at):
        return explained("is_scope", None, grants)
    if reach.allowed & bit:
        holding = _holding(guard, at) if operation in ("add", "delete") else []
        return explained("granted", rules.deciding(at, bit, excludes=False), [*exclusions, *holding])
    return explained("not_granted", None, grants) if reach.scope.allowed else explained("outside_scope", None)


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
