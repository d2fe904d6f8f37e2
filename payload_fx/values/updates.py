"""New versions of a container that share all they can with the old one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from payload_fx.problems import Refusal
from payload_fx.values import freezing
from payload_fx.values.absent import ABSENT
from payload_fx.values.kinds import Json, Slot
from payload_fx.values.limits import STORED_LIMITS
from payload_fx.values.lists import JsonList, list_of, make_list, shift_for
from payload_fx.values.maps import JsonMap, make_map, map_of
from payload_fx.values.wide import NARROW, Base, Revision

Container = TypeVar("Container", JsonMap, JsonList)


def admit(data: object, kind: type[Container]) -> Container:
    """Freeze what a container's own methods are given. They raise, as pyrsistent's do."""
    try:
        value = freezing.freeze(data, STORED_LIMITS)
    except Refusal as refusal:
        raise ValueError(refusal.problem.message) from None
    if not isinstance(value, kind):
        raise TypeError(f"a {kind.__name__} cannot be made from {type(data).__name__}")
    return value


def with_members(node: JsonMap, changes: Mapping[str, Slot]) -> JsonMap:
    """Set members, and delete those given as `ABSENT`. New keys go last."""
    if not changes:
        return node
    members = node._members
    if type(members) is Base or type(members) is Revision:
        revision = Revision.of(members)
        # Once half the base has changed, a fresh copy is paid for and reads faster.
        if 2 * (revision.touched + len(changes)) <= len(revision.base):
            revision = revision.changed(changes)
            return map_of(revision if revision.length > NARROW else revision.copy())
    members = members.copy()
    for key, value in changes.items():
        if value is ABSENT:
            members.pop(key, None)
        else:
            members[key] = value
    return make_map(members)


def merged(base: Slot, over: Json) -> Json:
    """Objects merge, and anything else in `over` wins."""
    if not (isinstance(base, JsonMap) and isinstance(over, JsonMap)):
        return over
    return with_members(base, {key: merged(base.get(key, ABSENT), value) for key, value in over.items()})


def with_items(node: JsonList, changes: Mapping[int, Json]) -> JsonList:
    """Replace items, by their indices from the front."""
    if not changes:
        return node
    shift = node._shift
    if not shift:
        items = list(node._items)
        for index, value in changes.items():
            items[index] = value
        return list_of(tuple(items), (), 0, node._length)
    by_run: dict[int, dict[int, Json]] = defaultdict(dict)
    for index, value in changes.items():
        by_run[index >> shift][index & ((1 << shift) - 1)] = value
    runs = list(node._runs)
    for index, inner in by_run.items():
        runs[index] = with_items(runs[index], inner)
    return list_of((), tuple(runs), shift, node._length)


def spliced(node: JsonList, start: int, tail: Iterable[Json]) -> JsonList:
    """`node[:start]` and then `tail`."""
    return _spliced(node, len(range(node._length)[:start]), tuple(tail))


def _spliced(node: JsonList, kept: int, tail: tuple[Json, ...]) -> JsonList:
    if kept == node._length and not tail:
        return node
    length = kept + len(tail)
    shift = shift_for(length)
    if shift < node._shift:
        return _spliced(node._runs[0], kept, tail)
    if not shift:
        return make_list(node._items[:kept] + tail)
    step = 1 << shift
    old = node._runs if shift == node._shift else (node,)
    whole, partial = divmod(kept, step)
    runs = list(old[:whole])
    used = step - partial if partial else 0
    if partial:
        runs.append(_spliced(old[whole], partial, tail[:used]))
    runs += [make_list(tail[start : start + step]) for start in range(used, len(tail), step)]
    return list_of((), tuple(runs), shift, length)
