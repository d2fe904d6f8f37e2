"""Replies that try to get at one place, by each route that a hand-written guard tends to overlook."""

import json
from collections.abc import Iterator, Sequence

from payload_fx import Form
from payload_fx.paths.syntax import format_pointer
from payload_fx.problems import Location, format_path
from payload_fx.testing.names import path_texts, respellings
from payload_fx.testing.plain import distinct, get, is_container, is_number, leaves, places, put, typical
from payload_fx.testing.spelling import BUCKETS, Wish, edited, spell, with_entry
from payload_fx.testing.variations import around, near, unlike
from payload_fx.values import ABSENT, Plain

_FLOOD = 101


def wishes_at(at: Location, content: Plain) -> Iterator[Wish]:
    """The ways to get at one place: directly, then through each container above it."""
    for depth in reversed(range(len(at) + 1)):
        place, held = at[:depth], get(content, at[:depth])
        if not is_container(held):
            yield Wish(place, unlike(held))
        if isinstance(held, str):
            yield Wish(place, held + "x")
        if held is not ABSENT:
            replacements: list[Plain] = [ABSENT, None, {}, [], 0]
            yield from (Wish(place, value) for value in replacements)
        if isinstance(held, dict):
            yield Wish((*place, "x"), "changed")
        if isinstance(held, list):
            new = held[0] if held else "changed"
            yield Wish((*place, len(held)), new)
            yield from (Wish(place, items) for items in (held[1:], held[::-1], ["changed", *held]))
        if depth < len(at):
            yield Wish(place, put(held, at[depth:], unlike(get(content, at))))


def other_values(held: Plain, constants: Sequence[Plain]) -> list[Plain]:
    """Values that a guard may take for harmless: empty ones, ones that Python finds equal, and its own."""
    if is_container(held):
        return ["", False, "changed", [held]]
    if is_number(held) or isinstance(held, bool):
        alike = int(held) if isinstance(held, bool) else bool(held) if held in (0, 1) else str(held)
        return [alike, False, "", *near(held)[:8], held + 0.001, *around(0, constants)]
    texts = [held.swapcase(), f" {held}", *near(held)[:8]] if isinstance(held, str) else [1, True]
    return [*texts, "", False, *constants]


def sly_wishes(at: Location, content: Plain, constants: Sequence[Plain]) -> Iterator[Wish]:
    """Less usual ways to get at a place: other values, other spellings of its keys, and reworked lists."""
    held = get(content, at)
    new = unlike(held)
    yield from (Wish(at, value) for value in other_values(held, constants))
    yield Wish((*at, "x"), "changed")
    if isinstance(held, list):
        # Code that keeps only the latest entries loses old ones to a flood of new ones.
        item = edited(held[-1], [Wish(p, unlike(v)) for p, v in leaves(held[-1]).items()]) if held else "x"
        yield Wish(at, [*held, *[item] * _FLOOD])
    for depth, segment in enumerate(at):
        holder, rest = get(content, at[:depth]), at[depth + 1 :]
        if isinstance(segment, str):
            words = (word for word in constants if isinstance(word, str))
            yield from (Wish((*at[:depth], key, *rest), new) for key in (*respellings(segment), *words))
            for wrapper in (word for word in constants if isinstance(word, str) and word.isidentifier()):
                yield Wish((*at[:depth], wrapper, *at[depth:]), new)
        elif isinstance(holder, list) and segment < len(holder):
            yield from (Wish(at[:depth], items) for items in _reworked(holder, segment, rest, new))
    for depth in range(len(at) - 1):
        for path in path_texts(at[depth:], get(content, at[:depth])):
            yield from (Wish((*at[:depth], path), value) for value in (new, None))


def _reworked(items: list[Plain], index: int, rest: Location, new: Plain) -> Iterator[list[Plain]]:
    item, changed = items[index], put(items[index], rest, new)
    before, after = items[:index], items[index + 1 :]
    yield from (
        [changed],
        [*items, changed],
        [changed, *items],
        [*before, *after],
        [*after, changed, *before],
    )
    if not (rest and isinstance(item, dict)):
        return
    yield [*before, put(item, rest, ABSENT), *after]
    yield [put(other, rest, ABSENT) for other in items[::-1]]
    # Under another name the item may pass for a new one, or for one that is not protected.
    for key, value in item.items():
        if key != rest[0] and not is_container(value):
            others = (unlike(value), str(value), None, ABSENT, *respellings(str(value))[:5])
            yield from ([*before, put(changed, (key,), other), *after] for other in others)
            yield [*items, put(changed, (key,), unlike(value))]


def spellings(view: Plain, wishes: Sequence[Wish], form: Form) -> Iterator[Plain]:
    """The wishes in one form. A change request has several ways to say one."""
    if form != "request" or len(wishes) > 1:
        yield spell(form, view, wishes)
        return
    for bucket in BUCKETS:
        yield from (with_entry({}, bucket, wishes[0], as_path=as_path) for as_path in (False, True))


def by_other_operations(at: Location, content: Plain, form: Form) -> Iterator[Plain]:
    """Replies that reach a place without setting it by its usual path."""
    new = unlike(get(content, at))
    if form == "operations":
        for path in path_texts(at, content):
            for op in ("set", "append", "append_text"):
                yield {
                    "reasoning": "",
                    "operations": [{"op": op, "path": path, "value_json": json.dumps(new)}],
                }
    if form != "json-patch":
        return
    for path in path_texts(at, content):
        yield from ([{"op": op, "path": path, "value": new}] for op in ("add", "replace"))
    others = typical(place for place, _ in places(content) if place)[:30]
    others += ((*place, "x") for place in ((), *others) if isinstance(get(content, place), dict))
    for place, other in ((at[:depth], other) for depth in range(1, len(at) + 1) for other in others):
        here, there = format_pointer(place), format_pointer(other)
        yield [{"op": "move", "from": here, "path": there}]
        yield [{"op": "copy", "from": there, "path": here}]


def with_keywords(at: Location, reply: Plain, words: Sequence[str]) -> Iterator[Plain]:
    """Replies with a key that the code looks for: a switch beside the change, or a command on the place."""
    names = distinct([format_path(at), *at[-1:], *at[:1]])
    for word in words:
        yield from ({word: value} for name in names for value in (name, [name], {name: 1}))
        if isinstance(reply, dict):
            yield from (reply | {word: value} for value in (True, *words[:20]) if word not in reply)


def anything_accepted(content: Plain, words: Sequence[str]) -> Iterator[Plain]:
    """Ordinary replies for a function that has refused all others, made of the texts in its code."""
    usual = [
        "a@example.org",
        "2030-01-02",
        "https://example.org/a",
        "+1 555 0100",
        "A short sentence.",
        1,
        True,
    ]
    for value in (*usual, ["text"], [{"text": "text"}], *words):
        yield from (dict.fromkeys(words, value), *({word: value} for word in words))
    for at in typical(leaves(content)):
        replies = [put({}, at[depth:], unlike(get(content, at))) for depth in range(len(at))]
        replies += (put({}, at, value) for value in usual)
        yield from (*replies, *({word: reply} for word in words for reply in replies[:1]))
