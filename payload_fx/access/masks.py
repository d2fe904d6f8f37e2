"""The edits that would put a mask in place of the value behind it. The gate blocks them."""

from collections.abc import Sequence

from payload_fx.access.view import STARS, shown
from payload_fx.edits.edit import Edit
from payload_fx.paths.lookup import parts_of
from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.values import Json, Slot


def masks_sent(value: Slot) -> set[str]:
    """The texts in a reply's value that could be copies of a mask."""
    if isinstance(value, str):
        return {value} if value.startswith(STARS) else set()
    return {text for _, part in parts_of(value) for text in masks_sent(part)}


def _holds_mask(value: Slot, readable: Coverage) -> bool:
    """Whether new content has, at a masked place, what the mask would show of some value."""
    if not readable.may_mask:
        return False
    if isinstance(value, str) and readable.mask is not None:
        return value.startswith(STARS) and len(value) - len(STARS) in (0, readable.mask.kept)
    return any(_holds_mask(part, readable.child(segment, part)) for segment, part in parts_of(value))


class MaskTrades:
    """A mask is never written to a masked place, nor anywhere else by a reply that removes its value."""

    def __init__(self, payload: Json, read: Rules, edits: Sequence[Edit]) -> None:
        self._payload, self._read = payload, read
        sent = set().union(*(masks_sent(edit.after) for edit in edits))
        self._moved = sent & set().union(*map(self._removed, edits)) if sent else sent

    def include(self, edit: Edit, landing: Coverage, *, is_append: bool) -> bool:
        """`landing` is the read coverage of what the edit brings."""
        if _holds_mask(edit.after, landing) or (not is_append and self._extends_mask(edit)):
            return True
        return bool(self._moved) and not self._moved.isdisjoint(masks_sent(edit.after) | self._removed(edit))

    def _extends_mask(self, edit: Edit) -> bool:
        """The agent took the mask for the text and wrote on, which would leave nothing of the real one."""
        if edit.op != "update" or not isinstance(edit.after, str):
            return False
        readable = self._read.at(edit.at, self._payload)
        seen = shown(edit.before, readable)
        return readable.mask is not None and isinstance(seen, str) and edit.after.startswith(seen)

    def _removed(self, edit: Edit) -> set[str]:
        if edit.op == "move":
            return set()
        return masks_sent(shown(edit.before, self._read.at(edit.at, self._payload))) - masks_sent(edit.before)
