"""What an agent means to do, and how each reply form says it."""

import json
from collections.abc import Sequence
from typing import NamedTuple, get_args

from payload_fx.paths.scopes import format_pointer
from payload_fx.places import Location, format_path
from payload_fx.replies.forms import Form
from payload_fx.testing.plain import get, put
from payload_fx.values import ABSENT, Plain

FORMS: tuple[Form, ...] = get_args(Form)
DELETE_MARKER = "__DELETE__"
BUCKETS = ("updateElements", "newElements", "replaceElements", "removeElements")


class Wish(NamedTuple):
    """Give a place, relative to the scope, this value. `ABSENT` deletes it."""

    at: Location
    value: Plain


def spell(form: Form, view: Plain, wishes: Sequence[Wish]) -> Plain:
    """The wishes as a reply in one form, from an agent that saw this view."""
    match form:
        case "request":
            request: Plain = {}
            for wish in wishes:
                request = with_entry(request, "updateElements", wish)
            return request
        case "whole":
            return _edited(view, wishes)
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


def _edited(view: Plain, wishes: Sequence[Wish]) -> Plain:
    for at, value in wishes:
        view = put(view, at, value)
    return {} if view is ABSENT else view


def _sparse(view: Plain, wishes: Sequence[Wish], deleted: Plain) -> Plain:
    """Only the keys that lead to a change. A list is always sent whole."""
    edited = _edited(view, wishes)
    document: Plain = {}
    for at, _ in wishes:
        keys = at[: next((n for n, segment in enumerate(at) if isinstance(segment, int)), len(at))]
        value = get(edited, keys)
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
    return {"op": "add" if get(view, wish.at) is ABSENT else "replace", "path": path, "value": wish.value}
