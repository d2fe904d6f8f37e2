"""Selectors, such as `[assignee=$agent]`: the part of a pattern that picks items by what they hold."""

import operator
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import TypeAlias

from attrs import field, frozen

from payload_fx.problems import Refusal, Segment, clip, did_you_mean, printable, quote
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, dumps, equal, loads
from payload_fx.values.numbers import amount

Variables: TypeAlias = Mapping[str, Json]

STRING = r'"(?:[^"\\]++|\\.)*+"'
_BARE_FIELD = re.compile(r"[\w$@#-]++(?: ++[\w$@#-]++)*+")
_CONDITION = re.compile(
    rf' *+(?P<field>{STRING}|[^\[\]=!<>,"]++) *+(?P<op>[=!<>]++) *+(?P<value>{STRING}|[^\[\],"]*+) *+'
)
_OPENING = re.compile(rf'\[ *+(?:{STRING}|[^\[\]=!<>"]*+) *+[=!<>]')
_POSITION = re.compile(rf"\[ *+(\*|0|[1-9][0-9]{{0,17}}|{STRING}) *+,")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPS = ("=", "!=", *_ORDERS)


@frozen
class Condition:
    key: str
    op: str
    literal: str
    """The value as JSON text. Python would take `true` for `1`, so conditions compare by this."""
    value: Json = field(eq=False)
    bound: Decimal | None = field(eq=False)

    def test(self, item: JsonMap) -> bool | None:
        """`None` if the answer cannot be told."""
        held = item.get(self.key, ABSENT)
        if self.op == "=":
            return equal(held, self.value)
        if self.op == "!=":
            return None if held is ABSENT else not equal(held, self.value)
        number = amount(held)
        return None if number is None or self.bound is None else _ORDERS[self.op](number, self.bound)

    def __str__(self) -> str:
        key = self.key if _BARE_FIELD.fullmatch(self.key) else quote(self.key)
        return key + self.op + printable(re.sub(r'^"\$', '"$$', self.literal))


@frozen(cache_hash=True)
class Select:
    conditions: tuple[Condition, ...]
    in_doubt: bool
    """Whether it applies where the answer cannot be told. A grant does not, and all that restricts does."""
    only: Segment | None = None
    """The one key or index that it is for, as in `[0,done=true]`. `narrow` writes this, and `items_only`."""
    items_only: bool = False

    @property
    def is_placed(self) -> bool:
        return self.items_only or self.only is not None

    def is_for(self, segment: object) -> bool:
        if self.only is None:
            return isinstance(segment, int) or not self.items_only
        return segment in (self.only, str(self.only))

    def test(self, item: Slot) -> bool | None:
        if type(item) is not JsonMap:
            return False
        answers = [condition.test(item) for condition in self.conditions]
        return False if False in answers else None if None in answers else True

    def holds(self, item: Slot) -> bool:
        answer = self.test(item)
        return self.in_doubt if answer is None else answer

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(condition.key for condition in self.conditions))

    def __str__(self) -> str:
        only = quote(self.only) if isinstance(self.only, str) else self.only
        position = ["*"] if self.items_only else [] if only is None else [only]
        return f"[{','.join(map(str, (*position, *self.conditions)))}]"


def read_select(text: str, offset: int, variables: Variables, *, in_doubt: bool) -> tuple[Select, int] | None:
    """The selector that opens at the offset, if one does, and the offset after it."""
    if position := _POSITION.match(text, offset):
        offset = position.end() - 1
    elif not _OPENING.match(text, offset):
        return None
    conditions = []
    while text[offset] != "]":
        found = _CONDITION.match(text, offset + 1)
        if found is None or not text.startswith((",", "]"), found.end()):
            raise Refusal("bad_pattern", 'expected a selector such as [status="open"] or [a=1,b>2]')
        conditions.append(_condition(found["field"].strip(), found["op"], found["value"].strip(), variables))
        offset = found.end()
    if position is None or position[1] == "*":
        return Select(tuple(conditions), in_doubt, items_only=position is not None), offset + 1
    only = loads(position[1])
    return Select(tuple(conditions), in_doubt, only if isinstance(only, int) else str(only)), offset + 1


def _condition(key: str, op: str, written: str, variables: Variables) -> Condition:
    if op not in _OPS:
        raise Refusal("bad_pattern", f"{quote(clip(op, 9))} is no comparison" + did_you_mean(op[:9], _OPS))
    if not key or ("." in key and not key.startswith('"')):
        cause = 'a selector names one field of the item; a key that holds "." is quoted, as in ["a.b"=1]'
        raise Refusal("bad_pattern", cause)
    try:
        key = str(loads(key)) if key.startswith('"') else key
        term = written if written.startswith("$") else loads(written)
    except Refusal:
        cause = 'a selector\'s value is JSON or a variable, so text has quotes, as in [status="open"]'
        raise Refusal("bad_pattern", cause) from None
    value = resolved(term, variables)
    if isinstance(value, JsonMap | JsonList):
        raise Refusal("bad_pattern", "a selector's value is a text, a number, true, false or null")
    if op in _ORDERS and amount(value) is None:
        raise Refusal("bad_pattern", f"{quote(op)} compares numbers, and this value is none")
    return Condition(key, op, dumps(value), value, amount(value))


def resolved(term: Json, variables: Variables) -> Json:
    """What a term stands for: `$name` is a variable, and `$$` starts a text with one `$`."""
    if not isinstance(term, str) or not term.startswith("$"):
        return term
    if term.startswith("$$"):
        return term[1:]
    if term[1:] in variables:
        return variables[term[1:]]
    if term == "$agent":
        raise Refusal("bad_policy", "$agent is the policy's `agent`, and this policy has none")
    hint = did_you_mean(
        term, [f"${name}" for name in variables], 'a text that starts with "$" is written "$$"'
    )
    raise Refusal("bad_policy", f"there is no variable {quote(clip(term, 80))} in `vars`{hint}")
