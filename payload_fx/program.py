"""Programs: computations that ask for what they need from outside, such as the time, and do no I/O.

What a program asks for is an effect: any value that the one who runs it knows how to answer. This keeps the
core pure, and lets a run be recorded and repeated. The library's programs ask for `Now`, `Seed` and
`Decision`, and a host may add kinds of its own with `Handler(effects=...)`.
"""

from collections.abc import Callable, Generator, Iterable, Mapping
from datetime import datetime
from functools import partial, wraps
from inspect import unwrap as undecorated
from typing import Generic, ParamSpec, TypeAlias, TypeVar, get_args

from attrs import frozen
from returns.result import Failure, Result, Success

from payload_fx.problems import Problem, Refusal, declare_return
from payload_fx.records import unwrap

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

Steps: TypeAlias = Generator[object, object, T]
"""Yields effects, and is sent their answers."""


@frozen
class Now:
    """Asks for the time. The handler sends back an aware `datetime`."""


@frozen
class Seed:
    """Asks for 16 random bytes, to salt a ledger entry. The handler sends them back as 32 hex digits."""


@frozen
class Program(Generic[T_co]):
    """Work that needs a clock, a decider or random bytes, as `turn` and `review` give it. Pass it to `run`.

    It does nothing until it is run, can be run any number of times, and pickles if its arguments do. To run
    it by hand, iterate: that starts a generator that yields effects, is sent their answers, and returns a
    `Result`.
    """

    _start: Callable[[], Steps[T_co]]

    def __iter__(self) -> Steps[Result[T_co, Problem]]:
        try:
            return Success((yield from self._start()))
        except Refusal as refusal:
            return Failure(refusal.problem)

    def map(self, function: Callable[[T_co], U]) -> "Program[U]":
        """A program that gives `function` of this one's value. A failure passes it by.

        >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
        >>> fx.run(fx.review(outcome).map(fx.process_feedback)).unwrap().rejected_paths
        ('bio',)
        """
        return Program(partial(_mapped, self, function))

    def bind(self, function: "Callable[[T_co], Runnable[U] | Result[U, Problem]]") -> "Program[U]":
        """A program that goes on with the program or `Result` that `function` makes of this one's value.

        If this one fails, `function` is not called. If it gives anything else, the run fails with
        `bad_option`.

        >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
        >>> settled = fx.run(fx.review(outcome).bind(lambda review: fx.settle(outcome, review))).unwrap()
        >>> [entry.path for entry in settled.withheld]
        ['bio']
        """
        return Program(partial(_bound, self, function))


Runnable: TypeAlias = Program[T] | Steps[Result[T, Problem]]
"""A program, or a generator that combines programs with `yield from`."""


def value_of(source: Runnable[T] | Result[T, Problem]) -> Steps[T]:
    """For use with `yield from` inside a program, which fails if `source` does."""
    if isinstance(source, Program | Generator):
        source = yield from iter(source)
    if not isinstance(source, Result):
        raise Refusal("bad_option", f"expected a Program or a Result, not {type(source).__name__}")
    return unwrap(source)


def _mapped(first: Program[T], function: Callable[[T], U]) -> Steps[U]:
    return function((yield from value_of(first)))


def _bound(first: Program[T], function: Callable[[T], Runnable[U] | Result[U, Problem]]) -> Steps[U]:
    return (yield from value_of(function((yield from value_of(first)))))


def as_program(steps: Callable[P, Steps[T]]) -> Callable[P, Program[T]]:
    """Make a generator function that may refuse into a function that returns a `Program`."""

    @wraps(steps)
    def operation(*args: P.args, **kwargs: P.kwargs) -> Program[T]:
        steps(*args, **kwargs)  # Runs nothing, but a misspelled argument raises now.
        return Program(partial(_started, operation, args, kwargs))

    declare_return(operation, Program, get_args(steps.__annotations__["return"])[-1])
    return operation


def _started(
    operation: Callable[..., Program[T]], args: tuple[object, ...], kwargs: Mapping[str, object]
) -> Steps[T]:
    # A pickle finds a function by its name, which is the decorated one's.
    steps: Steps[T] = undecorated(operation)(*args, **kwargs)
    return steps


class Execution(Generic[T]):
    """One run of a program: loop over its effects, set `answer` for each, then take the `result`."""

    def __init__(self, program: Runnable[T]) -> None:
        if not isinstance(program, Program | Generator):
            raise Refusal("bad_option", "`program` is a Program, such as `turn` or `review` gives")
        self._steps = program.__iter__()
        self._ending: Result[T, Problem] | None = None
        self.answer: object = None

    def effects(self) -> Iterable[object]:
        try:
            while True:
                yield self._steps.send(self.answer)
        except StopIteration as stop:
            self._ending = stop.value

    @property
    def result(self) -> Result[T, Problem]:
        if not isinstance(self._ending, Result):
            raise Refusal("bad_option", "the program returned no Result; a generator can be run only once")
        return self._ending


def now() -> Steps[datetime]:
    time = yield Now()
    if not isinstance(time, datetime) or time.utcoffset() is None:
        raise Refusal("bad_clock", "the clock must give a datetime with a time zone")
    return time


def seed() -> Steps[object]:
    """The answer is checked where it is used."""
    return (yield Seed())
