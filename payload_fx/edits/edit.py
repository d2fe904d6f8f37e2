"""One change to a payload, and a batch of changes arranged like the payload that they apply to."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeAlias

from attrs import frozen

from payload_fx.problems import Location, Refusal, Segment, format_path, name_place
from payload_fx.records import Record
from payload_fx.values import ABSENT, Absent, Slot, token

Op: TypeAlias = Literal["add", "update", "delete", "move"]


class Placed(Record):
    """A record about one place."""

    __slots__ = ()
    at: Location

    @property
    def path(self) -> str:
        """The place `at` as text, such as "items[0].price". The root is the empty text."""
        return format_path(self.at)


@frozen(repr=False, eq=False)
class Edit(Placed):
    """One change to a payload: an add, update, delete or move, with the values `before` and `after` it.

    `at` is a position in the payload as it was before any edit of the same batch.

    An added list item goes before the old index that ends `at`, and a moved one before the old index `to`.
    The old length means the end, and several items at one index keep their order.
    """

    op: Op
    at: Location
    before: Slot = ABSENT
    after: Slot = ABSENT
    to: int | None = None

    @property
    def is_on_item(self) -> bool:
        return bool(self.at) and isinstance(self.at[-1], int)

    def __repr__(self) -> str:
        # Edits end up in logs, and their values must not.
        return f"Edit({self.op} {name_place(self.path)}{'' if self.to is None else f' to {self.to}'})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Edit) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        values = (slot if isinstance(slot, Absent) else token(slot) for slot in (self.before, self.after))
        return (self.op, self.at, self.to, *values)


def change(at: Location, before: Slot, after: Slot) -> Edit:
    """The edit that takes one place from one content to another."""
    return Edit("add" if before is ABSENT else "delete" if after is ABSENT else "update", at, before, after)


class AboutEdit(Record):
    """A record about one edit."""

    __slots__ = ()
    derived = ("op", "path")
    edit: Edit

    @property
    def op(self) -> Op:
        """What the edit does: "add", "update", "delete" or "move"."""
        return self.edit.op

    @property
    def path(self) -> str:
        """The edit's place as text, from the payload's root."""
        return self.edit.path


# Whether each operation has `before`, `after` and `to`.
_FIELDS = {"add": (0, 1, 0), "update": (1, 1, 0), "delete": (1, 0, 0), "move": (1, 0, 1)}


class EditTree:
    __slots__ = ("arrivals", "children", "moves", "own")

    def __init__(self) -> None:
        self.own: Edit | None = None
        """The edit that updates or deletes this place, or adds it as a key."""
        self.moves = False
        self.children: dict[Segment, EditTree] = {}
        self.arrivals: list[tuple[int, Edit]] = []
        """The items added to or moved within this list, each with the old index that it goes before."""

    @property
    def leaves(self) -> bool:
        """Whether this place is vacated, by a delete or a move."""
        return self.moves or (self.own is not None and self.own.op == "delete")

    def branch(self, segment: Segment) -> "EditTree":
        if segment not in self.children:
            self.children[segment] = EditTree()
        return self.children[segment]

    def edits(self) -> Iterator[Edit]:
        if self.own is not None:
            yield self.own
        for tree in self.children.values():
            yield from tree.edits()
        yield from (edit for _, edit in self.arrivals)


class Shift:
    """Where the items of a list end up, given the old indices that leave and where items arrive."""

    def __init__(self, leaving: Iterable[int], arrivals: Iterable[tuple[int, int | None]] = ()) -> None:
        """An arrival is the old index that it goes before, and its own old index if it was moved."""
        self._leaving = sorted(leaving)
        self._targets: list[int] = []
        ordered = sorted(enumerate(arrivals), key=lambda numbered: numbered[1][0])
        self.arrived = [0] * len(ordered)
        """The new index of each arrival, in the order given."""
        self._moved: dict[int, int] = {}
        for number, (target, source) in ordered:
            self.arrived[number] = self.arrive(target)
            if source is not None:
                self._moved[source] = self.arrived[number]

    @classmethod
    def of(cls, tree: EditTree) -> "Shift":
        leaving = (index for index, item in tree.children.items() if isinstance(index, int) and item.leaves)
        return cls(leaving, ((target, moved_from(edit)) for target, edit in tree.arrivals))

    def leave(self, old: int) -> int:
        """Take one more item out, and give the index that it had."""
        insort(self._leaving, old)
        return self.gap(old)

    def arrive(self, target: int) -> int:
        """Put one more item in, after those that have arrived so far, and give its index."""
        index = self.gap(target)
        self._targets.append(target)
        return index

    def gap(self, old: int) -> int:
        """The new index that an item would have if it stayed."""
        return old - bisect_left(self._leaving, old) + bisect_right(self._targets, old)

    def new_index(self, old: int) -> int | None:
        if bisect_right(self._leaving, old) > bisect_left(self._leaving, old):
            return self._moved.get(old)
        return self.gap(old)

    def old_index(self, new: int) -> int:
        """Of an item that did not arrive there."""
        old = new - sum(index < new for index in self.arrived)
        for left in self._leaving:
            old += left <= old
        return old


def moved_from(edit: Edit) -> int | None:
    return edit.at[-1] if edit.op == "move" and isinstance(edit.at[-1], int) else None


def arrange(edits: Iterable[Edit]) -> EditTree:
    root = EditTree()
    for edit in edits:
        _check_shape(edit)
        parent = root
        for segment in edit.at[:-1]:
            parent = parent.branch(segment)
        if edit.op == "add" and isinstance(target := edit.at[-1], int):
            parent.arrivals.append((target, edit))
            continue
        tree = parent.branch(edit.at[-1]) if edit.at else root
        if tree.leaves if edit.op == "move" else tree.own or (tree.moves and edit.op == "delete"):
            raise Refusal("bad_edit", "two edits change the same place", edit.path)
        if edit.to is None:
            tree.own = edit
        else:
            tree.moves = True
            parent.arrivals.append((edit.to, edit))
    return root


def follow(tree: EditTree, at: Location, shift_of: Callable[[EditTree], Shift] = Shift.of) -> Location | None:
    """Where a place is after the edits, or `None` if they delete it or overwrite something that holds it."""
    followed: list[Segment] = []
    for depth, segment in enumerate(at):
        if tree.own is not None:
            return None
        shifted = shift_of(tree).new_index(segment) if isinstance(segment, int) else segment
        if shifted is None:
            return None
        followed.append(shifted)
        if segment not in tree.children:
            return (*followed, *at[depth + 1 :])
        tree = tree.children[segment]
    return None if tree.own is not None and tree.own.op == "delete" else tuple(followed)


def _check_shape(edit: Edit) -> None:
    if _FIELDS.get(edit.op) != (edit.before is not ABSENT, edit.after is not ABSENT, edit.to is not None):
        cause = "an add has `after`, a delete `before`, an update both, and a move `before` and `to`"
        raise Refusal("bad_edit", cause, edit.path)
    if not edit.at and edit.op != "update":
        raise Refusal("bad_edit", "the root can only be updated", edit.path)
    if edit.op == "move" and not edit.is_on_item:
        raise Refusal("bad_edit", "only a list item can be moved", edit.path)
