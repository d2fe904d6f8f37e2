"""Asking a user's invariant about one step, and finding out which places it looks at."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from payload_fx.problems import Location
from payload_fx.testing.plain import copied
from payload_fx.testing.user_code import call
from payload_fx.values import Plain


class Verdict(NamedTuple):
    is_broken: bool = False
    error: Exception | None = None
    """Its `AssertionError`, or what kept it from judging."""


class Invariant:
    def __init__(self, function: Callable[..., object]) -> None:
        if not callable(function):
            raise ValueError("the invariant is a function of the payload")
        parameters = inspect.signature(function).parameters.values()
        count = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
        if count > 4 or not parameters:
            raise ValueError(
                "the invariant takes (payload), or (before, after) and then `agent` and `handed`"
            )
        self._function, self._count = function, count
        self.is_of_steps = count > 1

    def _ask(
        self, before: Plain, after: Plain, agent: str, handed: Plain, copy: Callable[[Plain], Plain]
    ) -> object:
        arguments = (before, after, agent, handed)[: self._count] if self.is_of_steps else (after,)
        return call(self._function, *map(copy, arguments))

    def judge(self, before: Plain, after: Plain, agent: str, handed: Plain) -> Verdict:
        try:
            answer = self._ask(before, after, agent, handed, copied)
        except AssertionError as error:
            return Verdict(True, error)
        except Exception as error:
            return Verdict(False, error)
        return Verdict(answer is not None and not answer)

    def looks_at(self, before: Plain, after: Plain, agent: str, handed: Plain) -> list[Location]:
        """The shapes of the places that it looks for. They change as it gets further in its tests."""
        noted: dict[Location, None] = {}
        with suppress(Exception):
            self._ask(before, after, agent, handed, lambda value: _watched(value, (), noted))
        return [*noted]


def _watched(value: Plain, at: Location, noted: dict[Location, None]) -> Plain:
    if isinstance(value, list):
        return [_watched(item, (*at, 0), noted) for item in value]
    return _Watched(value, at, noted) if isinstance(value, dict) else value


class _Watched(dict[str, Plain]):
    """An object that notes the keys that it is asked for."""

    def __init__(self, members: dict[str, Plain], at: Location, noted: dict[Location, None]) -> None:
        super().__init__({key: _watched(member, (*at, key), noted) for key, member in members.items()})
        self._at, self._noted = at, noted

    def __contains__(self, key: object) -> bool:
        if isinstance(key, str):
            self._noted[(*self._at, key)] = None
            if isinstance(super().get(key), list):
                self._noted[(*self._at, key, 0)] = None
        return super().__contains__(key)

    def __getitem__(self, key: str) -> Plain:
        self.__contains__(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Plain = None) -> Plain:
        self.__contains__(key)
        return super().get(key, default)
