"""The places of a sample payload, with what each of several policies allows there."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Final, NamedTuple

from payload_fx.access.policy import Guard, Policy, guard_of
from payload_fx.paths.lookup import parts_of
from payload_fx.paths.patterns import Part, Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.places import Location, Segment
from payload_fx.policy_tools.reach import Reach, named_segments
from payload_fx.problems import Refusal
from payload_fx.values import Json, JsonMap, Limits

READ: Final = 8
"""A bit beside those of the three writes."""


class Spot(NamedTuple):
    """One place, or with `[*]` the same place in all the list items that no pattern names.

    Each tuple of masks has one for each policy.
    """

    parts: tuple[Part, ...]
    here: tuple[int, ...]
    everywhere: tuple[int, ...]
    somewhere: tuple[int, ...]
    below: tuple["Spot", ...]

    @property
    def path(self) -> str:
        return str(Pattern(self.parts)) if self.parts else ""


def named_guards(policies: object, limits: Limits) -> dict[str, Guard]:
    """One policy or several, each under a name of its own."""
    listed = [policies] if isinstance(policies, Policy | Mapping) else policies
    if not isinstance(listed, Sequence) or isinstance(listed, str | bytes) or not listed:
        raise Refusal("bad_policy", "`policies` is a policy or a list of at least one")
    guards: dict[str, Guard] = {}
    for number, policy in enumerate(listed, start=1):
        try:
            guard = guard_of(policy, limits)
        except Refusal as refusal:
            raise Refusal(refusal.problem.code, f"policy {number}: {refusal.problem.message}") from None
        name = guard.policy.agent or f"policy {number}"
        while name in guards:
            name += f" ({number})"
        guards[name] = guard
    return guards


def survey(payload: Json, guards: Sequence[Guard]) -> Spot:
    """Places that a write grant spells out count too, since agents add what a sample does not have yet."""
    reaches = [
        Reach.of(rules.patterns, guard.scope) for guard in guards for rules in (guard.read, guard.write)
    ]
    stems = (pattern.stem for guard in guards for pattern in guard.write.patterns if not pattern.excludes)
    spelled = [
        at for stem in stems if len(at := tuple(p for p in stem if not isinstance(p, Wildcard))) == len(stem)
    ]
    return _spot((), [payload], spelled, reaches)


def _spot(parts: tuple[Part, ...], values: list[Json], spelled: list[Location], reaches: list[Reach]) -> Spot:
    pairs = zip(reaches[::2], reaches[1::2], strict=True)
    here = tuple(write.allowed | (READ if read.allowed else 0) for read, write in pairs)
    is_settled = bool(parts) and all(reach.possible == reach.allowed_throughout for reach in reaches)
    below = () if is_settled else tuple(_below(parts, values, spelled, reaches))
    return Spot(
        parts,
        here,
        tuple(reduce(and_, (spot.everywhere[n] for spot in below), mask) for n, mask in enumerate(here)),
        tuple(reduce(or_, (spot.somewhere[n] for spot in below), mask) for n, mask in enumerate(here)),
        below,
    )


def _below(
    parts: tuple[Part, ...], values: list[Json], spelled: list[Location], reaches: list[Reach]
) -> Iterator[Spot]:
    named = named_segments(reaches)
    groups: dict[Part, tuple[Segment, list[Json]]] = {}
    for value in values:
        for segment, member in parts_of(value):
            part = Wildcard.INDEX if isinstance(segment, int) and segment not in named else segment
            groups.setdefault(part, (segment, []))[1].append(member)
    onward: dict[Part, list[Location]] = {}
    for at in filter(None, spelled):
        first = str(at[0]) if any(isinstance(value, JsonMap) for value in values) else at[0]
        groups.setdefault(first, (first, []))
        onward.setdefault(first, []).append(at[1:])
    for part, (segment, held) in groups.items():
        yield _spot((*parts, part), held, onward.get(part, []), [reach.child(segment) for reach in reaches])
