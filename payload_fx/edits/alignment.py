"""Which item of a new list is which item of the old one."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from attrs import evolve, frozen

from payload_fx.edits.identity import find_identity, index_by, keeps_identity
from payload_fx.edits.subsequence import Pairs, common_subsequence, longest_in_order, pair_equal
from payload_fx.values import JsonList, differing_indices, equal, token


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
