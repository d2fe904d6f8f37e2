"""The signs that a list could be read another way than `align` has read it.

Each function names the old items that one sign puts in doubt. Two versions of a list never prove what was
done to it, so a reading counts as sure when no other explains the new list with about as few changes.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count, pairwise, product
from typing import TypeAlias

from payload_fx.edits.identity import is_name_key
from payload_fx.edits.lcs import Pair, Pairs, Run, longest_in_order
from payload_fx.paths.lookup import child, parts_of
from payload_fx.problems import Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, equal, token

_Items: TypeAlias = Sequence[Json] | JsonList
_Tokens: TypeAlias = tuple[list[int], list[int]]

_Fields: TypeAlias = dict[Segment, Hashable]
_FieldsOf: TypeAlias = Callable[[Json], _Fields]

_STEP = 10
"""The cost of adding, dropping or changing one item."""
_NEARLY_AS_CHEAP = 3
_LONGEST_STRETCH = 12
_MOST_STEPS = 4
_MOST_EFFORT = 2000
_MOST_COMPARISONS = 2000
"""Past this many pairs of old and new items, they are all in doubt without being compared."""
# Two or three items often differ in such a field by chance, and changing it is what agents are for.
_STATE_KEY = re.compile(r"status|state|stage|phase|priority|severity|level|type|kind|role", re.IGNORECASE)
_TEXT_KEYS = ("text", "task", "action", "description", "summary", "content", "body", "message", "question")
_PLAIN_WORD = re.compile(r"[a-z_-]++|[A-Z_]{2,}+")
_BEYOND_CHANCE = 5
"""This many items seldom all differ in a field by chance."""
_SEVERAL = 3
_LONG_TEXT = 40
_CLEAR_EVIDENCE = 5
"""A shift is believed when reading the list in place would need at least this many more changed fields."""


def _fields(item: Json, besides: Container[Segment] = ()) -> _Fields:
    if not isinstance(item, JsonMap | JsonList):
        return {"": token(item)}
    return {key: token(part) for key, part in parts_of(item) if key not in besides}


def _differences(old: Json, new: Json, besides: Container[Segment] = ()) -> int:
    before, after = _fields(old, besides), _fields(new, besides)
    return len({key for key, _ in before.items() ^ after.items()})


def shared_values(
    old: _Items, new: _Items, olds: Iterable[int], news: Iterable[int], fields: _FieldsOf = _fields
) -> Counter[Pair]:
    """For pairs of these items, how many field values they share that none of the others has."""

    def sole_holders(items: _Items, indices: Iterable[int]) -> dict[Hashable, int]:
        held = [(field, index) for index in indices for field in fields(items[index]).items()]
        counts = Counter(field for field, _ in held)
        return {f: index for f, index in held if counts[f] == 1}

    before, after = sole_holders(old, olds), sole_holders(new, news)
    return Counter((index, after[field]) for field, index in before.items() if field in after)


def _telling_texts(item: Json) -> _Fields:
    """The texts, in an item or in its objects, that say what it is rather than what state it is in."""
    texts: _Fields = {}
    for key, part in item.items() if isinstance(item, JsonMap) else ():
        if isinstance(part, JsonMap) and not _STATE_KEY.search(key):
            texts |= {f"{key}.{inner}": text for inner, text in _telling_texts(part).items()}
        elif isinstance(part, str) and (is_name_key(key) or key in _TEXT_KEYS or could_be_name(key, [part])):
            texts[key] = part
    return texts


def any_text_moved(old: _Items, new: _Items, olds: Sequence[int], news: Sequence[int]) -> bool:
    return len(news) > 1 and any(i != j for i, j in shared_values(old, new, olds, news, _telling_texts))


def any_value_moved(old: JsonList, new: JsonList, olds: Sequence[int], news: Sequence[int]) -> bool:
    """Whether an item, or a field's value, went from one of these positions and came at another."""
    if len(news) < 2 or not olds:
        return False
    if not {token(old[index]) for index in olds}.isdisjoint(token(new[index]) for index in news):
        return True
    return any(i != j for i, j in shared_values(old, new, olds, news))


