"""Operations as steps of a pipeline."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


def step(
    operation: Callable[Concatenate[Subject, P], Answer], /, *args: P.args, **kwargs: P.kwargs
) -> Callable[[Subject], Answer]:
    """Fix every argument but the first. Unlike `partial` and `curry`, it keeps the types."""
    return lambda subject: operation(subject, *args, **kwargs)
