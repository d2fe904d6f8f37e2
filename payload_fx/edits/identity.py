"""The key that tells a list's items apart."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeAlias

from payload_fx.places import Location
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, token

USUAL_KEYS = ("id", "ID", "Id", "_id", "uuid", "key")

IdentityKeys: TypeAlias = Callable[[Location], tuple[str, ...]]
"""For the list at a place, the keys that may be its identity, in order of preference."""


def usual_keys(_: Location) -> tuple[str, ...]:
    return USUAL_KEYS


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


def find_identity(items: JsonList, keys: Iterable[str]) -> tuple[str, dict[Hashable, int]] | None:
    """The first key that every item holds with a distinct scalar, and the items' indices by it."""
    for key in keys:
        if indices := index_by(items, key):
            return key, indices
    return None


def keeps_identity(old: Slot, new: Slot, keys: Iterable[str]) -> bool:
    """Whether two items agree on every key that could be their list's identity."""
    for key in keys:
        if (identity := identity_of(old, key)) is not ABSENT and identity != identity_of(new, key):
            return False
    return True
