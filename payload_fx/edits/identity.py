"""The fields that tell a list's items apart: an id or, failing that, a name.

An id is what the policy's `keys` or a usual key such as `id` holds. A name is any other field that is unique
in the list and that a writer would not change lightly. `align` matches items by both.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeAlias

from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, token
from payload_fx.values.containers import RUN, remembered

USUAL_KEYS = ("id", "ID", "Id", "_id", "uuid", "key")

IdentityKeys: TypeAlias = Callable[[Location], tuple[str, ...]]
"""For the list at a place, the keys that may be its identity, in order of preference."""

_NAME_KEYS = frozenset(
    {"name", "title", "label", "heading", "sku", "slug", "email", "url", "path", "file", "filename"}
)
_BLOCK = RUN * RUN
"""How many items share one part of an index. A change to any of them makes that part again."""


def identity_of(item: Slot, key: str) -> Hashable:
    """A token for the scalar that an item holds under the key, or `ABSENT`."""
    value = item._members.get(key, ABSENT) if type(item) is JsonMap else ABSENT
    if value is ABSENT or type(value) is str or type(value) is int:
        return value
    return ABSENT if isinstance(value, (JsonMap, JsonList)) else token(value)


def index_by(items: Iterable[Json], key: str) -> dict[Hashable, int] | None:
    """Each item's index by its identity, or `None` if an item lacks one or repeats one."""
    indices: dict[Hashable, int] = {}
    for index, item in enumerate(items):
        identity = identity_of(item, key)
        if identity is ABSENT or indices.setdefault(identity, index) != index:
            return None
    return indices


def holders_by(items: Iterable[Json], key: str) -> dict[Hashable, list[int]]:
    """The indices of the items that hold each value under the key. Those that lack it are under `ABSENT`."""
    holders: dict[Hashable, list[int]] = {}
    for index, item in enumerate(items):
        holders.setdefault(identity_of(item, key), []).append(index)
    return holders


def find_identity(items: JsonList, keys: Iterable[str]) -> tuple[str, dict[Hashable, int]] | None:
    """The first key that every item holds with a distinct scalar, and the items' indices by it."""
    for key in keys:
        if indices := index_by(items, key):
            return key, indices
    return None


def keeps_identity(old: Slot, new: Slot, keys: Iterable[str]) -> bool:
    """Whether two items agree on every key that could be their list's identity."""
    for key in filter(old._members.__contains__, keys) if type(old) is JsonMap else ():
        if (identity := identity_of(old, key)) is not ABSENT and identity != identity_of(new, key):
            return False
    return True


def holders_of(items: JsonList, key: str, identity: Hashable) -> list[int]:
    """The indices of the first two items that hold this identity under the key. Two show it to be repeated.

    The index is kept on the runs of the list. A later version shares all the runs that it has not changed,
    and so their part of the index. A view is a list of its own, and its index knows nothing that is hidden.
    """
    found: list[int] = []
    for number, (distinct, held) in enumerate(remembered(items, _Index(key), _blocks)):
        if identity in distinct:
            found.append(number * _BLOCK + (first := held.index(identity)))
            if len(distinct) < len(held) and identity in held[first + 1 :]:
                found.append(number * _BLOCK + held.index(identity, first + 1))
            if len(found) > 1:
                break
    return found[:2]


def identity_key(items: JsonList, keys: Iterable[str]) -> str | None:
    """The key that `find_identity` would give, told from the index and not from the items."""
    for key in keys:
        if items and identity_of(items[0], key) is not ABSENT:
            held = set().union(*(distinct for distinct, _ in remembered(items, _Index(key), _blocks)))
            if len(held) == len(items) and ABSENT not in held:
                return key
    return None


class _Index(NamedTuple):
    key: str


def _blocks(run: JsonList, index: _Index) -> list[tuple[frozenset[Hashable], list[Hashable]]]:
    """For each block of items, their identities as a set and in order."""
    if len(run) > _BLOCK:
        return [block for inner in run._runs for block in remembered(inner, index, _blocks)]
    held: list[Hashable] = []
    for inner in run._runs or (run,):
        held += remembered(inner, index.key, _identities)
    return [(frozenset(held), held)]


def _identities(run: JsonList, key: str) -> list[Hashable]:
    return [identity_of(item, key) for item in run._items]


def is_name_key(key: str) -> bool:
    return key.lower() in _NAME_KEYS
