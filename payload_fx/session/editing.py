"""What the function that a host gives to `Session.edit` makes of the payload."""

from collections.abc import Callable, Iterator

from payload_fx.problems import Refusal
from payload_fx.session.shell import require_function
from payload_fx.values import Json, JsonList, JsonMap, Limits, Plain, equal, freeze, thaw


def edited(payload: Json, change: Callable[[Plain], object], limits: Limits) -> Json:
    """A lambda returns whatever its `pop` or `setdefault` gave, and that must not become the payload."""
    if change is None:
        raise Refusal("bad_option", "`change` is a function that is given the current payload")
    require_function("change", change)
    returned = change(copy := thaw(payload, exact=True))
    if returned is None or returned is copy:
        return freeze(copy, limits)
    if not equal(freeze(copy, limits), payload):
        raise Refusal("bad_option", "`change` both changed the payload and returned another value; do one")
    new = freeze(returned, limits)
    is_other_kind = isinstance(payload, JsonMap | JsonList) and not isinstance(new, type(payload))
    if is_other_kind or any(part is returned for part in _containers_in(copy)):
        cause = "`change` returned a part of the payload, or another kind of value"
        raise Refusal("bad_option", f"{cause}; return the whole new payload, or None")
    return new


def _containers_in(value: Plain) -> Iterator[Plain]:
    waiting = [value]
    while waiting:
        if isinstance(found := waiting.pop(), dict | list):
            yield found
            waiting += found.values() if isinstance(found, dict) else found
