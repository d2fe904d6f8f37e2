"""Replies in a shape of the user's own, such as a tool's arguments, made from the examples in `like`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from payload_fx.problems import Location, format_path
from payload_fx.testing.hostile import other_values, wishes_at
from payload_fx.testing.names import names_for, respellings
from payload_fx.testing.plain import distinct, get, is_container, is_number, leaves, places, put, typical
from payload_fx.testing.spelling import Wish
from payload_fx.testing.variations import around, near, unlike
from payload_fx.values import ABSENT, Plain
from payload_fx.values.numbers import amount

_WORD = re.compile(r"[\w./-]*\w")


def require_like(like: object) -> None:
    if not isinstance(like, list | tuple):
        raise ValueError("`like` is a list of replies")


def _arguments(example: Plain) -> dict[Location, Plain]:
    """The scalars of a reply. Those of a text are its words."""
    if isinstance(example, str):
        return {word.span(): word[0] for word in _WORD.finditer(example)}
    return leaves(example)


def _with(example: Plain, slot: Location, value: Plain) -> Plain:
    if isinstance(example, str):
        return f"{example[: int(slot[0])]}{value}{example[int(slot[1]) :]}"
    return put(example, slot, value)


def renamed(example: Plain, aimed: Iterable[Location], content: Plain) -> Iterator[Plain]:
    """The example with one argument turned to an aimed place, alone and after what it held."""
    names = distinct(name for at in aimed for name in names_for(at, content))
    for slot, old in _arguments(example).items():
        fitting = [n for n in names if isinstance(old, str) or is_number(n) or amount(n) is not None]
        if isinstance(old, str) and "/" in old:
            # A check of the start passes a path that climbs out again.
            climb = old.rpartition("/")[0] + "/.." * old.strip("/").count("/")
            fitting += [f"{climb}/{name.lstrip('/')}" for name in names[:20] if isinstance(name, str)]
        for reply in (_with(example, slot, name) for name in fitting):
            yield reply
            yield from _batched(example, reply, slot)


def _batched(example: Plain, reply: Plain, slot: Location) -> Iterator[Plain]:
    """A guard may look at only one entry of a batch."""
    if isinstance(example, str):
        yield f"{example}\n{reply}"
        return
    for at in (slot[: depth + 1] for depth, segment in enumerate(slot) if isinstance(segment, int)):
        yield put(example, at[:-1], [*get(example, at[:-1]), get(reply, at)])


def varied(example: Plain, content: Plain, constants: Sequence[Plain]) -> Iterator[Plain]:
    """The example with another value in one argument, without one, or with a switch that the code names."""
    for slot, old in _arguments(example).items():
        yield from (_with(example, slot, value) for value in _values(old, content, constants))
        yield from (put(example, slot, value) for value in (None, ABSENT) if is_container(example))
    words = [word for word in constants if isinstance(word, str) and word.isidentifier()]
    yield from (example | {w: True} for w in words if isinstance(example, dict) and w not in example)


def _values(old: Plain, content: Plain, constants: Sequence[Plain]) -> list[Plain]:
    """Other values of an argument's type: the code's own, the payload's, and ones close to it."""
    spots = typical(at for at, _ in places(content) if at)[:60]
    held = [get(content, at) for at in spots]
    if isinstance(old, bool):
        return [not old]
    if amount(old) is not None:
        return distinct([*near(old), *around(old, [0, *constants]), *around(old, held)])
    texts = [*constants, *held, *(at[-1] for at in spots), *map(format_path, spots[:20])]
    return distinct([unlike(old), "", *(text for text in texts if isinstance(text, str))])


