"""The kinds of value that a payload is made of."""

from typing import Any, TypeAlias

from payload_fx.values.absent import Absent
from payload_fx.values.lists import JsonList
from payload_fx.values.maps import JsonMap

Json: TypeAlias = JsonMap | JsonList | str | int | float | bool | None
Slot: TypeAlias = Json | Absent
"""What a place holds, if anything."""

Plain: TypeAlias = Any
"""Ordinary dicts, lists and scalars. It is `Any` for the reason that the result of `json.loads` is."""

_KINDS = {
    JsonMap: "object",
    JsonList: "list",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def kind_of(value: Json) -> str:
    return _KINDS[type(value)]
