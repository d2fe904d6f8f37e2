"""Who can read and write what."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from attrs import frozen

from payload_fx.access.policy import PolicyLike
from payload_fx.exchange.handoff import checked_limits
from payload_fx.paths.patterns import ADD, DELETE, UPDATE
from payload_fx.places import printable
from payload_fx.policy_tools.reach import barred_on_scope
from payload_fx.policy_tools.survey import READ, Spot, named_guards, survey
from payload_fx.problems import Refusal, total
from payload_fx.records import Record
from payload_fx.values import DEFAULT_LIMITS, Limits, freeze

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
        return "".join(
            {"all": letter, "part": letter.lower(), "none": "-"}[extent] for letter, extent in extents
        )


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
    guards = named_guards(policies, checked_limits(limits))
    root = survey(freeze(payload, limits), list(guards.values()))
    scopes = [guard.scope for guard in guards.values()]
    return AccessTable(
        tuple(guards), tuple(row for spot in root.below or (root,) for row in _rows(spot, scopes, depth))
    )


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
