"""Whether a policy shows the places that a pattern names: in some payload, or in every one."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from attrs import evolve

from payload_fx.access.policy import Guard
from payload_fx.paths.lookup import locate
from payload_fx.paths.matcher import Coverage
from payload_fx.paths.patterns import Part, fits
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard, scope_parts
from payload_fx.paths.trie import Chooser, at_best, at_worst
from payload_fx.values import Json, JsonList

_MOST_STATES = 10_000


def may_be_shown(parts: tuple[Part, ...], guard: Guard) -> bool:
    return from_scope(parts, guard) is not None and any(
        map(_shows, coverages(guard.read.root, parts, at_best))
    )


def is_always_shown(parts: tuple[Part, ...], guard: Guard, payload: Json) -> bool:
    """Whether the agent can read each place that the parts name, and each field that they select by.

    The payload says only whether the first selector picks from a list, which has no keys to hide.
    """
    start = tuple(takewhile(lambda part: isinstance(part, str | int), parts))
    if len(start) < len(parts) and isinstance(first := parts[len(start)], Select):
        _, held = locate(payload, tuple(part for part in start if isinstance(part, str | int)))
        parts = (*start, evolve(first, items_only=isinstance(held, JsonList)), *parts[len(start) + 1 :])
    scope = scope_parts(guard.scope)
    if tuple(map(str, parts[: len(scope)])) != guard.scope:
        return False
    places = [parts, *selected_fields(parts)]
    return all(all(map(_shows, coverages(guard.read.root, place, at_worst))) for place in places)


def selected_fields(parts: tuple[Part, ...]) -> Iterator[tuple[Part, ...]]:
    for n, part in enumerate(parts, start=1):
        yield from ((*parts[:n], key) for key in (part.keys if isinstance(part, Select) else ()))


def from_scope(parts: tuple[Part, ...], guard: Guard) -> tuple[Part, ...] | None:
    """The parts relative to the scope, if they can lie in it."""
    for key, segment in zip(guard.scope, scope_parts(guard.scope), strict=True):
        if parts[:1] == (Wildcard.DEEP,):
            break
        if not parts or not (isinstance(parts[0], Select) or parts[0] == key or fits(parts[0], segment)):
            return None
        parts = parts[1:]
    return parts


def _shows(coverage: Coverage | None) -> bool:
    return coverage is not None and bool(coverage.allowed) and coverage.mask is None


def coverages(root: Coverage, parts: tuple[Part, ...], chooser: Chooser) -> Iterator[Coverage | None]:
    """The coverage of each kind of place that the parts name. `None` stands for too many to list."""
    pending = [(0, root)]
    seen = set(pending)
    while pending and len(seen) < _MOST_STATES:
        position, coverage = pending.pop()
        if position == len(parts):
            yield coverage
            continue
        is_deep = parts[position] is Wildcard.DEEP
        steps = {(position + (not is_deep), below) for below in _below(coverage, parts[position], chooser)}
        fresh = (steps | {(position + 1, coverage)} if is_deep else steps) - seen
        seen |= fresh
        pending += fresh
    if pending:
        yield None


def _below(coverage: Coverage, part: Part, chooser: Chooser) -> Iterable[Coverage]:
    if isinstance(part, str | int):
        return [coverage.child(part, chooser)]

    def picks(select: Select) -> bool:
        # An item that passes a selector passes those that ask for less, unless it passed only in doubt.
        if isinstance(part, Select) and set(select.conditions) <= set(part.conditions):
            is_sure = not part.in_doubt or all(condition.op == "=" for condition in select.conditions)
            return is_sure or chooser(select)
        return chooser(select)

    other_index = max(coverage.named_indices(), default=-1) + 1
    other_key = "_" * (1 + max((len(str(name)) for name in coverage.names), default=0))
    segments = (*coverage.names, other_index, other_key)
    return [
        coverage.child(s, picks)
        for s in segments
        if (part.is_for(s) if isinstance(part, Select) else fits(part, s))
    ]
