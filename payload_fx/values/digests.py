"""SHA-256 Merkle digests. Ledgers store them, so the format, which docs/digest.md gives, can never change."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from hashlib import sha256
from struct import Struct
from typing import TypeVar
from weakref import WeakValueDictionary

from payload_fx.values.containers import Json, JsonList, JsonMap, Slot
from payload_fx.values.scalars import ABSENT
from payload_fx.values.wide import NARROW, Base, KeyTrie, Revision

T = TypeVar("T")

_SHORT_TEXT = 1024
_BRANCHES = 16
_pack_double = Struct(">d").pack


def digest(value: Json) -> str:
    """64 hex digits, the same for two values exactly when they are equal."""
    if type(value) is JsonMap:
        return value._digest or _digest_map(value)
    if type(value) is JsonList:
        return value._digest or _digest_list(value)
    return _hash("v" + _terms([value], []))


def token(value: Json) -> Hashable:
    """A dictionary key that is equal for two values exactly when they are."""
    if type(value) is JsonMap or type(value) is JsonList:
        return (digest(value),)
    return (value,) if type(value) is bool else value


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()


class _LongText:
    """The digest of a long string, which cannot cache one itself.

    The containers that hold the string keep this alive. So their next versions find it, and do not rehash a
    document because a flag beside it changed, and it is forgotten with the last of them.
    """

    __slots__ = ("__weakref__", "digest")

    def __init__(self, text: str) -> None:
        self.digest = _hash("s" + text)


_LONG_TEXTS: WeakValueDictionary[str, _LongText] = WeakValueDictionary()


def _terms(values: Iterable[Json], texts: list[_LongText]) -> str:
    """Values as they are written inside their container. `texts` gathers what it should keep alive."""
    terms = []
    for value in values:
        if type(value) is str:
            if len(value) <= _SHORT_TEXT:
                terms.append(f"s{len(value)}:{value}")
            else:
                texts.append(_LONG_TEXTS.get(value) or _LONG_TEXTS.setdefault(value, _LongText(value)))
                terms.append("#" + texts[-1].digest)
        elif type(value) is JsonMap:
            terms.append("#" + (value._digest or _digest_map(value)))
        elif type(value) is int:
            terms.append(f"i{value:x};")
        elif type(value) is JsonList:
            terms.append("#" + (value._digest or _digest_list(value)))
        elif isinstance(value, float):
            terms.append(f"i{int(value):x};" if value.is_integer() else "d" + _pack_double(value).hex())
        else:
            terms.append("n" if value is None else "t" if value else "f")
    return "".join(terms)


def _digest_list(node: JsonList) -> str:
    if node._shift:
        text = "L"
        for run in node._runs:
            text += run._digest or _digest_list(run)
    else:
        texts: list[_LongText] = []
        text = "l" + _terms(node._items, texts)
        node._texts = texts or None
    node._digest = found = _hash(text)
    return found


def _digest_map(node: JsonMap) -> str:
    members = node._members
    if type(members) is Base or type(members) is Revision:
        found = _digest_wide(Revision.of(members))
    else:
        found, node._texts = _digest_narrow(members)
    node._digest = found
    return found


def _digest_narrow(members: Mapping[str, Json]) -> tuple[str, list[_LongText] | None]:
    texts: list[_LongText] = []
    keys = sorted(members)
    return _hash("o" + _terms([*keys, *map(members.__getitem__, keys)], texts)), texts or None


def _digest_wide(revision: Revision[Json]) -> str:
    base = revision.base
    changes: Mapping[str, Slot]
    if base.trie is None:
        trie, changes = _NO_MEMBERS, revision.copy()
    else:
        overlay, trie = base.trie
        changes = {key: now for key, _, now in base.changes(overlay, revision.overlay)}
    # Children first, or the stack would hold a walk down the trie for every level of the payload.
    for value in changes.values():
        if type(value) is JsonMap or type(value) is JsonList:
            digest(value)
    trie = _change(trie, changes, 0)
    base.trie = revision.overlay, trie
    return trie.digest


_NO_MEMBERS: KeyTrie[Json] = KeyTrie(_hash("o"), 0, {}, ())


def _by_branch(members: Mapping[str, T], level: int) -> dict[int, dict[str, T]]:
    groups: dict[int, dict[str, T]] = defaultdict(dict)
    byte, shift = level // 2, 0 if level % 2 else 4
    for key, value in members.items():
        groups[sha256(key.encode()).digest()[byte] >> shift & 15][key] = value
    return groups


def _grow(members: Mapping[str, Json], level: int) -> KeyTrie[Json]:
    if len(members) <= NARROW:
        found, texts = _digest_narrow(members)
        return KeyTrie(found, len(members), members, (), texts)
    branches = [_NO_MEMBERS] * _BRANCHES
    for index, group in _by_branch(members, level).items():
        branches[index] = _grow(group, level + 1)
    return _join(branches, len(members))


def _join(branches: list[KeyTrie[Json]], length: int) -> KeyTrie[Json]:
    text = "O" + "".join([branch.digest for branch in branches])
    return KeyTrie(_hash(text), length, _NO_MEMBERS.members, tuple(branches))


def _change(trie: KeyTrie[Json], changes: Mapping[str, Slot], level: int) -> KeyTrie[Json]:
    if not trie.branches:
        merged = {**trie.members, **changes}
        return _grow({key: value for key, value in merged.items() if value is not ABSENT}, level)
    branches, length = list(trie.branches), trie.length
    for index, group in _by_branch(changes, level).items():
        length -= branches[index].length
        branches[index] = _change(branches[index], group, level + 1)
        length += branches[index].length
    if length <= NARROW:
        return _grow({key: value for branch in branches for key, value in branch.members.items()}, level)
    return _join(branches, length)
