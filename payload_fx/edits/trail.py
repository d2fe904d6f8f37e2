"""Where the places of one version of a payload are in a later one.

Where the edits between the two are known, a `Trail` follows each list item through them exactly. Where only
the two versions are known, or a list was replaced whole, its items are recognised by `align`.
"""

from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise

from payload_fx.edits.edit import Edit, EditTree, arrange, moved_from
from payload_fx.edits.following import Following, Shifted, Trace
from payload_fx.edits.identity import IdentityKeys, find_identity, identity_of
from payload_fx.edits.order import Order
from payload_fx.paths.lookup import child
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Json, JsonList, Slot, equal
from payload_fx.values.containers import EMPTY_LIST


class Trail:
    """What a series of batches of edits has done to one place, and to the places inside it."""

    __slots__ = ("deleted", "order", "parts", "since")

    def __init__(self, since: Slot = ABSENT) -> None:
        self._restart(since)

    def _restart(self, since: Slot) -> None:
        self.since = since
        """The value that the known edits start from. `ABSENT` if they start where its holder's do."""
        self.order = Order()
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
        for segment, branch in tree.children.items():
            source = self.order.source(segment) if isinstance(segment, int) else segment
            if source is not None and (isinstance(segment, str) or branch.moves or not branch.leaves):
                self.parts.setdefault(source, Trail())._extend(branch, number, reverts)
        arriving: dict[int, list[int | None]] = {}
        for target, edit in tree.arrivals:
            index = moved_from(edit)
            source = self._restored(edit.after, reverts) if index is None else self.order.source(index)
            arriving.setdefault(target, []).append(source)
        for index in leaving:
            if (own := tree.children[index].own) is not None and own.op == "delete":
                self.deleted.setdefault(number, []).append((self.order.source(index), own.before))
        if leaving or arriving:
            self.order.change(set(leaving), arriving)

    def _restored(self, item: Slot, reverts: int | None) -> int | None:
        deleted = [] if reverts is None else self.deleted.get(reverts, [])
        position = next((n for n, (_, was) in enumerate(deleted) if equal(was, item)), None)
        return None if position is None else deleted.pop(position)[0]

    def positions(self, length: int) -> dict[int, int]:
        """The index that each item of the starting list has now, if it is still there."""
        return {old + n: new + n for old, new, count in self.order.spans(length) for n in range(count)}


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
        if not trail.order.is_changed and len(since) == len(new):
            return first if since is new else Following(old, new, first._found, first._doubted)
        if self._shifted is not None:
            return self._shifted
        traces = self._through_edits | {i: Trace(now) for i, now in self._added_again.items()}
        found = {i: now for i, (now, how) in traces.items() if now is not None and how != "in_its_place"}
        doubted = {i: trace for i, trace in traces.items() if trace.certainty != "sure"}
        return Following(old, new, found, doubted)

    @cached_property
    def _shifted(self) -> Shifted | None:
        """`None` unless the whole way is known, and no item has been moved, or deleted and added again."""
        old = _as_list(self.old)
        if old is not _as_list(self._since):
            return None
        spans = self._trail.order.spans(len(old))
        if any(a.old > b.old for a, b in pairwise(spans)):
            return None
        shifted = Shifted(old, _as_list(self.new), spans, self._trail.parts)
        return None if shifted.may_have_added_again(self._keys(self.at)) else shifted

    @cached_property
    def _through_edits(self) -> dict[int, Trace]:
        positions = self._trail.positions(len(_as_list(self._since)))
        traces = map(self._before_edits.trace, range(len(_as_list(self.old))))
        return {i: Trace(at if at is None else positions.get(at), how) for i, (at, how) in enumerate(traces)}

    @cached_property
    def _added_again(self) -> dict[int, int]:
        """An item that the edits deleted, and added again under its id, is the same item."""
        old = _as_list(self.old)
        if not self._trail.deleted or self._shifted is not None:
            return {}
        if (identity := find_identity(old, self._keys(self.at))) is None:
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
