"""The part of a value that read patterns cover, with the containers that lead to it, and with its masks.

A wildcard makes this walk the whole payload, so the loops read the containers' own storage and call nothing
for a scalar. Large objects and the runs of long lists remember their views, so the view of a later version
walks only what has changed. properties/test_fast_paths.py holds all this to a plain walk.
"""

from collections.abc import Iterable, Mapping
from operator import is_

from payload_fx.paths.matcher import Coverage
from payload_fx.paths.trie import Mask
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Slot, dumps, make_list, make_map
from payload_fx.values.containers import (
    RUN_BITS,
    list_of,
    map_of,
    remembered,
    repeated,
    with_items,
    with_members,
)
from payload_fx.values.wide import Base, Derived, Revision, with_latest

_WORTH_REMEMBERING = 4096
"""An object's size, as `Limits.size` counts it."""
STARS = "***"


def masked(value: Json, mask: Mask) -> Json:
    """A scalar with no more in sight than its last characters. The end of a boolean would tell all of it."""
    if value is None:
        return None
    text = value if isinstance(value, str) else "" if isinstance(value, bool) else dumps(value)
    return STARS + text[-mask.kept :] if mask.kept and len(text) >= mask.shortest else STARS


def shown(value: Slot, readable: Coverage) -> Slot:
    """The part of a value that may be read. It is the very same object exactly when nothing is hidden."""
    if readable.allowed_throughout:
        return value
    if not readable.possible:
        return ABSENT
    if type(value) is JsonMap:
        if value._height and value._size > _WORTH_REMEMBERING:
            return remembered(
                value, readable, _shown_members if type(value._members) is dict else _shown_wide
            )
        return _shown_members(value, readable)
    if type(value) is JsonList and value._length:
        part = _shown_by_number(value, readable) if readable.names_index else _shown_run(value, readable)
        return repeated(EMPTY_MAP, len(value)) if part is ABSENT and readable.allowed else part
    if not readable.allowed:
        return ABSENT
    if readable.mask is None or value is ABSENT or type(value) is JsonList:
        return value
    return masked(value, readable.mask)


def _shown_members(node: JsonMap, readable: Coverage) -> Slot:
    members, names, other = node._members, readable.names, readable.other_key()
    parts: dict[str, Json] = {}
    whole = True
    selects = readable.selectors
    for key, member in members.items() if other.possible or selects else _named_members(members, readable):
        below = readable.child(key, member) if key in names or selects else other
        if type(member) is not JsonMap and type(member) is not JsonList and below.mask is None:
            if below.allowed:
                parts[key] = member
        elif (part := shown(member, below)) is not ABSENT:
            parts[key] = part
            whole = whole and part is member
    if not (parts or readable.allowed):
        return ABSENT
    return node if whole and len(parts) == len(members) else make_map(parts)


def _shown_wide(node: JsonMap, readable: Coverage) -> Slot:
    """A wide object has no runs to share, so its view is that of the version seen last, updated."""
    assert isinstance(node._members, Base | Revision), "a narrow object has no versions"
    if not (readable.selectors or readable.other_key().possible):
        return _shown_members(node, readable)
    now = Revision.of(node._members)
    last = now.base.views.get(readable)
    part, altered = (last and _updated(last, node, now, readable)) or _counted(node, readable)
    if part is not ABSENT:
        latest = Derived(now.overlay, now.next_rank, part if altered else None, altered)
        now.base.views = with_latest(now.base.views, readable, latest)
    return part


def _counted(node: JsonMap, readable: Coverage) -> tuple[Slot, int]:
    part = _shown_members(node, readable)
    if part is node or not isinstance(part, JsonMap):
        return part, 0
    members = node._members.copy()
    return part, len(node) - sum(members[key] is member for key, member in part.items())


