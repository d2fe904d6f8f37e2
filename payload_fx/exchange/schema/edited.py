"""The objects and lists that edits lie inside, as they are before the edits and after them."""

from collections.abc import Collection
from typing import NamedTuple, TypeAlias

from payload_fx.edits.edit import EditTree, Shift
from payload_fx.paths.lookup import child
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot


class Edited(NamedTuple):
    """A container in one of the two versions."""

    value: JsonMap | JsonList
    parts: dict[Segment, Json]
    """Its members or items that are new, replaced or edited inside. Deleted ones matter to no verdict."""
    written: Collection[Segment]
    """The keys or indices of `parts` in the result, so that both versions have the same ones to go by."""
    is_reshaped: bool
    """Whether keys or items come, go or move."""
    twin: JsonMap | JsonList
    """The same container in the other version."""
    twin_at: Location


EditedPlaces: TypeAlias = dict[Location, Edited]


def edited_places(tree: EditTree, before: Json, after: Json) -> tuple[EditedPlaces, EditedPlaces]:
    """By their places before the edits, and by their places after."""
    in_old: EditedPlaces = {}
    in_new: EditedPlaces = {}
    waiting: list[tuple[EditTree, Slot, Location, Slot, Location]] = [(tree, before, (), after, ())]
    while waiting:
        tree, old, old_at, new, new_at = waiting.pop()
        assert isinstance(old, JsonMap | JsonList) and isinstance(new, JsonMap | JsonList)
        is_reshaped = bool(tree.arrivals) or any(map(_comes_or_goes, tree.children.values()))
        shift = Shift.of(tree) if is_reshaped and isinstance(old, JsonList) else None
        old_parts: dict[Segment, Json] = {}
        new_parts: dict[Segment, Json] = {}
        for segment, branch in tree.children.items():
            moved = shift.new_index(segment) if shift and isinstance(segment, int) else segment
            if moved is None or (now := child(new, moved)) is ABSENT:
                continue
            was, is_edited_inside = child(old, segment), bool(branch.children or branch.arrivals)
            if is_edited_inside:
                waiting.append((branch, was, (*old_at, segment), now, (*new_at, moved)))
            if is_edited_inside or branch.own:
                new_parts[moved] = now
                if was is not ABSENT:
                    old_parts[segment] = was
        for (_, edit), index in zip(tree.arrivals, shift.arrived if shift else (), strict=True):
            if edit.after is not ABSENT:
                new_parts[index] = edit.after
        in_old[old_at] = Edited(old, old_parts, new_parts, is_reshaped, new, new_at)
        in_new[new_at] = Edited(new, new_parts, new_parts, is_reshaped, old, old_at)
    return in_old, in_new


def _comes_or_goes(tree: EditTree) -> bool:
    return tree.own is not None and tree.own.op != "update"
