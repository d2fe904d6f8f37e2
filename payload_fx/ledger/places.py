"""One place of the payload across one entry: what it held, what it holds now, and where it has moved to."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from payload_fx.edits.edit import Edit, EditTree, Shift, arrange, moved_from
from payload_fx.edits.patch import diff
from payload_fx.paths.lookup import child, parts_of
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, equal

_UNTOUCHED = EditTree()


class Place:
    """`old_at` is its position before the entry, which a new list item lacks, and `at` its position after.

    A list item that was deleted keeps its old position as `at`.
    """

    def __init__(
        self,
        old_at: Location | None,
        at: Location,
        old: Slot,
        new: Slot,
        tree: EditTree = _UNTOUCHED,
        writes: tuple[Edit, ...] | None = None,
        move: Edit | None = None,
    ) -> None:
        """`tree` has the edits inside it. `writes` is set instead if it or a parent was written whole."""
        self.old_at, self.at, self.old, self.new, self.move = old_at, at, old, new, move
        self._tree = tree
        self._writes = (tree.own,) if writes is None and tree.own is not None else writes

    @classmethod
    def root(cls, old: Slot, new: Slot, edits: Iterable[Edit]) -> "Place":
        """The whole payload. Where it had no old value the ledger starts, and no edit wrote it."""
        return cls((), (), old, new, arrange(edits), () if old is ABSENT else None)

    @property
    def is_changed(self) -> bool:
        """Moving an item changes the item's place, and none of its fields."""
        if self.move is not None:
            return True
        if self._writes is not None:
            return not equal(self.old, self.new)
        return bool(self._tree.children or self._tree.arrivals)

    @property
    def edits(self) -> tuple[Edit, ...]:
        if self._writes is not None:
            return self._writes
        return (*([self.move] if self.move else []), *self._tree.edits())

    def below(self, at: Location) -> "Place":
        """What became of the place that was at this position, counted from here."""
        place = self
        for segment in at:
            place = place._part(segment)
        return place

    def changed_parts(self) -> Iterator["Place"]:
        if type(self.old) is type(self.new):
            touched = (self._part(segment) for segment in self._guide.children)
            yield from (part for part in touched if part.is_changed)
            for index, (_, edit) in zip(self._shift.arrived, self._guide.arrivals, strict=True):
                if edit.op == "add":
                    writes = (edit,) if self._writes is None else self._writes
                    yield Place(None, (*self.at, index), ABSENT, edit.after, writes=writes)
            return
        for segment, old in parts_of(self.old):
            yield Place(self._old_at(segment), (*self.at, segment), old, ABSENT, writes=self._writes)
        for segment, new in parts_of(self.new):
            yield Place(None, (*self.at, segment), ABSENT, new, writes=self._writes)

    @cached_property
    def _guide(self) -> EditTree:
        """The edits inside. A container that was written whole is compared, so its items keep their past."""
        if self._writes is None:
            return self._tree
        old, new = self.old, self.new
        if isinstance(old, JsonMap | JsonList) and isinstance(new, type(old)):
            return arrange(diff(old, new))
        return _UNTOUCHED

    @cached_property
    def _shift(self) -> Shift:
        return Shift.of(self._guide)

    @cached_property
    def _moves(self) -> dict[int | None, Edit]:
        return {moved_from(edit): edit for _, edit in self._guide.arrivals if edit.op == "move"}

    def _old_at(self, segment: Segment) -> Location | None:
        return None if self.old_at is None else (*self.old_at, segment)

    def _part(self, segment: Segment) -> "Place":
        old_at, old = self._old_at(segment), child(self.old, segment)
        tree = self._guide.children.get(segment, _UNTOUCHED)
        if not (isinstance(segment, int) and type(self.old) is type(self.new) is JsonList):
            new = child(self.new, segment)
            return Place(old_at, (*self.at, segment), old, new, tree, self._writes)
        if (index := self._shift.new_index(segment)) is None:
            return Place(old_at, old_at or (*self.at, segment), old, ABSENT, tree, self._writes)
        new, move = child(self.new, index), self._moves.get(segment)
        return Place(old_at, (*self.at, index), old, new, tree, self._writes, move)