def _updated(
    last: Derived[Json], node: JsonMap, now: Revision[Json], readable: Coverage
) -> tuple[Slot, int] | None:
    """`None` if a member has come into view elsewhere than at the end, since a view keeps document order."""
    view, altered = last.value, last.altered
    parts: dict[str, Slot] = {}
    added: list[str] = []
    for key, was, member in now.base.changes(last.overlay, now.overlay):
        parts[key] = shown(member, readable.child(key, member))
        seen = view.get(key, ABSENT) if isinstance(view, JsonMap) else was
        altered += (parts[key] is not member) - (seen is not was)
        if seen is ABSENT and parts[key] is not ABSENT:
            if was is not ABSENT:
                return None
            added.append(key)
    if not altered:
        return node, 0
    if not (isinstance(view, JsonMap) and now.extends_order(last.overlay, last.next_rank)):
        return None
    newcomers = {key: parts.pop(key) for key in now.in_order(added)}
    view = with_members(view, {key: part for key, part in parts.items() if key in view} | newcomers)
    return view if view or readable.allowed else ABSENT, altered


def _named_members(members: Mapping[str, Json], readable: Coverage) -> Iterable[tuple[str, Json]]:
    """At least the members that a pattern names, in document order."""
    if not isinstance(members, Base | Revision) or len(readable.names) >= len(members):
        return members.items()
    keys = [name for name in readable.names if isinstance(name, str) and name in members]
    return [(key, members[key]) for key in Revision.of(members).in_order(keys)]


def _shown_run(run: JsonList, readable: Coverage) -> Slot:
    """A list, or a run of one, where no pattern names an index. It is `ABSENT` if no item shows anything."""
    each = readable.other_index()
    if not (each.possible or readable.selectors) or (run._height == 1 and each.mask is None):
        return run if each.allowed else ABSENT
    if not run._shift and readable.selectors:
        return _listed(run, [shown(item, readable.child(0, item)) for item in run._items])
    if not run._shift:
        return _shown_alike(run, readable)
    is_alike = run._shift == RUN_BITS and not readable.selectors
    parts = [remembered(inner, readable, _shown_alike if is_alike else _shown_run) for inner in run._runs]
    if all(part is ABSENT for part in parts):
        return ABSENT
    if all(map(is_, parts, run._runs)):
        return run
    pairs = zip(parts, run._runs, strict=True)
    runs = [part if type(part) is JsonList else repeated(EMPTY_MAP, len(inner)) for part, inner in pairs]
    return list_of((), tuple(runs), run._shift, len(run))


def _shown_alike(run: JsonList, readable: Coverage) -> Slot:
    """A run that holds its items itself. Whole fields of records are picked with no step of the matcher."""
    each = readable.other_index()
    if not (keys := each.only_keys()):
        return _listed(run, [shown(item, each) for item in run._items])
    if len(keys) == 1 and (view := _one_field(run, *keys)) is not None:
        return view
    parts: list[Slot] = []
    for item in run._items:
        if type(item) is not JsonMap or type(members := item._members) is not dict:
            parts.append(shown(item, each))
        else:
            picked = {key: members[key] for key in members if key in keys}
            parts.append(ABSENT if not picked else item if len(picked) == len(members) else map_of(picked))
    return _listed(run, parts)


def _one_field(run: JsonList, key: str) -> JsonList | None:
    """The view by a pattern such as `items[*].price`, if every item has that field and others beside it."""
    parts = []
    for item in run._items:
        if type(item) is not JsonMap or key not in (members := item._members) or len(members) == 1:
            return None
        parts.append(map_of({key: members[key]}))
    return list_of(tuple(parts), (), 0, len(parts))


def _shown_by_number(items: JsonList, readable: Coverage) -> Slot:
    other = readable.other_index()
    is_all_or_nothing = other.allowed_throughout or not other.possible
    if not is_all_or_nothing or readable.selectors or len(readable.names) >= len(items):
        return _listed(items, [shown(item, readable.child(index, item)) for index, item in enumerate(items)])
    named = {n: shown(items[n], readable.child(n)) for n in readable.named_indices() if n < len(items)}
    if other.possible:
        altered = {n: part for n, part in named.items() if part is not items[n]}
        return with_items(items, {n: EMPTY_MAP if part is ABSENT else part for n, part in altered.items()})
    parts = {n: part for n, part in named.items() if part is not ABSENT}
    return with_items(repeated(EMPTY_MAP, len(items)), parts) if parts else ABSENT


def _listed(items: JsonList, parts: list[Slot]) -> Slot:
    if all(map(is_, parts, items)):
        return items
    present = [part for part in parts if part is not ABSENT]
    if len(present) == len(parts):
        return make_list(present)
    return make_list([EMPTY_MAP if part is ABSENT else part for part in parts]) if present else ABSENT
