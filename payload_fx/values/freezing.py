"""Plain data to persistent values, checked in the same pass."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import isfinite
from operator import itemgetter

from attrs import frozen
from pyrsistent import PMap, PVector

from payload_fx.places import Segment, format_path, printable
from payload_fx.problems import Refusal
from payload_fx.values import equality
from payload_fx.values.containers import Json, JsonList, JsonMap, Plain, make_list, make_map
from payload_fx.values.limits import DEFAULT_LIMITS, STORED_LIMITS, Limits
from payload_fx.values.measures import PLACE, measure


@frozen
class Unfit:
    """Left by the text parser, which does not know where it is, in place of a value to refuse."""

    code: str
    message: str


@frozen
class RepeatedKeys:
    """Left by the text parser in place of an object that gives some key twice."""

    pairs: list[tuple[str, object]]


class _Fault(Exception):
    """Gathers its place as the walk unwinds, so that a walk that meets no fault tracks none."""

    def __init__(self, code: str, message: str) -> None:
        self.code, self.message = code, message
        self.trail: list[tuple[object, Segment]] = []

    def refusal(self) -> Refusal:
        at: list[Segment] = []
        entered = set()
        for container, segment in reversed(self.trail):
            if id(container) in entered:
                return Refusal("not_json", "the data contains itself", format_path(tuple(at)))
            entered.add(id(container))
            at.append(segment)
        return Refusal(self.code, self.message, format_path(tuple(at)))


def too_deep(limits: Limits) -> str:
    return f"the data is nested more than {limits.depth:,} levels deep (the `depth` limit)"


def too_many_digits(limits: Limits) -> str:
    return f"a number has more than {limits.digits:,} digits (the `digits` limit)"


def freeze(data: object, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Check data and make it persistent. What is frozen already is only held to the depth and the size."""
    return freeze_as(data, limits, "not_json")


def freeze_as(data: object, limits: Limits, code: str) -> Json:
    """Freeze, refusing with this code whatever JSON cannot hold."""
    if type(data) is JsonMap or type(data) is JsonList:
        height, size = measure(data)
        if height <= limits.depth and size <= limits.size:
            return data
    try:
        return _Freezer(limits, code).value(data, limits.depth)
    except _Fault as fault:
        raise fault.refusal() from None
    except RecursionError:
        raise Refusal("too_deep", "the data is nested deeper than Python's stack allows") from None


def admit_members(members: dict[str, object]) -> Mapping[str, Json]:
    """Freeze what a container's own methods are given. They raise, as pyrsistent's do."""
    frozen_members = _admit(members)
    assert isinstance(frozen_members, JsonMap)
    return frozen_members


def admit_items(items: list[object]) -> JsonList:
    frozen_items = _admit(items)
    assert isinstance(frozen_items, JsonList)
    return frozen_items


def _admit(data: object) -> Json:
    try:
        return freeze(data, STORED_LIMITS)
    except Refusal as refusal:
        raise ValueError(str(refusal.problem)) from None


