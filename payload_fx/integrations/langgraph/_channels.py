"""How the state's keys are stored in a checkpoint."""

import json
from collections.abc import Sequence
from typing import Self

from langgraph.channels import LastValue
from returns.result import Success

import payload_fx as fx
from payload_fx.integrations._judge import Plain

# `pack` escapes this key in a payload, and never gives it a list.
_BOX = "payload_fx:int"


class ExactValue(LastValue[Plain]):
    """PostgreSQL keeps a bare string or number as `jsonb`, which refuses U+0000 and respells floats."""

    def checkpoint(self) -> Plain:
        value = super().checkpoint()
        is_altered = isinstance(value, float) or (isinstance(value, str) and not _is_plain_text(value))
        return {_BOX: [json.dumps(value)]} if is_altered else value

    def from_checkpoint(self, checkpoint: Plain) -> Self:
        is_box = (
            isinstance(checkpoint, dict) and len(checkpoint) == 1 and isinstance(checkpoint.get(_BOX), list)
        )
        return super().from_checkpoint(json.loads(checkpoint[_BOX][0]) if is_box else checkpoint)


def _is_plain_text(text: str) -> bool:
    return "\0" not in text and text.encode(errors="replace").decode() == text


def extend_ledger(lines: list[str], writes: Sequence[list[str] | None]) -> list[str]:
    """A write replaces the ledger from its first entry on. So it may be a whole ledger, or only new lines."""
    lines = list(lines)
    for write in writes:
        first = fx.Entry.from_json(write[0]) if write else None
        lines[first.unwrap().number if isinstance(first, Success) else 0 :] = write or ()
    return lines
