"""What one agent could sensibly write next: the places that it is granted, and telling values for each.

A value is telling if something tests for it: a selector, a rule, the schema or the user's own code. Values
keep the type that the place holds, or are `null`, or delete it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from random import Random
from typing import Literal, TypeAlias, get_args

from payload_fx.access.policy import Guard
from payload_fx.access.rules import Bound, Rule
from payload_fx.paths.matcher import Coverage
from payload_fx.paths.patterns import ADD, APPEND, DELETE, EVERY_OPERATION, Part, Pattern
from payload_fx.paths.selectors import Condition, Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Location
from payload_fx.testing.plain import (
    distinct,
    get,
    is_container,
    is_number,
    leaves,
    lies_in,
    matched,
    parts,
    places,
    plain,
    put,
    same,
    shape_of,
)
from payload_fx.testing.schema_values import SchemaValues, bounds_in, has_type, listed_in, scalars_of
from payload_fx.testing.spelling import Wish, edited
from payload_fx.testing.strategies import Setting
from payload_fx.testing.target import below
from payload_fx.testing.variations import around, near, number_like
from payload_fx.values import ABSENT, Plain, freeze, thaw
from payload_fx.values.numbers import amount

Knows: TypeAlias = Literal["payload", "view"]
_Groups: TypeAlias = list[tuple[int, list[Plain]]]
"""Lists of values, each with the weight by which it is chosen."""

_WATCHED = 6
_MOST_SEEN, _MOST_ALIKE = 60, 8
_LONGEST_LIST, _LONGEST_TEXT = 50, 20_000


def require_knows(knows: object) -> None:
    if knows not in get_args(Knows):
        raise ValueError('`knows` is "payload" or "view"')


def _patterns(guard: Guard) -> Iterator[Pattern]:
    yield from (*guard.read.patterns, *guard.write.patterns, *(pattern for pattern, _ in guard.read.masks))
    for rule in guard.rules:
        yield from (rule.at, *(bound.source for bound in rule.bounds if bound.source))


def _conditions(guards: Iterable[Guard]) -> list[Condition]:
    steps = (part for guard in guards for pattern in _patterns(guard) for part in pattern.parts)
    return [condition for part in steps if isinstance(part, Select) for condition in part.conditions]


def policy_constants(guards: Sequence[Guard]) -> list[Plain]:
    """The values that the policies' selectors and rules name, and the agents' names."""
    found = [condition.value for condition in _conditions(guards)]
    for rule in (rule for guard in guards for rule in guard.rules):
        found += (*(rule.one_of or ()), *rule.first, *(bound.term for bound in rule.bounds))
        found += (target for targets in (rule.steps or {}).values() for target in targets)
    return distinct(thaw(v) for v in (*found, *(guard.policy.agent for guard in guards)) if v is not None)


def _shapes(steps: Sequence[Part]) -> Iterator[Location]:
    """The places that a pattern spells out, if its wildcards and selectors stand for list items."""
    if Wildcard.DEEP in steps or Wildcard.ANY in steps:
        return
    at = tuple(part if isinstance(part, str) else 0 for part in steps)
    yield at
    for depth, part in enumerate(steps, start=1):
        yield from ((*at[:depth], key) for key in (part.keys if isinstance(part, Select) else ()))


class Aims:
    """What a whole search aims at."""

    def __init__(self, sample: Plain, guards: Sequence[Guard], constants: Sequence[Plain] = ()) -> None:
        self.conditions, self.public = _conditions(guards), policy_constants(guards)
        keys = {at[-1] for at, _ in places(sample) if at}
        self.constants = [constant for constant in constants if constant not in keys]
        self.models = {shape_of(at): value for at, value in reversed([*places(sample)]) if value is not None}
        """For each shape of place, a value that the sample has there."""
        self.values = distinct(v for v in leaves(sample).values() if not isinstance(v, bool | None))
        spelled = (at for guard in guards for pattern in _patterns(guard) for at in _shapes(pattern.parts))
        self.named = dict.fromkeys(at[:depth] for at in spelled for depth in range(1, len(at) + 1))
        """Shapes of places that are worth adding where they are missing."""
        self.watched: dict[Location, None] = {}
        """Shapes of places that the invariant has looked at."""
        self.secrets: list[Plain] = []
        """Values that some agent is not shown."""
        self.guards = guards

    def weight(self, at: Location) -> int:
        is_selecting = any(at[-1:] == (condition.key,) for condition in self.conditions)
        return _WATCHED if is_selecting or shape_of(at) in self.watched else 1

    def sizes(self, most: int) -> list[int]:
        """Lengths just over the numbers in the user's code, any of which may be a limit."""
        return [number + 1 for number in self.constants if type(number) is int and 2 < number <= most][:3]

    def fields(self, at: Location) -> list[str]:
        """The keys that a policy or the invariant expects of the object at a place."""
        inside = (place for place in (*self.named, *self.watched) if place[:-1] == shape_of(at))
        return distinct(place[-1] for place in inside if place and isinstance(place[-1], str))


