"""The part of a value that read patterns cover, with the containers that lead to it.

A wildcard makes this walk the whole payload, so the loops read the containers' own storage and call nothing
for a scalar. Large objects and the runs of long lists remember their views, so the view of a later version
walks only what has changed. properties/test_fast_paths.py holds all this to a plain walk.
"""

from collections.abc import Iterable, Mapping
from operator import is_

from payload_fx.paths.matcher import Coverage
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Slot, make_list, make_map
from payload_fx.values.containers import list_of, map_of, remembered, repeated, with_items
from payload_fx.values.wide import Base, Revision

_WORTH_REMEMBERING = 4096
"""An object's size, as `Limits.size` counts it."""


def shown(value: Slot, readable: Coverage) -> Slot:
    """The part of a value that may be read. It is the very same object exactly when nothing is hidden."""
    if readable.allowed_throughout:
        return value
    if not readable.possible:
        return ABSENT
    if type(value) is JsonMap:
        if value._height and value._size > _WORTH_REMEMBERING:
            return remembered(value, readable, _shown_members)
        return _shown_members(value, readable)
    if type(value) is JsonList and value._length:
        by_number = readable.names_index
        part = _shown_by_number(value, readable) if by_number else _shown_run(value, readable.other_index())
        return repeated(EMPTY_MAP, len(value)) if part is ABSENT and readable.allowed else part
    return value if readable.allowed else ABSENT


def _shown_members(node: JsonMap, readable: Coverage) -> Slot:
    members, names, other = node._members, readable.names, readable.other_key()
    parts: dict[str, Json] = {}
    whole = True
    for key, member in members.items() if other.possible else _named_members(members, readable):
        below = readable.child(key) if key in names else other
        if type(member) is not JsonMap and type(member) is not JsonList:
            if below.allowed:
                parts[key] = member
        elif (part := shown(member, below)) is not ABSENT:
            parts[key] = part
            whole = whole and part is member
    if not (parts or readable.allowed):
        return ABSENT
    return node if whole and len(parts) == len(members) else make_map(parts)


def _named_members(members: Mapping[str, Json], readable: Coverage) -> Iterable[tuple[str, Json]]:
    """At least the members that a pattern names, in document order."""
    if not isinstance(members, Base | Revision) or len(readable.names) >= len(members):
        return members.items()
    keys = [name for name in readable.names if isinstance(name, str) and name in members]
    return [(key, members[key]) for key in Revision.of(members).in_order(keys)]


def _shown_run(run: JsonList, each: Coverage) -> Slot:
    """A list, or a run of one, whose items are all covered alike. It is `ABSENT` if none shows anything."""
    if run._height == 1 or not each.possible:
        return run if each.allowed else ABSENT
    if not run._shift:
        return _listed(run, _shown_alike(run._items, each))
    parts = [remembered(inner, each, _shown_run) for inner in run._runs]
    if all(part is ABSENT for part in parts):
        return ABSENT
    if all(map(is_, parts, run._runs)):
        return run
    pairs = zip(parts, run._runs, strict=True)
    runs = (part if type(part) is JsonList else repeated(EMPTY_MAP, len(inner)) for part, inner in pairs)
    return list_of((), tuple(runs), run._shift, len(run))


def _shown_alike(items: Iterable[Json], each: Coverage) -> list[Slot]:
    """Whole fields of records, as in `items[*].price`, are picked with no step of the matcher."""
    if not (keys := each.only_keys()):
        return [shown(item, each) for item in items]
    first, *more = keys
    parts: list[Slot] = []
    for item in items:
        if type(item) is not JsonMap or type(members := item._members) is not dict:
            parts.append(shown(item, each))
        elif more:
            picked = {key: members[key] for key in members if key in keys}
            parts.append(ABSENT if not picked else item if len(picked) == len(members) else map_of(picked))
        elif first in members:
            parts.append(item if len(members) == 1 else map_of({first: members[first]}))
        else:
            parts.append(ABSENT)
    return parts


def _shown_by_number(items: JsonList, readable: Coverage) -> Slot:
    if readable.other_index().possible or len(readable.names) >= len(items):
        return _listed(items, [shown(item, readable.child(index)) for index, item in enumerate(items)])
    named = (index for index in readable.named_indices() if index < len(items))
    parts = {n: part for n in named if (part := shown(items[n], readable.child(n))) is not ABSENT}
    return with_items(repeated(EMPTY_MAP, len(items)), parts) if parts else ABSENT


def _listed(items: JsonList, parts: list[Slot]) -> Slot:
    if all(map(is_, parts, items)):
        return items
    present = [part for part in parts if part is not ABSENT]
    if len(present) == len(parts):
        return make_list(present)
    return make_list([EMPTY_MAP if part is ABSENT else part for part in parts]) if present else ABSENT
