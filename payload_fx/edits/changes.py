"""A payload before and after some edits, side by side, for a walk that visits only what differs.

It pairs each old list item with what became of it, so that the walk finds the same differences whichever
edits made them: an item that is deleted and added again under its id is one item, and an item whose id is
overwritten is two.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property

from payload_fx.edits.edit import Edit, EditTree, Shift, arrange
from payload_fx.edits.identity import IdentityKeys, identity_of
from payload_fx.edits.patch import diff
from payload_fx.paths.lookup import child, parts_of
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, equal

_UNTOUCHED = EditTree()


class Change:
    """One place. `at` is its position before the edits, or for a new item the index that it went before."""

    def __init__(
        self,
        at: Location,
        old: Slot,
        new: Slot,
        tree: EditTree | None,
        causes: tuple[Edit, ...],
        keys: IdentityKeys,
    ) -> None:
        """`tree` holds the edits inside. Without it, `causes` are behind every difference."""
        self.at, self.old, self.new, self._keys = at, old, new, keys
        if tree is not None and tree.own is not None:
            causes, tree = (*causes, *tree.edits()), None
        self._tree, self._causes = tree, causes

    @classmethod
    def of(cls, old: Slot, new: Slot, edits: Iterable[Edit], keys: IdentityKeys) -> "Change":
        return cls((), old, new, arrange(edits), (), keys)

    @property
    def edits(self) -> tuple[Edit, ...]:
        """Those that are behind what happened here."""
        return self._causes if self._tree is None else tuple(self._tree.edits())

    @property
    def was_there(self) -> bool:
        return self.old is not ABSENT

    @property
    def is_touched(self) -> bool:
        return self._tree is not _UNTOUCHED

    @property
    def is_rewritten(self) -> bool:
        """It was written anew, by itself or with what holds it, whether or not it differs."""
        return self._tree is None

    @property
    def differs(self) -> bool:
        return not equal(self.old, self.new)

    @property
    def is_reordered(self) -> bool:
        return any(edit.op == "move" for _, edit in self._guide.arrivals)

    def member(self, key: str) -> "Change":
        return self._part(key, child(self.old, key), child(self.new, key), self._guide.children.get(key))

    def item_at(self, index: int) -> "Change":
        """One position of a list, whichever item it holds."""
        old, new, guide = child(self.old, index), child(self.new, index), self._guide
        shifting = [edit for _, edit in guide.arrivals]
        shifting += (item.own for item in guide.children.values() if item.own and item.leaves)
        if self._tree is None or not shifting:
            return self._part(index, old, new, guide.children.get(index))
        shift = Shift.of(guide)
        if shift.new_index(index) == index:
            return self._part(index, old, new, guide.children.get(index))
        inside = (
            () if index in shift.arrived else guide.children.get(shift.old_index(index), _UNTOUCHED).edits()
        )
        return Change((*self.at, index), old, new, None, (*shifting, *inside), self._keys)

    def parts(self, *, every: bool = False) -> Iterator[tuple[Segment, "Change"]]:
        """The members and items that an edit touches, or every one. An item's segment is only its kind."""
        if type(self.old) is type(self.new) is JsonList:
            yield from ((item.at[-1], item) for item in self._items)
            yield from self._untouched_items() if every else ()
        elif type(self.old) is type(self.new) is JsonMap:
            keys = [*self._guide.children, *(self.new if every else ())]
            yield from ((key, self.member(str(key))) for key in dict.fromkeys(keys))
        else:
            yield from (
                (s, Change((*self.at, s), part, ABSENT, None, self.edits, self._keys))
                for s, part in parts_of(self.old)
            )
            yield from (
                (s, Change((*self.at, s), ABSENT, part, None, self.edits, self._keys))
                for s, part in parts_of(self.new)
            )

    @cached_property
    def _guide(self) -> EditTree:
        """The edits inside or, where those are not known, some that would do the same."""
        if self._tree is not None:
            return self._tree
        old, new = self.old, self.new
        if not (isinstance(old, JsonMap | JsonList) and isinstance(new, type(old))):
            return _UNTOUCHED
        return arrange(diff(old, new))

    def _part(self, segment: Segment, old: Slot, new: Slot, inside: EditTree | None) -> "Change":
        if self._tree is not None:
            inside = _UNTOUCHED if inside is None else inside
            return Change((*self.at, segment), old, new, inside, (), self._keys)
        return Change((*self.at, segment), old, new, None, self._causes, self._keys)

    def _untouched_items(self) -> Iterator[tuple[Segment, "Change"]]:
        for index, item in parts_of(self.old):
            if index not in self._guide.children:
                yield index, Change((*self.at, index), item, item, _UNTOUCHED, (), self._keys)

    @cached_property
    def _items(self) -> list["Change"]:
        guide, shift = self._guide, Shift.of(self._guide)
        touched = [
            self._part(
                i,
                child(self.old, i),
                ABSENT if (n := shift.new_index(i)) is None else child(self.new, n),
                inside,
            )
            for i, inside in guide.children.items()
            if isinstance(i, int)
        ]
        for target, edit in guide.arrivals:
            if edit.op == "add":
                causes = self._causes if self._tree is None else (edit,)
                touched.append(Change((*self.at, target), ABSENT, edit.after, None, causes, self._keys))
        return list(self._by_identity(touched)) if touched else []

    def _by_identity(self, items: list["Change"]) -> Iterator["Change"]:
        keys = self._keys(self.at)
        gone: dict[Hashable, list[Change]] = {}
        come: list[tuple[Hashable, Change]] = []
        for item in items:
            was, now = _identity(item.old, keys), _identity(item.new, keys)
            if was == now or (item.old is not ABSENT and item.new is not ABSENT and was is None):
                yield item
                continue
            if item.old is not ABSENT:
                gone.setdefault(was, []).append(item)
            if item.new is not ABSENT:
                come.append((now, item))
        for identity, item in come:
            old = gone[identity].pop(0) if identity is not None and gone.get(identity) else None
            causes = (*(old.edits if old else ()), *item.edits)
            yield Change((old or item).at, old.old if old else ABSENT, item.new, None, causes, self._keys)
        for item in (item for left in gone.values() for item in left):
            yield Change(item.at, item.old, ABSENT, None, item.edits, self._keys)


def _identity(item: Slot, keys: Iterable[str]) -> Hashable:
    return next(((key, found) for key in keys if (found := identity_of(item, key)) is not ABSENT), None)
