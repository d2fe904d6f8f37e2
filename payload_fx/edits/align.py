"""Which item of a new list is which item of the old one."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from attrs import evolve, frozen

from payload_fx.edits.lcs import Pairs, common_subsequence, longest_in_order, pair_equal
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, differing_indices, equal, token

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


@frozen
class Arrival:
    target: int
    """The old index that the item goes before."""
    new: int
    old: int | None = None
    """Its old index, if it was moved rather than added."""


@frozen
class Alignment:
    """Old items that it does not mention stayed as they were."""

    changed: Sequence[tuple[int, int]] = ()
    dropped: Sequence[int] = ()
    arrivals: Sequence[Arrival] = ()
    guessed: bool = False
    """Another reading of which item is which would fit as well."""


def align(old: JsonList, new: JsonList, keys: Sequence[str]) -> Alignment:
    """By identity where both lists have one; else equal items first, and the rest by position."""
    if (found := align_in_place(old, new, keys)) is None:
        return align_whole(old, new, keys)
    is_certain = found.guessed and pair_by_identity(old, new, keys) is not None
    return evolve(found, guessed=False) if is_certain else found


def align_in_place(old: JsonList, new: JsonList, keys: Sequence[str]) -> Alignment | None:
    """The alignment, if the changed and appended items alone show that both ways would pair by position.

    It takes the lists to have no identity when it says `guessed`, since only all their items could show one.
    """
    if len(new) < len(old):
        return None
    differing, appended = differing_indices(old, new), range(len(old), len(new))
    if not all(keeps_identity(old[index], new[index], keys) for index in differing):
        return None
    if differing and len(differing) + len(appended) > 1:
        # Whatever went from one place and came at another may have been shifted there.
        went = {token(old[index]) for index in differing}
        if not went.isdisjoint(token(new[index]) for index in (*differing, *appended)):
            return None
        if appended and equal(old[-1], new[-1]):
            return None
    return Alignment(
        changed=[(index, index) for index in differing],
        arrivals=[Arrival(len(old), index) for index in appended],
        guessed=bool(appended) and differing[-1:] == [len(old) - 1],
    )


def align_whole(old: JsonList, new: JsonList, keys: Sequence[str]) -> Alignment:
    pairs = pair_by_identity(old, new, keys)
    if pairs is None:
        return align_by_content(old, new)
    before, after = list(old), list(new)
    changed = sorted((i, j) for i, j in pairs if not equal(before[i], after[j]))
    staying = longest_in_order(pairs)
    return Alignment(changed, *_departures_and_arrivals(len(old), len(new), pairs, staying))


def pair_by_identity(old: JsonList, new: JsonList, keys: Sequence[str]) -> Pairs | None:
    if (identity := find_identity(old, keys)) is None:
        return None
    key, old_indices = identity
    if (new_indices := index_by(new, key)) is None:
        return None
    return [(old_indices[name], index) for name, index in new_indices.items() if name in old_indices]


def align_by_content(old: JsonList, new: JsonList) -> Alignment:
    before, after = _tokens(old, new)
    anchors, moved = _match_equal(before, after)
    runs = list(_changed_runs(anchors, moved, len(before), len(after)))
    changed = [pair for olds, news in runs for pair in zip(olds, news, strict=False)]
    staying = sorted(anchors + changed)
    dropped, arrivals = _departures_and_arrivals(len(before), len(after), staying + moved, staying)
    kept = {before[i] for i, _ in staying + moved}
    guessed = (
        bool(moved)
        or any(olds and news and len(olds) != len(news) for olds, news in runs)
        or any(before[index] in kept for index in dropped)
    )
    return Alignment(changed, dropped, arrivals, guessed)


def equal_pairs(old: JsonList, new: JsonList) -> Pairs:
    anchors, moved = _match_equal(*_tokens(old, new))
    return anchors + moved


def _tokens(*lists: JsonList) -> list[list[int]]:
    """Small integers, since the search compares items many times."""
    numbers: dict[Hashable, int] = {}
    return [[numbers.setdefault(token(item), len(numbers)) for item in items] for items in lists]


def _match_equal(old: list[int], new: list[int]) -> tuple[Pairs, Pairs]:
    """The equal items that kept their order, and those that did not."""
    anchors = _anchors(old, new)
    old_left = sorted(set(range(len(old))).difference(i for i, _ in anchors))
    new_left = sorted(set(range(len(new))).difference(j for _, j in anchors))
    return anchors, pair_equal(old, new, old_left, new_left)


def _anchors(old: list[int], new: list[int]) -> Pairs:
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    middle = common_subsequence(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        *((n, n) for n in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - n, len(new) - n) for n in range(tail, 0, -1)),
    ]


def _changed_runs(
    anchors: Pairs, moved: Pairs, old_length: int, new_length: int
) -> Iterator[tuple[list[int], list[int]]]:
    """The unmatched old and new indices between each two anchors."""
    old_moved, new_moved = {i for i, _ in moved}, {j for _, j in moved}
    for (i0, j0), (i1, j1) in pairwise([(-1, -1), *anchors, (old_length, new_length)]):
        if i1 - i0 > 1 or j1 - j0 > 1:
            yield (
                [i for i in range(i0 + 1, i1) if i not in old_moved],
                [j for j in range(j0 + 1, j1) if j not in new_moved],
            )


def _departures_and_arrivals(
    old_length: int, new_length: int, pairs: Pairs, staying: Pairs
) -> tuple[list[int], list[Arrival]]:
    sources = {j: i for i, j in pairs}
    arrivals = [
        Arrival(target, j, sources.get(j))
        for (_, after), (target, until) in pairwise([(-1, -1), *staying, (old_length, new_length)])
        for j in range(after + 1, until)
    ]
    return sorted(set(range(old_length)).difference(sources.values())), arrivals


class Trace(NamedTuple):
    now: int | None
    """Where the item is. With `is_sure` false, only what stands in its place."""
    is_sure: bool
    """With no place, whether the item is known to have been deleted."""


class Following:
    """By identity, else by content, else by position if the list kept its length and the item a field."""

    def __init__(self, old: JsonList, new: JsonList, keys: Sequence[str]) -> None:
        self._old, self._new, self._keys = old, new, keys
        self._found: dict[int, int] | None = None
        """`None` when every item kept its position, which the changed items alone can show."""
        self._by_identity = self._absence_is_sure = False
        self._staying: Pairs = []
        self._taken: set[int] = set()
        self._added: dict[int, tuple[Json, ...]] = {}
        self.moved: set[int] = set()
        """The old indices of the items that others have moved."""
        self._unsettled: set[int] = set()
        """Items that changed while the list grew. Only an identity, which all items must show, finds them."""
        if (in_place := align_in_place(old, new, keys)) is None:
            self._pair_all()
        elif in_place.changed and in_place.arrivals:
            self._unsettled = {len(old), *(index for index, _ in in_place.changed)}

    def _pair_all(self) -> None:
        self._found, self._unsettled = self._pair(), set()
        pairs = sorted(self._found.items(), key=itemgetter(1))
        self._staying = longest_in_order(pairs)
        self._taken = set(self._found.values())
        self.moved = {index for index, _ in set(pairs).difference(self._staying)}

    def _settle(self, *indices: int) -> None:
        if not self._unsettled.isdisjoint(indices):
            self._pair_all()

    def trace(self, index: int) -> Trace:
        self._settle(index)
        if self._found is not None and index in self._found:
            return Trace(self._found[index], True)
        if self._by_identity:
            return Trace(None, self._absence_is_sure)
        if self._found is None or (len(self._old) == len(self._new) and index not in self._taken):
            old, new = self._old[index], self._new[index]
            if equal(old, new) or _kept_some_field(old, new):
                return Trace(index, True)
            return Trace(index, False)
        return Trace(None, not self.added_before(index))

    def gap(self, target: int) -> int:
        """The index that now means "before this old index"."""
        if target == len(self._old):
            return len(self._new)
        self._settle(target)
        if self._found is None:
            return target
        place = self.trace(target)
        if place.now is not None and target not in self.moved:
            return place.now
        was_overwritten = place.now is None and len(self._old) == len(self._new) and target not in self._taken
        return target if was_overwritten else self._next_staying(target)

    def added_before(self, target: int) -> tuple[Json, ...]:
        """The items that others have put into the gap around an old index."""
        self._settle(target - 1, target)
        if self._found is None:
            return ()
        after = bisect_left(self._staying, (target, 0))
        start = self._staying[after - 1][1] + 1 if after else 0
        if start not in self._added:
            gap = range(start, self._next_staying(target))
            self._added[start] = tuple(self._new[n] for n in gap if n not in self._taken)
        return self._added[start]

    def _next_staying(self, target: int) -> int:
        after = bisect_left(self._staying, (target, 0))
        return self._staying[after][1] if after < len(self._staying) else len(self._new)

    def _pair(self) -> dict[int, int]:
        if (identity := find_identity(self._old, self._keys)) is None:
            return dict(equal_pairs(self._old, self._new))
        key, old_indices = identity
        holders: dict[object, list[int]] = {}
        for index, item in enumerate(self._new):
            holders.setdefault(identity_of(item, key), []).append(index)
        self._by_identity, self._absence_is_sure = True, ABSENT not in holders
        found: dict[int, int] = {}
        for name, index in old_indices.items():
            candidates = holders.get(name, [])
            if len(candidates) > 1:
                self._absence_is_sure = False
                candidates = [n for n in candidates if equal(self._old[index], self._new[n])]
            if candidates:
                found[index] = candidates[0]
        return found


def _kept_some_field(old: Json, new: Json) -> bool:
    if isinstance(old, JsonMap) and isinstance(new, JsonMap):
        return not old or any(equal(value, new.get(key, ABSENT)) for key, value in old.items())
    if isinstance(old, JsonList) and isinstance(new, JsonList):
        return not old or not set(map(token, old)).isdisjoint(map(token, new))
    return False
