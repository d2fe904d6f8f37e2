"""Where the places of one version of a payload are in a later one.

Where the edits between the two are known, a `Trail` follows each list item through them exactly. Where only
the two versions are known, or a list was replaced whole, its items are recognised by `align`.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Literal, NamedTuple, TypeAlias

from payload_fx.edits.align import Alignment, align, from_pairs, in_place
from payload_fx.edits.edit import Edit, EditTree, arrange, moved_from
from payload_fx.edits.identity import IdentityKeys, find_identity, identity_of
from payload_fx.edits.lcs import longest_in_order
from payload_fx.paths.lookup import child
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, differing_indices, equal, token
from payload_fx.values.containers import EMPTY_LIST


class Trail:
    """What a series of batches of edits has done to one place, and to the places inside it."""

    __slots__ = ("deleted", "next_index", "order", "parts", "since")

    def __init__(self, since: Slot = ABSENT) -> None:
        self._restart(since)

    def _restart(self, since: Slot) -> None:
        self.since = since
        """The value that the known edits start from. `ABSENT` if they start where its holder's do."""
        self.order: list[int | None] = []
        """For a list, the starting index of each item that it now begins with. `None` is a new item."""
        self.next_index = 0
        """The starting index of the item after those. From there on, none has been touched."""
        self.parts: dict[Segment, Trail] = {}
        self.deleted: dict[int, list[tuple[int | None, Slot]]] = {}

    def extend(self, edits: Iterable[Edit], number: int = 0, reverts: int | None = None) -> None:
        """Add the next batch. An item that a revert brings back is the one that was deleted."""
        self._extend(arrange(edits), number, reverts)

    def _extend(self, tree: EditTree, number: int, reverts: int | None) -> None:
        if tree.own is not None:
            self._restart(None if tree.own.after is ABSENT else tree.own.after)
            return
        leaving = sorted(i for i, branch in tree.children.items() if isinstance(i, int) and branch.leaves)
        self._reach(max([0, *(index + 1 for index in leaving), *(target for target, _ in tree.arrivals)]))
        for segment, branch in tree.children.items():
            source = self._source(segment) if isinstance(segment, int) else segment
            if source is not None and (isinstance(segment, str) or branch.moves or not branch.leaves):
                self.parts.setdefault(source, Trail())._extend(branch, number, reverts)
        arriving: dict[int, list[int | None]] = {}
        for target, edit in tree.arrivals:
            index = moved_from(edit)
            source = self._restored(edit.after, reverts) if index is None else self.order[index]
            arriving.setdefault(target, []).append(source)
        for index in leaving:
            if (own := tree.children[index].own) is not None and own.op == "delete":
                self.deleted.setdefault(number, []).append((self.order[index], own.before))
        gone = set(leaving)
        for index in sorted(gone | arriving.keys(), reverse=True):
            self.order[index : index + (index in gone)] = arriving.get(index, ())

    def _reach(self, length: int) -> None:
        missing = max(0, length - len(self.order))
        self.order += range(self.next_index, self.next_index + missing)
        self.next_index += missing

    def _source(self, index: int) -> int | None:
        return self.order[index] if index < len(self.order) else self.next_index + index - len(self.order)

    def _restored(self, item: Slot, reverts: int | None) -> int | None:
        deleted = [] if reverts is None else self.deleted.get(reverts, [])
        position = next((n for n, (_, was) in enumerate(deleted) if equal(was, item)), None)
        return None if position is None else deleted.pop(position)[0]

    def positions(self, length: int) -> dict[int, int]:
        """The index that each item of the starting list has now, if it is still there."""
        sources = (*self.order, *range(self.next_index, length))
        return {source: index for index, source in enumerate(sources) if source is not None}

    @property
    def kept_positions(self) -> bool:
        """Whether no item has shifted, though some may have been appended."""
        return self.order[: self.next_index] == list(range(self.next_index))


