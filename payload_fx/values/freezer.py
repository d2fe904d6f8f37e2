"""Plain data to persistent values, checked in the same pass."""

from collections.abc import Iterable, Mapping
from math import isfinite
from operator import itemgetter

from attrs import frozen
from pyrsistent import PMap, PVector

from payload_fx.problems import ProblemCode, Refusal, Segment, format_path, printable
from payload_fx.values.containers import RUN, Container, Json, JsonList, JsonMap, equal, make_list, unfrozen
from payload_fx.values.limits import DEFAULT_LIMITS, STORED_LIMITS, Limits
from payload_fx.values.measures import PLACE, measure
from payload_fx.values.scalars import Numeral, Plain
from payload_fx.values.wide import NARROW, Base

_new = object.__new__
_CYCLE = "the data contains itself"
_USUAL_DIGITS = 40
_USUAL_BOUND = 10**_USUAL_DIGITS
_SMALL = PLACE * RUN
"""A container of scalars up to this size is frozen again sooner than it is remembered."""


@frozen
class RepeatedKeys:
    """Left by the text parser in place of an object that gives some key twice."""

    pairs: list[tuple[str, object]]


class Fault(Exception):
    """Gathers its place as the walk unwinds, so that a walk that meets no fault tracks none.

    The text parser, which does not know where it is, leaves one in place of a value to refuse.
    """

    def __init__(self, code: ProblemCode, message: str) -> None:
        self.code, self.message = code, message
        self.trail: list[tuple[object, Segment]] = []

    def refusal(self) -> Refusal:
        at: list[Segment] = []
        entered = set()
        for container, segment in reversed(self.trail):
            if id(container) in entered:
                return Refusal("not_json", _CYCLE, format_path(tuple(at)))
            entered.add(id(container))
            at.append(segment)
        return Refusal(self.code, self.message, format_path(tuple(at)))


def too_deep(limits: Limits) -> str:
    return f"the data is nested more than {limits.depth:,} levels deep (the `depth` limit)"


def too_many_digits(digits: int) -> str:
    return f"a number has more than {digits:,} digits (the `digits` limit)"


