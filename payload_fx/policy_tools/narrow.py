"""The policy of a delegate, cut down to what its parent may do."""

from collections.abc import Iterator, Sequence

from payload_fx.access.policy import Guard, Policy, PolicyLike, guard_of
from payload_fx.exchange.handoff import checked_limits
from payload_fx.paths.patterns import OPERATIONS, Pattern
from payload_fx.policy_tools.reach import DEFAULT_STEPS, Budget, Reach, first_excess
from payload_fx.policy_tools.schemas import joint_schema
from payload_fx.policy_tools.stems import (
    Common,
    Neighbours,
    OnlyIndex,
    Stem,
    common,
    pattern_of,
    plainly_holds,
    stem_of,
)
from payload_fx.problems import Refusal, total
from payload_fx.values import DEFAULT_LIMITS, Json, JsonMap, Limits


@total
def narrow(
    policy: PolicyLike, parent: PolicyLike, *, max_steps: int = DEFAULT_STEPS, limits: Limits = DEFAULT_LIMITS
) -> Policy:
    """An ordinary policy that allows only what both `policy` and `parent` allow."""
    child, above = guard_of(policy, checked_limits(limits)), guard_of(parent, limits)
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
        schema=joint_schema(child, above, inner.scope),
    )
    return guard_of(narrowed, limits).policy


def _both(own: Sequence[Pattern], parents: Sequence[Pattern], budget: Budget) -> list[str]:
    sides = [Neighbours(p for p in patterns if not p.excludes) for patterns in (own, parents)]
    shared: dict[Common, int] = {}
    for grant in (pattern for pattern in own if not pattern.excludes):
        for other in sides[1].of(grant):
            budget.spend()
            if operations := grant.operations & other.operations:
                for stem in common(stem_of(grant), stem_of(other), budget):
                    shared[stem] = shared.get(stem, 0) | operations
    grants = [pattern_of(_loosened(stem), operations) for stem, operations in shared.items()]
    fences = [
        pattern_of(stem, stray, excludes=True)
        for exact, operations in shared.items()
        for stem in _stray_keys(exact)
        if (stray := _not_granted(stem, operations, sides, budget))
    ]
    # Every exclusion stays, even where it meets no grant: it may hold a list item in place, or keep content
    # out of an update.
    exclusions = [pattern for pattern in (*own, *parents) if pattern.excludes]
    return list(dict.fromkeys(map(str, [*_without_repeats(grants, budget), *exclusions, *fences])))


def _loosened(stem: Common) -> Stem:
    return tuple(part.index if isinstance(part, OnlyIndex) else part for part in stem)


def _stray_keys(stem: Common) -> Iterator[Stem]:
    """What writing `[3]` lets in beyond the index: the key "3"."""
    loose = _loosened(stem)
    for position, part in enumerate(stem):
        if isinstance(part, OnlyIndex):
            yield (*loose[:position], str(part.index), *loose[position + 1 :])


def _not_granted(stem: Stem, operations: int, sides: Sequence[Neighbours], budget: Budget) -> int:
    def exceeds(pattern: Pattern) -> bool:
        return any(
            first_excess(Reach.of([pattern]), Reach.of(s.of(pattern)), budget) is not None for s in sides
        )

    return sum(bit for bit in OPERATIONS.values() if bit & operations and exceeds(pattern_of(stem, bit)))


def _without_repeats(grants: Sequence[Pattern], budget: Budget) -> list[Pattern]:
    kept, neighbours = dict(enumerate(grants)), Neighbours(grants)
    for position, grant in reversed(list(kept.items())):
        others = (kept[p] for p in neighbours.positions(grant) if p != position and p in kept)
        if any(
            plainly_holds(stem_of(other), stem_of(grant), budget) and not grant.operations & ~other.operations
            for other in others
        ):
            del kept[position]
    return list(kept.values())


def _joint_keys(child: Guard, parent: Guard) -> dict[str, Json] | None:
    """The first pattern that matches a list decides, so the parent's come first."""
    joint: dict[str, Json] = {}
    for keys in (parent.policy.keys, child.policy.keys):
        if isinstance(keys, JsonMap):
            joint |= {pattern: key for pattern, key in keys.items() if pattern not in joint}
    return joint or None
