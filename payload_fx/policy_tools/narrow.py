"""The policy of a delegate, cut down to what its parent may do.

The result is an ordinary policy, so what two grants have in common must itself be written as patterns. That
is worked out on their stems, part by part.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

from attrs import evolve, frozen
from toolz import unique

from payload_fx.access.policy import Guard, Policy, PolicyLike, guard_of
from payload_fx.access.rules import restricting
from payload_fx.paths.patterns import ADD, APPEND, OPERATIONS, UPDATE, Part, Pattern, Stem
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.policy_tools.reach import DEFAULT_STEPS, Budget, Neighbours, exceeds
from payload_fx.policy_tools.schemas import joint_schema
from payload_fx.problems import Refusal, total
from payload_fx.values import DEFAULT_LIMITS, Json, JsonMap, Limits, dumps


@frozen
class _OnlyIndex:
    """What `[*]` and `[3]` have in common. No pattern says it, since `[3]` matches the key "3" too."""

    index: int


_Common: TypeAlias = tuple[Part | _OnlyIndex, ...]


@total
def narrow(
    policy: PolicyLike, parent: PolicyLike, *, max_steps: int = DEFAULT_STEPS, limits: Limits = DEFAULT_LIMITS
) -> Policy:
    """A `Policy` that allows only what both `policy` and `parent` allow, for an agent that works for another.

    It fails as `Policy.from_json` does, with `bad_scope` if neither scope lies inside the other, with
    `bad_policy` if the two schemas cannot be joined, and with `too_complex` after `max_steps`.

    >>> narrowed = fx.narrow({"read": ["*"], "write": ["*"]}, {"read": ["order"], "write": ["order.note"]})
    >>> narrowed.unwrap().read, narrowed.unwrap().write
    (('order',), ('order.note',))
    """
    child, above = guard_of(policy, limits), guard_of(parent, limits)
    budget = Budget(max_steps)
    inner, outer = (child, above) if len(child.scope) >= len(above.scope) else (above, child)
    if inner.scope[: len(outer.scope)] != outer.scope:
        raise Refusal("bad_scope", "the policy's scope lies outside its parent's, so nothing would be left")
    narrowed = Policy(
        agent=child.policy.agent,
        read=_both(child.read.patterns, above.read.patterns, budget),
        write=_both(child.write.patterns, above.write.patterns, budget),
        scope=inner.policy.scope,
        keys=_joint_keys(child, above),
        rules=[*unique((rule.to_json() for rule in (*above.rules, *child.rules)), key=dumps)] or None,
        mask=_joint_masks(child, above),
        depends_on=[*unique(map(restricting, (*above.depends.patterns, *child.depends.patterns)))],
        schema=joint_schema(child, above, inner.scope),
    )
    return guard_of(narrowed, limits).policy


def _both(own: Sequence[Pattern], parents: Sequence[Pattern], budget: Budget) -> list[str]:
    sides = [Neighbours(p for p in patterns if not p.excludes) for patterns in (own, parents)]
    shared: dict[_Common, int] = {}
    for grant in (pattern for pattern in own if not pattern.excludes):
        for other in sides[1].of(grant):
            budget.spend()
            if operations := _with_append(grant.operations) & _with_append(other.operations):
                operations &= grant.operations | other.operations
                for stem in _common(_stem_of(grant), _stem_of(other), budget):
                    shared[stem] = shared.get(stem, 0) | operations
    grants = [_pattern_of(_loosened(stem), operations) for stem, operations in shared.items()]
    grants, halves = _appending(grants, sides, budget)
    fences = halves + [
        _pattern_of(stem, stray, excludes=True)
        for exact, operations in shared.items()
        for stem in _stray_keys(exact)
        if (stray := _not_granted(stem, operations, sides, budget))
    ]
    # Every exclusion stays, even where it meets no grant: it may hold a list item in place, or keep content
    # out of an update.
    exclusions = [pattern for pattern in (*own, *parents) if pattern.excludes]
    return list(dict.fromkeys(map(str, [*_without_repeats(grants, budget), *exclusions, *fences])))


def _with_append(operations: int) -> int:
    return operations | (APPEND if operations & (ADD | UPDATE) else 0)


def _appending(
    grants: Sequence[Pattern], sides: Sequence[Neighbours], budget: Budget
) -> tuple[list[Pattern], list[Pattern]]:
    """The grants with `:append` only where both sides allow it, and the exclusions that this takes.

    `add` includes it for lists alone, and `update` for texts alone, so the other half is excluded.
    """
    kept, fences = [], []
    for grant in grants:
        appending = evolve(grant, operations=APPEND)
        for half in (0, UPDATE, ADD) if grant.operations & APPEND else ():
            fence = [evolve(grant, operations=half, excludes=True)] if half else []
            if not any(exceeds([appending, *fence], side.of(grant), budget) for side in sides):
                fences += fence
                break
        else:
            grant = evolve(grant, operations=grant.operations & ~APPEND)
        kept += [grant] if grant.operations else []
    return kept, fences


def _joint_masks(child: Guard, parent: Guard) -> dict[str, object] | None:
    """Two masks under one pattern would show the ends of values of different lengths, so neither does."""
    joint: dict[str, int] = {}
    for pattern, kept in (*parent.read.masks, *child.read.masks):
        text = restricting(pattern)
        joint[text] = kept if joint.get(text, kept) == kept else 0
    return {text: {"last": kept} if kept else "all" for text, kept in joint.items()} or None


def _loosened(stem: _Common) -> Stem:
    return tuple(part.index if isinstance(part, _OnlyIndex) else part for part in stem)


def _stray_keys(stem: _Common) -> Iterator[Stem]:
    """What writing `[3]` lets in beyond the index: the key "3"."""
    loose = _loosened(stem)
    for position, part in enumerate(stem):
        if isinstance(part, _OnlyIndex):
            yield (*loose[:position], str(part.index), *loose[position + 1 :])


def _not_granted(stem: Stem, operations: int, sides: Sequence[Neighbours], budget: Budget) -> int:
    grants = [_pattern_of(stem, bit) for bit in OPERATIONS.values() if bit & operations]
    return sum(g.operations for g in grants if any(exceeds([g], side.of(g), budget) for side in sides))


def _without_repeats(grants: Sequence[Pattern], budget: Budget) -> list[Pattern]:
    kept, neighbours = dict(enumerate(grants)), Neighbours(grants)
    for position, grant in reversed(list(kept.items())):
        others = (kept[p] for p in neighbours.positions(grant) if p != position and p in kept)
        # `:append` does not reach into list items, so a wider pattern need not hold a narrower one.
        as_strong = (other for other in others if not grant.operations & (APPEND | ~other.operations))
        if any(_plainly_holds(_stem_of(other), _stem_of(grant), budget) for other in as_strong):
            del kept[position]
    return list(kept.values())


def _joint_keys(child: Guard, parent: Guard) -> dict[str, Json] | None:
    """The first pattern that matches a list decides, so the parent's come first."""
    joint: dict[str, Json] = {}
    for keys in (parent.policy.keys, child.policy.keys):
        if isinstance(keys, JsonMap):
            joint |= {pattern: key for pattern, key in keys.items() if pattern not in joint}
    return joint or None


