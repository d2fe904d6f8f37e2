"""Answers kept on the container that they are about, so that later versions which share it find them."""

from collections.abc import Callable, Hashable
from typing import TypeAlias, TypeVar, cast

from payload_fx.values.lists import JsonList
from payload_fx.values.maps import JsonMap

Container = TypeVar("Container", JsonMap, JsonList)
Question = TypeVar("Question", bound=Hashable)
Answer = TypeVar("Answer")

Memo: TypeAlias = dict[Hashable, tuple[object] | None]
"""`None` stands for the container itself, which would otherwise be a cycle."""

_MOST_ANSWERS = 8


def remembered(
    node: Container, question: Question, answer: Callable[[Container, Question], Answer]
) -> Answer:
    """`answer(node, question)`, which must be pure. The memo is replaced whole, so threads need no lock."""
    memo: Memo = getattr(node, "_memo", {})
    if question in memo:
        # One memo holds answers of several types, and each kind of question always has the same.
        return cast(Answer, node if (known := memo[question]) is None else known[0])
    found = answer(node, question)
    kept = memo if len(memo) < _MOST_ANSWERS else dict(list(memo.items())[1:])
    node._memo = {**kept, question: None if found is node else (found,)}
    return found