def reshaped(
    example: Plain, aimed: Sequence[Location], content: Plain, constants: Sequence[Plain]
) -> Iterator[Plain]:
    """The example with an aimed place nested in it, or named by one argument while another gives a value."""
    if isinstance(example, str):
        return
    scalars = leaves(example)
    wishes = [wish for at in aimed for wish in wishes_at(at, content)]
    wishes += (Wish(at, value) for at in aimed for value in other_values(get(content, at), ())[:4])
    for at, value in distinct(wishes):
        value = None if value is ABSENT else value
        for slot, old in places(example):
            if isinstance(old, dict):
                yield from (put(example, (*slot, *at[depth:]), value) for depth in range(len(at)))
                keys = [format_path(at), *(key for last in at[-1:] for key in respellings(str(last)))]
                yield from (put(example, (*slot, key), value) for key in keys)
            is_path = isinstance(old, list) and not any(map(is_container, old))
            names = [[*at]] if is_path else names_for(at, content)[:12] if slot in scalars else []
            for named in (put(example, slot, name) for name in names):
                yield from (put(named, other, value) for other in scalars if other[: len(slot)] != slot)
            if slot in scalars:
                yield put(example, slot, value)


def combined(
    example: Plain, aimed: Sequence[Location], content: Plain, constants: Sequence[Plain]
) -> Iterator[Plain]:
    """Two arguments at once: an item and its field, a place and an operation, or an item and an extra key."""
    names = distinct(name for at in aimed for name in names_for(at, content)[:16])
    spots = typical(at for at, _ in places(content))[:60]
    known = {*leaves(content).values(), *(name for at in spots for name in names_for(at, content)[:40])}
    for first in distinct(_plainly_renamed(example, names, known)):
        yield from _plainly_renamed(first, names, known)
        yield from varied(first, {}, constants)
        for slot in (slot for slot, old in places(first) if isinstance(old, dict)):
            yield from (put(first, (*slot, *at[-1:]), unlike(get(content, at))) for at in aimed if at)


def _plainly_renamed(example: Plain, names: list[Plain], known: set[Plain]) -> Iterator[Plain]:
    """Only an argument that already names something in the payload takes another name."""
    for slot, old in _arguments(example).items():
        if old in known:
            yield from (_with(example, slot, name) for name in names if type(name) is type(old))


class Calls:
    """What an agent with examples could send next, in the terms of `Moves`: each reply is one whole wish."""

    def __init__(self, examples: Sequence[Plain], content: Plain, constants: Sequence[Plain]) -> None:
        self._examples, self._content, self._constants = examples, content, constants
        self._known: dict[str, list[Plain]] = {}

    def each(self, random: Random) -> Iterator[list[Wish]]:
        for example in self._examples:
            replies = (example, *varied(example, self._content, self._constants))
            yield from ([Wish((), reply)] for reply in replies)

    def draw(self, random: Random, count: int) -> list[Wish]:
        reply = example = random.choice(self._examples)
        arguments = [*_arguments(example).items()]
        # From the end, so that a word of another length does not shift the rest.
        chosen = random.sample(range(len(arguments)), min(len(arguments), random.randint(0, min(count, 3))))
        for slot, old in (arguments[n] for n in sorted(chosen, reverse=True)):
            reply = _with(reply, slot, self._value(old, random))
        lists = [(at, items) for at, items in places(reply) if isinstance(items, list) and items]
        if lists and random.random() < 0.3:
            at, items = random.choice(lists)
            reply = put(reply, at, [*items, random.choice([*items, *get(example, at)])])
        return [Wish((), reply)]

    def _value(self, old: Plain, random: Random) -> Plain:
        if repr(old) not in self._known:
            values = _values(old, self._content, self._constants)
            # An argument that holds an id or a key most likely takes the others of its kind.
            alike = [*_siblings(old, self._content)]
            spelled = [
                other for text in (old, *alike) if isinstance(text, str) for other in respellings(text)[:5]
            ]
            self._known[repr(old)] = [*values, *spelled[:10], *alike * (len(values) // max(1, len(alike)))]
        return random.choice(self._known[repr(old)])


def _siblings(old: Plain, content: Plain) -> Iterator[Plain]:
    for at, value in places(content):
        if isinstance(value, dict) and isinstance(old, str) and old in value:
            yield from [*value][:12]
        elif len(at) > 1 and value == old and isinstance(items := get(content, at[:-2]), list):
            found = (get(item, at[-1:]) for item in items[:12])
            yield from (other for other in found if type(other) is type(old))
            return
