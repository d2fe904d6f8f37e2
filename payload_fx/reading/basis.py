"""Chooses the version of the payload that a reply is judged against, when the agent read it in parts.

`items[3]` means the item that stood there when the agent saw it, and a write loses nothing only if it is set
against the value that the agent saw. So each place in the reply brings beliefs from the reads that showed it,
and the basis is a version in which they all hold. The step then carries the reply forward from there, as it
does any late one. If no version will do, the reply is refused: which item was meant is never guessed.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from itertools import islice
from typing import NamedTuple

from toolz import unique

from payload_fx.edits.trail import Trail, Versions
from payload_fx.exchange.handoff import disclosure_of
from payload_fx.exchange.stale import require_fresh
from payload_fx.paths.lookup import child, value_at
from payload_fx.paths.syntax import Selector, parse_path
from payload_fx.problems import Location, Problem, Refusal, Segment, format_path
from payload_fx.reading.aims import Aim, aims_of, located
from payload_fx.reading.memory import Look, Memory, Version, prefixes
from payload_fx.reading.places import Path
from payload_fx.reading.unread import require_read
from payload_fx.replies.forms import Form
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, differing_indices, differing_keys, equal

_SHIFTED = "this list has changed between your reads, so it is unclear which item you mean"
_CHANGED = "this has changed since you read it"
_NOT_SHOWN = "you have not read this item lately, and its index may have changed; or name it by its id"
_LONG_AGO = "you have not read this lately, and it may have changed"
_HEADING = "the reply was not applied; read these again, and then send the change again"


class _Belief(NamedTuple):
    """What the agent takes a path to be, from one version."""

    version: Version
    path: Path
    is_of_item: bool
    """It is about which item stands there, and not about the value."""
    newer: Set[Location] = frozenset()
    """The parts of the value that it has seen since."""


def basis_for(
    memory: Memory, now: Version, reply: object, form: Form, trail_since: Callable[[Version], Trail | None]
) -> Version:
    """Refuses with `stale_read` or `partly_read`. A malformed reply is left for the step to refuse."""
    latest = memory.latest or now
    if (len(memory.looks) == 1 and memory.looks[0].covers(())) or not (memory.looks or memory.is_partial):
        return latest
    try:
        aims = aims_of(latest.handoff, reply, form)
    except Refusal:
        return latest
    history = _History(now, trail_since, memory)
    history.require_dependencies_read()
    sightings = [(aim, _sightings(memory, aim.path)) for aim in aims]
    if unseen := [fault for aim, seen in sightings for fault in _unseen(aim, seen, memory, now)]:
        raise Refusal.listing("stale_read", _HEADING, [*unique(unseen)])
    beliefs = [b for aim, seen in sightings for b in (*_of_items(aim, seen), *_of_value(aim, seen))]
    shown_in = (next((look.version for look, at in seen if look.touches(at)), None) for _, seen in sightings)
    versions = {version.entry: version for version in (*(b.version for b in beliefs), *shown_in) if version}
    if versions and min(versions) >= memory.steady_since:
        # That spares the step from following the reply through each of the agent's own changes.
        versions[latest.entry] = latest
    faults: list[Problem] = []
    for version in (*(versions[entry] for entry in sorted(versions, reverse=True)), now):
        faults = [*filter(None, (history.fault(belief, version) for belief in beliefs))]
        if not faults and not history.stale_dependencies(version.entry):
            for aim, seen in sightings:
                require_read(aim, seen, version.handoff.view)
            return version
    raise Refusal.listing("stale_read", _HEADING, [*unique(faults)])


def _sightings(memory: Memory, path: Path) -> list[tuple[Look, Location]]:
    """Each look, latest first, with where the path led at its time."""
    places = ((look, located(look.version.handoff.view, path)) for look in memory.looks)
    return [(look, at) for look, at in places if at is not None]


def _unseen(
    aim: Aim, seen: Sequence[tuple[Look, Location]], memory: Memory, now: Version
) -> Iterator[Problem]:
    """What the model can know only from a read that is not remembered. At entry 0, all reads were alike."""
    if not ((memory.is_partial or memory.has_forgotten) and now.entry):
        return
    view = now.handoff.view
    for depth, step in enumerate(aim.path):
        at = None if isinstance(step, Selector) else located(view, aim.path[: depth + 1])
        is_index = at is not None and isinstance(value_at(view, at[:-1]), JsonList)
        if at and is_index and not any(look.touches(was_at[: depth + 1]) for look, was_at in seen):
            yield Problem("stale_read", _NOT_SHOWN, format_path(at))
            return
    at = located(view, aim.path) if memory.has_forgotten and aim.kind != "extend" else None
    is_there = at is not None and value_at(view, at) is not ABSENT
    if is_there and not any(look.touches(was_at) and was_at not in look.named for look, was_at in seen):
        yield Problem("stale_read", _LONG_AGO, format_path(at or ()))


def _of_items(aim: Aim, seen: Sequence[tuple[Look, Location]]) -> Iterator[_Belief]:
    """For each index, every look at that item back to the last that showed or opened the item itself."""
    for depth, step in enumerate(aim.path):
        if isinstance(step, Selector):
            # A value such as a status can pass to another item, so it too means the item that was shown.
            shown = (look for look, at in seen if look.touches(at[: depth + 1]))
            yield from (_Belief(look.version, aim.path[: depth + 1], True) for look in islice(shown, 1))
            continue
        indexed = [(look, at) for look, at in seen if type(at[depth]) is int]
        looks = []
        for look, at in indexed:
            item = at[: depth + 1]
            if look.touches(item) or item[:-1] in look.shifted:
                looks.append(look)
            if look.covers(item) or item in look.opened:
                break
        looks = looks or [look for look, at in indexed if look.touches(at[:depth])][:1]
        yield from (_Belief(look.version, aim.path[: depth + 1], True) for look in looks)


def _of_value(aim: Aim, seen: Sequence[tuple[Look, Location]]) -> Iterator[_Belief]:
    """For each part of what is overwritten, the last look that showed it."""
    if aim.kind == "extend":
        return
    newer: set[Location] = set()
    outlined: Slot = ABSENT
    for look, at in seen:
        value = value_at(look.version.handoff.view, at)
        is_paged = isinstance(value, JsonMap | JsonList) and aim.kind != "delete"
        if look.covers(at) or (at in look.opened and not is_paged):
            yield _Belief(look.version, aim.path, False, frozenset(newer))
            return
        outlined = value if outlined is ABSENT and at in look.opened else outlined
        for way in look.inside(at):
            # A part that a later outline lacks cannot be read again, and the agent has been shown as much.
            if newer.isdisjoint(prefixes(way)) and (
                outlined is ABSENT or value_at(outlined, way) is not ABSENT
            ):
                yield _Belief(look.version, (*aim.path, *way), False, _beneath(way, newer))
        newer.update(look.inside(at))
    if not newer:
        around = (look for look, at in seen if at in look.named or at[:-1] in look.opened)
        yield from [_Belief(look.version, aim.path, False) for look in around][:1]


def _beneath(way: Location, places: Set[Location]) -> Set[Location]:
    return {place[len(way) :] for place in places if place[: len(way)] == way}


class _History:
    """Compares the versions that an agent has seen, by where their items are now."""

    def __init__(self, now: Version, trail_since: Callable[[Version], Trail | None], memory: Memory) -> None:
        self._now, self._trail_since, self._memory = now, trail_since, memory
        self._versions = {look.version.entry: look.version for look in memory.looks} | {now.entry: now}
        self._guard = disclosure_of(now.handoff).guard
        self._since = cache(self._follow)
        self.stale_dependencies = cache(self._stale_dependencies)

    def fault(self, belief: _Belief, version: Version) -> Problem | None:
        """Why a belief does not hold in a version, if it does not."""
        if belief.version.entry == version.entry:
            return None
        then, other = belief.version.handoff.view, version.handoff.view
        was_at, at = located(then, belief.path), located(other, belief.path)
        assert was_at is not None, "a belief comes from a version in which its path leads somewhere"
        if belief.is_of_item:
            holds = at is not None and self._is_same_item(belief.version, was_at, version, at)
        else:
            holds = at is not None and _agree(value_at(then, was_at), value_at(other, at), belief.newer)
        cause = _SHIFTED if belief.is_of_item else _CHANGED
        return None if holds else Problem("stale_read", cause, format_path(was_at))

    def _is_same_item(self, one: Version, one_at: Location, other: Version, other_at: Location) -> bool:
        latest = self._memory.latest or self._now
        if all(self._memory.steady_since <= version.entry <= latest.entry for version in (one, other)):
            is_there = {value_at(version.handoff.view, one_at) is not ABSENT for version in (one, other)}
            return one_at == other_at and len(is_there) == 1
        fate = self._fate(one, one_at)
        return fate is not None and fate == self._fate(other, other_at)

    def _fate(self, version: Version, at: Location) -> Location | str | None:
        """Where an item is now, or `None` if that is in doubt."""
        if value_at(version.handoff.view, at) is ABSENT:
            return "never there"
        place = self._since(version.entry).find((*disclosure_of(version.handoff).scope, *at))
        return None if place is None else "deleted" if place.new is ABSENT else place.at

    def _follow(self, entry: int) -> Versions:
        version = self._versions[entry]
        trail = Trail() if entry == self._now.entry else self._trail_since(version)
        return Versions.of(
            version.handoff.payload, self._now.handoff.payload, self._guard.identity_keys, trail
        )

    def _stale_dependencies(self, entry: int) -> Sequence[Problem]:
        """The places in the policy's `depends_on` that have changed since a version."""
        if self._guard.depends.patterns and entry != self._now.entry:
            try:
                handed = disclosure_of(self._versions[entry].handoff)
                require_fresh(handed, self._now.handoff.payload, self._since(entry))
            except Refusal as refusal:
                return refusal.problem.details
        return ()

    def require_dependencies_read(self) -> None:
        """`depends_on` holds for each place as it was last shown, whichever version becomes the basis."""
        faults, looks = [], self._memory.looks
        for number, look in enumerate(looks):
            for fault in self.stale_dependencies(look.version.entry):
                at = parse_path(fault.path or "")
                is_shown = look.touches(at) or at[:-1] in look.opened
                if is_shown and not any(_shows_again(later, at) for later in looks[:number]):
                    faults.append(fault)
        if faults:
            raise Refusal.listing("stale_read", _HEADING, [*unique(faults)])


def _shows_again(look: Look, at: Location) -> bool:
    return look.covers(at) or at in look.opened or at[:-1] in look.opened


def _agree(old: Slot, new: Slot, newer: Set[Location]) -> bool:
    """Whether two values are equal apart from some places in them."""
    if () in newer or not newer:
        return bool(newer) or equal(old, new)
    segments: Sequence[Segment]
    if isinstance(old, JsonMap) and isinstance(new, JsonMap):
        segments = differing_keys(old, new)
    elif isinstance(old, JsonList) and isinstance(new, JsonList):
        segments = [*differing_indices(old, new), *range(*sorted((len(old), len(new))))]
    else:
        return equal(old, new)
    return all(_agree(child(old, s), child(new, s), _beneath((s,), newer)) for s in segments)
