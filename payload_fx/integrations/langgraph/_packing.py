"""JSON that a checkpointer can carry. Its MessagePack raises on integers over 64 bits."""

import re
from decimal import Decimal

import payload_fx as fx
from payload_fx.integrations._judging import Plain

_BOX = "payload_fx:int"
_BOX_OR_ESCAPED = re.compile(f"~*{_BOX}")
_DIGITS = re.compile(r"-?[0-9]+")


def pack(data: object) -> Plain:
    """Plain JSON in which each integer over 64 bits is `{"payload_fx:int": "digits"}`."""
    if isinstance(data, fx.JsonMap | fx.JsonList):
        data = fx.thaw(data)
    if isinstance(data, list | tuple):
        return [pack(item) for item in data]
    if isinstance(data, dict):
        # A key of the payload's own that looks like the box gains a tilde, so that it reads back as itself.
        return {"~" + key if _is_reserved(key) else key: pack(item) for key, item in data.items()}
    if isinstance(data, int) and not -(2**63) <= data < 2**64:
        return {_BOX: str(Decimal(data))}
    return data


def unpack(data: Plain) -> Plain:
    """Undo `pack`. What is not JSON is left for the library to refuse."""
    if isinstance(data, list | tuple):
        return [unpack(item) for item in data]
    if not isinstance(data, dict):
        return data
    digits = data.get(_BOX)
    if len(data) == 1 and isinstance(digits, str) and _DIGITS.fullmatch(digits):
        # `int` and `str` alone stop at 4,300 digits, and the limit on digits can be raised past that.
        return int(Decimal(digits))
    return {key.removeprefix("~") if _is_reserved(key) else key: unpack(item) for key, item in data.items()}


def _is_reserved(key: object) -> bool:
    return isinstance(key, str) and _BOX_OR_ESCAPED.fullmatch(key) is not None