def _stem_of(pattern: Pattern) -> Stem:
    stem = pattern.stem
    while stem and stem[-1] is Wildcard.DEEP:
        stem = stem[:-1]
    return stem


def _pattern_of(stem: Stem, operations: int, *, excludes: bool = False) -> Pattern:
    """A pattern loses one last wildcard, so a stem that ends in one is given another."""
    spare = (Wildcard.ANY,) if not stem or isinstance(stem[-1], Wildcard) else ()
    parts = tuple(evolve(part, in_doubt=excludes) if isinstance(part, Select) else part for part in stem)
    return Pattern(parts + spare, operations, excludes)


def _plainly_holds(outer: Stem, inner: Stem, budget: Budget) -> bool:
    """True only if `outer` covers all that `inner` does. It misses odd cases: `*.**.a` holds `**.*.a`."""

    @cache
    def holds(i: int, j: int) -> bool:
        budget.spend()
        if i == len(outer) or j == len(inner):
            return i == len(outer)
        if outer[i] is Wildcard.DEEP:
            return holds(i + 1, j) or holds(i, j + 1)
        is_held = inner[j] is not Wildcard.DEEP and _common_part(outer[i], inner[j]) == inner[j]
        return is_held and holds(i + 1, j + 1)

    return holds(0, 0)


def _common(one: Stem, other: Stem, budget: Budget) -> tuple[_Common, ...]:
    """Stems that together cover exactly the places that both of these cover."""

    @cache
    def rest(i: int, j: int) -> tuple[_Common, ...]:
        if i == len(one) or j == len(other):
            return (one[i:] + other[j:],)
        head: Part | _OnlyIndex | None
        if one[i] is Wildcard.DEEP and other[j] is Wildcard.DEEP:
            skipped: tuple[_Common, ...] = ()
            head, tails = Wildcard.DEEP, rest(i + 1, j) + rest(i, j + 1)
        elif one[i] is Wildcard.DEEP:
            skipped, head, tails = rest(i + 1, j), other[j], rest(i, j + 1)
        elif other[j] is Wildcard.DEEP:
            skipped, head, tails = rest(i, j + 1), one[i], rest(i + 1, j)
        else:
            skipped, head = (), _common_part(one[i], other[j])
            tails = () if head is None else rest(i + 1, j + 1)
        budget.spend(1 + len(skipped) + len(tails))
        longer = () if head is None else ((head, *tail) for tail in tails)
        return tuple(dict.fromkeys((*skipped, *longer)))

    if _plainly_holds(one, other, budget):
        return (other,)
    return (one,) if _plainly_holds(other, one, budget) else rest(0, 0)


def _common_select(one: Part, other: Part) -> Select | None:
    selects = [part for part in (other, one) if isinstance(part, Select)]
    position = _common_part(_position(one), _position(other))
    conditions = tuple(unique(condition for select in selects for condition in select.conditions))
    if position is None or isinstance(position, _OnlyIndex):
        return None
    only = position if isinstance(position, str | int) else None
    return Select(conditions, in_doubt=False, only=only, items_only=position is Wildcard.INDEX)


def _position(part: Part) -> Part:
    if not isinstance(part, Select):
        return part
    return Wildcard.INDEX if part.items_only else Wildcard.ANY if part.only is None else part.only


def _common_part(one: Part, other: Part) -> Part | _OnlyIndex | None:
    if isinstance(one, Select) or isinstance(other, Select):
        return _common_select(one, other)
    for wide, slim in ((one, other), (other, one)):
        if wide is Wildcard.ANY or wide == slim or (isinstance(wide, int) and str(wide) == slim):
            return slim
        if wide is Wildcard.INDEX and isinstance(slim, int):
            return _OnlyIndex(slim)
    return None
