"""The pattern that an assertion protects, the payloads that it is tried on, and its error."""

import warnings
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from payload_fx import Form
from payload_fx.paths import patterns
from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.paths.patterns import Pattern
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.paths.trie import at_best
from payload_fx.policy_tools.check import spelling_hint
from payload_fx.policy_tools.reach import DEFAULT_STEPS, Budget, Reach, explore
from payload_fx.problems import Location, Refusal, Segment, format_path, name_place, raising
from payload_fx.testing.plain import (
    as_text,
    distinct,
    get,
    is_container,
    lies_in,
    parts,
    places,
    put,
    typical,
)
from payload_fx.testing.strategies import Setting
from payload_fx.testing.variations import around, near
from payload_fx.values import ABSENT, STORED_LIMITS, Plain, freeze, thaw
from payload_fx.values.numbers import amount

_LARGEST_INDEX, _DEEP = 20_000, 12


class IntentBroken(AssertionError):
    """A counterexample: the `path` that was seen or changed, and the `payload` in which that happens.

    `reply` and `form` are `None` for a value that was seen. From `assert_always`, `payload` is the one that
    breaks the invariant, and `script` holds the replies that lead to it, as `play` takes them.
    """

    script: tuple[tuple[Plain, ...], ...] = ()

    def __init__(
        self, message: str, path: str, payload: Plain, reply: Plain = None, form: Form | None = None
    ) -> None:
        super().__init__(message, path, payload, reply, form)
        self.path, self.payload, self.reply, self.form = path, payload, reply, form

    def __str__(self) -> str:
        return str(self.args[0])


@raising
def read_target(text: str) -> Pattern:
    if not isinstance(text, str):
        raise ValueError('the pattern is text, such as "**.ssn"')
    if (target := patterns.parse_pattern(text)).excludes:
        raise ValueError('the pattern names what is protected, so it has no "!"')
    if target.operations & patterns.APPEND:
        raise ValueError("the pattern names the three kinds of write, so it has no `:append`")
    return target


def below(coverage: Coverage, segment: Segment, item: Plain) -> Coverage:
    return coverage.child(segment, freeze(item) if coverage.selectors and item is not ABSENT else ABSENT)


def covered_places(coverage: Coverage, value: Plain, at: Location = ()) -> Iterator[tuple[Location, Plain]]:
    """Parents first."""
    if coverage.allowed:
        yield at, value
    for segment, part in parts(value) if coverage.possible else ():
        yield from covered_places(below(coverage, segment, part), part, (*at, segment))


def names_index(target: Pattern) -> bool:
    return any(isinstance(part, int) for part in target.parts)


def samples(
    setting: Setting, target: Pattern, rules: Rules | None, sample_only: bool
) -> Iterator[tuple[Plain, list[Location], str]]:
    """Payloads, each with the places to aim at and how it differs. `rules` is `None` for a function."""
    sample, covered = setting.payload, Rules([target])
    # Scalars first, since they make the plainest counterexamples.
    present = [at for at, _ in sorted(covered_places(covered.root, sample), key=lambda p: is_container(p[1]))]
    # A planted value has no item around it that the pattern's selector would pick.
    is_planting = not (sample_only or covered.has_selectors)
    if not present:
        if readings := patterns.foreign_readings(str(target)):
            raise ValueError(f"{target} matches nothing in the sample; did you mean {readings[0]}?")
        hint = _nearest_spelling(target, sample, rules)
        if not is_planting:
            raise ValueError(f"{target} matches nothing in the sample, so nothing would be tested{hint}")
        # Only a warning, since a pattern may rightly name what the sample lacks.
        warnings.warn(f"{target} matches nothing in the sample{hint}", stacklevel=3)
    yield sample, present, ""
    if not sample_only:
        yield from _otherwise_selected(target, sample, present)
    if not is_planting:
        return
    yield from _larger(target, sample, present, rules)
    missing = [
        *(_spelled_places(target, sample) if rules is None else _shared_places(target, rules, setting.scope))
    ]
    if rules is None and not (present or missing):
        raise ValueError(f"{target} fits nowhere in the sample, so nothing would be tested")
    for at in typical(missing):
        if any(isinstance(segment, int) and segment > _LARGEST_INDEX for segment in at):
            raise ValueError("an index is too large to build a payload for; pass `sample_only=True`")
        grown = put(sample, at, "planted")
        # A list stays a list: as a text, it could be changed by appending to it.
        if not isinstance(get(sample, at), list):
            yield grown, [at], "the payload has it"
        if at:
            yield put(grown, at, ABSENT), [at], f"the payload lacks {format_path(at)}"


def _larger(
    target: Pattern, sample: Plain, present: list[Location], rules: Rules | None
) -> Iterator[tuple[Plain, list[Location], str]]:
    """A function may stop at some depth, and a mask may name only the items that the sample has."""
    root = Rules([target]).root
    for at in typical(present)[:8]:
        others = [(*at[:-1], *"x" * _DEEP, at[-1])] if rules is None and len(at) > 1 else []
        if rules and rules.masks:
            indexes = (n for n, segment in enumerate(at) if isinstance(segment, int))
            others += ((*at[:n], len(get(sample, at[:n])), *at[n + 1 :]) for n in indexes)
        for other in others:
            if root.at(other).allowed and not root.at(at[:-1]).allowed:
                yield put(sample, other, get(sample, at)), [other], "the payload has it"


