"""The text that asks for a delete, and that is never stored."""

from collections.abc import Container

from payload_fx.places import Location
from payload_fx.replies.notes import Note
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, make_list, make_map

MARKER = "__DELETE__"
SHORT_MARKER = "_DELETE_"


def without_markers(value: Json, markers: Container[str], at: Location, notes: list[Note]) -> Slot:
    """New content, less its markers. It is the same object if it has none."""
    if isinstance(value, str) and value in markers:
        notes.append(Note("marker_dropped", at, "a delete marker in new content was dropped", skipped=True))
        return ABSENT
    noted = len(notes)
    if isinstance(value, JsonMap):
        members = {key: without_markers(part, markers, (*at, key), notes) for key, part in value.items()}
        if len(notes) > noted:
            return make_map({key: part for key, part in members.items() if part is not ABSENT})
    elif isinstance(value, JsonList):
        items = [without_markers(item, markers, (*at, index), notes) for index, item in enumerate(value)]
        if len(notes) > noted:
            return make_list(item for item in items if item is not ABSENT)
    return value
