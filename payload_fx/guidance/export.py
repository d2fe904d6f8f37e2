"""Edits for tools that speak RFC 6902."""

from collections.abc import Iterable

from payload_fx.edits.edit import Edit
from payload_fx.edits.export import as_json_patch
from payload_fx.operations.values import _checked
from payload_fx.problems import Refusal, total
from payload_fx.values import Plain


@total
def to_json_patch(edits: Iterable[Edit | object]) -> list[dict[str, Plain]]:
    """The edits of one outcome or diff, or their JSON, as a JSON Patch on the whole payload. For the host."""
    if not isinstance(edits, Iterable):
        raise Refusal("bad_edit", "`edits` is a list of edits, such as an outcome's `edits`")
    return as_json_patch(map(_checked, edits))
