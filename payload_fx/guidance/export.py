"""Edits for tools that speak RFC 6902."""

from collections.abc import Iterable

from payload_fx.edits.edit import Edit
from payload_fx.edits.export import as_json_patch
from payload_fx.operations.values import checked_edits
from payload_fx.problems import total
from payload_fx.values import Plain


@total
def to_json_patch(edits: Iterable[Edit | object]) -> list[dict[str, Plain]]:
    """The edits of one outcome or diff, or their JSON, as a JSON Patch on the whole payload. For the host."""
    return as_json_patch(checked_edits(edits))
