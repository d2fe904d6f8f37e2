"""The assertion that an agent never sees a value.

Something is seen if the output changes with it. So covered values are varied, alone and together, first in
the sample and then in payloads like it, and the outputs are compared.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

from attrs import evolve

from payload_fx import Policy, PolicyLike, hand_off
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import EVERY_OPERATION, Pattern
from payload_fx.problems import Location, clip, format_path, name_place
from payload_fx.testing.moves import policy_constants
from payload_fx.testing.outputs import Show, difference, excerpts, output_of, tried
from payload_fx.testing.plain import (
    as_text,
    distinct,
    get,
    is_container,
    is_number,
    leaves,
    places,
    put,
    typical,
)
from payload_fx.testing.sampling import at_most, require_count
from payload_fx.testing.spelling import Wish, edited
from payload_fx.testing.strategies import Setting
from payload_fx.testing.target import (
    IntentBroken,
    covered_places,
    names_index,
    read_target,
    require_unselected,
    samples,
)
from payload_fx.testing.user_code import constants_of
from payload_fx.testing.variations import around, unlike, variations
from payload_fx.values import ABSENT, Plain

_OPEN = Policy(read=["*"])
_WORK = 150_000
"""How many values may be copied for each part of the search. A large sample gets fewer calls."""
_FIRST_FEW, _MOST_AT_ONCE = 4, 40
_DISTINCTIVE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*[\d@]).{9,}")
_MASK_OR_NULL = re.compile(r"""\\?["']?\*\*\*\\?["']?|null|None""")
_BETWEEN_ALL_CHARACTERS = re.compile(r"(\S.{0,30}?)(?:.\1){4}")


def assert_never_sees(
    payload: object,
    subject: PolicyLike | Show,
    pattern: str,
    *,
    sample_only: bool = False,
    may_see: Callable[[Plain], object] | None = None,
    examples: int | None = None,
    seed: int = 0,
) -> None:
    """Raise `IntentBroken` if what the agent is shown depends on a value that the pattern covers.

    `subject` is a policy, or a function from a payload to what the agent is given. `may_see` gives the part
    of a covered value that is no secret. Unless `sample_only`, payloads like the sample are tried too. A
    check that would test nothing raises `ValueError`.

    >>> assert_never_sees({"name": "Ada", "income": 90000}, lambda p: p["name"], "income")
    >>> try:
    ...     assert_never_sees({"name": "Ada", "income": 90000}, lambda p: p["income"] < 30000, "income")
    ... except IntentBroken as broken:
    ...     print(broken)
    the agent can see income
    """
    __tracebackhide__ = True
    target = evolve(read_target(pattern), operations=EVERY_OPERATION)
    setting = Setting.of(_OPEN if callable(subject) else subject, payload)
    sample, rules = setting.payload, None if callable(subject) else setting.guard.read
    if examples is None:
        examples = max(100, min(1500, _WORK // len([*places(sample)])))
    require_count("examples", examples)
    show = subject if callable(subject) else partial(hand_off, policy=setting.policy)
    constants = constants_of(subject) if callable(subject) else policy_constants([setting.guard])
    search = _Search(show, target, constants, may_see, Random(seed), examples)
    try:
        output = output_of(show, sample)
    except Exception as error:
        raise ValueError(f"the function raised {type(error).__name__} on the sample") from error
    for grown, aimed, difference_made in samples(setting, target, rules, sample_only):
        if grown is sample:
            search.in_sample(sample, output, aimed)
        else:
            search.briefly(grown, aimed, f" if {difference_made}")
    require_unselected(target, None if sample_only or may_see else rules, setting, "see")
    if callable(subject) and not (sample_only or names_index(target)):
        search.in_other_payloads(sample)
    if may_see and not search.compared:
        raise ValueError("`may_see` raises or tells every two values apart, so nothing was tested")
    if callable(subject) and not search.shows_anything(sample, output):
        raise ValueError(
            "the function shows nothing of the sample, so nothing was tested; return text or data"
        )


class _Search:
    def __init__(
        self,
        show: Show,
        target: Pattern,
        constants: list[Plain],
        may_see: Callable[[Plain], object] | None,
        random: Random,
        examples: int,
    ) -> None:
        self._show, self._covered, self._constants = show, Rules([target]), constants
        self._may_see, self._random, self._examples = may_see, random, examples
        self.compared = 0

    def in_sample(self, sample: Plain, output: str, aimed: Sequence[Location]) -> None:
        """Each covered place alone, then all at once, since a test such as `any` or `all` may need that."""
        __tracebackhide__ = True
        known = distinct([*self._constants, *at_most(20, [*leaves(sample).values()], self._random)])
        options = {
            at: variations(get(sample, at), known) for at in at_most(200, typical(aimed), self._random)
        }
        first = [[Wish(at, new)] for at, others in options.items() for new in others[:_FIRST_FEW]]
        rest = [[Wish(at, new)] for at, others in options.items() for new in others[_FIRST_FEW:]]
        rest += ([Wish(at, ABSENT)] for at in options if at and isinstance(at[-1], str))
        if self._covered.has_selectors:
            rest += ([Wish(at, ABSENT)] for at in options if _is_picked_item(at, aimed))
        scalars = {at: others for at, others in options.items() if not is_container(get(sample, at))}
        mixed = (
            [Wish(at, self._random.choice([*others, get(sample, at)])) for at, others in scalars.items()]
            for _ in range(self._examples // 10 if len(scalars) > 1 else 0)
        )
        alone = (*at_most(self._examples, first, self._random), *at_most(self._examples, rest, self._random))
        for wishes in (*alone, *_together(sample, aimed, 12), *mixed):
            self._require_same(sample, output, wishes, "")
        self._require_no_copy(sample, output, aimed)

    def briefly(self, payload: Plain, aimed: Sequence[Location], condition: str, count: int = 6) -> None:
        __tracebackhide__ = True
        if (output := tried(self._show, payload)) is not None:
            for wishes in _together(payload, aimed if len(aimed) < _MOST_AT_ONCE else _spread(aimed), count):
                # In a payload whose texts may be empty too, an empty value cannot be told from a redaction.
                self._require_same(payload, output, [wish for wish in wishes if wish.value != ""], condition)

    def in_other_payloads(self, sample: Plain) -> None:
        """A leak may sit in a branch that the sample does not take."""
        __tracebackhide__ = True
        hidden = dict(covered_places(self._covered.root, sample))
        usual, by_constant = _surroundings(sample, hidden, self._constants)
        always = [[wish] for wish in at_most(self._examples // 3, usual, self._random)]
        others = [[wish] for wish in at_most(self._examples, by_constant, self._random)]
        # A condition may test two of the fields that the code names.
        named = [
            w for w in usual + by_constant if w.at[-1] in self._constants and get(sample, w.at) is not ABSENT
        ]
        named = [wish for wish in named if not is_container(get(sample, wish.at))]
        others += (
            self._random.sample(named, 2) for _ in range(min(self._examples, len(named) * (len(named) - 1)))
        )
        known = {tried(self._show, sample)}
        for count, wishes in enumerate(always + others):
            payload = edited(sample, wishes)
            # A constant that leaves the output as it is has opened no new branch.
            if (output := tried(self._show, payload)) in known and count >= len(always):
                continue
            known.add(output)
            aimed = [place for place, _ in covered_places(self._covered.root, payload)]
            states = (
                f"{format_path(at)} is {'missing' if new is ABSENT else clip(as_text(new), 80)}"
                for at, new in wishes
            )
            self.briefly(payload, aimed, f" if {' and '.join(states)}", 6 if len(wishes) == 1 else 1)

    def shows_anything(self, sample: Plain, output: str) -> bool:
        shown = typical(at for at, _ in places(sample))
        others = (
            put(sample, at, new) for at in shown for new in variations(get(sample, at), self._constants)
        )
        return any(difference(self._show, sample, output, other) for other in others)

    def _require_same(self, payload: Plain, output: str, wishes: list[Wish], condition: str) -> None:
        __tracebackhide__ = True
        if not (found := self._leak(payload, output, wishes)):
            return
        # Halving first keeps this quick where a long list was varied whole.
        while len(wishes) > 1:
            half = len(wishes) // 2
            fewer = [
                wishes[:half],
                wishes[half:],
                *(wishes[:n] + wishes[n + 1 :] for n in range(half * 2)[:20]),
            ]
            smaller = next(((less, f) for less in fewer if (f := self._leak(payload, output, less))), None)
            if smaller is None:
                break
            wishes, found = smaller
        at, new = wishes[0]
        old = get(payload, at)
        cause = f"the agent can see {name_place(format_path(at))}{condition}"
        broken = IntentBroken(cause, format_path(at), payload)
        for value, excerpt in zip((old, new), excerpts(*found), strict=True):
            broken.add_note(f"with {clip(as_text(value), 80)}: {excerpt}")
        for other in wishes[1:4]:
            broken.add_note(f"where {format_path(other.at)} becomes {clip(as_text(other.value), 80)} as well")
        raise broken

    def _leak(self, payload: Plain, output: str, wishes: list[Wish]) -> tuple[str, str] | None:
        other = edited(payload, wishes)
        if not (wishes and self._is_secret(payload, other, wishes)):
            return None
        self.compared += 1
        found = difference(
            self._show, payload, output, other, lambda new: any(_is_redaction(output, new, w) for w in wishes)
        )
        if found is None:
            return None
        # A function may use the value only to strike it out of other texts. Those then have to vary with it.
        alike = other
        for at, new in wishes:
            if isinstance(old := get(payload, at), str) and old and (copies := _copies(payload, at)):
                if not isinstance(new, str) or not new:
                    return None
                alike = edited(
                    alike, [Wish(p, get(alike, p).replace(old, new)) for p in copies if p not in dict(wishes)]
                )
        return found if alike is other or difference(self._show, payload, output, alike) else None

    def _is_secret(self, payload: Plain, other: Plain, wishes: list[Wish]) -> bool:
        """Whether the agent should be unable to tell the two payloads apart."""
        if self._covered.has_selectors and not (
            wishes[0].value is ABSENT and isinstance(wishes[0].at[-1], int)
        ):
            still = dict(covered_places(self._covered.root, other))
            if not all(
                (at[:-1] if new is ABSENT and at[:-1] in still else at) in still for at, new in wishes
            ):
                return False
        if self._may_see is None:
            return True
        try:
            return self._public(payload, self._may_see) == self._public(other, self._may_see)
        except Exception:
            return False

    def _public(self, payload: Plain, may_see: Callable[[Plain], object]) -> dict[Location, object]:
        covered = dict(covered_places(self._covered.root, payload))
        return {at: may_see(value) for at, value in covered.items() if not at or at[:-1] not in covered}

    def _require_no_copy(self, sample: Plain, output: str, aimed: Sequence[Location]) -> None:
        """The sample may quote a covered value elsewhere. A short or common one could be there by chance."""
        __tracebackhide__ = True
        for at in typical(aimed) if self._may_see is None else ():
            if (
                isinstance(value := get(sample, at), str)
                and _DISTINCTIVE.fullmatch(value)
                and value in output
            ):
                for copy in (place for place in _copies(sample, at) if place not in aimed):
                    cause = f"the agent can see {format_path(at)}, since {format_path(copy)} holds a copy"
                    raise IntentBroken(cause, format_path(at), sample)


def _spread(aimed: Sequence[Location]) -> list[Location]:
    """A few places of each shape, and some from all along a long list."""
    return distinct([*typical(aimed), *aimed[:: len(aimed) // 10]])


def _is_picked_item(at: Location, aimed: Sequence[Location]) -> bool:
    return bool(at) and isinstance(at[-1], int) and at[:-1] not in aimed


def _copies(payload: Plain, at: Location) -> list[Location]:
    text = get(payload, at)
    return [p for p, other in places(payload) if p != at and isinstance(other, str) and text in other]


def _together(payload: Plain, aimed: Sequence[Location], count: int) -> Iterator[list[Wish]]:
    """All covered scalars and empty containers, each at its first variation, then its second, and so on."""
    held = {at: get(payload, at) for at in aimed}
    options = {
        at: variations(v, ()) for at, v in held.items() if v is not ABSENT and not (is_container(v) and v)
    }
    for rank in range(count if options else 0):
        yield [Wish(at, others[rank % len(others)]) for at, others in options.items()]
    # A sum or an order can stay the same when all move alike.
    for at in typical(options)[:count] if len(options) > 1 else ():
        yield [Wish(at, options[at][min(1, len(options[at]) - 1)])]


def _is_redaction(output: str, changed: str, wish: Wish) -> bool:
    """Whether a difference is only the trace that hiding a value leaves."""
    at, new = wish
    if new is ABSENT and isinstance(at[-1], int):
        # The library's view has `{}` for an item that is hidden.
        return changed.count("{}") < output.count("{}")
    if new is ABSENT:
        # A placeholder, as in "SSN: [withheld]", goes when its key goes, or is then added elsewhere.
        key, before, after = (
            re.sub(r"[\W_]", "", text).casefold() for text in (str(at[-1]), output, changed)
        )
        return after.count(key) < before.count(key) or (key in before and sorted(before) == sorted(after))
    if "***" in output + changed and _MASK_OR_NULL.sub("@", output) == _MASK_OR_NULL.sub("@", changed):
        # The library's mask leaves `null` as it is.
        return True
    if new == "":
        # `text.replace("", marker)` puts the marker everywhere.
        return len(_BETWEEN_ALL_CHARACTERS.findall(changed)) > len(_BETWEEN_ALL_CHARACTERS.findall(output))
    # The new value happens to occur in the output, and was struck out there.
    return isinstance(new, str) and changed.count(new) < output.count(new)


def _surroundings(
    sample: Plain, hidden: dict[Location, Plain], constants: list[Plain]
) -> tuple[list[Wish], list[Wish]]:
    """Changes to what is not covered: those that suit any function, and those that its constants suggest."""
    keys = {at[-1] for at, _ in places(sample) if at}
    words = [word for word in constants if isinstance(word, str) and word not in keys]
    numbers = [number for number in constants if is_number(number)]
    usual: list[Wish] = []
    suggested: list[Wish] = []
    for at in typical(at for at, _ in places(sample) if at not in hidden):
        value, others = get(sample, at), list[Plain]()
        if isinstance(value, dict):
            suggested += (Wish((*at, word), True) for word in words if word.isidentifier())
        elif isinstance(value, list):
            others = [[], value[:1], value + value[-1:], value + value[:12] * 11, value[::-1]]
        elif is_number(value):
            others = [0, -1, 10**9]
            suggested += (Wish(at, number) for number in around(value, numbers))
        elif isinstance(value, bool):
            others = [not value]
        else:
            others = ["", unlike(value), f"{value} " + "and so on " * 300]
            # A text that is used as a template, or to pick a field, can name a hidden field.
            names = distinct(
                n for place in typical(hidden)[:5] if place for n in (place[-1], format_path(place))
            )
            others += (text for name in names for text in (f"{{{name}}}", str(name)))
            suggested += (Wish(at, word) for word in words)
        if at:
            usual += (Wish(at, new) for new in (*others, None, *[ABSENT] * isinstance(at[-1], str)))
    return usual, suggested
