"""One change to a payload."""

from typing import Literal, TypeAlias

from attrs import frozen

from payload_fx.places import Location, format_path, name_place
from payload_fx.records import Record
from payload_fx.values import ABSENT, Absent, Slot, token

Op: TypeAlias = Literal["add", "update", "delete", "move"]


class Placed(Record):
    """A record about one place."""

    __slots__ = ()
    at: Location

    @property
    def path(self) -> str:
        return format_path(self.at)


@frozen(repr=False, eq=False)
class Edit(Placed):
    """`at` is a position in the payload as it was before any edit of the same batch.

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
        return self.edit.op

    @property
    def path(self) -> str:
        return self.edit.path
