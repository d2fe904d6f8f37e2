"""A value that is moved from one place to another leaves the first only if it reaches the second."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from payload_fx.access.gate import Denial
from payload_fx.edits.edit import Edit
from payload_fx.problems import Location


class Transfer(NamedTuple):
    source: Location
    target: Location


def hold_back(
    transfers: Sequence[Transfer], accepted: list[Edit], stopped: Iterable[Location]
) -> tuple[list[Edit], list[Denial]]:
    """Take back the edits that would remove a value whose arrival was stopped. It lets nothing in."""
    held = _stranded(transfers, accepted, stopped) if transfers else set()
    if not held:
        return accepted, []
    denials = [Denial(edit, "move_incomplete") for edit in accepted if edit in held]
    return [edit for edit in accepted if edit not in held], denials


def _stranded(
    transfers: Sequence[Transfer], accepted: Sequence[Edit], stopped: Iterable[Location]
) -> set[Edit]:
    sources_at: dict[Location, list[Location]] = {}
    sources_within: dict[Location, list[Location]] = {}
    for source, target in transfers:
        sources_at.setdefault(_as_sent(target), []).append(source)
        for place in _holders(_as_sent(target)):
            sources_within.setdefault(place, []).append(source)
    removals: dict[Location, list[Edit]] = {}
    for edit in accepted:
        for place in _holders(edit.at) if edit.op != "add" else ():
            removals.setdefault(place, []).append(edit)
    held: set[Edit] = set()
    pending = list(stopped)
    while pending:
        # An edit that is held may itself have been the arrival of another value.
        at = _as_sent(pending.pop())
        sources = sources_within.pop(at, []) + [
            s for place in _holders(at) for s in sources_at.pop(place, ())
        ]
        for source in sources:
            edits = removals.pop(source, [])
            held.update(edits)
            pending += (edit.at for edit in edits)
    return held


def _as_sent(at: Location) -> Location:
    """At a hidden place the reply cannot tell an index from a key of the same digits."""
    return tuple(map(str, at))


def _holders(at: Location) -> Iterator[Location]:
    return (at[:depth] for depth in range(len(at) + 1))