def renumbered(old: _Items, new: _Items, pairs: Mapping[int, int], touched: Run, key: str | None) -> set[int]:
    """Items whose content came back under another item's id, which is under `key`, or its running number.

    Between items with ids, a state or an amount that changes places is an ordinary edit. There the content
    must hold a telling text, or have shifted along in several items while the list changed its length.
    """
    owners = {j: i for i, j in pairs.items()}
    numbering = {k for k in _fields(old[0]) if k == key or (_counts(k, old) and _counts(k, new))}

    def fits_better(i: int, j: int) -> bool:
        was, now = (i, pairs[i]) if i in pairs else (owners.get(j, i), j)
        return _differences(old[i], new[j], numbering) < _differences(old[was], new[now], numbering)

    def displaced(fields: _FieldsOf) -> Pairs:
        found = [pair for pair in shared_values(old, new, *touched, fields) if fits_better(*pair)]
        unique = shared_values(old, new, range(len(old)), range(len(new)), fields) if found else ()
        return [pair for pair in found if pair in unique]

    if not numbering:
        return set()
    values = displaced(_fields)
    has_shifted = len(old) != len(new) and len(owners.keys() & {j for _, j in values}) >= _SEVERAL
    found = displaced(_telling_texts) + (values if has_shifted or not key else [])
    return {index for i, j in found for index in (i, owners.get(j, i))}


def _counts(key: Segment, items: _Items) -> bool:
    """Whether a field only numbers the items: 0, 1, 2 or 1, 2, 3 or 10, 20, 30."""
    numberings = count(0), count(1), count(10, 10)
    return any(all(str(child(item, key)) == str(next(numbers)) for item in items) for numbers in numberings)


def repeats_last(old: JsonList, new: JsonList) -> bool:
    """Whether an appended item equals the old last one, which might then be either of the two."""
    return any(equal(old[-1], new[index]) for index in range(len(old), len(new)))


def back_under_new_id(key: str, old: _Items, new: _Items, olds: list[int], news: set[int]) -> list[int]:
    """The dropped items whose other content came back under a new id: all of them, or any that is telling."""
    rests = [frozenset(_fields(item, (key,)).items()) for item in old]
    come = {frozenset(_fields(new[index], (key,)).items()) for index in news}
    back = [index for index in olds if rests[index] in come]
    if len(back) == len(old) > 1:
        return back
    counts = Counter(rests)
    return [i for i in back if counts[rests[i]] == 1 and (len(rests[i]) > 1 or _holds_text(rests[i]))]


def _holds_text(fields: Iterable[tuple[Segment, Hashable]]) -> bool:
    return any(isinstance(value, str) for _, value in fields)


def could_be_name(key: str, values: Collection[Hashable]) -> bool:
    """Whether a unique field with some other key looks like a name, rather than a state or an amount."""
    if _STATE_KEY.search(key):
        return False
    texts = [value for value in values if isinstance(value, str) and any(map(str.isalpha, value))]
    is_wordy = len(texts) == len(values) and not all(map(_PLAIN_WORD.fullmatch, texts))
    return is_wordy or len(values) >= _BEYOND_CHANCE


def is_borne_out(key: str, old: _Items, new: _Items, pairs: Pairs) -> bool:
    """Whether the other fields agree that the items went where this field's values did."""
    displaced = [(i, j) for i, j in pairs if i != j and j < len(old)]
    followed = sum(_differences(old[i], new[j], (key,)) for i, j in displaced)
    in_place = sum(_differences(old[j], new[j], (key,)) for _, j in displaced)
    value = child(old[0], key)
    has_no_rival = len(_fields(old[0])) == 1 and " " not in str(value)
    if not displaced or followed < in_place:
        return True
    return isinstance(value, str) and not has_no_rival and (followed == in_place or len(old) != len(new))