def freeze(data: object, limits: Limits = DEFAULT_LIMITS, code: ProblemCode = "not_json") -> Json:
    """Check data and make it persistent, refusing with this code whatever JSON cannot hold.

    What is frozen already is only held to the depth and the size.
    """
    if type(data) is JsonMap or type(data) is JsonList:
        height, size = measure(data)
        if height <= limits.depth and size <= limits.size:
            return data
    try:
        return _Freezer(limits, code).value(data, limits.depth)
    except Fault as fault:
        raise fault.refusal() from None
    except RecursionError:
        raise Refusal("too_deep", "the data is nested deeper than Python's stack allows") from None


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class _Freezer:
    """One walk. `room` is how many more levels of containers may be entered.

    A method that freezes a value leaves its measures in `height` and `size`. `traits` are those of all the
    numbers so far, since it does no harm for a container to claim too many.
    """

    def __init__(self, limits: Limits, code: ProblemCode) -> None:
        self.limits, self.code = limits, code
        self.largest = limits.size
        # The loops pass integers within these bounds, and leave any wider one to `scalar`.
        self.bound = _USUAL_BOUND if limits.digits >= _USUAL_DIGITS else 10**limits.digits
        self.floor = -self.bound
        self.height = self.size = self.traits = 0
        # A container is frozen once however often it is referred to, so the walk is as long as the data.
        self.seen: dict[int, JsonMap | JsonList] = {}
        self.entered: set[int] = set()
        self.alive: list[object] = []

    def value(self, data: object, room: int) -> Json:
        if type(data) is str and _is_unicode(data):
            self.height, self.size = 0, len(data)
            return data
        # Arithmetic in the `statistics` module makes a `Numeral` of its result, with no literal.
        if type(data) is Numeral and hasattr(data, "literal"):
            self.height = self.size = 0
            self.traits |= data.traits
            return data
        if type(data) is dict:
            return self.object_(data, room)
        if type(data) is list:
            return self.list_(data, room)
        if type(data) is JsonMap or type(data) is JsonList:
            return self.fitting(data, room)
        if data is None or isinstance(data, str | int | float):
            scalar = self.scalar(data)
            self.height, self.size = measure(scalar)
            return scalar
        return self.other(data, room)

    def scalar(self, data: str | float | None) -> Json:
        """Subclasses, such as enums, become the built-in type, whatever they override."""
        if data is None or isinstance(data, bool):
            return data
        if isinstance(data, str):
            return self.text(data, "a string")
        if isinstance(data, int):
            number, digits = int.__int__(data), self.limits.digits
            # A digit takes over 3 bits. So the power is only worked out for a number of about its size.
            if number.bit_length() > 3 * digits and abs(number) >= 10**digits:
                raise Fault("too_large", too_many_digits(digits))
            return number
        if not isfinite(data):
            raise Fault(self.code, "NaN and infinity are not JSON numbers; use null or a string")
        return float.__float__(data)

    def text(self, text: str, what: str) -> str:
        text = str.__str__(text)
        if not (text.isascii() or _is_unicode(text)):
            raise Fault(self.code, f"{what} holds a lone surrogate, which is half of a Unicode character")
        return text

    def fitting(self, node: JsonMap | JsonList, room: int) -> JsonMap | JsonList:
        self.height, self.size = measure(node)
        self.traits |= node._traits
        if self.height > room:
            raise Fault("too_deep", too_deep(self.limits))
        if self.size > self.largest:
            raise self.too_large()
        return node

    def too_large(self) -> Fault:
        cause = f"written out, with every shared reference repeated, the data is larger than {self.largest:,}"
        return Fault("too_large", f"{cause} (the `size` limit)")

    def other(self, data: object, room: int) -> JsonMap | JsonList:
        """A container of another class than `dict` and `list`, or a dict with unusual keys."""
        if id(data) in self.seen:
            return self.fitting(self.seen[id(data)], room)
        if room <= 0 and isinstance(data, RepeatedKeys):
            raise Fault("too_deep", too_deep(self.limits))
        if isinstance(data, Fault):
            raise data
        if type(data) is not dict:
            self.enter(data)
        plain: dict[str, object] | list[object]
        try:
            if isinstance(data, RepeatedKeys):
                plain = self.members(data.pairs, room)
            elif isinstance(data, PMap):
                # Its own order changes with the hash seed.
                plain = dict(sorted(self.members(data.items(), room).items(), key=itemgetter(0)))
            elif isinstance(data, Mapping):
                plain = self.members(data.items(), room)
            elif isinstance(data, list | tuple | PVector):
                plain = list(data)
            else:
                raise Fault(self.code, f"a value of type {printable(type(data).__name__)} is not JSON")
            # An id stands for one object only while that object lives.
            self.alive += data, plain
            node = self.object_(plain, room) if isinstance(plain, dict) else self.list_(plain, room)
        except Fault as fault:
            if fault.trail:
                fault.trail[-1] = data, fault.trail[-1][1]
            raise
        self.seen[id(data)] = node
        return node

    def members(self, pairs: Iterable[tuple[object, object]], room: int) -> dict[str, object]:
        members: dict[str, object] = {}
        for key, value in pairs:
            if not isinstance(key, str):
                raise Fault(self.code, f"a key must be a string, not {printable(type(key).__name__)}")
            key = self.text(key, "a key")
            if key not in members:
                members[key] = value
                continue
            try:
                first = members[key] = self.value(members[key], room - 1)
                if not equal(first, self.value(value, room - 1)):
                    raise Fault(self.code, "the key is given twice with different values; keep one")
            except Fault as fault:
                fault.trail.append((members, key))
                raise
        return members

    def enter(self, data: object) -> None:
        """Stop a cycle at once where going round until the depth limit would be slow."""
        if id(data) in self.entered:
            raise Fault("not_json", _CYCLE)
        self.entered.add(id(data))

    # All the time goes into the two loops below, so they check the usual scalars without a call. On lists of
    # records, one loop shared by both took half as long again.

    def object_(self, data: dict[Plain, Plain], room: int) -> JsonMap | JsonList:
        if id(data) in self.seen:
            return self.fitting(self.seen[id(data)], room)
        if room <= 0:
            raise Fault("too_deep", too_deep(self.limits))
        if len(data) > NARROW:
            self.enter(data)
        members = data.copy() if len(data) <= NARROW else Base(data)
        tallest, size = 0, PLACE * len(data)
        for key, item in data.items():
            if type(key) is not str or not (key.isascii() or _is_unicode(key)):
                return self.other(data, room)
            kind = type(item)
            if kind is str and item.isascii():
                size += len(key) + len(item)
            elif (
                (kind is int and self.floor < item < self.bound)
                or (kind is float and isfinite(item))
                or kind is bool
                or item is None
            ):
                size += len(key)
            else:
                try:
                    members[key] = (
                        self.object_(item, room - 1)
                        if kind is dict
                        else self.list_(item, room - 1)
                        if kind is list
                        else self.value(item, room - 1)
                    )
                except Fault as fault:
                    fault.trail.append((data, key))
                    raise
                size += len(key) + self.size
                if size > self.largest:
                    break
                if self.height > tallest:
                    tallest = self.height
        if size > self.largest:
            raise self.too_large()
        node = _new(JsonMap)
        node._members = members
        node._digest = node._unlike = None
        node._size = self.size = size
        node._traits = self.traits
        node._height = self.height = tallest + 1
        if tallest or size > _SMALL:
            self.seen[id(data)] = node
        return node

    def list_(self, data: list[Plain], room: int) -> JsonMap | JsonList:
        if id(data) in self.seen:
            return self.fitting(self.seen[id(data)], room)
        if room <= 0:
            raise Fault("too_deep", too_deep(self.limits))
        if len(data) > RUN:
            self.enter(data)
        items: list[Json] = []
        tallest, size = 0, PLACE * len(data)
        for item in data:
            kind = type(item)
            if kind is str and item.isascii():
                size += len(item)
            elif not (
                (kind is int and self.floor < item < self.bound)
                or (kind is float and isfinite(item))
                or kind is bool
                or item is None
            ):
                try:
                    item = (
                        self.object_(item, room - 1)
                        if kind is dict
                        else self.list_(item, room - 1)
                        if kind is list
                        else self.value(item, room - 1)
                    )
                except Fault as fault:
                    fault.trail.append((data, len(items)))
                    raise
                size += self.size
                if size > self.largest:
                    break
                if self.height > tallest:
                    tallest = self.height
            items.append(item)
        if size > self.largest:
            raise self.too_large()
        if len(items) <= RUN:
            node = _new(JsonList)
            node._items, node._runs = tuple(items), ()
            node._shift, node._length = 0, len(items)
            node._digest = node._unlike = None
        else:
            node = make_list(items)
        node._size = self.size = size
        node._traits = self.traits
        node._height = self.height = tallest + 1
        if tallest or size > _SMALL:
            self.seen[id(data)] = node
        return node


def thaw(value: object, *, exact: bool = False) -> Plain:
    """New dicts and lists, from any mix of frozen and plain data. Only `exact` keeps a `Numeral` one."""
    if type(value) is not JsonMap and type(value) is not JsonList:
        value = freeze(value, STORED_LIMITS)
    return unfrozen(value, {}) if exact else unfrozen(value)


Container._freeze = lambda data: freeze(data, STORED_LIMITS)