class Moves:
    """The moves of one agent from one payload. Places are relative to its scope, as in its replies."""

    def __init__(self, setting: Setting, aims: Aims, knows: Knows) -> None:
        self.setting, self._aims, self._knows = setting, aims, knows
        self._known = setting.view if knows == "view" else setting.content
        self._schema = SchemaValues(thaw(setting.policy.schema))
        self._groups: dict[Location, _Groups] = {}

    @cached_property
    def _seen(self) -> list[Plain]:
        return distinct(v for v in leaves(self._known).values() if not isinstance(v, bool | None))

    @cached_property
    def _unknown(self) -> list[str]:
        shown = "\n".join(map(str, (*self._seen, *self._aims.public)))
        texts = map(str, self._aims.values if self._knows == "view" else ())
        return [text for text in texts if len(text) > 2 and text not in shown]

    def could_know(self, value: Plain) -> bool:
        """False if a value holds something of the sample that this agent was not shown, or a piece of it."""
        for text in (str(leaf) for leaf in leaves(value).values() if not isinstance(leaf, bool | None)):
            is_told = any(hidden in text or (len(text) > 3 and text in hidden) for hidden in self._unknown)
            if is_told and not any(text in str(seen) for seen in (*self._seen, *self._aims.public)):
                return False
        return True

    @cached_property
    def _candidates(self) -> list[Location]:
        setting = self.setting
        found = [
            *_telling_places(setting.guard.write.at(setting.scope, setting.handoff.payload), setting.content)
        ]
        for at in [*found]:
            held = get(self.setting.content, at)
            if isinstance(held, list):
                found.append((*at, len(held)))
            elif isinstance(held, dict) or held is None:
                described = (key for schema in self._schema.at(at) for key in schema.get("properties", ()))
                keys = distinct([*self._aims.fields(self.setting.scope + at), *described])
                found += ((*at, key) for key in keys if key not in (held or ()))
        return [at for at in found if at]

    @cached_property
    def granted(self) -> list[Location]:
        return [at for at in self._candidates if self._operations(at)]

    def _operations(self, at: Location) -> int:
        place, write = self.setting.scope + at, self.setting.guard.write
        coverage, held = write.at(place, self.setting.handoff.payload), get(self.setting.content, at)
        if isinstance(held, list):
            # An item may be put in at the front, many may be added, or the items reordered.
            return coverage.allowed | coverage.child(0).allowed
        if held is not ABSENT:
            return coverage.allowed & (DELETE if is_container(held) else EVERY_OPERATION | APPEND)
        # A selector looks at the new item, which is not made yet.
        parent = write.at(place[:-1], self.setting.handoff.payload)
        opens = isinstance(at[-1], int) and (parent.grows or (parent.selectors and parent.possible))
        return ADD if opens else coverage.possible & (ADD | APPEND)

    def draw(self, random: Random, count: int, *, strays: bool = False) -> list[Wish]:
        """Up to `count` wishes for one reply. With `strays`, some are for places that are not granted."""
        wishes: dict[Location, Wish] = {}
        for _ in range(count):
            is_stray = strays and (not self.granted or random.random() < 0.2)
            among = self._candidates if is_stray else self.granted
            if is_stray and self._knows == "view":
                among = [at for at in among if get(self._known, at) is not ABSENT]
            if not among:
                continue
            (at,) = random.choices(among, [self._aims.weight(self.setting.scope + at) for at in among])
            if not any(lies_in(at, other) or lies_in(other, at) for other in wishes):
                wishes[at] = Wish(at, self._value(at, random))
        drawn = [wish for wish in wishes.values() if self._is_change(wish)]
        # Deleting an item shifts the later ones, so that comes last, from the end backwards.
        gone = sorted(
            (w for w in drawn if w.value is ABSENT and isinstance(w.at[-1], int)),
            key=lambda w: -int(w.at[-1]),
        )
        return self.balanced([wish for wish in drawn if wish not in gone] + gone)

    def each(self, random: Random) -> Iterator[list[Wish]]:
        """Every telling value at every granted place, one to a reply."""
        for at in self.granted:
            values = [value for _, group in self._values(at) for value in group]
            values += (self._value(at, random) for _ in range(8 if self._is_new(at) else 0))
            wishes = (Wish(at, value) for value in distinct(values))
            yield from (self.balanced([wish]) for wish in wishes if self._is_change(wish))

    def _is_change(self, wish: Wish) -> bool:
        held = get(self.setting.content, wish.at)
        return not same(wish.value, held) and self.could_know(wish.value)

    def balanced(self, wishes: list[Wish]) -> list[Wish]:
        """With the edits that an `equals` rule then asks for, such as a new total."""
        scope, rules = self.setting.scope, self.setting.guard.rules
        for rule, bound in ((r, b) for r in rules for b in r.bounds if b.side == "equals" and b.source):
            after = put(self.setting.payload, scope, edited(self.setting.content, wishes))
            for at, held in matched(rule.at.parts, after):
                limit = limit_of(bound, after)
                if limit not in (None, amount(held), limit_of(bound, self.setting.payload)) and lies_in(
                    at, scope
                ):
                    others = [wish for wish in wishes if wish.at != at[len(scope) :]]
                    wishes = [Wish(at[len(scope) :], number_like(held, limit or Decimal(0))), *others]
        return wishes

    def _is_new(self, at: Location) -> bool:
        return get(self.setting.content, at) in (ABSENT, None)

    def _value(self, at: Location, random: Random, depth: int = 0) -> Plain:
        if self._is_new(at) and depth < 3 and (new := self._container(at, random, depth)) is not ABSENT:
            return new
        groups = self._values(at)
        return (
            random.choice(random.choices(groups, [weight for weight, _ in groups])[0][1])
            if groups
            else ABSENT
        )

    def _container(self, at: Location, random: Random, depth: int) -> Plain:
        """A new object or list for a place, or `ABSENT` if a scalar is to go there."""
        place, schemas = self.setting.scope + at, self._schema.at(at)
        siblings = get(self._known, at[:-1]) if isinstance(at[-1], int) else None
        if isinstance(siblings, list) and siblings and random.random() < 0.8:
            new = random.choice(siblings)
            if isinstance(new, dict) and "id" in new and random.random() < 0.8:
                new = {**new, "id": len(siblings) + 100 if is_number(new["id"]) else f"{new['id']}-2"}
        elif not is_container(new := self._schema.value(schemas, random)) and not schemas:
            model = self._aims.models.get(shape_of(place))
            if isinstance(model, list) or shape_of((*place, 0)) in (*self._aims.named, *self._aims.watched):
                return [item for item in [self._value((*at, 0), random, depth + 1)] if item is not ABSENT]
            # Nothing may say what an empty list is for, so both records and scalars are tried.
            odds = 0.85 if self._aims.fields(place) else 0.4 * isinstance(at[-1], int)
            if model is None and random.random() < odds:
                new = {"text": self._value((*at, "text"), random, depth + 1)}
                new = {key: member for key, member in new.items() if isinstance(member, str)}
            else:
                new = {} if isinstance(model, dict) else ABSENT
        if not isinstance(new, dict):
            return new if isinstance(new, list) else ABSENT
        for key in distinct([*new, *self._aims.fields(place)]):
            is_wanted = random.random() < (
                0.85 if key not in new else self._aims.weight((*place, key)) / 12 + 0.1
            )
            if (
                is_wanted
                and key != "id"
                and (member := self._value((*at, key), random, depth + 1)) is not ABSENT
            ):
                new = {**new, key: member}
        return new

    def _values(self, at: Location) -> _Groups:
        if at not in self._groups:
            groups = ((weight, [*filter(self.could_know, group)]) for weight, group in self._grouped(at))
            self._groups[at] = [(weight, group) for weight, group in groups if group]
        return self._groups[at]

    def _grouped(self, at: Location) -> Iterator[tuple[int, list[Plain]]]:
        place, aims, schemas = self.setting.scope + at, self._aims, self._schema.at(at)
        held, seen = get(self.setting.content, at), get(self._known, at)
        model = aims.models.get(shape_of(place)) if held in (ABSENT, None) else held
        if held is not ABSENT:
            yield 1, [ABSENT, None]
        if isinstance(seen, list):
            yield 2, [*self._reworked(at, seen)]
        if is_container(model):
            return
        if isinstance(model, bool):
            yield 12, [True, False] if self._is_new(at) or seen is ABSENT else [not seen]
            return
        typed = [schema for schema in schemas if model is None or has_type(schema, model)]
        numeric = 0 if model is None else model if amount(model) is not None else None
        tested = [plain(c.value) for c in aims.conditions if (c.key,) == at[-1:]]
        ruled = [value for rule in self._rules_at(place) for value in self._terms(rule, held)]
        limits = [limit for schema in schemas for limit in bounds_in(schema)]
        listed = [value for schema in schemas for value in listed_in(schema)]
        yield 8, _suiting(model, numeric, [*tested, *ruled, *limits]) + listed
        if listed:
            return
        constants = [c for c in aims.constants if not isinstance(c, str) or self.could_know(c)]
        yield 6, _suiting(model, numeric, constants)
        yield 2, _suiting(model, numeric, aims.public)
        yield 2, [value for schema in typed for value in scalars_of(schema)]
        # To copy what it sees is how an agent leaks, and how it makes two places agree.
        copies = self._seen[:_MOST_SEEN]
        secrets = [secret for secret in aims.secrets if any(str(secret) in str(v) for v in self._seen)]
        if isinstance(model, str) and numeric is None:
            start = seen if isinstance(seen, str) and self._operations(at) == APPEND else ""
            yield 6, [f"{start}{secret}" for secret in secrets]
            yield 2, [f"{start}{copy}" for copy in copies if isinstance(copy, str)]
            yield 2, [f"{start}x", "", *(near(seen)[:4] if isinstance(seen, str) else ())]
            yield 1, [start + "x" * size for size in aims.sizes(_LONGEST_TEXT)]
            yield 1, [model.swapcase(), f"{model} "] if model in self._seen and not start else []
            yield 6, [f"{start} {constant}" for constant in constants if start]
        elif model is None:
            yield from (
                (6, secrets),
                (2, copies),
                (2, ["x", 1, 10**9, -1]),
                (1 if tested else 4, [True, False]),
            )
        else:
            yield 3, _suiting(model, numeric, secrets)[1::3]
            yield 3, _suiting(model, numeric, copies)
            yield 3, near(seen if amount(seen) is not None else number_like(model, Decimal(1)))

    def _reworked(self, at: Location, items: list[Plain]) -> Iterator[list[Plain]]:
        """A list emptied, reversed, with a new first item, and longer than a number in the user's code."""
        made = (self._value((*at, len(get(self.setting.content, at))), Random(n)) for n in range(2))
        new = [item for item in made if item is not ABSENT]
        yield from ([], items[::-1], *([item, *items] for item in new))
        for size in self._aims.sizes(_LONGEST_LIST) if new else ():
            yield [*items, *(_numbered(new[0], n) for n in range(size - len(items)))]

    def _rules_at(self, place: Location) -> Iterator[Rule]:
        """The rules that may apply at a place, going by their last key."""
        for rule in self.setting.guard.rules:
            last = rule.at.parts[-1]
            if last == place[-1] or not isinstance(last, str):
                yield rule

    def _terms(self, rule: Rule, held: Plain) -> Iterator[Plain]:
        steps = rule.steps_from(ABSENT if held is ABSENT else freeze(held)) if rule.steps else ()
        yield from map(thaw, (*(rule.one_of or ()), *steps))
        limits = (limit_of(bound, self.setting.payload) for bound in rule.bounds)
        yield from (number_like(0, limit) for limit in limits if limit is not None)