def cheapest_readings(old: _Items, new: _Items, window: Run) -> list[dict[int, int]]:
    """Every way to pair the items of a short stretch that takes about as few steps as the best.

    A step adds, drops or moves an item, or changes a field. There are none if it takes too many steps to
    tell.
    """
    olds, news = window
    if max(len(olds), len(news)) > _LONGEST_STRETCH:
        return []
    before = [_fields(old[i]) for i in olds]
    choices = [
        [(i, cost) for i, was in zip(olds, before, strict=True) if (cost := _cost(was, now)) is not None]
        for now in (_fields(new[j]) for j in news)
    ]
    # The change of length takes some adds or drops for free. Any other add needs a drop as well.
    spare = max(0, len(news) - len(olds))
    least = [min([2 * _STEP, *(cost for _, cost in row)]) for row in choices]
    readings: list[dict[int, int]] = []
    effort = iter(range(_MOST_EFFORT))

    def search(pairs: Pairs, m: int, cost: int, bound: int) -> None:
        adds = m - len(pairs)
        rest = sorted(least[m:])[: max(0, len(news) - m - max(0, spare - adds))]
        moves = len(pairs) - len(longest_in_order(pairs))
        least_cost = cost + _STEP * (moves + 2 * max(0, adds - spare)) + sum(rest)
        if least_cost > bound or next(effort, None) is None:
            return
        if m == len(news):
            readings.append(dict(pairs))
            return
        taken = {i for i, _ in pairs}
        for i, price in choices[m]:
            if i not in taken:
                search([*pairs, (i, news[m])], m + 1, cost + price, bound)
        search(pairs, m + 1, cost, bound)

    for steps in range(_MOST_STEPS + 1):
        search([], 0, 0, _STEP * steps + _NEARLY_AS_CHEAP)
        if readings:
            break
    return readings


def _cost(before: _Fields, after: _Fields) -> int | None:
    """One step to change one field, and nearly two for most. To change all is to drop and add."""
    changed = len({key for key, _ in before.items() ^ after.items()})
    fields = len(before.keys() | after.keys())
    if changed <= 1:
        return changed * _STEP
    return None if changed == fields else _STEP + _STEP * (changed - 1) // (fields - 1)


def disputed(readings: Iterable[dict[int, int]], pairs: dict[int, int], window: Run) -> set[int]:
    """The items that a rival reading pairs otherwise. To take a changed item for a new one is no rival."""
    rivals = [reading for reading in readings if not reading.items() <= pairs.items()]
    return {i for reading in rivals for i in window.olds if reading.get(i) != pairs.get(i)}


def share_a_value(old: Json, new: Json) -> bool:
    return not _fields(old).items().isdisjoint(_fields(new).items())


def changed_in_place(old: _Items, new: _Items, pairs: Pairs, added: list[int], may_be_new: bool) -> set[int]:
    """Changed items that are more like another new item than like the one they are paired with.

    With `may_be_new`, so are those that keep nothing of what they held.
    """
    partners = dict(pairs)
    kept = {i: len(_fields(old[i]).items() & _fields(new[j]).items()) for i, j in pairs}
    votes = shared_values(old, new, partners, [*partners.values(), *added])
    crossed = {i for (i, j), shared in votes.items() if j != partners[i] and shared > kept[i]}
    # In a list that kept its shape, one chance likeness is common, and only two suggest a reordering.
    unsure = crossed if len(crossed) > 1 or added else set()
    return unsure | {
        i for i in partners if (may_be_new or added) and not kept[i] and len(_fields(old[i])) > 1
    }


