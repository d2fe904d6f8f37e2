"""A bucket's own keys, each of which is a path or a literal key."""

from payload_fx.access.view import Seen
from payload_fx.paths.syntax import as_index, parse_path
from payload_fx.places import Location
from payload_fx.problems import Refusal
from payload_fx.replies.notes import Note
from payload_fx.values import EMPTY_MAP, JsonList, JsonMap, Limits


class KeyReader:
    """Reads keys against one view."""

    def __init__(self, seen: Seen, limits: Limits) -> None:
        self._at, self._limits = seen.at, limits
        self._members = seen.value if isinstance(seen.value, JsonMap) else EMPTY_MAP
        self._is_list = isinstance(seen.value, JsonList)
        self._has_dotted_key: bool | None = None

    def read(self, key: str) -> tuple[Location, Note | None]:
        path = (key,) if key in self._members else as_path(key, self._limits)
        if self._is_list and len(path) > 1 and as_index(path[0]) is None:
            # No such path leads into a list, so this is a key of an item.
            return (key,), None
        if (
            len(path) > 1
            and not key.startswith("[")
            and path[0] not in self._members
            and self._is_among_dotted()
        ):
            cause = "this was taken as one key, not as a path, since keys beside it hold dots"
            return (key,), Note("literal_key", (*self._at, key), cause)
        return path, None

    def _is_among_dotted(self) -> bool:
        if self._has_dotted_key is None:
            self._has_dotted_key = any("." in key for key in self._members)
        return self._has_dotted_key


def as_path(key: str, limits: Limits) -> Location:
    if "." not in key and "[" not in key:
        return (key,)
    try:
        return parse_path(key, most=limits.depth)
    except Refusal as refusal:
        if refusal.problem.code == "too_deep":
            raise
        return (key,)
