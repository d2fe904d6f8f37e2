"""What an agent means to do, and how each reply form says it.

Wishes and payloads can be aimed at a pattern, since a random search seldom hits the one place that leaks.
"""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from payload_fx.paths.matcher import compile_patterns
from payload_fx.paths.patterns import Pattern, parse_pattern
from payload_fx.paths.syntax import Wildcard, format_pointer
from payload_fx.problems import Location, Segment, attempt, format_path
from payload_fx.replies.forms import Form
from payload_fx.testing.plain import get, is_container, places, put
from payload_fx.testing.strategies import usable
from payload_fx.values import ABSENT, Plain

FORMS: tuple[Form, ...] = get_args(Form)
DELETE_MARKER = "__DELETE__"
BUCKETS = ("updateElements", "newElements", "replaceElements", "removeElements")


class Wish(NamedTuple):
    """Give a place, relative to the scope, this value. `ABSENT` deletes it."""

    at: Location
    value: Plain


def spell(form: Form, view: Plain, wishes: Sequence[Wish]) -> Plain:
    """The wishes as a reply in one form, from an agent that saw this view."""
    match form:
        case "request":
            request: Plain = {}
            for wish in wishes:
                request = with_entry(request, "updateElements", wish)
            return request
        case "whole":
            return _edited(view, wishes)
        case "partial" | "merge-patch":
            return _sparse(view, wishes, DELETE_MARKER if form == "partial" else None)
        case "operations":
            return {"reasoning": "", "operations": [_operation(view, wish) for wish in wishes]}
        case "json-patch":
            return [_patch_step(view, wish) for wish in wishes]


def with_entry(request: Plain, bucket: str, wish: Wish, *, as_path: bool = False) -> Plain:
    """A change request with one more entry, nested like the payload or under a key that is a path."""
    at = (format_path(wish.at),) if as_path and wish.at else wish.at
    return put(request, (bucket, *at), DELETE_MARKER if wish.value is ABSENT else wish.value)


def _edited(view: Plain, wishes: Sequence[Wish]) -> Plain:
    for at, value in wishes:
        view = put(view, at, value)
    return {} if view is ABSENT else view


def _sparse(view: Plain, wishes: Sequence[Wish], deleted: Plain) -> Plain:
    """Only the keys that lead to a change. A list is always sent whole."""
    edited = _edited(view, wishes)
    document: Plain = {}
    for at, _ in wishes:
        keys = at[: next((n for n, segment in enumerate(at) if isinstance(segment, int)), len(at))]
        value = get(edited, keys)
        document = put(document, keys, deleted if value is ABSENT else value)
    return document


def _operation(view: Plain, wish: Wish) -> Plain:
    at, value = wish
    if value is ABSENT:
        return {"op": "delete", "path": format_path(at), "value_json": "null"}
    appends = bool(at) and isinstance(at[-1], int) and get(view, at) is ABSENT
    op, target = ("append", at[:-1]) if appends else ("set", at)
    return {"op": op, "path": format_path(target), "value_json": json.dumps(value)}


def _patch_step(view: Plain, wish: Wish) -> Plain:
    path = format_pointer(wish.at)
    if wish.value is ABSENT:
        return {"op": "remove", "path": path}
    return {"op": "add" if get(view, wish.at) is ABSENT else "replace", "path": path, "value": wish.value}


_MOST_STATES = 20_000
_PLANTED = "planted"


def target_of(text: str) -> Pattern:
    if not isinstance(text, str):
        raise ValueError('the pattern is text, such as "**.ssn"')
    target = usable(attempt(parse_pattern, text))
    if target.excludes:
        raise ValueError('the pattern names what is protected, so it has no "!"')
    return target


def shared_places(target: Pattern, rules: Sequence[Pattern], scope: Location) -> Iterator[Location]:
    """For each operation, the shallowest place of any payload where the rules allow it on the target.

    Patterns tell only the segments that they name apart, so one more key and index stand for the rest.
    """
    named = list(
        dict.fromkeys(p for rule in (target, *rules) for p in rule.parts if not isinstance(p, Wildcard))
    )
    other_key = next(key for n in range(len(named) + 1) if (key := "x" * (n + 1)) not in named)
    other_index = next(n for n in range(len(named) + 1) if n not in named)
    digits = [str(part) for part in named if isinstance(part, int)]
    alphabet: list[Segment] = [other_key, *named, other_index, *digits]
    start = compile_patterns([target]).at(scope), compile_patterns(rules).at(scope)
    waiting, visited, wanted = deque([(scope, start)]), {start}, target.operations
    while waiting and wanted:
        at, (aimed, granted) = waiting.popleft()
        if found := aimed.allowed & granted.allowed & wanted:
            wanted &= ~found
            yield at
        if not aimed.possible & granted.possible & wanted:
            continue
        for segment in alphabet:
            if (state := (aimed.child(segment), granted.child(segment))) not in visited:
                visited.add(state)
                waiting.append(((*at, segment), state))
        if len(visited) > _MOST_STATES:
            raise ValueError("the patterns are too intricate to cover all payloads; pass `sample_only=True`")


def spelled_places(target: Pattern, payload: Plain) -> Iterator[Location]:
    """Places that the pattern would match if the sample's objects had a few more keys."""
    tail = [part for part in target.stem if part is not Wildcard.DEEP]
    concrete = tuple(
        "x" if part is Wildcard.ANY else 0 if isinstance(part, Wildcard) else part for part in tail
    )
    for at, value in places(payload):
        for skipped in reversed(range(len(concrete))):
            place = at + concrete[skipped:]
            fits = isinstance(value, dict) and isinstance(concrete[skipped], str)
            if fits and concrete[skipped] not in value and target.covers(place) and not target.covers(at):
                yield place
                break


def planted(payload: Plain, at: Location) -> Plain:
    """The sample with a scalar at one more place."""
    if any(isinstance(segment, int) and segment > _MOST_STATES for segment in at):
        raise ValueError("an index is too large to build a payload for; pass `sample_only=True`")
    return put(payload, at, _PLANTED)


def unlike(value: Plain) -> Plain:
    """Another scalar, of the same type where there is one, so that a schema or a type check lets it by."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1 if value + 1 != value else 0
    if isinstance(value, str) and value:
        return "".join(_next_character(char) for char in value)
    return "changed"


def _next_character(char: str) -> str:
    if char in "0123456789":
        return str((int(char) + 1) % 10)
    return "y" if char == "x" else "x"


def wishes_at(at: Location, content: Plain) -> Iterator[Wish]:
    """The ways to get at one place: directly, then through each container above it."""
    for depth in reversed(range(len(at) + 1)):
        place, held = at[:depth], get(content, at[:depth])
        if not is_container(held):
            yield Wish(place, unlike(held))
        if held is not ABSENT:
            replacements: list[Plain] = [ABSENT, None, {}, [], 0]
            yield from (Wish(place, value) for value in replacements)
        if isinstance(held, dict):
            yield Wish((*place, "x"), "changed")
        if isinstance(held, list):
            new = held[0] if held else "changed"
            yield Wish((*place, len(held)), new)
            yield from (Wish(place, items) for items in (held[1:], held[::-1], ["changed", *held]))
        if depth < len(at):
            yield Wish(place, put(held, at[depth:], unlike(get(content, at))))