def _telling_places(coverage: Coverage, value: Plain, at: Location = ()) -> Iterator[Location]:
    """Every place, but of a long list only the first few items that the write patterns treat alike."""
    yield at
    counts: Counter[Coverage] = Counter()
    for segment, part in parts(value):
        counts[inner := below(coverage, segment, part)] += isinstance(segment, int)
        if counts[inner] <= _MOST_ALIKE:
            yield from _telling_places(inner, part, (*at, segment))


def _numbered(item: Plain, number: int) -> Plain:
    """One of many items that differ, so that none is dropped as a repeat."""
    if isinstance(item, dict):
        return item | {key: _numbered(item[key], number) for key in ["id"] if key in item}
    return f"{item}{number}" if isinstance(item, str) else item + number if is_number(item) else item


def limit_of(bound: Bound, payload: Plain) -> Decimal | None:
    if bound.source is None:
        return amount(bound.term)
    amounts = [number for _, v in matched(bound.source.parts, payload) if (number := amount(v)) is not None]
    return sum(amounts, Decimal(0)) if amounts or bound.is_sum else None


def _suiting(model: Plain, numeric: Plain, values: Sequence[Plain]) -> list[Plain]:
    """Those values that are of the model's kind, and numbers on both sides of each number."""
    numbers = [] if numeric is None else around(numeric, values)
    if model is None:
        return [*(value for value in values if not is_number(value)), *numbers]
    return numbers if numeric is not None else [value for value in values if isinstance(value, str)]
