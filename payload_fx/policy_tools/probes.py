"""What an agent could learn or uncover through its policy's selectors and bounds."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from toolz import unique

from payload_fx.access.policy import Guard
from payload_fx.access.sight import coverages, is_always_shown, may_be_shown, selected_fields
from payload_fx.paths.patterns import Part, Pattern
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.paths.trie import at_best
from payload_fx.values import Json

Leak: TypeAlias = tuple[Literal["tells_hidden", "can_unhide"], Pattern, str]

_ONE_BIT = "which the agent cannot always read, so each try can tell it something of that"


def disclosures(guard: Guard, sample: Json) -> Iterator[Leak]:
    masks = [pattern for pattern, _ in guard.read.masks]
    patterns = (*guard.read.patterns, *guard.write.patterns, *masks, *guard.depends.patterns)
    for pattern in unique((*patterns, *(rule.at for rule in guard.rules))):
        is_hiding = pattern in masks or (pattern.excludes and pattern in guard.read.patterns)
        for field in selected_fields(pattern.parts):
            if _is_probed(field, guard, sample, is_hiding=is_hiding):
                yield (
                    "tells_hidden",
                    pattern,
                    f"{pattern} selects by the field {Pattern(field[-1:])}, {_ONE_BIT}",
                )
    for rule in guard.rules:
        for source in (bound.source for bound in rule.bounds if bound.source):
            if not is_always_shown(source.parts, guard, sample):
                yield "tells_hidden", source, f"rule {rule.number} has a bound on {source}, {_ONE_BIT}"
    for pattern in (*guard.read.patterns, *masks):
        for field in selected_fields(pattern.parts):
            if _can_unhide(field, guard):
                cause = f"the field {Pattern(field[-1:])} decides what {pattern} shows"
                yield "can_unhide", pattern, f"{cause}, and the agent may write it in an item that it hides"


def _is_probed(field: tuple[Part, ...], guard: Guard, sample: Json, *, is_hiding: bool) -> bool:
    *above, select, key = field
    if is_hiding:
        # It hides the field along with its item, which tells no more than that the item is hidden.
        return not may_be_shown((*above, Wildcard.ANY, key), guard)
    is_grant = isinstance(select, Select) and not select.in_doubt
    return not (
        is_always_shown(field, guard, sample) if is_grant and not guard.scope else may_be_shown(field, guard)
    )


def _can_unhide(field: tuple[Part, ...], guard: Guard) -> bool:
    """Whether the field may be written in an item that the selector keeps out of sight."""
    *above, select, key = field
    assert isinstance(select, Select), "a selected field lies under its selector"
    own = set(select.conditions)

    def in_hidden_item(other: Select) -> bool:
        if select.in_doubt:
            return set(other.conditions) <= own or at_best(other)
        return not own <= set(other.conditions) and at_best(other)

    place = (*above, Wildcard.ANY, key)
    return any(found is None or found.allowed for found in coverages(guard.write.root, place, in_hidden_item))
