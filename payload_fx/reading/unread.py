"""Keeps a page from replacing the whole of which it was a part.

An agent that has read the first 20 items of 900, and writes those 20 back as the list, would delete the rest
without having meant to. Deleting is always allowed, since that says what it does.
"""

from collections.abc import Sequence
from itertools import takewhile

from payload_fx.paths.lookup import child, parts_of, value_at
from payload_fx.problems import Location, Refusal, format_path
from payload_fx.reading.aims import Aim, located
from payload_fx.reading.memory import Look, prefixes
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, differing_keys, equal

_ADVICE: dict[type, str] = {
    JsonMap: "set or delete each key by its own path",
    JsonList: "set, append or delete each item by its own path",
    str: "use replace_text or append_text",
}


def require_read(aim: Aim, seen: Sequence[tuple[Look, Location]], view: Json) -> None:
    """`seen` has each look, latest first, with where the aim's path led at its time."""
    if aim.kind != "replace" or (at := located(view, aim.path)) is None:
        return
    old = value_at(view, at)
    if type(old) in _ADVICE and (way := _Reads(seen).lost((), old, aim.value)) is not None:
        cause = (
            "you have read only a part of this, and the rest would be lost; "
            f"{_ADVICE[type(value_at(old, way))]}. To discard all of it, delete it before you set it"
        )
        raise Refusal("partly_read", cause, format_path((*at, *way)))


class _Reads:
    """What the looks showed of one place. A `way` leads from there to a part of it."""

    def __init__(self, seen: Sequence[tuple[Look, Location]]) -> None:
        self._seen = [(look, at) for look, at in seen if look.touches(at)]

    def lost(self, way: Location, old: Slot, new: Slot) -> Location | None:
        """The first value that was read in part, and of which the new one leaves something unread out."""
        if type(old) not in _ADVICE or equal(old, new) or not self._is_begun(way):
            return None
        if not (isinstance(old, JsonMap) and isinstance(new, JsonMap)):
            return None if self._is_read(way, old) else way
        for key in differing_keys(old, new):
            if key not in new and not self._is_read((*way, key), old[key]):
                return way
            if key in new and (found := self.lost((*way, key), child(old, key), new[key])) is not None:
                return found
        return None

    def _is_begun(self, way: Location) -> bool:
        """Whether the last that the agent saw of a place was a part of it."""
        places = [(look, (*at, *way)) for look, at in self._seen]
        since = list(takewhile(lambda pair: not pair[0].covers(pair[1]), places))
        if len(since) < len(places):
            return any(at in prefixes(opened) for look, at in since for opened in look.opened)
        return any(look.touches(at) and not (look.is_own or at in look.named) for look, at in since)

    def _is_read(self, way: Location, value: Slot) -> bool:
        spans = []
        for look, start in self._seen:
            at = (*start, *way)
            if look.touches(at) and equal(value_at(look.version.handoff.view, at), value):
                if look.covers(at):
                    return True
                spans += [look.opened[at]] if at in look.opened else []
        if isinstance(value, JsonMap | JsonList):
            return all(self._is_read((*way, segment), part) for segment, part in parts_of(value))
        reached = 0
        for span in sorted(spans, key=lambda span: span.start):
            reached = max(reached, span.stop) if span.start <= reached else reached
        return value is ABSENT or (isinstance(value, str) and reached == len(value))
