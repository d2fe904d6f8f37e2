"""The part of a value that read patterns cover, with the containers that lead to it."""

from payload_fx.paths.matcher import Coverage
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Slot, make_list, make_map


def shown(value: Slot, readable: Coverage) -> Slot:
    """The part of a value that may be read. It is the very same object exactly when nothing is hidden."""
    if readable.allowed_throughout:
        return value
    if not readable.possible:
        return ABSENT
    if isinstance(value, JsonMap):
        return _shown_members(value, readable)
    if isinstance(value, JsonList):
        return _shown_items(value, readable)
    return value if readable.allowed else ABSENT


def _shown_members(members: JsonMap, readable: Coverage) -> Slot:
    parts: dict[str, Json] = {}
    whole = True
    for key, member in members.items():
        part = shown(member, readable.child(key))
        whole = whole and part is member
        if part is not ABSENT:
            parts[key] = part
    if not (parts or readable.allowed):
        return ABSENT
    return members if whole else make_map(parts)


def _shown_items(items: JsonList, readable: Coverage) -> Slot:
    parts = [shown(item, readable.child(index)) for index, item in enumerate(items)]
    if not readable.allowed and all(part is ABSENT for part in parts):
        return ABSENT
    if all(part is item for part, item in zip(parts, items, strict=True)):
        return items
    return make_list(EMPTY_MAP if part is ABSENT else part for part in parts)
