"""The JSON Schema of the tool through which a model replies."""

from typing import get_args

from payload_fx.exchange.options import require_choice
from payload_fx.problems import total
from payload_fx.replies.forms import Form
from payload_fx.values import Plain

_BUCKETS = {
    "newElements": "Keys to add, and items to append to lists.",
    "updateElements": "Values to change. Objects merge. In a list, {} keeps the item at that position.",
    "replaceElements": "Each top-level key here gets exactly this value.",
    "removeElements": '"__DELETE__" at each place to delete. In a list, {} keeps the item at that position.',
}


@total
def tool_schema(form: Form = "request") -> dict[str, Plain]:
    """The schema of a tool's arguments, which `hand_back` takes as they come.

    Only that of `operations` survives strict tool calling, which closes free-form objects.
    """
    require_choice("form", form, get_args(Form))
    match form:
        case "request":
            buckets = {name: _any_object(purpose) for name, purpose in _BUCKETS.items()}
            return _record({"reasoning": _reasoning(), **buckets}, required=[])
        case "operations":
            fields: dict[str, Plain] = {"reasoning": _reasoning(), "operations": _list_of(_operation())}
            return _record(fields, required=list(fields))
        case "json-patch":
            # A tool's arguments are an object, so the RFC's list travels inside one.
            fields = {"reasoning": _reasoning(), "patch": _list_of(_patch_operation())}
            return _record(fields, required=["patch"])
        case "whole":
            return _any_object("The whole document, edited. A key that is left out is deleted.")
        case "partial":
            return _any_object("The keys that change. A key that is left out is kept. A list is sent whole.")
        case "merge-patch":
            return _any_object("A JSON Merge Patch (RFC 7396). Objects merge, and null deletes a key.")


def _operation() -> Plain:
    fields = {
        "op": _choice("set writes a value, append adds one item to a list.", "set", "append", "delete"),
        "path": _text('The place, such as a.b, items[0].price, items[id="a7"].price or files["a.txt"].'),
        "value_json": _text('The value as JSON text, such as 3, "text" or {"a": 1}. For delete, null.'),
    }
    return _record(fields, required=list(fields))


def _patch_operation() -> Plain:
    fields: dict[str, Plain] = {
        "op": _choice("As in RFC 6902.", "add", "remove", "replace", "move", "copy", "test"),
        "path": _text("A JSON Pointer, such as /items/0/price. /items/- is the end of the list."),
        "from": _text("For move and copy: a JSON Pointer."),
        "value": {"description": "For add, replace and test: any JSON value."},
    }
    return _record(fields, required=["op", "path"])


def _record(fields: dict[str, Plain], *, required: list[Plain]) -> dict[str, Plain]:
    return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}


def _any_object(description: str) -> dict[str, Plain]:
    return {"type": "object", "description": description, "properties": {}, "additionalProperties": True}


def _list_of(item: Plain) -> Plain:
    return {"type": "array", "description": "The changes, in order.", "items": item}


def _choice(description: str, *choices: str) -> Plain:
    return {"type": "string", "description": description, "enum": list(choices)}


def _text(description: str) -> Plain:
    return {"type": "string", "description": description}


def _reasoning() -> Plain:
    return _text("Why these changes are made. Say so if you mean to delete or shorten something.")