def shifted(
    old: _Items, new: _Items, tokens: _Tokens, pairs: Pairs, moved: Pairs, linked: Mapping[int, int]
) -> set[int]:
    """Items that seem to have moved or shifted, where changing them in place would give the same list."""
    dropped = set(range(len(old))).difference(i for i, _ in pairs)
    added = set(range(len(new))).difference(j for _, j in pairs)
    if not (moved or (dropped and added)):
        return set()
    counts = Counter(tokens[0])
    is_reordering = len(old) > 2 and not (dropped or added)

    def is_its_own_name(index: int) -> bool:
        is_number = isinstance(old[index], int | float) and not isinstance(old[index], bool)
        is_unique = counts[tokens[0][index]] == 1
        return is_unique and (isinstance(old[index], str) or (is_number and is_reordering))

    displaced = [(i, j) for i, j in pairs if i != j and i not in linked and not is_its_own_name(i)]
    neighbours = [(i, i - 1 if j < i else i + 1) for i, j in displaced]
    evidence = sum(_differences(old[i], old[other]) for i, other in neighbours if other < len(old))
    unsure = {i for i in dropped if _may_be_among(old[i], new, added, len(dropped))}
    if displaced and (evidence < _CLEAR_EVIDENCE or 2 * evidence < 3 * len(displaced)):
        reach = [index for pair in displaced for index in pair]
        unsure |= {i for i in range(min(reach), min(max(reach) + 1, len(old))) if i not in linked}
    return unsure


def _may_be_among(item: Json, new: _Items, added: Collection[int], dropped: int) -> bool:
    """Whether a dropped item could be one of the added ones, moved and changed."""
    if not (added and isinstance(item, JsonMap | JsonList)):
        return False
    most = (len(item) + 1) // 2
    return dropped * len(added) > _MOST_COMPARISONS or any(_differences(item, new[j]) <= most for j in added)


def among_twins(tokens: _Tokens, staying: Pairs, moved: Pairs, linked: Container[int]) -> set[int]:
    """Equal items of which only some were dropped, added or moved, so that it could have been any of them."""
    old, new = tokens
    moved_tokens, counts = {old[i] for i, _ in moved}, Counter(old) | Counter(new)
    unsure = {i for i, number in enumerate(old) if number in moved_tokens and counts[number] > 1}
    bounds = [(-1, -1), *staying, (len(old), len(new))]
    for position, ((i0, j0), (i1, j1)) in enumerate(pairwise(bounds)):
        if i1 - i0 == j1 - j0 == 1:
            continue
        for side in range(position - 1, -1, -1), range(position, len(staying)):
            around = {*old[i0 + 1 : i1], *new[j0 + 1 : j1]}
            for i in _twins_along((staying[n] for n in side), tokens, around, linked):
                was_known = i in unsure
                unsure.update([i] if was_known else [i, *range(i0 + 1, i1)] if i0 + 1 not in unsure else [i])
                if was_known:
                    break
    return unsure


def _twins_along(
    pairs: Iterable[Pair], tokens: _Tokens, around: set[int], linked: Container[int]
) -> Iterator[int]:
    """The neighbours of a gap that it could slide past. A changed item does not stop the search."""
    for i, j in pairs:
        old, new = tokens[0][i], tokens[1][j]
        if i in linked or (old == new and old not in around):
            return
        if old in around or new in around:
            yield i
        around |= {old, new}


def relabelled(old: _Items, new: _Items, runs: Iterable[Run], id_key: str | None) -> Iterator[int]:
    """Items that stand where one with another name stood, or that lost their id and changed as well."""
    for olds, news in runs:
        pairs = zip(olds, news, strict=False)
        only_lost_id = id_key and not any(_differences(old[i], new[j], (id_key,)) for i, j in pairs)
        if len(olds) != len(news) or not only_lost_id:
            yield from olds


def are_strangers(old: _Items, new: _Items, run: Run, name_keys: Container[str]) -> bool:
    """Whether no new item of a run could be an old one under a new name."""

    def resembles(before: Json, after: Json) -> bool:
        others = [(part, child(after, key)) for key, part in parts_of(before) if key not in name_keys]
        # A long text or a container that differs may well be the same one, rewritten.
        alike = sum(equal(was, now) or (now is not ABSENT and _is_long(was)) for was, now in others)
        return not others or 2 * alike > len(others)

    is_few = len(run.olds) * len(run.news) <= _MOST_COMPARISONS
    return is_few and not any(resembles(old[i], new[j]) for i, j in product(*run))


def _is_long(value: Json) -> bool:
    return isinstance(value, JsonMap | JsonList) or (isinstance(value, str) and len(value) > _LONG_TEXT)
