"""What an agent means to do, as wishes, and how each reply form spells them."""

import json
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, get_args

from payload_fx.paths.syntax import format_pointer
from payload_fx.problems import Location, format_path
from payload_fx.replies.forms import Form
from payload_fx.testing.plain import get, put
from payload_fx.values import ABSENT, Plain

FORMS: tuple[Form, ...] = get_args(Form)
DELETE_MARKER = "__DELETE__"
BUCKETS = ("updateElements", "newElements", "replaceElements", "removeElements")


def require_form(form: object) -> None:
    if form not in FORMS:
        raise ValueError(f"`form` is one of {', '.join(FORMS)}")


class Wish(NamedTuple):
    """Give a place, relative to the scope, this value. `ABSENT` deletes it."""

    at: Location
    value: Plain


def spell(form: Form, view: Plain, wishes: Sequence[Wish]) -> Plain:
    """The wishes as a reply in one form, from an agent that saw this view."""
    match form:
        case "request":
            return reduce(lambda request, wish: with_entry(request, "updateElements", wish), wishes, {})
        case "whole":
            return edited(view, wishes)
        case "partial" | "merge-patch":
            return _sparse(view, wishes, DELETE_MARKER if form == "partial" else None)
        case "operations":
            return {"reasoning": "", "operations": [_operation(view, wish) for wish in wishes]}
        case "json-patch":
            return [_patch_step(view, wish) for wish in wishes]


def with_entry(request: Plain, bucket: str, wish: Wish, *, as_path: bool = False) -> Plain:
    """A change request with one more entry, nested like the payload or under a key that is a path."""
    at = (format_path(wish.at),) if as_path and wish.at else wish.at
    return put(request, (bucket, *at), DELETE_MARKER if wish.value is ABSENT else wish.value)


def edited(view: Plain, wishes: Sequence[Wish]) -> Plain:
    for at, value in wishes:
        view = put(view, at, value)
    return {} if view is ABSENT else view


def _sparse(view: Plain, wishes: Sequence[Wish], deleted: Plain) -> Plain:
    """Only the keys that lead to a change. A list is always sent whole."""
    wanted = edited(view, wishes)
    document: Plain = {}
    for at, _ in wishes:
        keys = at[: next((n for n, segment in enumerate(at) if isinstance(segment, int)), len(at))]
        value = get(wanted, keys)
        document = put(document, keys, deleted if value is ABSENT else value)
    return document


def _operation(view: Plain, wish: Wish) -> Plain:
    at, value = wish
    if value is ABSENT:
        return {"op": "delete", "path": format_path(at), "value_json": "null"}
    appends = bool(at) and isinstance(at[-1], int) and get(view, at) is ABSENT
    op, target = ("append", at[:-1]) if appends else ("set", at)
    return {"op": op, "path": format_path(target), "value_json": json.dumps(value)}


def _patch_step(view: Plain, wish: Wish) -> Plain:
    path = format_pointer(wish.at)
    if wish.value is ABSENT:
        return {"op": "remove", "path": path}
    if wish.at and isinstance(wish.at[-1], int) and get(view, wish.at[:-1]) is ABSENT:
        # The agent cannot count the items of a list that it does not see.
        path = format_pointer((*wish.at[:-1], "-"))
    return {"op": "add" if get(view, wish.at) is ABSENT else "replace", "path": path, "value": wish.value}
