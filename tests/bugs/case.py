"""What a case holds, and the helpers that its witness uses in place of the harness."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import payload_fx as fx


@dataclass(frozen=True)
class Case:
    """`check(subject, seed=)` is the harness call. `witness(subject)` is true if one input shows the bug."""

    name: str
    buggy: object
    twin: object
    check: Callable
    witness: Callable


def altered(payload, *path, to):
    """A copy of the payload with another value at the path."""
    result = holder = deepcopy(payload)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = to
    return result


def shown(subject, payload):
    """The text that a policy or a function gives to the agent."""
    if callable(subject):
        return str(subject(deepcopy(payload)))
    return fx.dumps(fx.hand_off(payload, subject).unwrap().view)


def landed(subject, payload, reply, *, handed=None):
    """The payload after a reply. A policy gets a JSON Patch, and a function refuses with ValueError."""
    if callable(subject):
        try:
            return subject(deepcopy(payload), deepcopy(reply))
        except ValueError:
            return payload
    handoff = fx.hand_off(handed or payload, subject).unwrap()
    result = fx.hand_back(handoff, reply, form="json-patch", current=payload)
    return result.map(lambda outcome: fx.thaw(outcome.payload)).value_or(payload)


def put(path, value, op="replace"):
    """A JSON Patch of one operation."""
    return [{"op": op, "path": path, "value": value}]
