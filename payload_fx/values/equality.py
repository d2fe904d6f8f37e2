"""JSON equality, and where two containers differ. Whatever the two sides share is skipped."""

from weakref import ref

from payload_fx.problems import Refusal
from payload_fx.values import freezing
from payload_fx.values.absent import ABSENT
from payload_fx.values.kinds import Slot
from payload_fx.values.limits import STORED_LIMITS
from payload_fx.values.lists import JsonList
from payload_fx.values.maps import JsonMap
from payload_fx.values.wide import Base, Revision, unshared


def equal(a: Slot, b: Slot) -> bool:
    """`true` is not `1`, `1` is `1.0`, and key order does not count."""
    if a is b:
        return True
    if type(a) is JsonMap:
        return type(b) is JsonMap and _equal_maps(a, b)
    if type(a) is JsonList:
        return type(b) is JsonList and _equal_lists(a, b)
    return type(a) is not bool and type(b) is not bool and a == b


# A diff compares two containers, then the children that differ. So each container on the way to a
# difference remembers, in `_unlike`, what it differed from, or a diff would be quadratic in the depth.


def _equal_maps(a: JsonMap, b: JsonMap) -> bool:
    if a._digest and b._digest:
        return a._digest == b._digest
    left, right = a._members, b._members
    if len(left) != len(right) or ((unlike := a._unlike) and unlike() is b):
        return False
    if type(left) is not dict and (related := _related(left, right)):
        old, new = related
        for _, before, after in old.base.changes(old.overlay, new.overlay):
            if not equal(before, after):
                a._unlike = ref(b)
                return False
        return True
    for key, value in left.items():
        other = right.get(key, ABSENT)
        if value is other:
            continue
        # Comparing two whole documents spends its time here, so the usual cases skip `equal`.
        if type(value) is JsonMap:
            is_equal = type(other) is JsonMap and _equal_maps(value, other)
        elif type(value) is JsonList:
            is_equal = type(other) is JsonList and _equal_lists(value, other)
        else:
            is_equal = value == other if type(value) is type(other) else equal(value, other)
        if not is_equal:
            a._unlike = ref(b)
            return False
    return True


def _equal_lists(a: JsonList, b: JsonList) -> bool:
    if a._digest and b._digest:
        return a._digest == b._digest
    if a._length != b._length or ((unlike := a._unlike) and unlike() is b):
        return False
    if a._shift:
        for index in unshared(a._runs, b._runs):
            if not _equal_lists(a._runs[index], b._runs[index]):
                a._unlike = ref(b)
                return False
        return True
    others = b._items
    for index, item in enumerate(a._items):
        if item is not others[index] and not equal(item, others[index]):
            a._unlike = ref(b)
            return False
    return True


def _related(left: object, right: object) -> tuple[Revision, Revision] | None:
    """Both sides as versions of one wide object, if that is what they are."""
    if isinstance(left, Base | Revision) and isinstance(right, Base | Revision):
        old, new = Revision.of(left), Revision.of(right)
        if old.base is new.base:
            return old, new
    return None


def differing_keys(a: JsonMap, b: JsonMap) -> list[str]:
    """The keys whose values are unequal or on one side only: in `a`'s order, then the rest in `b`'s."""
    left, right = a._members, b._members
    if left is right:
        return []
    if type(left) is not dict and (related := _related(left, right)):
        return _differing_between_revisions(*related)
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


def _differing_between_revisions(old: Revision, new: Revision) -> list[str]:
    held: list[str] = []
    added: list[str] = []
    for key, before, after in old.base.changes(old.overlay, new.overlay):
        if not equal(before, after):
            (added if before is ABSENT else held).append(key)
    return old.in_order(held) + new.in_order(added)


def differing_indices(a: JsonList, b: JsonList) -> list[int]:
    """The indices that both lists have and at which their items are unequal, ascending."""
    # The shorter list lies within the longer one's first run when their runs differ in length.
    while a._shift != b._shift:
        a, b = (a._runs[0], b) if a._shift > b._shift else (a, b._runs[0])
    shift = a._shift
    if not shift:
        left, right = a._items, b._items
        return [index for index in unshared(left, right) if not equal(left[index], right[index])]
    return [
        (run << shift) + index
        for run in unshared(a._runs, b._runs)
        for index in differing_indices(a._runs[run], b._runs[run])
    ]


def comparable(data: object) -> Slot:
    """Any object in a form that `equal` takes. What is not JSON equals no value."""
    if isinstance(data, JsonMap | JsonList):
        return data
    try:
        return freezing.freeze(data, STORED_LIMITS)
    except Refusal:
        return ABSENT


def equal_to_data(value: Slot, data: object) -> bool:
    return equal(value, comparable(data))
