"""Selectors, `:append`, rules, sums and masks, stated on plain dicts and lists with no cache or shortcut.

A pattern is a tuple of keys, "*" and `Where`. Nothing here uses the library's matcher.
"""

import json
import operator
import re
from fractions import Fraction
from typing import NamedTuple

MISSING = type("Missing", (), {"__repr__": lambda _: "MISSING"})()
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIDES = {"min": operator.ge, "max": operator.le, "equals": operator.eq}


def same(one, other):
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and one == other


def number(value):
    is_decimal = isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value)
    return Fraction(str(value)) if is_decimal or type(value) in (int, float) else None


def member(value, key):
    return value.get(key, MISSING) if isinstance(value, dict) else MISSING


def parts(value):
    return list(value.items() if isinstance(value, dict) else enumerate(value) if type(value) is list else ())


class Where(NamedTuple):
    field: str
    op: str
    value: object

    def answer(self, item):
        """`None` where it cannot be told."""
        if not isinstance(item, dict):
            return False
        held = member(item, self.field)
        if self.op == "=":
            return same(held, self.value)
        if self.op == "!=":
            return None if held is MISSING else not same(held, self.value)
        return None if number(held) is None else ORDERS[self.op](number(held), number(self.value))


def text(pattern):
    spelled = (
        f"[{part.field}{part.op}{json.dumps(part.value)}]" if isinstance(part, Where) else f".{part}"
        for part in pattern
    )
    return "".join(spelled).removeprefix(".")


def fits(part, segment, item, in_doubt):
    if isinstance(part, Where):
        return in_doubt if (answer := part.answer(item)) is None else answer
    return part in ("*", segment)


def covers(patterns, way, *, in_doubt):
    """`way` has the key or index of each step from the root, with the value that it leads to."""
    return any(
        len(pattern) <= len(way)
        and all(fits(part, *step, in_doubt) for part, step in zip(pattern, way, strict=False))
        for pattern in patterns
    )


def allows(grants, exclusions, way):
    return covers(grants, way, in_doubt=False) and not covers(exclusions, way, in_doubt=True)


class Terms(NamedTuple):
    """A policy. A mask is a pattern with the number of characters in sight, and a rule is a dict."""

    read: tuple = (("*",),)
    hidden: tuple = ()
    write: tuple = (("*",),)
    frozen: tuple = ()
    append: tuple = ()
    masks: tuple = ()
    rules: tuple = ()

    def policy(self):
        def spelled(term):
            is_source = isinstance(term, dict) and term.keys() & {"sum", "path"}
            return {kind: text(pattern) for kind, pattern in term.items()} if is_source else term

        return {
            "agent": "ann",
            "read": [*map(text, self.read), *(f"!{text(pattern)}" for pattern in self.hidden)],
            "write": [
                *map(text, self.write),
                *(f"{text(pattern)}:append" for pattern in self.append),
                *(f"!{text(pattern)}" for pattern in self.frozen),
            ],
            "mask": {text(pattern): {"last": kept} if kept else "all" for pattern, kept in self.masks},
            "rules": [
                {key: text(term) if key == "at" else spelled(term) for key, term in rule.items()}
                for rule in self.rules
            ],
        }


def view(value, terms, way=()):
    is_readable = not way or allows(terms.read, terms.hidden, way)
    if isinstance(value, dict | list):
        shown = [(segment, view(part, terms, (*way, (segment, part)))) for segment, part in parts(value)]
        if not is_readable and all(part is MISSING for _, part in shown):
            return MISSING
        if isinstance(value, list):
            return [{} if part is MISSING else part for _, part in shown]
        return {key: part for key, part in shown if part is not MISSING}
    if not is_readable:
        return MISSING
    kept = [kept for pattern, kept in terms.masks if covers([pattern], way, in_doubt=True)]
    if value is None or not kept:
        return value
    spelled = "" if isinstance(value, bool) else str(value)
    return "***" + (spelled[-min(kept) :] if min(kept) and len(spelled) >= 2 * max(kept) else "")


def total(value, pattern):
    """`None` if a place holds no number, or a selector cannot tell whether it counts."""

    def terms(value, pattern, is_sure):
        if not pattern:
            yield number(value) if is_sure else None
            return
        for segment, part in parts(value):
            if fits(pattern[0], segment, part, True):
                yield from terms(part, pattern[1:], is_sure and fits(pattern[0], segment, part, False))

    found = list(terms(value, pattern, True))
    return None if None in found else sum(found)


class Pair(NamedTuple):
    """One place before and after. The edits, which say only which list item became which, are relative."""

    old: object
    new: object
    edits: tuple = ()

    @property
    def differs(self):
        return not same(self.old, self.new)

    def under(self, segment):
        inner = (edit for edit in self.edits if edit[1][0] == segment and len(edit[1]) > 1)
        return tuple((op, at[1:], to) for op, at, to in inner)

    def member(self, key):
        return Pair(member(self.old, key), member(self.new, key), self.under(key))

    def entries(self, paired=list):
        if isinstance(self.old, dict) and isinstance(self.new, dict):
            return [(key, self.member(key)) for key in self.old | self.new]
        if isinstance(self.old, list) and isinstance(self.new, list):
            return [(0, pair) for pair in paired(self._items())]
        gone = [(segment, Pair(part, MISSING)) for segment, part in parts(self.old)]
        return gone + [(segment, Pair(MISSING, part)) for segment, part in parts(self.new)]

    def _items(self):
        own = [(op, at[0], to) for op, at, to in self.edits if len(at) == 1]
        sources = []
        for index in range(len(self.old) + 1):
            for op, at, to in own:
                sources += [None] if (op, at) == ("add", index) else [at] if to == index else []
            if index < len(self.old) and not any(
                at == index and op in ("delete", "move") for op, at, _ in own
            ):
                sources.append(index)
        pairs = [
            Pair(MISSING, item) if source is None else Pair(self.old[source], item, self.under(source))
            for source, item in zip(sources, self.new, strict=True)
        ]
        return pairs + [Pair(item, MISSING) for index, item in enumerate(self.old) if index not in sources]


