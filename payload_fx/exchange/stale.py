"""`depends_on`: a late reply is refused if what the agent read has changed since."""

from collections.abc import Iterator
from typing import NamedTuple

from toolz import unique

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.view import masked
from payload_fx.edits.changes import Change
from payload_fx.edits.patch import diff
from payload_fx.edits.trail import Versions
from payload_fx.paths.lookup import parts_of
from payload_fx.paths.matcher import Coverage
from payload_fx.problems import Location, Problem, Refusal, Segment, format_path
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, equal


class _Watched(NamedTuple):
    readable: Coverage
    depended: Coverage

    def child(self, segment: Segment, item: Slot) -> "_Watched":
        return _Watched(self.readable.child(segment, item), self.depended.child(segment, item))

    @property
    def is_possible(self) -> bool:
        return bool(self.readable.possible and self.depended.possible)

    @property
    def is_here(self) -> bool:
        return bool(self.readable.allowed and self.depended.allowed)


def require_fresh(handed: Disclosure, current: Json, versions: Versions) -> None:
    guard, scope = handed.guard, handed.scope
    root = Change.of(handed.payload, current, diff(handed.payload, current, versions), guard.identity_keys)
    watched = _Watched(guard.read.root, guard.depends.root)
    stale = (at for at in _stale(root, watched, watched) if at[: len(scope)] == scope)
    cause = "this has changed since you read it"
    if faults := [Problem("stale_read", cause, format_path(at[len(scope) :])) for at in unique(stale)]:
        raise Refusal.listing("stale_read", "the reply was not applied; read again, and decide anew", faults)


def _stale(change: Change, old: _Watched, new: _Watched) -> Iterator[Location]:
    if not (old.is_possible or new.is_possible):
        return
    names_index = old.readable.names_index or old.depended.names_index
    is_container = isinstance(change.old, JsonMap | JsonList) and type(change.old) is type(change.new)
    if old == new and is_container and not (names_index and isinstance(change.old, JsonList)):
        if old.is_here and change.is_reordered:
            yield change.at
        for segment, part in change.parts():
            yield from _stale(part, old.child(segment, part.old), new.child(segment, part.new))
        return
    was, now = dict(_read(change.at, change.old, old)), dict(_read(change.at, change.new, new))
    yield from (at for at in was | now if not equal(was.get(at, ABSENT), now.get(at, ABSENT)))


def _read(at: Location, value: Slot, watched: _Watched) -> Iterator[tuple[Location, Json]]:
    """Each scalar or empty container that is watched, as it is shown."""
    if value is ABSENT or not watched.is_possible:
        return
    if isinstance(value, JsonMap | JsonList):
        inside = [
            leaf for s, part in parts_of(value) for leaf in _read((*at, s), part, watched.child(s, part))
        ]
        yield from inside or ([(at, type(value)())] if watched.is_here else [])
    elif watched.is_here:
        yield at, value if watched.readable.mask is None else masked(value, watched.readable.mask)
