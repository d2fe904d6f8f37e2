"""Whether a step has added, changed or deleted a place that a pattern covers.

A value that only moves along with its list item has not changed. Where nothing says which item is which, a
change counts only if it shows under every sensible way of pairing them.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from payload_fx import Edit, diff
from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.paths.patterns import ADD, DELETE, UPDATE, Pattern
from payload_fx.problems import Location
from payload_fx.testing.plain import distinct, get, is_container, parts, plain, same, same_node
from payload_fx.testing.target import below, names_index
from payload_fx.values import ABSENT, Plain


class Harm(NamedTuple):
    verb: str
    at: Location


class Protected:
    def __init__(self, target: Pattern) -> None:
        self._root, self._is_by_position = Rules([target]).root, names_index(target)

    def harm(self, before: Plain, after: Plain, edits: Sequence[Edit] | None) -> Harm | None:
        """`edits` are the gate's. A function gives only its result."""
        if self._is_by_position:
            return _first_harm(self._root, before, after, (), pairs_items=False)
        found = _first_harm(self._root, before, after, (), pairs_items=edits is None)
        if found is None or edits is None:
            return found
        return next(_harms_of(edits, self._root, before, ()), None)


def _harms_of(edits: Sequence[Edit], coverage: Coverage, before: Plain, at: Location) -> Iterator[Harm]:
    for edit in edits:
        holder = here = coverage
        for depth, segment in enumerate(edit.at, start=1):
            is_new = edit.op == "add" and depth == len(edit.at)
            holder, here = (
                here,
                below(here, segment, plain(edit.after) if is_new else get(before, edit.at[:depth])),
            )
        if edit.op == "move":
            yield from [Harm("moves", at + edit.at)] if holder.allowed & UPDATE else []
        elif harm := _first_harm(
            here, plain(edit.before), plain(edit.after), at + edit.at, pairs_items=False
        ):
            yield harm


def _first_harm(
    coverage: Coverage, old: Plain, new: Plain, at: Location, *, pairs_items: bool
) -> Harm | None:
    if not coverage.possible or same(old, new):
        return None
    # As for the gate, to make a container where there is `null` is to add it.
    operation = (
        ADD if old is ABSENT or (old is None and is_container(new)) else DELETE if new is ABSENT else UPDATE
    )
    if coverage.allowed & operation and not same_node(old, new):
        return Harm({ADD: "adds", UPDATE: "changes", DELETE: "deletes"}[operation], at)
    if pairs_items and isinstance(old, list) and isinstance(new, list):
        return _harm_in_list(coverage, old, new, at)
    segments = distinct(segment for segment, _ in (*parts(old), *parts(new)))
    pairs = [(segment, get(old, (segment,)), get(new, (segment,))) for segment in segments]
    return _harm_in_pairs(coverage, pairs, at, pairs_items=pairs_items)


def _harm_in_pairs(
    coverage: Coverage, pairs: Sequence[tuple[str | int, Plain, Plain]], at: Location, *, pairs_items: bool
) -> Harm | None:
    for segment, old, new in pairs:
        inner = below(coverage, segment, new if old is ABSENT else old)
        if harm := _first_harm(inner, old, new, (*at, segment), pairs_items=pairs_items):
            return harm
    return None


def _harm_in_list(coverage: Coverage, old: list[Plain], new: list[Plain], at: Location) -> Harm | None:
    def under(pairs: Sequence[tuple[int, Plain, Plain]]) -> Harm | None:
        return _harm_in_pairs(coverage, pairs, at, pairs_items=True)

    keys = [] if coverage.allowed & UPDATE else _naming_keys(old)
    for key in (key for key in keys if key in (*USUAL_KEYS, "sku")):
        # The same ids are all still there, so they say which item is which, whatever the positions suggest.
        if sorted(repr(get(item, (key,))) for item in new) == sorted(repr(item[key]) for item in old):
            return under(_paired_by(key, old, new))
    by_position = [(n, *pair) for n, pair in enumerate(zip_longest(old, new, fillvalue=ABSENT))]
    if not (under(by_position) and all(under(_paired_by(key, old, new)) for key in keys)):
        return None
    return next(_harms_of(diff(old, new).unwrap(), coverage, old, at), None)


def _naming_keys(items: list[Plain]) -> list[str]:
    """The keys whose values tell all the items apart."""
    keys = items[0] if items and isinstance(items[0], dict) else ()
    names = {key: [get(item, (key,)) for item in items] for key in keys}
    named = {
        key: found for key, found in names.items() if not any(v is ABSENT or is_container(v) for v in found)
    }
    return [key for key, found in named.items() if len(distinct(found)) == len(found)]


def _paired_by(key: str, old: list[Plain], new: list[Plain]) -> list[tuple[int, Plain, Plain]]:
    left = {repr(item[key]): (n, item) for n, item in enumerate(old)}
    pairs = [(*left.pop(repr(get(item, (key,))), (n, ABSENT)), item) for n, item in enumerate(new)]
    return pairs + [(n, item, ABSENT) for n, item in left.values()]
