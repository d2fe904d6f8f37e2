"""A policy's `rules`, `mask` and `vars`, read from their JSON and checked. `breaches.py` judges by them."""

import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Literal, TypeAlias, get_args

from attrs import evolve, frozen

from payload_fx.paths.patterns import Part, Pattern, parse_pattern, parse_place
from payload_fx.paths.selectors import Select, Variables, resolved
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Refusal, clip, did_you_mean, prefixed, quote
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Plain, Slot, dumps, loads, token
from payload_fx.values.numbers import amount

Else: TypeAlias = Literal["block", "ask", "refuse"]
Side: TypeAlias = Literal["min", "max", "equals"]

_KEYS = ("at", *get_args(Side), "one_of", "steps", "first", "required", "else", "message")
_NAME = re.compile(r"[^\W\d][\w-]*")


@frozen(eq=False)
class Bound:
    side: Side
    term: Json = None
    """A number, or its text, unless it is read from the payload."""
    source: Pattern | None = None
    is_sum: bool = False

    def admits(self, number: Decimal, limit: Decimal) -> bool:
        return (
            number >= limit
            if self.side == "min"
            else number <= limit
            if self.side == "max"
            else number == limit
        )

    def to_json(self) -> Plain:
        return self.term if self.source is None else {"sum" if self.is_sum else "path": str(self.source)}


@frozen(eq=False, slots=False)
class Rule:
    """One rule, with its variables filled in."""

    number: int
    """Its position in the policy, from 1."""
    at: Pattern
    bounds: tuple[Bound, ...]
    one_of: tuple[Json, ...] | None
    steps: dict[str, tuple[Json, ...]] | None
    first: tuple[Json, ...]
    required: bool
    otherwise: Else
    message: str | None

    @property
    def has_condition(self) -> bool:
        return bool(self.bounds or self.steps or self.required) or self.one_of is not None

    def steps_from(self, old: Slot) -> tuple[Json, ...]:
        return self.first if old is ABSENT else self._steps_by_value.get(token(old), ())

    def knows_step(self, value: Json) -> bool:
        targets = (*self.first, *(target for listed in (self.steps or {}).values() for target in listed))
        return token(value) in self._steps_by_value or token(value) in map(token, targets)

    @cached_property
    def _steps_by_value(self) -> dict[Hashable, tuple[Json, ...]]:
        return {token(old): listed for key, listed in (self.steps or {}).items() for old in _meanings(key)}

    def to_json(self) -> dict[str, Plain]:
        """The same rule for any policy, whatever its agent and its variables."""
        data: dict[str, Plain] = {"at": restricting(self.at)} | {b.side: b.to_json() for b in self.bounds}
        if self.one_of is not None:
            data["one_of"] = [*map(_escaped, self.one_of)]
        if self.steps is not None:
            data["steps"] = {_escaped(old): [*map(_escaped, listed)] for old, listed in self.steps.items()}
            data["first"] = [*map(_escaped, self.first)]
        optional = {"required": self.required, "message": self.message}
        return data | {"else": self.otherwise} | {key: value for key, value in optional.items() if value}

    def __str__(self) -> str:
        return f"rule {self.number}, at {self.at}"


def restricting(pattern: Pattern) -> str:
    """The text that `parse_place` reads as this pattern."""
    return str(evolve(pattern, excludes=True, written=None))[1:]


def is_entry(part: Part) -> bool:
    """Whether a part stands for any of several entries."""
    return isinstance(part, Wildcard | Select)


def _escaped(term: Json) -> Json:
    return f"${term}" if isinstance(term, str) and term.startswith("$") else term


def _meanings(key: str) -> Iterator[Json]:
    """A key is always text, so "1", "true" and "null" also stand for those values."""
    yield key
    with suppress(Refusal):
        if not isinstance(value := loads(key), str | JsonMap | JsonList):
            yield value


def read_variables(given: Json, agent: str | None) -> Variables:
    if not isinstance(variables := EMPTY_MAP if given is None else given, JsonMap):
        raise Refusal("bad_policy", '`vars` maps names to values, such as {"limit": 5000}')
    for name in variables:
        if name == "agent":
            raise Refusal("bad_policy", "`vars` cannot set $agent, which is the policy's `agent`")
        if not _NAME.fullmatch(name):
            cause = 'a name is a word, such as "limit", and gets its "$" only where it is used'
            raise Refusal("bad_policy", f"in `vars`, {quote(clip(name, 80))}: {cause}")
    return {**variables, "agent": agent} if agent else {**variables}


def read_masks(given: Json, most_parts: int, variables: Variables) -> Iterator[tuple[Pattern, int]]:
    """Each pattern, with the number of characters that it leaves in sight."""
    if not isinstance(masks := EMPTY_MAP if given is None else given, JsonMap):
        raise Refusal("bad_policy", '`mask` maps patterns to "all" or {"last": 4}')
    for text, how in masks.items():
        with prefixed(f"in `mask`, {quote(clip(text, 120))}: "):
            kept = _characters_kept(how)
            yield from ((pattern, kept) for pattern in parse_place(text, most_parts, variables))


def _characters_kept(how: Json) -> int:
    if how == "all":
        return 0
    if not isinstance(how, JsonMap):
        hint = did_you_mean(how, ["all"], "it is neither") if isinstance(how, str) else ""
        raise Refusal("bad_policy", f'a mask is "all" or {{"last": 4}}{hint}')
    _require_keys(how, ("last",))
    last = how.get("last")
    if isinstance(last, bool) or not isinstance(last, int | float) or last < 0 or last != int(last):
        raise Refusal("bad_policy", "`last` is a whole number of characters, such as 4")
    return int(last)


