"""Which item of a new list is which item of the old one, when only the two lists are known.

This is the one answer that reading a reply, diffing, rebasing and reverting share. Items are matched by id,
then by name, then by equal content, and the rest by position. The result is the likeliest reading, together
with the items for which another reading would fit as well (see `doubts.py`). Callers for whom the choice
matters turn such an edit away, and the others need not care.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Literal, NamedTuple, TypeAlias

from attrs import evolve, frozen

from payload_fx.edits import doubts, lcs
from payload_fx.edits.identity import find_identity, holders_by, index_by, is_name_key, keeps_identity
from payload_fx.edits.lcs import CONTEXT, Pair, Pairs, Run, longest_in_order, match_equal
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, differing_indices, dumps, equal, token

Oddity: TypeAlias = Literal["id_retyped", "id_renumbered"]


class Arrival(NamedTuple):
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
    unsure: frozenset[int] = frozenset()
    """The old items for which another reading would fit as well."""
    labelled: frozenset[int] = frozenset()
    """The changed and dropped items that an id or a name accounts for."""
    oddities: frozenset[Oddity] = frozenset()
    replacement: "Alignment | None" = None
    """The reading in which items that came back with a new name and little else the same are new items."""

    def pairs(self, old_length: int) -> Pairs:
        """Every old item that is in the new list, with its new index."""
        gone = {*self.dropped, *(arrival.old for arrival in self.arrivals)}
        sources: list[int | None] = [index for index in range(old_length) if index not in gone]
        arrived = {arrival.new: arrival.old for arrival in self.arrivals}
        staying = iter(sources)
        sources = [arrived[n] if n in arrived else next(staying) for n in range(len(sources) + len(arrived))]
        return [(old, new) for new, old in enumerate(sources) if old is not None]


def align(old: JsonList, new: JsonList, keys: Sequence[str]) -> Alignment:
    return align_in_place(old, new, keys) or align_whole(old, new, keys)


def align_in_place(old: JsonList, new: JsonList, keys: Sequence[str]) -> Alignment | None:
    """The alignment, if the changed and appended items alone show that every item kept its position."""
    if len(new) < len(old):
        return None
    differing, appended = differing_indices(old, new), range(len(old), len(new))
    reach = 2 * CONTEXT
    near = sorted({n for i in differing for n in range(max(i - reach, 0), min(i + reach + 1, len(old)))})
    # Only all the items could prove a key to be the identity. The ones near a change show enough.
    key = next((key for key in keys if index_by(map(old.__getitem__, near), key)), None)
    # Under its id an item may take a new name, unless there is another item that it could have it from.
    may_rename = key is not None and len(differing) + len(appended) == 1
    for index in differing:
        item = old[index]
        names = filter(is_name_key, item) if isinstance(item, JsonMap) and not may_rename else ()
        if not keeps_identity(item, new[index], (*keys, *names)):
            return None
    news = [*differing, *appended]
    if appended and old and doubts.repeats_last(old, new):
        return None
    may_have_shifted = appended and len(differing) > 1 and doubts.any_value_moved(old, new, differing, news)
    if may_have_shifted or (differing and doubts.any_text_moved(old, new, differing, news)):
        return None
    if key is not None:
        is_clear = index_by((new[index] for index in news), key) is not None
    else:
        is_crowded = any(j - i <= 2 * CONTEXT for i, j in pairwise([*differing, *appended[:1]]))
        is_clear = not (is_crowded or doubts.any_value_moved(old, new, differing, news))
    return in_place(old, new, differing, differing if key is not None else ()) if is_clear else None


def in_place(old: JsonList, new: JsonList, differing: list[int], labelled: Iterable[int] = ()) -> Alignment:
    arrivals = [Arrival(len(old), index) for index in range(len(old), len(new))]
    return Alignment([(index, index) for index in differing], (), arrivals, labelled=frozenset(labelled))


def align_whole(old: JsonList, new: JsonList, keys: Sequence[str]) -> Alignment:
    return _Matcher(old, new, keys).alignment()


def from_pairs(old: list[Json], new: list[Json], pairs: Pairs, staying: Pairs | None = None) -> Alignment:
    """`staying` are the pairs that count as not moved: by default, as many as can be."""
    if staying is None:
        staying = longest_in_order(sorted(pairs, key=itemgetter(1)))
    sources = {j: i for i, j in pairs}
    arrivals = [
        Arrival(target, j, sources.get(j))
        for (_, after), (target, until) in pairwise([(-1, -1), *staying, (len(old), len(new))])
        for j in range(after + 1, until)
    ]
    changed = sorted((i, j) for i, j in pairs if not equal(old[i], new[j]))
    return Alignment(changed, sorted(set(range(len(old))).difference(sources.values())), arrivals)


class _Matcher:
    """One alignment that reads every item."""

    def __init__(self, old: JsonList, new: JsonList, keys: Sequence[str]) -> None:
        self._list, self._keys = old, keys
        self._old, self._new = list(old), list(new)
        self._links: dict[int, int] = {}
        """The pairs that an id or a name vouches for."""
        self._fresh: set[int] = set()
        """The new items that have an id of their own, and so are none of the old ones."""
        self._repeated: set[int] = set()
        """The old items whose id several new ones have."""
        self._id_key: str | None = None
        self._name_keys: list[str] = []
        self._unsure: set[int] = set()
        self._oddities: set[Oddity] = set()

    @cached_property
    def _unique(self) -> dict[str, dict[Hashable, int]]:
        """For each other key that every item holds with a distinct scalar, the items' indices by it."""
        keys = self._old[0] if self._old and isinstance(self._old[0], JsonMap) else ()
        return {key: found for key in keys if key != self._id_key and (found := index_by(self._old, key))}

    def alignment(self) -> Alignment:
        self._link_ids()
        self._link_names()
        if len(self._links) + len(self._fresh) < len(self._new) and len(self._links) < len(self._old):
            return self._by_content()
        found = from_pairs(self._old, self._new, [*self._links.items()])
        return self._finished(found, [*self._links, *found.dropped])

    def _finished(self, found: Alignment, labelled: Iterable[int]) -> Alignment:
        if found.changed:
            added = [j for _, j, source in found.arrivals if source is None]
            touched = Run([*dict(found.changed), *found.dropped], [*dict(found.changed).values(), *added])
            pairs = dict(found.pairs(len(self._old)))
            self._doubt_ids(doubts.renumbered(self._old, self._new, pairs, touched, self._id_key))
        unsure, oddities = frozenset(self._unsure), frozenset(self._oddities)
        return evolve(found, unsure=unsure, labelled=frozenset(labelled) - unsure, oddities=oddities)

    def _link_ids(self) -> None:
        if (identity := find_identity(self._list, self._keys)) is None:
            return
        self._id_key, indices = key, _ = identity
        holders = holders_by(self._new, key)
        lost = {_id_as_text(self._old[i], key): i for name, i in indices.items() if name not in holders}
        for name, (first, *more) in holders.items():
            if name is ABSENT or more:
                self._repeated.update([indices[name]] if name in indices else [])
                continue
            if name in indices:
                self._links[indices[name]] = first
            elif (index := lost.pop(_id_as_text(self._new[first], key), None)) is not None:
                self._links[index] = first
                self._oddities.add("id_retyped")
            else:
                self._fresh.add(first)
        back = lost and doubts.back_under_new_id(key, self._old, self._new, [*lost.values()], self._fresh)
        if back:
            # A new id makes a new item. Only when no id is left is that reason enough to doubt it.
            self._oddities.add("id_renumbered")
            self._unsure.update(back if len(back) == len(self._old) > 1 else ())

    def _doubt_ids(self, items: Collection[int]) -> None:
        self._unsure.update(items)
        if items and self._id_key:
            self._oddities.add("id_renumbered")

    def _link_names(self) -> None:
        self._name_keys = [*filter(is_name_key, self._unique)] or [*filter(self._reads_as_name, self._unique)]
        claims = {pair for key in self._name_keys for pair in self._pairs_by(key)}
        olds, news = Counter(i for i, _ in claims), Counter(j for _, j in claims)
        owners = {j: i for i, j in self._links.items()}
        is_declared = any(map(is_name_key, self._name_keys))
        for i, j in claims:
            if self._links.get(i) == j:
                continue
            if i in self._links or j in owners or j in self._fresh:
                # An id outranks a field that only looks like a name. A real name puts it in doubt.
                self._doubt_ids([i, owners.get(j, i)] if is_declared else [])
            elif olds[i] == news[j] == 1:
                self._links[i] = j
            else:
                self._unsure.add(i)

    def _pairs_by(self, key: str) -> Pairs:
        indices = self._unique[key]
        holders = holders_by(self._new, key).items()
        return [(indices[name], found[0]) for name, found in holders if len(found) == 1 and name in indices]

    def _reads_as_name(self, key: str) -> bool:
        values = self._unique[key]
        old, new = self._old, self._new
        return doubts.could_be_name(key, values) and doubts.is_borne_out(key, old, new, self._pairs_by(key))

    def _tokens(self) -> tuple[list[int], list[int]]:
        """Small integers that are equal for equal items, and for the two sides of a link."""
        numbers: dict[Hashable, int] = {}
        own = {j: -1 - i for i, j in self._links.items()} | {j: -1 - len(self._old) - j for j in self._fresh}

        def number(item: Json) -> int:
            return numbers.setdefault(token(item), len(numbers))

        old = [-1 - i if i in self._links else number(item) for i, item in enumerate(self._old)]
        return old, [own.get(j) or number(item) for j, item in enumerate(self._new)]

    def _by_content(self) -> Alignment:
        old, new = self._old, self._new
        tokens = self._tokens()
        anchors, moved = match_equal(*tokens)
        labels = [self._id_key] if self._id_key else [*filter(is_name_key, self._name_keys)]
        readings = [] if labels else self._readings(anchors, moved)
        settled = self._settled((some for _, some in readings), self._runs(anchors, moved))
        anchors = sorted([*anchors, *settled])
        runs = self._runs(anchors, moved)
        staying = sorted([*anchors, *(pair for run in runs for pair in zip(*run, strict=False))])
        found = from_pairs(old, new, [*staying, *moved], staying)
        added = [j for _, j, source in found.arrivals if source is None and j not in self._fresh]
        self._unsure |= doubts.among_twins(tokens, staying, moved, self._links)
        if labels:
            return self._labelled(found, labels, runs, added)
        pairs = dict([*staying, *moved])
        changed = [(i, j) for i, j in found.changed if i not in self._links]
        for window, some in readings:
            self._unsure.update(i for i in doubts.disputed(some, pairs, window) if i not in self._links)
        self._unsure |= {i for olds, news in runs if 0 < len(news) != len(olds) for i in olds}
        may_be_new = bool(self._name_keys or moved or found.dropped)
        self._unsure |= doubts.changed_in_place(old, new, changed, added, may_be_new)
        self._unsure |= doubts.shifted(old, new, tokens, [*pairs.items()], moved, self._links)
        return self._finished(found, self._links)

    def _labelled(self, found: Alignment, labels: list[str], runs: list[Run], added: list[int]) -> Alignment:
        """In a list with ids or names, an item that is paired without one is in doubt."""
        old, new = self._old, self._new
        runs = [run for run in runs if run.olds and run.news]
        strangers = {i for run in runs if doubts.are_strangers(old, new, run, labels) for i in run.olds}
        replaced = strangers - self._unsure
        self._unsure.update(doubts.relabelled(old, new, runs, self._id_key))
        self._unsure.update(self._repeated.intersection(found.dropped))
        if self._id_key and not doubts.are_strangers(old, new, Run([*found.dropped], added), labels):
            self._unsure.update(found.dropped)
        found = self._finished(found, [*self._links, *found.dropped])
        if not replaced or self._id_key:
            return found
        other = from_pairs(old, new, [(i, j) for i, j in found.pairs(len(old)) if i not in replaced])
        return evolve(found, replacement=evolve(other, unsure=found.unsure - replaced))

    def _runs(self, anchors: Pairs, moved: Pairs) -> list[Run]:
        runs = lcs.runs_between(anchors, moved, len(self._old), len(self._new))
        return [Run(olds, [j for j in news if j not in self._fresh]) for olds, news in runs]

    def _readings(self, anchors: Pairs, moved: Pairs) -> list[tuple[Run, list[dict[int, int]]]]:
        """The cheapest readings of each stretch that has changed. A list of texts has only one: theirs."""
        stretches = lcs.windows(anchors, moved, len(self._old), len(self._new))
        stretches = (run for run in stretches if not all(isinstance(self._old[i], str) for i in run.olds))
        return [(run, doubts.cheapest_readings(self._old, self._new, run)) for run in stretches]

    def _settled(self, readings: Iterable[list[dict[int, int]]], runs: Iterable[Run]) -> Iterator[Pair]:
        """Where a run changed length, the pairs of like items on which all the cheapest readings agree."""
        firsts = ((i, j, some) for some in readings if some for i, j in some[0].items())
        agreed = {i: j for i, j, some in firsts if all(reading.get(i) == j for reading in some)}
        for olds, news in runs:
            pairs = [(i, agreed[i]) for i in olds if len(olds) != len(news) and agreed.get(i) in news]
            in_order = longest_in_order(sorted(pairs, key=itemgetter(1)))
            yield from ((i, j) for i, j in in_order if doubts.share_a_value(self._old[i], self._new[j]))


def _id_as_text(item: Json, key: str) -> str:
    value = item[key] if isinstance(item, JsonMap) else None
    return value if isinstance(value, str) else dumps(value)