@lru_cache(maxsize=8)
def _power_of_ten(digits: int) -> int:
    return int(10**digits)


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class _Freezer:
    """One walk. `room` is how many more levels of containers may be entered."""

    def __init__(self, limits: Limits, code: str) -> None:
        self.limits, self.code = limits, code
        self.bound = _power_of_ten(limits.digits)
        self.floor = -self.bound
        # A container is frozen once however often it is referred to, so the walk is as long as the data.
        self.seen: dict[int, JsonMap | JsonList] = {}
        self.alive: list[object] = []

    def value(self, data: object, room: int) -> Json:
        """Any value, the slow way."""
        if data is None or data is True or data is False:
            return data
        if isinstance(data, str):
            return self.text(data, "a string")
        if isinstance(data, int):
            if not self.floor < int.__int__(data) < self.bound:
                raise _Fault("too_large", too_many_digits(self.limits))
            return int.__int__(data)
        if isinstance(data, float):
            if not isfinite(data):
                raise _Fault(self.code, "NaN and infinity are not JSON numbers; use null or a string")
            return float.__float__(data)
        if isinstance(data, JsonMap | JsonList):
            return self.fitting(data, room)
        if type(data) is dict or type(data) is list:
            return self.container(data, room)
        return self.other(data, room)

    def text(self, text: str, what: str) -> str:
        text = str.__str__(text)
        if not (text.isascii() or _is_unicode(text)):
            raise _Fault(self.code, f"{what} holds a lone surrogate, which is half of a Unicode character")
        return text

    def fitting(self, node: JsonMap | JsonList, room: int) -> JsonMap | JsonList:
        height, size = measure(node)
        if height > room:
            raise _Fault("too_deep", too_deep(self.limits))
        if size > self.limits.size:
            raise self.too_large()
        return node

    def too_large(self) -> _Fault:
        return _Fault(
            "too_large",
            f"written out, with every shared reference repeated, the data is larger than {self.limits.size:,}"
            " (the `size` limit)",
        )

    def other(self, data: object, room: int) -> JsonMap | JsonList:
        """A container of another class than `dict` and `list`, or a dict with unusual keys."""
        if id(data) in self.seen:
            return self.fitting(self.seen[id(data)], room)
        if isinstance(data, Unfit):
            raise _Fault(data.code, data.message)
        plain: object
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
                raise _Fault(self.code, f"a value of type {printable(type(data).__name__)} is not JSON")
            # An id stands for one object only while that object lives.
            self.alive += data, plain
            node = self.seen[id(data)] = self.container(plain, room)
        except _Fault as fault:
            if fault.trail:
                fault.trail[-1] = data, fault.trail[-1][1]
            raise
        return node

    def members(self, pairs: Iterable[tuple[object, object]], room: int) -> dict[str, object]:
        members: dict[str, object] = {}
        for key, value in pairs:
            if not isinstance(key, str):
                raise _Fault(self.code, f"a key must be a string, not {printable(type(key).__name__)}")
            key = self.text(key, "a key")
            if key not in members:
                members[key] = value
                continue
            try:
                first = members[key] = self.value(members[key], room - 1)
                if not equality.equal(first, self.value(value, room - 1)):
                    raise _Fault(self.code, "the key is given twice with different values; keep one")
            except _Fault as fault:
                fault.trail.append((members, key))
                raise
        return members

    def container(self, data: Plain, room: int) -> JsonMap | JsonList:
        """A `dict` or a `list`. All the time goes here, so the usual scalars are checked without a call."""
        seen, identity = self.seen, id(data)
        if identity in seen:
            return self.fitting(seen[identity], room)
        if room <= 0:
            raise _Fault("too_deep", too_deep(self.limits))
        parts = data.copy()
        size = PLACE * len(parts)
        if is_object := type(data) is dict:
            for key in parts:
                if type(key) is not str:
                    return self.other(data, room)
                size += len(key)
                if not (key.isascii() or _is_unicode(key)):
                    return self.other(data, room)
        tallest = 0
        try:
            for at, item in parts.items() if is_object else enumerate(parts):
                kind = type(item)
                if kind is str:
                    size += len(item)
                    if not item.isascii():
                        if size > self.limits.size:
                            break
                        self.text(item, "a string")
                elif kind is dict or kind is list:
                    parts[at] = inner = self.container(item, room - 1)
                    size += inner._size
                    if inner._height > tallest:
                        tallest = inner._height
                elif not (
                    (kind is int and self.floor < item < self.bound)
                    or (kind is float and isfinite(item))
                    or kind is bool
                    or item is None
                ):
                    parts[at] = value = self.value(item, room - 1)
                    inner_height, inner_size = measure(value)
                    size += inner_size
                    tallest = max(tallest, inner_height)
        except _Fault as fault:
            fault.trail.append((data, at))
            raise
        if size > self.limits.size:
            raise self.too_large()
        node = seen[identity] = make_map(parts) if is_object else make_list(parts)
        node._size = size
        node._height = tallest + 1
        return node
