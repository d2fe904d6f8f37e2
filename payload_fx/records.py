"""The base class of the library's frozen records, and their conversion to and from plain JSON.

Records outlive a release in queues, databases and pickles. So a field that is added later has a default, and
older JSON and pickles load without it.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from types import GenericAlias
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar, get_args, get_origin

import attrs
from returns.result import Failure, Result

from payload_fx.paths.syntax import parse_path
from payload_fx.problems import Location, Problem, Refusal, attempt, format_path, raising
from payload_fx.values import ABSENT, STORED_LIMITS, Json, Plain, Slot, freeze, thaw
from payload_fx.values.scalars import Numeral

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")


class Pickled:
    """An attrs class whose pickles load although fields have been added since."""

    __slots__ = ()

    @classmethod
    def __attrs_init_subclass__(cls) -> None:
        type.__setattr__(cls, "__setstate__", _unpickle)


class Record(Pickled):
    """Gives an attrs class `to_json` and `from_json`, field by field.

    A field named `at` is written as `path`, in printed form. A field that is `ABSENT` is left out.
    A class with another shape overrides both methods, and keeps that shape inside other records.
    """

    __slots__ = ()
    derived: ClassVar[tuple[str, ...]] = ()
    """Properties that are written for the reader's convenience, and ignored when read back."""

    @raising
    def to_json(self) -> dict[str, Plain]:
        """The record as new dicts and lists, which `json.dumps` can write and `from_json` reads back."""
        data: dict[str, Plain] = _converter().unstructure(self)
        return data

    @classmethod
    def from_json(cls, data: object) -> Result[Self, Problem]:
        """Read what `to_json` gave. It fails with `bad_record`, naming the fields at fault but no values."""
        return attempt(read_record, cls, data)


ADDED: Mapping[str, bool] = {"added": True}
"""The metadata of a field that the first release lacked. At its default it is left out of the JSON."""


def _unpickle(record: attrs.AttrsInstance, state: Mapping[str, object]) -> None:
    """A field that an earlier release did not have gets its default."""
    for field in attrs.fields(type(record)):
        object.__setattr__(record, field.name, state.get(field.name, field.default))


def exact_json(record: Record) -> Plain:
    """What `to_json` gives, with each number's literal kept, for `dumps` to write."""
    return _converter(exact=True).unstructure(record)


def read_record(kind: type[T], data: object) -> T:
    from cattrs import transform_error

    plain = thaw(data, exact=True) if not isinstance(data, dict) else data
    if not isinstance(plain, dict):
        raise Refusal("bad_record", f"the JSON of {kind.__name__} is an object")
    try:
        return _converter().structure(plain, kind)
    except ExceptionGroup as faults:
        causes = transform_error(faults, format_exception=_cause)
        raise Refusal("bad_record", f"not the JSON of {kind.__name__}: {'; '.join(causes[:10])}") from None


def unwrap(result: Result[T, Problem]) -> T:
    """Go back from a `Result` to the way that inner code refuses."""
    if isinstance(result, Failure):
        if isinstance(problem := result.failure(), Problem):
            raise Refusal.of(problem)
        # It comes from a host's function, and its own words may quote a hidden value.
        raise Refusal("bad_option", f"a function failed with {type(problem).__name__}, not with a Problem")
    return result.unwrap()


def _cause(error: BaseException, _: type | None) -> str:
    # cattrs' own wording can quote the value.
    if isinstance(error, Refusal):
        return error.problem.message
    return "missing" if isinstance(error, KeyError) else "not a value that this field takes"


def _exactly(*kinds: type[T]) -> Callable[[object, object], T]:
    """cattrs would coerce, and read "no" as true."""

    def check(value: object, _: object) -> T:
        value = float(value) if type(value) is Numeral else value
        if isinstance(value, kinds) and type(value) in kinds:
            return value
        raise Refusal("bad_record", f"expected {kinds[0].__name__}")

    return check


def _read_time(text: object, _: object) -> datetime:
    time = datetime.fromisoformat(_exactly(str)(text, str))
    if time.utcoffset() is None:
        raise Refusal("bad_record", "the time has no time zone")
    return time


def _is_tuple(kind: object) -> bool:
    return get_origin(kind) is tuple


def _has_own_shape(kind: object) -> bool:
    return isinstance(kind, type) and getattr(kind, "to_json", Record.to_json) is not Record.to_json


def _is_plain_record(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Record) and not _has_own_shape(kind)


@cache
def _converter(*, exact: bool = False) -> "Converter":
    from cattrs import Converter
    from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

    converter = Converter(unstruct_collection_overrides={tuple: list})

    def overrides(kind: type) -> dict[str, Plain]:
        return {
            field.name: override(rename="path" if field.name == "at" else None, omit_if_default=is_optional)
            for field in attrs.fields(kind)
            if (is_optional := field.default is ABSENT or field.metadata == ADDED) or field.name == "at"
        }

    def writer(kind: type[Record]) -> Callable[[Record], dict[str, Plain]]:
        write_fields = make_dict_unstructure_fn(kind, converter, **overrides(kind))
        return lambda record: write_fields(record) | {name: derive(record, name) for name in kind.derived}

    def derive(record: Record, name: str) -> Plain:
        return converter.unstructure(getattr(record, name))

    def reader(kind: type[Record]) -> Callable[[object, type], Record]:
        read_fields = make_dict_structure_fn(kind, converter, **overrides(kind))
        return lambda data, _: read_fields(_exactly(dict)(data, dict), kind)

    def tuple_reader(kind: type) -> Callable[[object, type], tuple[object, ...]]:
        items = converter.get_structure_hook(GenericAlias(list, get_args(kind)[0]))
        return lambda data, _: tuple(items(_exactly(list, tuple)(data, list), list))

    for kinds in ((str,), (int,), (bool,), (float, int)):
        converter.register_structure_hook(kinds[0], _exactly(*kinds))
    converter.register_unstructure_hook(datetime, datetime.isoformat)
    converter.register_structure_hook(datetime, _read_time)
    converter.register_structure_hook_factory(_is_tuple, tuple_reader)
    converter.register_unstructure_hook_func(lambda kind: kind == Location, format_path)
    converter.register_structure_hook_func(lambda kind: kind == Location, lambda text, _: parse_path(text))
    for value_kind in (Json, Slot):
        converter.register_unstructure_hook(value_kind, lambda value: thaw(value, exact=exact))
        converter.register_structure_hook(value_kind, lambda data, _: freeze(data, STORED_LIMITS))
    converter.register_unstructure_hook_factory(_is_plain_record, writer)
    converter.register_structure_hook_factory(_is_plain_record, reader)
    converter.register_unstructure_hook_func(_has_own_shape, lambda record: record.to_json())
    converter.register_structure_hook_func(_has_own_shape, lambda data, kind: unwrap(kind.from_json(data)))
    return converter
