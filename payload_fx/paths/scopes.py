"""Scopes: JSON Pointers that narrow a payload to one place."""

import re

from payload_fx.paths.syntax import is_small_index, malformed
from payload_fx.places import Location
from payload_fx.problems import Refusal
from payload_fx.values import Json, Limits, make_map

_BAD_ESCAPE = re.compile(r"~(?![01])")


def parse_pointer(text: str, code: str) -> tuple[str, ...]:
    """A JSON Pointer, exactly as RFC 6901 has it."""
    if text and not text.startswith("/"):
        raise malformed(code, text, 0, 'a JSON Pointer starts with "/"')
    if bad := _BAD_ESCAPE.search(text):
        raise malformed(code, text, bad.start(), 'write "~0" for "~" and "~1" for "/"')
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in text.split("/")[1:])


def format_pointer(at: Location) -> str:
    return "".join("/" + str(segment).replace("~", "~0").replace("/", "~1") for segment in at)


def parse_scope(scope: object, limits: Limits) -> tuple[str, ...]:
    """A pointer whose leading slash is optional and whose trailing one is ignored."""
    if scope is None:
        return ()
    if not isinstance(scope, str):
        raise Refusal("bad_scope", 'a scope is text, such as "/order/items"')
    if scope.count("/") > limits.depth + 1 or len(segments := _split(scope)) > limits.depth:
        raise Refusal("too_deep", f"the scope has more than {limits.depth} segments")
    try:
        scope.encode()
    except UnicodeEncodeError as error:
        raise malformed("bad_scope", scope, error.start, "a lone surrogate") from None
    return segments


def scope_parts(scope: tuple[str, ...]) -> Location:
    """Digits in a scope mean an index or a key, as a number in a pattern does."""
    return tuple(int(key) if is_small_index(key) else key for key in scope)


def wrap(value: Json, at: Location) -> Json:
    """Put a value inside one object for each segment."""
    for segment in reversed(at):
        value = make_map({str(segment): value})
    return value


def _split(scope: str) -> tuple[str, ...]:
    rooted = scope if scope.startswith("/") else "/" + scope
    return parse_pointer(rooted.removesuffix("/"), "bad_scope")
