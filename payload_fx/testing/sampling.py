"""Seeded choices for the assertions, which run their own searches and may be called inside `@given`."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st

T = TypeVar("T")


def require_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise ValueError(f"`{name}` is a whole number, 1 or more")


def at_most(count: int, items: Sequence[T], random: Random) -> Sequence[T]:
    """All the items, or a random choice of them in their order."""
    if len(items) <= count:
        return items
    return [items[index] for index in sorted(random.sample(range(len(items)), count))]


def apart(job: Callable[[], T]) -> T:
    """Run a job outside any Hypothesis test or event loop of the caller's. Neither can be nested."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(job).result()


def drawn(strategy: st.SearchStrategy[T], count: int, seed: int) -> list[T]:
    """Up to `count` examples of a strategy."""
    examples: list[T] = []
    only_generate = settings(
        max_examples=count,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )

    def collect(example: T) -> None:
        examples.append(example)

    apart(lambda: seeded(seed)(only_generate(given(strategy)(collect)))())
    return examples
