"""The longest run of items that two sequences hold in the same order."""

from bisect import bisect_left
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

Pair: TypeAlias = tuple[int, int]
"""An old index and a new index."""
Pairs: TypeAlias = list[Pair]

# Myers' algorithm costs the square of the number of differences. Past this many, a cheaper match is used.
_MOST_DIFFERENCES = 200
CONTEXT = 3
"""How many matched items on each side of a change could be read otherwise along with it."""


class Run(NamedTuple):
    """The unmatched items between two matched ones, by their old and their new indices."""

    olds: list[int]
    news: list[int]


def match_equal(old: Sequence[int], new: Sequence[int]) -> tuple[Pairs, Pairs]:
    """The equal items that kept their order, and those that did not."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    middle = common_subsequence(old[head : len(old) - tail], new[head : len(new) - tail])
    anchors = [
        *((n, n) for n in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - n, len(new) - n) for n in range(tail, 0, -1)),
    ]
    old_left = sorted(set(range(len(old))).difference(i for i, _ in anchors))
    new_left = sorted(set(range(len(new))).difference(j for _, j in anchors))
    return anchors, pair_equal(old, new, old_left, new_left)


def runs_between(anchors: Pairs, moved: Pairs, old_length: int, new_length: int) -> list[Run]:
    old_moved, new_moved = {i for i, _ in moved}, {j for _, j in moved}
    return [
        Run(sorted(set(range(i0 + 1, i1)) - old_moved), sorted(set(range(j0 + 1, j1)) - new_moved))
        for (i0, j0), (i1, j1) in pairwise([(-1, -1), *anchors, (old_length, new_length)])
        if i1 - i0 > 1 or j1 - j0 > 1
    ]


def windows(anchors: Pairs, moved: Pairs, old_length: int, new_length: int) -> Iterator[Run]:
    """The stretches in which a list changed, each with the matched items around it.

    A stretch in which one item changed in place is left out, and so is an item that moved out of its stretch.
    """
    bounds = [(-1, -1), *anchors, (old_length, new_length)]
    stretches: list[tuple[int, int]] = []
    for position, ((i0, j0), (i1, j1)) in enumerate(pairwise(bounds)):
        if i1 - i0 > 1 or j1 - j0 > 1:
            start = max(position - CONTEXT, 0)
            start = stretches.pop()[0] if stretches and start < stretches[-1][1] else start
            stretches.append((start, min(position + 1 + CONTEXT, len(bounds) - 1)))
    went, came = dict(moved), {j: i for i, j in moved}
    for start, end in stretches:
        olds, news = (range(first + 1, last) for first, last in zip(bounds[start], bounds[end], strict=True))
        is_one_change = len(olds) == len(news) == end - start
        if not (is_one_change and all(i - j == olds[0] - news[0] for i, j in bounds[start:end])):
            inside = [i for i in olds if i not in went or went[i] in news]
            yield Run(inside, [j for j in news if j not in came or came[j] in olds])


def common_subsequence(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Of equally long answers, it prefers the one in which items keep their positions."""
    shared = set(old) & set(new)
    old_kept = [index for index, item in enumerate(old) if item in shared]
    new_kept = [index for index, item in enumerate(new) if item in shared]
    pairs = None
    if len(old_kept) > len(shared) or len(new_kept) > len(shared):
        found = _myers([old[index] for index in old_kept], [new[index] for index in new_kept])
        pairs = None if found is None else [(old_kept[x], new_kept[y]) for x, y in found]
    if pairs is None:
        pairs = longest_in_order(pair_equal(old, new, old_kept, new_kept))
    in_place = [(index, index) for index, (a, b) in enumerate(zip(old, new, strict=False)) if a == b]
    return in_place if len(in_place) >= len(pairs) else pairs


def bounded_subsequence(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs | None:
    """A longest common subsequence, or `None` where finding one would take too long. It never estimates."""
    shared = set(old) & set(new)
    old_kept = [index for index, item in enumerate(old) if item in shared]
    new_kept = [index for index, item in enumerate(new) if item in shared]
    if abs(len(old_kept) - len(new_kept)) > _MOST_DIFFERENCES:
        return None
    found = _myers([old[index] for index in old_kept], [new[index] for index in new_kept])
    return None if found is None else [(old_kept[x], new_kept[y]) for x, y in found]


def pair_equal(
    old: Sequence[Hashable], new: Sequence[Hashable], old_indices: Iterable[int], new_indices: Iterable[int]
) -> Pairs:
    """Pair the first occurrence of an item with the first, the second with the second, and so on."""
    waiting: dict[Hashable, deque[int]] = {}
    for index in old_indices:
        waiting.setdefault(old[index], deque()).append(index)
    return [(queue.popleft(), index) for index in new_indices if (queue := waiting.get(new[index]))]


def longest_in_order(pairs: Pairs) -> Pairs:
    """Of pairs ordered by new index, the most that are ordered by old index too."""
    smallest_ends: list[int] = []
    enders: list[int] = []
    previous: list[int] = []
    for number, (old, _) in enumerate(pairs):
        length = bisect_left(smallest_ends, old)
        previous.append(enders[length - 1] if length else -1)
        if length == len(enders):
            smallest_ends.append(old)
            enders.append(number)
        else:
            smallest_ends[length], enders[length] = old, number
    chain: Pairs = []
    number = enders[-1] if enders else -1
    while number >= 0:
        chain.append(pairs[number])
        number = previous[number]
    return chain[::-1]


def _myers(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs | None:
    """E. Myers, "An O(ND) difference algorithm and its variations", 1986."""
    rounds: list[dict[int, int]] = [{1: 0}]
    for differences in range(_MOST_DIFFERENCES + 1):
        furthest: dict[int, int] = {}
        for diagonal in range(-differences, differences + 1, 2):
            _, x = _enter(rounds[-1], diagonal)
            while x < len(old) and x - diagonal < len(new) and old[x] == new[x - diagonal]:
                x += 1
            furthest[diagonal] = x
            if x >= len(old) and x - diagonal >= len(new):
                return _trace(rounds, diagonal, x)
        rounds.append(furthest)
    return None


def _enter(furthest: dict[int, int], diagonal: int) -> tuple[int, int]:
    """The neighbouring diagonal that leads furthest onto this one, and the old index where it does."""
    by_insertion, by_deletion = furthest.get(diagonal + 1, -1), furthest.get(diagonal - 1, -2) + 1
    return (diagonal + 1, by_insertion) if by_insertion >= by_deletion else (diagonal - 1, by_deletion)


def _trace(rounds: list[dict[int, int]], diagonal: int, end: int) -> Pairs:
    pairs: Pairs = []
    for furthest in reversed(rounds):
        source, start = _enter(furthest, diagonal)
        pairs.extend((x, x - diagonal) for x in reversed(range(start, end)))
        diagonal, end = source, furthest[source]
    return pairs[::-1]
