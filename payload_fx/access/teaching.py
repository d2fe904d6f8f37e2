"""A policy's rules in words for the agent, which quote only the terms and values that it may read.

What may be named is decided from the patterns, and not from a payload, so the choice of words tells nothing.
"""

from collections.abc import Sequence

from toolz import unique

from payload_fx.access.breaches import Judgement, limit_of
from payload_fx.access.disclosure import shown_at
from payload_fx.access.policy import Guard
from payload_fx.access.rules import Bound, Rule
from payload_fx.access.sight import from_scope, is_always_shown, may_be_shown, selected_fields
from payload_fx.paths.patterns import Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import bullets, clip, printable
from payload_fx.values import ABSENT, Json, dumps

_SIDES = {"min": "at least", "max": "at most", "equals": "equal to"}
_OTHERWISE = {
    "block": "",
    "ask": " Otherwise the change waits for a person's approval.",
    "refuse": " Otherwise the whole reply is refused.",
}
_MOST_TERMS, _LONGEST_TERM = 30, 80


def lessons(guard: Guard) -> list[str]:
    """For the instructions: a line for each rule on a place that the agent may read."""
    lines = []
    for rule in guard.rules:
        if place := _place_in_words(rule.at, guard):
            limits = [_limit_in_words(bound, guard) for bound in rule.bounds]
            message = f" {printable(rule.message)}" if rule.message else ""
            lines.append(
                f"{_sentence(rule, place, limits, _every_step(rule))}.{_OTHERWISE[rule.otherwise]}{message}"
            )
    return bullets([*unique(lines)])


def why_breached(breach: Judgement, guard: Guard, before: Json, after: Json) -> str:
    """For the receipt: the rule's own message, or else what would have been allowed."""
    rule, old, place_at = breach.rule, breach.match.place.old, breach.match.place.at
    if rule.message:
        return printable(rule.message)
    if not (place := _place_in_words(rule.at, guard)):
        return "a rule of your policy does not allow this change"
    limits = []
    for bound in rule.bounds:
        is_shown = bound.source is not None and is_always_shown(bound.source.parts, guard, after)
        number = limit_of(bound, after) if is_shown else None
        limits.append(
            _limit_in_words(bound, guard)
            + ("" if number is None else f" ({clip(f'{number:f}', _LONGEST_TERM)})")
        )
    steps = _every_step(rule)
    is_seen = (
        old is not ABSENT
        and shown_at(before, place_at, guard) is old
        and from_scope(place_at, guard) is not None
    )
    if steps and old is not ABSENT and is_seen and (following := rule.steps_from(old)):
        steps = f"may go from {_any_of([old])} only to {_any_of(following)}"
    removal = ", and may not be removed" * (
        is_seen and breach.match.place.new is ABSENT and rule.has_condition
    )
    return _sentence(rule, place, limits, steps) + removal


def _sentence(rule: Rule, place: str, limits: Sequence[str], steps: str | None) -> str:
    demands = [f"must be {' and '.join(limits)}"] if limits else []
    if rule.one_of is not None:
        demands.append(f"must be {_any_of(rule.one_of)}" if rule.one_of else "may not be set")
    demands += ["must be given in each new entry"] * rule.required
    demands += [steps] if steps else []
    return f"{place} {', and '.join(demands) or 'may not change'}"


def _every_step(rule: Rule) -> str | None:
    if rule.steps is None:
        return None
    steps = [f"from {_any_of([old])} to {_any_of(new)}" for old, new in rule.steps.items() if new]
    start = f"starts as {_any_of(rule.first)}" if rule.first else "may not be added"
    return f"{start}, and may go only {'; '.join(steps)}" if steps else f"{start}, and may not change"


def _any_of(values: Sequence[Json]) -> str:
    terms = [printable(clip(dumps(value), _LONGEST_TERM)) for value in values[:_MOST_TERMS]]
    terms += [f"one of {len(values) - _MOST_TERMS} more"] if len(values) > _MOST_TERMS else []
    return terms[0] if len(terms) == 1 else f"{', '.join(terms[:-1])} or {terms[-1]}"


def _limit_in_words(bound: Bound, guard: Guard) -> str:
    if bound.source is None:
        limit = bound.term if isinstance(bound.term, str) else dumps(bound.term)
    elif source := _place_in_words(bound.source, guard):
        limit = "the sum of " * bound.is_sum + source
    else:
        limit = "a limit that you cannot read"
    return f"{_SIDES[bound.side]} {limit}"


def _place_in_words(pattern: Pattern, guard: Guard) -> str | None:
    """From the scope, and without the selectors on fields that are hidden. `None` if the place itself is."""
    if not may_be_shown(pattern.parts, guard):
        return None
    hidden = {len(field) - 2 for field in selected_fields(pattern.parts) if not may_be_shown(field, guard)}
    parts = tuple(Wildcard.ANY if n in hidden else part for n, part in enumerate(pattern.parts))
    told = from_scope(parts, guard)
    return "for some entries, " * bool(hidden) + (str(Pattern(told)) if told else "the document")
