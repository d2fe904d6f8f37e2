"""Persistent values back to plain data and to text."""

import json

from payload_fx.values import freezing
from payload_fx.values.kinds import Plain
from payload_fx.values.limits import STORED_LIMITS
from payload_fx.values.lists import JsonList
from payload_fx.values.maps import JsonMap


def thaw(value: object) -> Plain:
    """A copy made of new dicts and lists. Plain data is taken too, with or without frozen values in it."""
    if type(value) is not JsonMap and type(value) is not JsonList:
        value = freezing.freeze(value, STORED_LIMITS)
    return _thaw(value) if type(value) is JsonMap or type(value) is JsonList else value


def _thaw(node: JsonMap | JsonList) -> Plain:
    plain: Plain = node._members.copy() if isinstance(node, JsonMap) else list(node._items or node)
    if node._height != 1:
        for at, item in plain.items() if type(node) is JsonMap else enumerate(plain):
            if type(item) is JsonMap or type(item) is JsonList:
                plain[at] = _thaw(item)
    return plain


def dumps(value: object, *, indent: int | None = None) -> str:
    """JSON text in document order, compact unless indented, with non-ASCII characters left as they are."""
    plain = thaw(value)
    separators = (",", ":") if indent is None else (",", ": ")
    try:
        return json.dumps(
            plain, ensure_ascii=False, check_circular=False, indent=indent, separators=separators
        )
    except ValueError:
        return _with_wide_integers(plain, indent, 0)


def _with_wide_integers(plain: object, indent: int | None, level: int) -> str:
    """The same text, for integers longer than Python agrees to print, which a raised limit lets in."""
    from decimal import Decimal

    if type(plain) is int:
        return str(Decimal(plain))
    if not (isinstance(plain, dict | list) and plain):
        return json.dumps(plain, ensure_ascii=False)
    outer = "" if indent is None else "\n" + " " * indent * level
    inner = "" if indent is None else outer + " " * indent
    colon = ":" if indent is None else ": "
    parts = []
    for at, item in plain.items() if isinstance(plain, dict) else enumerate(plain):
        label = json.dumps(at, ensure_ascii=False) + colon if isinstance(at, str) else ""
        parts.append(inner + label + _with_wide_integers(item, indent, level + 1))
    opening, closing = "{}" if isinstance(plain, dict) else "[]"
    return opening + ",".join(parts) + outer + closing
