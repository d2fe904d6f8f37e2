"""Where two containers differ, and which keys a reader would take for one another."""

from payload_fx.values.containers import Json, JsonList, JsonMap, equal, related_revisions
from payload_fx.values.scalars import ABSENT
from payload_fx.values.wide import Base, Revision, bucket_for, fold, unshared


def differing_keys(a: JsonMap, b: JsonMap) -> list[str]:
    """The keys whose values are unequal or on one side only: in `a`'s order, then the rest in `b`'s."""
    left, right = a._members, b._members
    if left is right:
        return []
    if type(left) is not dict and (related := related_revisions(left, right)):
        old, new = related
        changed = [key for key, was, now in old.base.changes(old.overlay, new.overlay) if not equal(was, now)]
        held = {key for key in changed if key in old}
        return old.in_order([*held]) + new.in_order([key for key in changed if key not in held])
    left = left.copy() if type(left) is Revision else left
    right = right.copy() if type(right) is Revision else right
    keys = []
    common = len(left)
    for key, value in left.items():
        other = right.get(key, ABSENT)
        if value is not other and not equal(value, other):
            keys.append(key)
            common -= other is ABSENT
    if common < len(right):
        keys += [key for key in right if key not in left]
    return keys


def differing_indices(a: JsonList, b: JsonList) -> list[int]:
    """The indices that both lists have and at which their items are unequal, ascending."""
    # The shorter list lies within the longer one's first run when their runs differ in length.
    while a._shift != b._shift:
        a, b = (a._runs[0], b) if a._shift > b._shift else (a, b._runs[0])
    shift = a._shift
    if not shift:
        left, right = a._items, b._items
        return [index for index in unshared(left, right) if not equal(left[index], right[index])]
    runs = ((run, a._runs[run], b._runs[run]) for run in unshared(a._runs, b._runs))
    return [(run << shift) + index for run, left, right in runs for index in differing_indices(left, right)]


def lookalike_key(node: JsonMap, key: str) -> str | None:
    """The first other key that differs from this one only by letter case or Unicode normalization."""
    members, folded = node._members, fold(key)
    if not (type(members) is Base or type(members) is Revision):
        return next((other for other in members if fold(other) == folded and other != key), None)
    revision = Revision.of(members)
    candidates = {*_by_folded_key(revision.base).get(folded, ()), *bucket_for(revision.overlay, key)}
    found = [other for other in candidates - {key} if fold(other) == folded and other in members]
    return revision.in_order(found)[0] if found else None


def _by_folded_key(base: Base[Json]) -> dict[str, list[str]]:
    if base.folded is None:
        index: dict[str, list[str]] = {}
        for key in base:
            index.setdefault(fold(key), []).append(key)
        base.folded = index
    return base.folded
