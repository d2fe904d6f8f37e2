"""The places that a reply is aimed at, as the agent named them, before a version is chosen."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from payload_fx.exchange.handoff import Handoff, disclosure_of
from payload_fx.paths.lookup import child, fit, value_at
from payload_fx.paths.syntax import Selector
from payload_fx.problems import Location
from payload_fx.reading.places import Path, selected
from payload_fx.replies.forms import Form, read_reply
from payload_fx.replies.intents import MARKER, Delete, Intent, Merge, Omit, Put, Rebuild
from payload_fx.replies.operations import parse_operations
from payload_fx.replies.request.wire import ChangeRequest, wire_form
from payload_fx.replies.unwrap import receive
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot


class Aim(NamedTuple):
    path: Path
    kind: Literal["replace", "delete", "count", "extend"]
    """`count` relies on the positions in a list. `extend` appends or edits a passage, and loses nothing."""
    value: Slot = ABSENT
    """What replaces the place, if the reply says so outright."""


def located(view: Json, path: Path) -> Location | None:
    """Where a path leads in one version. `None` if a selector picks no single item there."""
    at: Location = ()
    value: Slot = view
    for step in path:
        if isinstance(step, Selector):
            if len(found := selected(value, step)) != 1:
                return None
            step = found[0]
        at = (*at, fit(value, step))
        value = child(value, at[-1])
    return at


def aims_of(handoff: Handoff, reply: object, form: Form) -> list[Aim]:
    seen, limits = disclosure_of(handoff).seen, handoff.limits
    sent = receive(wire_form(reply) if isinstance(reply, ChangeRequest) else reply, limits)
    if form != "operations":
        reading = read_reply(form, sent, seen, limits, ignore_stray_keys=True)
        noted = [note.at[len(seen.at) :] for note in reading.notes]
        lists = [Aim(at, "count") for at in noted if isinstance(value_at(seen.value, at), JsonList)]
        tested = [Aim(at[len(seen.at) :], "count") for at in reading.tested]
        return [*_in_intent(reading.intent, seen.value, ()), *lists, *tested]
    aims: list[Aim] = []
    deleted: set[Path] = set()
    for operation in parse_operations(sent, seen, limits)[1]:
        path = tuple(operation.path)
        if operation.op == "delete" or (operation.op == "set" and operation.value == MARKER):
            deleted.add(path)
            aims.append(Aim(path, "delete"))
        elif path not in deleted:
            aims.append(
                Aim(path, "replace", operation.value) if operation.op == "set" else Aim(path, "extend")
            )
    return aims


def _in_intent(intent: Intent | None, shown: Slot, at: Location) -> Iterator[Aim]:
    """These forms do not keep the indices as they were sent, so each list that they enter counts whole."""
    match intent:
        case Put(JsonMap() as value, keeps_omitted=True) if isinstance(shown, JsonMap):
            for key, member in value.items():
                inner = Delete() if member == MARKER else Put(member, keeps_omitted=True)
                yield from _in_intent(inner, child(shown, key), (*at, key))
        case Put(value) | Rebuild(Put(value)):
            yield Aim(at, "replace", value)
        case Rebuild():
            yield Aim(at, "replace")
        case Delete() | Omit():
            yield Aim(at, "delete")
        case Merge():
            if isinstance(shown, JsonList):
                yield Aim(at, "count")
            for segment, part in intent.children.items():
                segment = fit(shown, segment)
                yield from _in_intent(part, child(shown, segment), (*at, segment))
        case _ if intent is not None:
            yield Aim(at, "extend")
