"""Who can read and write what: the places of a sample payload, with what each policy allows there."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Final, Literal, NamedTuple, TypeAlias

from attrs import field, frozen
from toolz import partition, unique

from payload_fx.access.policy import Guard, Policy, PolicyLike, guard_of
from payload_fx.paths.lookup import parts_of
from payload_fx.paths.patterns import ADD, APPEND, DELETE, UPDATE, Part, Pattern
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.policy_tools.reach import Reach, barred_on_scope, named_segments
from payload_fx.problems import Location, Refusal, Segment, prefixed, printable, total
from payload_fx.records import ADDED, Record
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Json, JsonMap, Limits, Slot, freeze

# Bits beside those of the writes.
READ: Final = 16
_MASKED: Final = 32
_RULED: Final = 64


class Spot(NamedTuple):
    """One place, or with `[*]` the same place in all the list items that no pattern names or selects.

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
    reaches = [reach for guard in guards for reach in _reaches(guard)]
    stems = (pattern.stem for guard in guards for pattern in guard.write.patterns if not pattern.excludes)
    keys = ((stem, tuple(part for part in stem if isinstance(part, str | int))) for stem in stems)
    spelled = [at for stem, at in keys if at == stem]
    return _spot((), [payload], spelled, reaches)


def _reaches(guard: Guard) -> tuple[Reach, Reach, Reach]:
    """What may be read, what may be written, and what a rule is about."""
    ruled = (Pattern((*rule.at.parts, Wildcard.ANY)) for rule in guard.rules)
    read = Reach.of(guard.read.patterns, guard.scope, guard.read.masks)
    return read, Reach.of(guard.write.patterns, guard.scope), Reach.of(ruled)


def _bits(read: Reach, write: Reach, ruled: Reach) -> int:
    seen = (READ | (0 if read.rules.mask is None else _MASKED)) if read.allowed else 0
    return write.allowed | seen | (_RULED if write.allowed and ruled.allowed else 0)


def _spot(parts: tuple[Part, ...], values: list[Json], spelled: list[Location], reaches: list[Reach]) -> Spot:
    here = tuple(_bits(*three) for three in partition(3, reaches))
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
    selectors = [*unique(select for reach in reaches for select in reach.rules.selectors)]
    groups: dict[Part, tuple[Segment, list[Json]]] = {}
    for value in values:
        for segment, member in parts_of(value):
            part = Wildcard.INDEX if isinstance(segment, int) and segment not in named else segment
            groups.setdefault(_selected(part, member, selectors), (segment, []))[1].append(member)
    onward: dict[Part, list[Location]] = {}
    for at in filter(None, spelled):
        first = str(at[0]) if any(isinstance(value, JsonMap) for value in values) else at[0]
        groups.setdefault(first, (first, []))
        onward.setdefault(first, []).append(at[1:])
    for label, (segment, held) in groups.items():
        item: Slot = held[0] if held else ABSENT
        below = [reach.child(segment, item) for reach in reaches]
        yield _spot((*parts, label), held, onward.get(label, []), below)


def _selected(part: Segment | Wildcard, item: Json, selectors: Sequence[Select]) -> Part:
    """The part, with the conditions that the item meets. Items with one label are covered alike."""
    passed = [select for select in selectors if select.holds(item)]
    if not passed:
        return part
    is_doubtful = any(select.test(item) is None for select in passed)
    conditions = tuple(unique(condition for select in passed for condition in select.conditions))
    return Select(conditions, is_doubtful, None if isinstance(part, Wildcard) else part)


Extent: TypeAlias = Literal["all", "part", "none"]

_LEGEND = "R read, A add, U update, D delete; lower case: only a part"
_MARKS = {"appends": ("+", "append"), "masked": ("*", "masked"), "ruled": ("!", "under a rule")}


@frozen
class Access(Record):
    """How much of one place one agent may read, add, update and delete."""

    read: Extent
    add: Extent
    update: Extent
    delete: Extent
    # Each of these is true if it holds of the place or of any part of it.
    appends: bool = field(default=False, metadata=ADDED)
    masked: bool = field(default=False, metadata=ADDED)
    ruled: bool = field(default=False, metadata=ADDED)

    def __str__(self) -> str:
        extents = zip("RAUD", (self.read, self.add, self.update, self.delete), strict=True)
        letters = ({"all": mark, "part": mark.lower(), "none": "-"}[extent] for mark, extent in extents)
        return "".join([*letters, *(mark for name, (mark, _) in _MARKS.items() if getattr(self, name))])


@frozen
class AccessRow(Record):
    """One place of an `AccessTable`, and what each agent may do there."""

    path: str
    access: tuple[Access, ...]
    """One for each agent, in the table's order."""


@frozen
class AccessTable(Record):
    """Who may do what, by place and agent. It prints as a table, for the host: it names hidden keys."""

    agents: tuple[str, ...]
    rows: tuple[AccessRow, ...]

    def __str__(self) -> str:
        lines = [["place", *map(printable, self.agents)]]
        lines += [[row.path or "(root)", *map(str, row.access)] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        cells = [access for row in self.rows for access in row.access]
        marks = (
            " ".join(told) for name, told in _MARKS.items() if any(getattr(cell, name) for cell in cells)
        )
        legend = "; ".join([_LEGEND, *marks])
        return "\n".join([*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), "", legend])


@total
def access_table(
    payload: object,
    policies: Sequence[PolicyLike] | PolicyLike,
    *,
    depth: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> AccessTable:
    """An `AccessTable` of what each agent may read and write in a sample payload.

    It has a row for each top-level place, and down to `depth`, for the parts of those that an agent has in
    part. It fails as `Policy.from_json` and `freeze` do, with `bad_policy` for an empty list, and with
    `bad_option` for a `depth` below 1.

    >>> clerk = {"agent": "clerk", "read": ["*"], "write": ["note"]}
    >>> table = fx.access_table({"note": "", "total": 9}, [clerk]).unwrap()
    >>> [(row.path, row.access[0].read, row.access[0].update) for row in table.rows]
    [('note', 'all', 'all'), ('total', 'all', 'none')]
    """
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
    # A list that may be appended to is not divided for that: the leave is on the list, and not on its items.
    differences = zip(spot.everywhere, spot.somewhere, spot.here, strict=True)
    is_divided = any((every ^ some) & ~(here & APPEND) for every, some, here in differences)
    if is_divided and len(spot.parts) != depth:
        for below in spot.below:
            yield from _rows(below, scopes, depth)


def _access(everywhere: int, somewhere: int) -> Access:
    def extent(bit: int) -> Extent:
        return "all" if everywhere & bit else "part" if somewhere & bit else "none"

    return Access(
        extent(READ),
        extent(ADD),
        extent(UPDATE),
        extent(DELETE),
        *(bool(somewhere & bit) for bit in (APPEND, _MASKED, _RULED)),
    )
