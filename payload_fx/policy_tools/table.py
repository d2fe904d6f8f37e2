"""Who can read and write what: the places of a sample payload, with what each policy allows there."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Final, Literal, NamedTuple, TypeAlias

from attrs import frozen

from payload_fx.access.policy import Guard, Policy, PolicyLike, guard_of
from payload_fx.paths.lookup import parts_of
from payload_fx.paths.patterns import ADD, DELETE, UPDATE, Part, Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.policy_tools.reach import Reach, barred_on_scope, named_segments
from payload_fx.problems import Location, Refusal, Segment, prefixed, printable, total
from payload_fx.records import Record
from payload_fx.values import DEFAULT_LIMITS, Json, JsonMap, Limits, freeze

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
        with prefixed(f"policy {number}: "):
            guard = guard_of(policy, limits)
        name = guard.policy.agent or f"policy {number}"
        while name in guards:
            name += f" ({number})"
        guards[name] = guard
    return guards


def survey(payload: Json, guards: Sequence[Guard]) -> Spot:
    """Places that a write grant spells out count too, since agents add what a sample does not have yet."""
    reaches = [Reach.of(rules.patterns, g.scope) for g in guards for rules in (g.read, g.write)]
    stems = (pattern.stem for guard in guards for pattern in guard.write.patterns if not pattern.excludes)
    keys = ((stem, tuple(part for part in stem if not isinstance(part, Wildcard))) for stem in stems)
    spelled = [at for stem, at in keys if at == stem]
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


Extent: TypeAlias = Literal["all", "part", "none"]

_LEGEND = "R read, A add, U update, D delete; lower case: only a part"


@frozen
class Access(Record):
    """How much of one place one agent may read, add, update and delete."""

    read: Extent
    add: Extent
    update: Extent
    delete: Extent

    def __str__(self) -> str:
        extents = zip("RAUD", (self.read, self.add, self.update, self.delete), strict=True)
        return "".join({"all": mark, "part": mark.lower(), "none": "-"}[extent] for mark, extent in extents)


@frozen
class AccessRow(Record):
    path: str
    access: tuple[Access, ...]
    """One for each agent, in the table's order."""


@frozen
class AccessTable(Record):
    """For the host: it names hidden keys."""

    agents: tuple[str, ...]
    rows: tuple[AccessRow, ...]

    def __str__(self) -> str:
        lines = [["place", *map(printable, self.agents)]]
        lines += [[row.path or "(root)", *map(str, row.access)] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join([*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), "", _LEGEND])


@total
def access_table(
    payload: object,
    policies: Sequence[PolicyLike] | PolicyLike,
    *,
    depth: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> AccessTable:
    """A row for each top-level place of a sample, and for the parts of those that an agent has in part."""
    if depth is not None and (not isinstance(depth, int) or depth < 1):
        raise Refusal("bad_option", "`depth` is a whole number above 0, or None for no limit")
    guards = named_guards(policies, limits)
    root = survey(freeze(payload, limits), list(guards.values()))
    scopes = [guard.scope for guard in guards.values()]
    rows = tuple(row for spot in root.below or (root,) for row in _rows(spot, scopes, depth))
    return AccessTable(tuple(guards), rows)


def _rows(spot: Spot, scopes: Sequence[Sequence[str]], depth: int | None) -> Iterator[AccessRow]:
    everywhere = (
        mask & ~barred_on_scope(spot.parts) if len(spot.parts) == len(scope) else mask
        for mask, scope in zip(spot.everywhere, scopes, strict=True)
    )
    yield AccessRow(spot.path, tuple(map(_access, everywhere, spot.somewhere)))
    if spot.everywhere != spot.somewhere and len(spot.parts) != depth:
        for below in spot.below:
            yield from _rows(below, scopes, depth)


def _access(everywhere: int, somewhere: int) -> Access:
    def extent(bit: int) -> Extent:
        return "all" if everywhere & bit else "part" if somewhere & bit else "none"

    return Access(extent(READ), extent(ADD), extent(UPDATE), extent(DELETE))
