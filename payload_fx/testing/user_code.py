"""Calling the function under test, and reading the constants out of it.

A branch such as `status == "escalated"` or `income < 30000` is all but never taken by chance. The texts and
numbers in the function's own code say which values to try.
"""

import asyncio
import inspect
import re
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from functools import partial
from itertools import islice
from math import isfinite
from types import CodeType, FunctionType, MethodType, ModuleType

from returns.result import Result

from payload_fx import Outcome, Policy, Turn
from payload_fx.testing.plain import copied, distinct
from payload_fx.testing.sampling import apart
from payload_fx.values import JsonList, JsonMap, Plain, thaw

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_MOST_OBJECTS, _MOST_CONSTANTS, _LONGEST_TEXT = 2000, 150, 60
_FROM_PYTEST = re.compile(r"%\(py\d|^py\d+$|^@py|^assert |\n")


def call(function: Callable[..., object], *arguments: Plain) -> object:
    """Call a function, plain or `async`."""
    result = function(*arguments)
    return apart(partial(asyncio.run, result)) if inspect.iscoroutine(result) else result


def merged(
    merge: Callable[[Plain, Plain], object], payload: Plain, reply: Plain
) -> tuple[Plain, Exception | None]:
    """The `Outcome` or the plain payload that a merge leaves, and what it raised, if anything."""
    own = copied(payload)
    try:
        result = call(merge, own, copied(reply))
    except Exception as error:
        # Raising is one way to refuse, but what it changed in place before that stays changed.
        return _as_data(own), error
    if isinstance(result, Result):
        result = result.value_or(None)
    if isinstance(result, Turn):
        result = result.outcome
    for part in result if isinstance(result, tuple) else [result]:
        if isinstance(part, Outcome):
            return part, None
        if type(data := _as_data(part)) is type(payload):
            return data, None
    # Anything else, such as `True` or a list of refused keys, is a report on a change made in place.
    return _as_data(own), None


def late_refusal(merge: Callable[[Plain, Plain], object], payload: Plain, reply: Plain) -> str:
    """Words for a message, if the function raises on a reply that had an effect all the same."""
    error = merged(merge, payload, reply)[1]
    return f"\nthe function raised {type(error).__name__}, but had already changed its argument" * bool(error)


def _as_data(value: object) -> Plain:
    """Plain JSON. What JSON lacks, such as a timestamp that a merge adds, becomes text."""
    if type(value) in (str, int, bool):
        return value
    if isinstance(value, Enum):
        return _as_data(value.value)
    if isinstance(value, JsonMap | JsonList):
        return thaw(value)
    if isinstance(value, Mapping):
        return {str(key): _as_data(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_as_data(item) for item in value]
    if dump := getattr(value, "model_dump", None):
        return _as_data(dump(mode="json", by_alias=True))
    is_json = isfinite(value) if isinstance(value, float) else isinstance(value, str | int | None)
    return value if is_json else str(value)


def constants_of(function: object) -> list[Plain]:
    """The short texts and the numbers in a function, and in the user's code and data that it names."""
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    found: list[Plain] = []
    waiting, visited = deque([function]), dict[int, object]()
    while waiting and len(visited) < _MOST_OBJECTS:
        if id(thing := waiting.popleft()) in visited:
            continue
        visited[id(thing)] = thing
        if isinstance(thing, Enum):
            waiting.append(thing.value)
        elif isinstance(thing, str):
            found += [thing] if 0 < len(thing) <= _LONGEST_TEXT and not _FROM_PYTEST.search(thing) else []
        elif isinstance(thing, int | float | Decimal):
            number = float(thing) if isinstance(thing, Decimal) else thing
            found += [number] if not isinstance(number, bool) and abs(number) < 2**53 else []
        else:
            waiting += islice(_named_by(thing, package), _MOST_CONSTANTS)
    return distinct(found)[:_MOST_CONSTANTS]


def _named_by(thing: object, package: str) -> Iterable[object]:
    if isinstance(thing, Mapping):
        return (part for entry in thing.items() for part in entry)
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if isinstance(thing, list | tuple | JsonList):
        return thing
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, Policy):
        return [thing.to_json()]
    if isinstance(thing, FunctionType):
        return _named_in(thing, package)
    kind = thing if isinstance(thing, type) else type(thing)
    if not _is_users(inspect.getmodule(kind), package):
        return ()
    members = getattr(thing, "__dict__", {})
    own = (member for name, member in members.items() if not name.startswith("__") or name == "__call__")
    return [*own, kind]


def _named_in(function: FunctionType, package: str) -> Iterator[object]:
    yield getattr(function, "__wrapped__", None)
    if not _is_users(inspect.getmodule(function), package):
        return
    codes = [function.__code__]
    for code in codes:
        codes += (constant for constant in code.co_consts if isinstance(constant, CodeType))
        yield from (constant for constant in code.co_consts if constant is not function.__doc__)
    yield from (function.__defaults__, function.__kwdefaults__)
    yield from (cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell))
    names = [name for code in codes for name in code.co_names]
    for named in (function.__globals__.get(name) for name in names):
        if isinstance(named, ModuleType) and _is_users(named, package):
            yield from (vars(named).get(name) for name in names)
        yield named


def _is_users(module: ModuleType | None, package: str) -> bool:
    if module is None or module.__name__ == "__main__":
        return True
    top, file = module.__name__.partition(".")[0], getattr(module, "__file__", None)
    return top != "payload_fx" and file is not None and (top == package or not file.startswith(_INSTALLED))
