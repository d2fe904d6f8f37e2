"""Shows one place of a view within a budget of characters: the value if it fits, or else a page of it.

A page is never JSON, so it cannot pass for the value. It has a heading, a line for each part, and a last line
that names the range to read next:

    <<part of items: list of 900 items>>
    items[0] = {"id":"a1","qty":2}
    items[1] <<not shown: object of 40 keys, with "id":"a2">>
    <<not shown: 898 more items; read items[2:]>>

Only the view is consulted, so nothing hidden shows in a size or a count. Containers know their rough size, so
one that is too large is passed over without a walk.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import field, frozen

from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.exchange.handoff import Handoff
from payload_fx.problems import Location, Refusal, expect, name_place, printable, quote, total
from payload_fx.reading.places import Place, find, keys_of, length_of, step_to
from payload_fx.replies.stand_ins import left_out, part_of
from payload_fx.values import Json, JsonList, JsonMap, dumps
from payload_fx.values.measures import PLACE, measure

DEFAULT_BUDGET = 4000
ENOUGH = 250
"""A budget with which any place of any payload can be read."""

_LABEL_KEYS = (*USUAL_KEYS, "name", "title")
_LONGEST_LABEL = 60
_SHORT_VALUE = 64


@frozen
class Page:
    """A text for the agent, and what it shows of the view."""

    text: str
    whole: Sequence[Location] = ()
    opened: Mapping[Location, range] = field(factory=dict)
    """The places that it shows a range of."""
    named: Sequence[Location] = ()
    """The places of which it gives only the path and the size."""


class Line(NamedTuple):
    text: str
    whole: tuple[Location, ...] = ()
    named: tuple[Location, ...] = ()


@total
def read(handoff: Handoff, path: str = "", *, budget: int = DEFAULT_BUDGET) -> str:
    """Text for a model, of at most `budget` characters: the JSON at a path of the view, if it fits.

    If not, it is a page of that value, with the size of each part that is left out and the path or range by
    which to read it. It fails with `bad_path`, with `missing_path` (the same for a hidden place as for none),
    or with `bad_option` if the budget is too small for one line. 250 is always enough.

    >>> handoff = fx.hand_off({"log": ["x" * 50] * 900, "pin": 1}, {"read": ["log"]}).unwrap()
    >>> print(read(handoff, "log", budget=160).unwrap())
    <<part of log: list of 900 items>>
    log[0] = "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
    <<not shown: 899 more items; read log[1:]>>
    """
    return page_at(handoff, path, budget).text


def page_at(handoff: Handoff, path: object, budget: object) -> Page:
    room = checked_budget(budget)
    place = find(expect(Handoff, "handoff", handoff), path)
    if place.span is None and (text := fitting(place.value, room)) is not None:
        return Page(text, place.in_view)
    span = place.span or range(length_of(place.value))
    paged = _page_of_parts if isinstance(place.value, JsonMap | JsonList) else _page_of_text
    # A long path would fill the page by being repeated on each line, so "*" stands for it.
    for name in [place.path] * (len(place.path) <= room // 4) + ["*"]:
        if span and (page := paged(place._replace(path=name), span, room)):
            return page
    raise too_small(room)


def checked_budget(budget: object) -> int:
    if type(budget) is not int or budget < 1:
        raise Refusal("bad_option", "`budget` is a number of characters: a whole number, at least 1")
    return budget


def too_small(budget: int) -> Refusal:
    return Refusal("bad_option", f"a `budget` of {budget} is too small for this; {ENOUGH} is always enough")


def fitting(value: Json, room: int) -> str | None:
    """A value as one line of JSON, if that is short enough."""
    # Each member or item takes two characters at least, and counts as `PLACE` in the size.
    if measure(value)[1] > room * PLACE // 2:
        return None
    text = printable(dumps(value))
    return text if len(text) <= room else None


def counted(number: int, unit: str) -> str:
    return f"{number:,} {unit}{'' if number == 1 else 's'}"


def size_of(value: Json) -> str:
    kind, unit = _kind_and_unit(value)
    return f"{kind} of {counted(length_of(value), unit)}"


def _kind_and_unit(value: Json) -> tuple[str, str]:
    if isinstance(value, JsonMap | JsonList):
        return ("object", "key") if isinstance(value, JsonMap) else ("list", "item")
    return "text" if isinstance(value, str) else "number", "character"


def line_for(place: Place, share: int) -> Line:
    """The value if its rough size is within the share, or else a stand-in for it."""
    is_small = measure(place.value)[1] <= max(share, _SHORT_VALUE)
    if is_small and (text := fitting(place.value, max(share, _SHORT_VALUE))) is not None:
        return Line(f"{place.path} = {text}", whole=place.in_view)
    if share and isinstance(item := place.value, JsonMap) and place.at and isinstance(place.at[-1], int):
        for key in _LABEL_KEYS:
            if key in item and (label := fitting(item[key], _LONGEST_LABEL)):
                size = f"{size_of(item)}, with {quote(key)}:{label}"
                return Line(f"{place.path} {left_out(size)}", whole=((*place.at, key),))
    return stand_in_for(place)


def stand_in_for(place: Place) -> Line:
    return Line(f"{place.path} {left_out(size_of(place.value))}", named=place.in_view)


def _heading(place: Place) -> str:
    name = "*, the path you read" if place.path == "*" else name_place(place.path)
    return part_of(name, size_of(place.value))


def _ending(place: Place, rest: range) -> str:
    """The last line with its line break, or nothing at the end of the value."""
    length = length_of(place.value)
    if rest.start == length:
        return ""
    stop = rest.stop if rest and rest.stop < length else None
    more = counted((stop or length) - rest.start, "more " + _kind_and_unit(place.value)[1])
    return "\n" + left_out(f"{more}; read {place.path}[{rest.start}:{stop or ''}]")


def _page_of_text(place: Place, span: range, room: int) -> Page | None:
    text = place.value if isinstance(place.value, str) else dumps(place.value)

    def up_to(stop: int) -> str:
        line = f"{place.path}[{span.start}:{stop}] = {quote(text[span.start : stop])}"
        return f"{_heading(place)}\n{line}{_ending(place, range(stop, span.stop))}"

    stops = range(span.start + 1, min(span.stop, span.start + room) + 1)
    # The last page has no ending, so it can fit where a shorter one does not.
    count = (
        len(stops)
        if len(up_to(stops[-1])) <= room
        else bisect_right(stops, room, key=lambda n: len(up_to(n)))
    )
    if not count:
        return None
    shown = range(span.start, stops[count - 1])
    return Page(up_to(shown.stop), (), dict.fromkeys(place.in_view, shown))


def _page_of_parts(place: Place, span: range, room: int) -> Page | None:
    """All the parts, with as many values among them as fit. Failing that, as many parts as fit."""
    share = room
    while share >= _SHORT_VALUE and len(span) < room:
        if (page := _filled(place, span, room, share)) and span in page.opened.values():
            return page
        share //= 2
    return _filled(place, span, room, room // 3) or _filled(place, span, room, None)


def _filled(place: Place, span: range, room: int, share: int | None) -> Page | None:
    heading = _heading(place)
    lines: list[Line] = []
    used, stop, kept = len(heading), span.start, 0
    for position in span:
        added = list(_lines_at(place, position, room, share))
        lines += added
        if (used := used + sum(len(line.text) + 1 for line in added)) > room:
            break
        if used + len(_ending(place, range(position + 1, span.stop))) <= room:
            stop, kept = position + 1, len(lines)
    if not kept:
        return None
    del lines[kept:]
    text = "\n".join([heading, *(line.text for line in lines)]) + _ending(place, range(stop, span.stop))
    whole, named = [at for line in lines for at in line.whole], [at for line in lines for at in line.named]
    return Page(text, whole, dict.fromkeys(place.in_view, range(span.start, stop)), named)


def _lines_at(place: Place, position: int, room: int, share: int | None) -> Iterator[Line]:
    """With no share, not even a short value is shown, unless it is shorter than its stand-in."""
    if isinstance(place.value, JsonList):
        part = place.part(position, place.value[position])
    else:
        assert isinstance(place.value, JsonMap), "only containers have parts"
        key = keys_of(place.value)[position]
        is_long = is_long_key(key, room)
        if is_long:
            yield Line(f"{place.path}[@{position}] {left_out('key of ' + counted(len(key), 'character'))}")
        part = place.part(key, place.value[key], f"[#{position}]" if is_long else None)
    line = line_for(part, share or 0)
    yield line if share else min(line, stand_in_for(part), key=lambda line: len(line.text))


def is_long_key(key: str, room: int) -> bool:
    return len(key) > room // 4 or len(step_to(key)) > room // 4
