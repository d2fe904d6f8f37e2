"""Where an accepted edit came from, and which edits stand or fall together.

A position means nothing until one knows which payload it counts in, since a list's items shift. Each frame of
position is a type of its own, so that the type checker refuses one in place of another.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, NewType

from attrs import frozen

from payload_fx.edits.edit import Edit
from payload_fx.problems import Location
from payload_fx.records import Record

Handed = NewType("Handed", Edit)
"""An edit that counts positions in the payload as it was handed off. These are the agent's own indices."""
Current = NewType("Current", Edit)
"""An edit that counts positions in the payload that it is applied to, which others may have changed."""
HandedAt = NewType("HandedAt", Location)
"""A position in the payload as it was handed off."""
AgentPath = NewType("AgentPath", str)
"""A position as it may be told to the agent: from its scope, and cut short in hidden content."""


@frozen
class Origin(Record):
    """Where one of an outcome's edits came from, and which others it stands or falls with."""

    at: HandedAt
    """Where the agent aimed the edit."""
    groups: tuple[int, ...] = ()
    """The groups that the edit is part of. A group is broken if any part of it does not land."""
    needs: tuple[int, ...] = ()
    """The groups without which the edit must not land."""


class Accepted(NamedTuple):
    edit: Current
    origin: Origin


class Transfer(NamedTuple):
    """A value that a reply moves from one place to another, both as handed off."""

    source: Location
    target: Location


class Groups:
    """The edits that write a moved value are a group, which those that remove the original need."""

    def __init__(self, transfers: Iterable[Transfer] = ()) -> None:
        self._numbers: dict[Location, int] = {}
        self._within: dict[Location, set[int]] = {}
        self._by_source: dict[Location, set[int]] = {}
        for source, target in transfers:
            number = self._numbers.setdefault(_as_sent(target), len(self._numbers))
            self._by_source.setdefault(source, set()).add(number)
            for place in _holders(_as_sent(target)):
                self._within.setdefault(place, set()).add(number)

    def touched_at(self, at: Location) -> set[int]:
        """The groups that are broken if a write to this place is stopped."""
        at = _as_sent(at)
        holding = {self._numbers[place] for place in _holders(at) if place in self._numbers}
        return holding | self._within.get(at, set())

    def origin_of(self, sent: Handed) -> Origin:
        if not self._numbers:
            return Origin(HandedAt(sent.at))
        places = () if sent.op == "add" else _holders(sent.at)
        needs = {number for place in places for number in self._by_source.get(place, ())}
        return Origin(HandedAt(sent.at), tuple(sorted(self.touched_at(sent.at))), tuple(sorted(needs)))


def falling_with(origins: Sequence[Origin], broken: Iterable[int]) -> set[int]:
    """The positions of the edits that need a broken group. Each of them breaks its own groups in turn."""
    pending = list(broken)
    waiting: dict[int, list[int]] = {}
    for position, origin in enumerate(origins if pending else ()):
        for group in origin.needs:
            waiting.setdefault(group, []).append(position)
    fallen: set[int] = set()
    while pending:
        for position in set(waiting.pop(pending.pop(), ())) - fallen:
            fallen.add(position)
            pending += origins[position].groups
    return fallen


def _as_sent(at: Location) -> Location:
    """At a hidden place the reply cannot tell an index from a key of the same digits."""
    return tuple(map(str, at))


def _holders(at: Location) -> Iterator[Location]:
    return (at[:depth] for depth in range(len(at) + 1))
