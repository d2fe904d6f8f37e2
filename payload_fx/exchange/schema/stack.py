"""Recursion that does not use Python's stack, so that a verdict never depends on how deep the caller is."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Call: TypeAlias = Generator["Call[T]", T, T]
"""A recursive function as a generator: it yields each call that it makes, and is sent the result."""


def finish(call: Call[T]) -> T:
    calls = [call]
    results: list[T] = []
    while calls:
        try:
            calls.append(calls[-1].send(results.pop()) if results else next(calls[-1]))
        except StopIteration as returned:
            calls.pop()
            results.append(returned.value)
    return results.pop()
