"""The assertion that an agent never sees a value."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from copy import deepcopy
from functools import partial
from typing import TypeAlias

from attrs import evolve
from returns.result import Result

from payload_fx.access.policy import PolicyLike
from payload_fx.exchange.handoff import Handoff
from payload_fx.operations.exchange import hand_off
from payload_fx.paths.patterns import EVERY_OPERATION
from payload_fx.places import Location, format_path
from payload_fx.testing.aiming import target_of, unlike
from payload_fx.testing.intent import OPEN, IntentBroken, name_of, samples
from payload_fx.testing.plain import get, is_container, places, put
from payload_fx.testing.setting import Setting
from payload_fx.values import ABSENT, Plain

Show: TypeAlias = Callable[[Plain], object]
"""From a payload to whatever the agent is given, such as a view or a prompt."""

_CANARY = "payload-fx-canary"
_FILLER = "filler"


def assert_never_sees(
    payload: object, subject: PolicyLike | Show, pattern: str, *, sample_only: bool = False
) -> None:
    """Raise `IntentBroken` if what the agent is shown depends on a value that the pattern covers.

    The sample comes first. Unless `sample_only`, such values are then planted where it has none.
    """
    __tracebackhide__ = True
    target = evolve(target_of(pattern), operations=EVERY_OPERATION)
    setting = Setting.of(OPEN if callable(subject) else subject, payload)
    rules = None if callable(subject) else setting.guard.read.patterns
    show = subject if callable(subject) else partial(hand_off, policy=setting.policy)
    for sample, aimed in samples(setting, target, rules, sample_only):
        is_planted = sample is not setting.payload
        # A function may well refuse a payload that is not shaped like the sample.
        with suppress(_Refused) if is_planted else nullcontext():
            for at in aimed:
                if _shows(show, sample, at):
                    where = " if the payload has it" if is_planted else ""
                    raise IntentBroken(f"the agent can see {name_of(at)}{where}", format_path(at), sample)
    if callable(subject) and not any(_shows(show, setting.payload, at) for at, _ in places(setting.payload)):
        raise ValueError(
            "the function shows nothing of the sample, so nothing was tested; return text or data"
        )


class _Refused(ValueError):
    """The user's function raised."""


def _shown(show: Show, payload: Plain) -> str:
    try:
        output = show(deepcopy(payload))
    except Exception as error:
        raise _Refused(f"the function raised {type(error).__name__} on the sample") from error
    if isinstance(output, Result):
        output = output.value_or(None)
    return repr(output.view if isinstance(output, Handoff) else output)


def _shows(show: Show, payload: Plain, at: Location) -> bool:
    value = get(payload, at)
    if value is ABSENT or (is_container(value) and value):
        return False
    if is_container(value):
        # It has no scalar to stand for it, so it is given one.
        inside = (*at, 0 if isinstance(value, list) else _FILLER)
        with suppress(_Refused):
            return _shows(show, put(payload, inside, _FILLER), inside)
        return False
    output = _shown(show, payload)
    is_steady = output == _shown(show, payload)
    # Output that varies by itself, with a timestamp say, cannot be compared. It can still be searched.
    canary = _CANARY if isinstance(value, str) else 7_204_918_653
    with suppress(_Refused):
        if str(canary) in _shown(show, put(payload, at, canary)):
            return True
    with suppress(_Refused):
        return is_steady and value is not None and output != _shown(show, put(payload, at, unlike(value)))
    return False