def _otherwise_selected(
    target: Pattern, sample: Plain, present: list[Location]
) -> Iterator[tuple[Plain, list[Location], str]]:
    """A selector such as `[kind!="public"]` picks more values than the sample has. A guard may know fewer."""
    root = Rules([target]).root
    tests = [c for part in target.parts if isinstance(part, Select) for c in part.conditions if c.op != "="]
    for test in tests:
        fields = distinct((*at[:depth], test.key) for at in present for depth in range(len(at) + 1))
        for field in typical(at for at in fields if not is_container(get(sample, at))):
            if (held := get(sample, field)) is ABSENT:
                continue
            limits = around(held, [thaw(test.value)]) if amount(held) is not None else []
            for value in distinct([*limits, *near(held)[:3]]):
                other = put(sample, field, value)
                if aimed := [at for at, _ in covered_places(root, other) if lies_in(at, field[:-1])]:
                    yield other, aimed, f"{format_path(field)} is {as_text(value)}"


def _nearest_spelling(target: Pattern, sample: Plain, rules: Rules | None) -> str:
    """The end of a sentence, which names the most similar key of the sample or the policy."""
    (end,) = Rules([target]).dead_ends(freeze(sample, STORED_LIMITS))
    if end is None:
        return ""
    patterns_named = rules.patterns if rules else ()
    named = {part: None for rule in patterns_named for part in rule.parts if type(part) is str}
    hint = spelling_hint(*end)
    if not hint and end[0] not in named:
        hint = spelling_hint(end[0], [freeze(named, STORED_LIMITS)])
    keys = {str(at[-1]): at for at, _ in reversed([*places(sample)]) if at and isinstance(at[-1], str)}
    last = next((part for part in reversed(target.parts) if isinstance(part, str)), "")
    nearest = get_close_matches(last, keys, n=1, cutoff=0)
    return hint or "".join(f"; the nearest key is at {format_path(keys[key])}" for key in nearest)


def _shared_places(target: Pattern, rules: Rules, scope: Location) -> Iterator[Location]:
    """For each operation, the shallowest place of any payload where the rules allow it on the target."""
    # The target limits the rules just as a scope would.
    start, wanted = Reach(rules.root.at(scope, at_best), Rules([target]).root.at(scope)), target.operations
    wanted |= patterns.APPEND if wanted & (patterns.ADD | patterns.UPDATE) else 0
    found = explore((start,), lambda state: bool(state[0].possible & wanted), Budget(DEFAULT_STEPS), "x")
    try:
        for at, (reach,) in found:
            if reach.allowed & wanted:
                wanted &= ~reach.allowed
                yield scope + at
            if not wanted:
                return
    except Refusal:
        cause = "the patterns are too intricate to cover all payloads; pass `sample_only=True`"
        raise ValueError(cause) from None


def require_unselected(target: Pattern, rules: Rules | None, setting: Setting, verb: str) -> None:
    """A planted value has no item around it that a selector would pick, so here the patterns decide."""
    __tracebackhide__ = True
    if rules is None or not rules.has_selectors or Rules([target]).has_selectors:
        return
    for at in _shared_places(target, rules, setting.scope):
        coverage = rules.root.at(at)
        is_masked = coverage.mask is not None and not coverage.mask.kept
        is_selected = not coverage.allowed & (target.operations | patterns.APPEND)
        # To append an item that a selector picks only adds.
        granted = rules.root.at(at, at_best).allowed
        granted |= patterns.ADD if granted & patterns.APPEND else 0
        if is_selected and granted & target.operations and not is_masked:
            cause = f"the agent can {verb} {name_place(format_path(at))} in an item that its selector picks"
            raise IntentBroken(cause, format_path(at), setting.payload)


def _spelled_places(target: Pattern, payload: Plain) -> Iterator[Location]:
    """Places that the pattern would match if the sample's objects had a few more keys."""
    tail, covered = [part for part in target.stem if part is not Wildcard.DEEP], Rules([target]).root
    stand_ins: dict[object, str | int] = {Wildcard.ANY: "x", Wildcard.INDEX: 0}
    concrete = tuple(part if isinstance(part, str | int) else stand_ins[part] for part in tail)
    for at, value in places(payload):
        if isinstance(value, dict) and not covered.at(at).allowed:
            ends = (concrete[skipped:] for skipped in reversed(range(len(concrete))))
            grown = (at + end for end in ends if isinstance(end[0], str) and end[0] not in value)
            yield from islice((place for place in grown if covered.at(place).allowed), 1)
        elif value == [] and Wildcard.DEEP not in target.stem and concrete[len(at) :][:1] == (0,):
            place = at + concrete[len(at) :]
            yield from [place] if covered.at(place).allowed and not covered.at(at).allowed else []