def by_id(pairs):
    """An item whose id changes is two items, and one that goes and comes back under its id is one."""
    kept, gone, come = [], [], []
    for pair in pairs:
        was, now = member(pair.old, "id"), member(pair.new, "id")
        if was == now or (was is MISSING and pair.old is not MISSING and pair.new is not MISSING):
            kept.append(pair)
        else:
            gone += [pair.old] * (pair.old is not MISSING)
            come += [pair.new] * (pair.new is not MISSING)
    for new in come:
        twins = [old for old in gone if member(old, "id") == member(new, "id") is not MISSING]
        kept.append(Pair(gone.pop(gone.index(twins[0])) if twins else MISSING, new))
    return kept + [Pair(old, MISSING) for old in gone]


def places(pair, pattern, *, entry=None, is_selected=False, is_sum=False):
    """Each place that the pattern names, its innermost entry, and whether a selector's field changed."""
    if not pattern:
        yield pair, entry, is_selected
    elif (part := pattern[0]) != "*" and not isinstance(part, Where):
        yield from places(pair.member(part), pattern[1:], entry=entry, is_selected=is_selected, is_sum=is_sum)
    else:
        for segment, below in pair.entries(by_id):
            held, holds = (fits(part, segment, item, True) for item in (below.old, below.new))
            is_moved = isinstance(part, Where) and (below.member(part.field).differs or held != holds)
            if held or holds:
                now = is_selected or (is_moved and (holds or is_sum))
                yield from places(below, pattern[1:], entry=below, is_selected=now, is_sum=is_sum)


def broken(rules, change):
    """The numbers of the rules that a change breaks."""
    return {n for n, rule in enumerate(rules, start=1) if not all(verdicts(rule, change))}


def verdicts(rule, change):
    has_condition = bool(rule.keys() - {"at", "else"})
    sources = [next(iter(rule[side].values())) for side in SIDES if isinstance(rule.get(side), dict)]
    is_bound_changed = any(
        place.differs or is_selected
        for source in sources
        for place, _, is_selected in places(change, source, is_sum=True)
    )
    for place, entry, is_selected in places(change, rule["at"]):
        if place.new is not MISSING:
            if place.differs or is_selected or is_bound_changed:
                yield has_condition and admits(rule, place, change.new)
        elif place.differs:
            yield entry is not None and entry.new is MISSING and (has_condition or entry is not place)
        elif rule.get("required") and entry is not None:
            is_added = entry.old is MISSING and entry.new is not MISSING
            yield not (is_added or (isinstance(entry.new, dict) and not isinstance(entry.old, dict)))


def admits(rule, place, payload):
    for side in SIDES.keys() & rule.keys():
        bound, value = rule[side], number(place.new)
        if not isinstance(bound, dict):
            limit = number(bound)
        else:
            limit = (
                total(payload, bound["sum"]) if "sum" in bound else number(member(payload, *bound["path"]))
            )
        if value is None or limit is None or not SIDES[side](value, limit):
            return False
    if "one_of" in rule and not any(same(place.new, term) for term in rule["one_of"]):
        return False
    if steps := rule.get("steps"):
        if not place.differs:
            return place.new in [*steps, *(step for listed in steps.values() for step in listed)]
        following = [step for old, listed in steps.items() if old == place.old for step in listed]
        return place.new in ([next(iter(steps))] if place.old is MISSING else following)
    return True


def trespasses(terms, pair, way=()):
    """The places that changed without leave. A selector sees an old item as it was, a new one as it lands."""
    if not pair.differs:
        return
    is_kept = type(pair.old) is type(pair.new)
    may_write = allows(terms.write, terms.frozen, way)
    if way and allows([p for p in terms.append if len(p) == len(way)], terms.frozen, way):
        if is_kept and isinstance(pair.old, str) and pair.new.startswith(pair.old):
            return
        if is_kept and isinstance(pair.old, list):
            others = tuple(edit for edit in pair.edits if edit != ("add", (len(pair.old),), None))
            pair = Pair(pair.old, pair.new[: len(pair.new) - len(pair.edits) + len(others)], others)
        if pair.old in (MISSING, None) and isinstance(pair.new, str | list):
            return
    is_parent = pair.old in (MISSING, None) and parts(pair.new)
    if not (may_write or is_parent or (is_kept and isinstance(pair.old, dict | list))):
        yield way
    for segment, below in pair.entries():
        step = segment, below.old if isinstance(below.old, dict) or below.new is MISSING else below.new
        # What overwrites an item that the agent may write is that item's new content.
        is_replaced = MISSING not in (below.old, below.new) and type(below.old) is not type(below.new)
        if not (is_replaced and allows(terms.write, terms.frozen, (*way, (segment, below.old)))):
            yield from trespasses(terms, below, (*way, step))