Certainty: TypeAlias = Literal["sure", "in_its_place", "unsure"]
"""`in_its_place` is an item that stands where the old one stood, and has nothing in common with it."""


class Trace(NamedTuple):
    now: int | None
    """Where the item is, or `None` if it is gone."""
    certainty: Certainty = "sure"


class Following:
    """Where the items of one list are now. `found` is `None` when every item has kept its position."""

    def __init__(
        self, old: JsonList, new: JsonList, found: dict[int, int] | None, doubted: dict[int, Trace]
    ) -> None:
        self._old, self._new, self._found, self._doubted = old, new, found, doubted
        pairs = sorted((found or {}).items(), key=itemgetter(1))
        self._staying = longest_in_order(pairs)
        self._taken = {now for _, now in pairs}
        self._added: dict[int, tuple[Json, ...]] = {}
        self.moved = {index for index, _ in set(pairs).difference(self._staying)}
        """The old indices of the items that others have moved."""

    @classmethod
    def by_content(cls, old: JsonList, new: JsonList, keys: Sequence[str]) -> "Following":
        alignment = align(old, new, keys)
        unlabelled = ((i, j) for i, j in alignment.changed if i not in alignment.labelled)
        strangers = {i for i, j in unlabelled if not _kept_part(old[i], new[j])}
        is_in_place = not alignment.dropped and all(a == (len(old), a.new, None) for a in alignment.arrivals)
        found = None
        if not is_in_place or (strangers and alignment.arrivals):
            found = {i: j for i, j in alignment.pairs(len(old)) if i not in strangers}
        following = cls(old, new, found, {})
        for index in {*strangers, *alignment.dropped} - alignment.labelled:
            if len(old) == len(new) and index not in following._taken:
                following._doubted[index] = Trace(index, "in_its_place")
            elif following.added_before(index):
                following._doubted[index] = Trace(None, "unsure")
        for index in alignment.unsure:
            following._doubted[index] = Trace(following.trace(index).now, "unsure")
        return following

    def trace(self, index: int) -> Trace:
        return self._doubted.get(index) or Trace(index if self._found is None else self._found.get(index))

    def is_new(self, index: int) -> bool:
        return index >= len(self._old) if self._found is None else index not in self._taken

    def gap(self, target: int) -> int | None:
        """The index that now means "before this old index", or `None` if that lies among items in doubt."""
        if target == len(self._old):
            return len(self._new)
        if target and self.trace(target - 1).certainty == self.trace(target).certainty == "unsure":
            return None
        now = self.trace(target).now
        if now is not None and target not in self.moved:
            return now
        was_overwritten = now is None and len(self._old) == len(self._new) and target not in self._taken
        return target if was_overwritten else self._next_staying(target)

    def added_before(self, target: int) -> tuple[Json, ...]:
        """The items that others have put into the gap around an old index."""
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

    def alignment(self) -> Alignment:
        if self._found is None:
            return in_place(self._old, self._new, differing_indices(self._old, self._new))
        return from_pairs(list(self._old), list(self._new), [*self._found.items()])


def _kept_part(old: Json, new: Json) -> bool:
    if isinstance(old, JsonMap) and isinstance(new, JsonMap):
        return not old or any(equal(value, new.get(key, ABSENT)) for key, value in old.items())
    if isinstance(old, JsonList) and isinstance(new, JsonList):
        return not old or not set(map(token, old)).isdisjoint(map(token, new))
    return False