def read_rules(given: Json, most_parts: int, variables: Variables) -> Iterator[Rule]:
    if not isinstance(given, JsonList | None):
        raise Refusal("bad_policy", '`rules` is a list, such as [{"at": "payout", "max": 5000}]')
    for number, data in enumerate(given or (), start=1):
        with prefixed(f"rule {number}: "):
            if not isinstance(data, JsonMap):
                raise Refusal("bad_policy", 'a rule is an object, such as {"at": "payout", "max": 5000}')
            yield from _read_rule(number, data, most_parts, variables)


def _read_rule(number: int, data: JsonMap, most_parts: int, variables: Variables) -> Iterator[Rule]:
    """One for each way in which `at` can be read."""
    _require_keys(data, _KEYS)
    if not isinstance(at := data.get("at"), str):
        raise Refusal(
            "bad_policy", '`at` is the pattern of the places that it is about, such as "items[*].price"'
        )
    if not isinstance(required := data.get("required", False), bool):
        raise Refusal("bad_policy", "`required` is true or false")
    if not isinstance(message := data.get("message"), str | None):
        raise Refusal("bad_policy", "`message` is text")
    with prefixed("`at`: "):
        readings = parse_place(at, most_parts, variables)
    bounds = tuple(_bound(side, data[side], most_parts, variables) for side in get_args(Side) if side in data)
    _require_room(bounds)
    one_of = _terms("`one_of`", data["one_of"], variables) if "one_of" in data else None
    steps, first = _steps(data, variables)
    for pattern in readings:
        yield Rule(number, pattern, bounds, one_of, steps, first, required, _otherwise(data), message)


def _require_keys(data: JsonMap, known: tuple[str, ...]) -> None:
    for key in data:
        if key not in known:
            raise Refusal("bad_policy", f"there is no key {quote(clip(key, 80))}{did_you_mean(key, known)}")


def _otherwise(data: JsonMap) -> Else:
    given = data.get("else", "block")
    choices: tuple[Else, ...] = get_args(Else)
    for choice in choices:
        if given == choice:
            return choice
    raise Refusal(
        "bad_policy", f"`else` cannot be {clip(dumps(given), 80)}{did_you_mean(str(given), choices)}"
    )


def _bound(side: Side, given: Json, most_parts: int, variables: Variables) -> Bound:
    with prefixed(f"`{side}`: "):
        if not isinstance(given, JsonMap):
            if amount(term := resolved(given, variables)) is not None:
                return Bound(side, term)
            advice = "; for other values, use `one_of`" * (side == "equals")
            raise Refusal(
                "bad_policy", f'a bound is a number, a variable, {{"path": ...}} or {{"sum": ...}}{advice}'
            )
        _require_keys(given, ("path", "sum"))
        if len(given) != 1 or not isinstance(text := given.get("path", given.get("sum")), str):
            raise Refusal(
                "bad_policy", 'it takes one of `path` and `sum`, as text, such as {"path": "total"}'
            )
        *_, source = parse_place(text, most_parts, variables)
        if source != evolve(parse_pattern(f"!{text}", most_parts, variables), excludes=False):
            raise Refusal(
                "bad_policy",
                f"{quote(text)} can be read in several ways; did you mean {restricting(source)}?",
            )
        if "path" in given and any(map(is_entry, source.parts)):
            raise Refusal("bad_policy", "`path` names one place; to add up several, use `sum`")
        return Bound(side, source=evolve(source, written=None), is_sum="sum" in given)


def _require_room(bounds: tuple[Bound, ...]) -> None:
    fixed = {bound.side: number for bound in bounds if (number := amount(bound.term)) is not None}
    if "min" in fixed and "max" in fixed and fixed["min"] > fixed["max"]:
        raise Refusal("bad_policy", "`min` is above `max`, so no value could pass")


def _terms(name: str, given: Json, variables: Variables) -> tuple[Json, ...]:
    with prefixed(f"{name}: "):
        if isinstance(given, JsonList):
            return tuple(resolved(term, variables) for term in given)
        if isinstance(listed := resolved(given, variables), JsonList):
            return tuple(listed)
        raise Refusal("bad_policy", "it is a list of values, even if there is only one")


def _steps(
    data: JsonMap, variables: Variables
) -> tuple[dict[str, tuple[Json, ...]] | None, tuple[Json, ...]]:
    if "steps" not in data:
        if "first" in data:
            raise Refusal("bad_policy", "`first` goes with `steps`")
        return None, ()
    if not isinstance(given := data["steps"], JsonMap) or not given:
        raise Refusal(
            "bad_policy", '`steps` maps each value to those that may follow, as in {"new": ["open"]}'
        )
    steps: dict[str, tuple[Json, ...]] = {}
    for key, listed in given.items():
        with prefixed("`steps`: "):
            old = resolved(key, variables)
        name = old if isinstance(old, str) else dumps(old)
        steps[name] = _terms(f"`steps`, under {quote(clip(key, 80))}", listed, variables)
    usual = tuple(_meanings(next(iter(steps))))
    return steps, _terms("`first`", data["first"], variables) if "first" in data else usual