class Versions:
    """One place in an old payload and in the current one. `at` is its position in the current one."""

    def __init__(
        self, old: Slot, new: Slot, at: Location, trail: Trail, since: Slot, keys: IdentityKeys
    ) -> None:
        self.old, self.new, self.at = old, new, at
        self._trail, self._keys = trail, keys
        self._since = since if trail.since is ABSENT else trail.since
        """What was here when the known edits began. If it is not `old`, the way there is not known."""
        self._parts: dict[Segment, Versions] = {}

    @classmethod
    def of(cls, old: Json, new: Json, keys: IdentityKeys, trail: Trail | None = None) -> "Versions":
        return cls(old, new, (), trail or Trail(new), old, keys)

    @property
    def is_known(self) -> bool:
        """Whether some of the way from the old value to the new one is known as edits."""
        return self._since is not self.new or self._since is self.old

    def part(self, segment: Segment) -> "Versions":
        """A member, or an item by its old index. It is `ABSENT` now if it is gone."""
        if segment not in self._parts:
            start: Segment | None = segment
            now: Segment | None = segment
            if isinstance(segment, int):
                start, now = self._before_edits.trace(segment).now, self.items.trace(segment).now
            trail = self._trail.parts.get(start, Trail()) if start is not None else Trail()
            new = ABSENT if now is None else child(self.new, now)
            if start is None or (isinstance(segment, int) and segment in self._added_again):
                trail = Trail(new)
            since = ABSENT if start is None else child(self._since, start)
            at = (*self.at, segment if now is None else now)
            self._parts[segment] = Versions(child(self.old, segment), new, at, trail, since, self._keys)
        return self._parts[segment]

    def find(self, at: Location) -> "Versions | None":
        """A place inside, by its old position, unless a list item on the way cannot be followed."""
        place = self
        for segment in at:
            if isinstance(segment, int) and place.items.trace(segment).certainty == "unsure":
                return None
            place = place.part(segment)
        return place

    @cached_property
    def _before_edits(self) -> Following:
        old, since = _as_list(self.old), _as_list(self._since)
        if old is since:
            return Following(old, since, None, {})
        return Following.by_content(old, since, self._keys(self.at))

    @cached_property
    def items(self) -> Following:
        first, trail = self._before_edits, self._trail
        old, since, new = _as_list(self.old), _as_list(self._since), _as_list(self.new)
        if not trail.order and len(since) == len(new):
            return first if since is new else Following(old, new, first._found, first._doubted)
        if old is since and trail.next_index == len(old) and trail.kept_positions:
            return Following(old, new, None, {})
        traces = self._through_edits | {i: Trace(now) for i, now in self._added_again.items()}
        found = {i: now for i, (now, how) in traces.items() if now is not None and how != "in_its_place"}
        doubted = {i: trace for i, trace in traces.items() if trace.certainty != "sure"}
        return Following(old, new, found, doubted)

    @cached_property
    def _through_edits(self) -> dict[int, Trace]:
        positions = self._trail.positions(len(_as_list(self._since)))
        traces = map(self._before_edits.trace, range(len(_as_list(self.old))))
        return {i: Trace(at if at is None else positions.get(at), how) for i, (at, how) in enumerate(traces)}

    @cached_property
    def _added_again(self) -> dict[int, int]:
        """An item that the edits deleted, and added again under its id, is the same item."""
        old = _as_list(self.old)
        if not self._trail.deleted or (identity := find_identity(old, self._keys(self.at))) is None:
            return {}
        key, indices = identity
        taken = {trace.now for trace in self._through_edits.values()}
        added = {identity_of(item, key): n for n, item in enumerate(_as_list(self.new)) if n not in taken}
        gone = {name: i for name, i in indices.items() if self._through_edits[i].now is None}
        return {gone[name]: added[name] for name in gone.keys() & added.keys()}

    def newcomer_like(self, item: Slot) -> Slot:
        """The item with the same id that others have added to this list, if they have."""
        key, indices = self._identity
        index = indices.get(identity_of(item, key))
        return child(self.new, index) if index is not None and self.items.is_new(index) else ABSENT

    @cached_property
    def _identity(self) -> tuple[str, dict[Hashable, int]]:
        return find_identity(_as_list(self.new), self._keys(self.at)) or ("", {})


def _as_list(value: Slot) -> JsonList:
    return value if isinstance(value, JsonList) else EMPTY_LIST
