"""An agent whose payload is a plain JSON file, for `payload-fx mcp` with no ledger.

The file is read for each call, so other servers and editors may change it meanwhile. A change is made under
the file's lock, and replaces it whole or not at all. With no record of the edits that others made, list items
are followed by their ids and content, and one that is in doubt is a conflict.
"""

import os
from datetime import UTC, datetime
from pathlib import Path

from payload_fx.access.policy import Policy
from payload_fx.cli import files
from payload_fx.cli.terminal import BadInput, about, json_text
from payload_fx.effects.handlers import run
from payload_fx.exchange.handoff import lend
from payload_fx.ledger.ledger import start_ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, total
from payload_fx.reading.basis import basis_for
from payload_fx.reading.memory import Memory, Version
from payload_fx.reading.pages import Page, page_at
from payload_fx.reading.search import hits_for
from payload_fx.records import unwrap
from payload_fx.store.disk import locked
from payload_fx.turns import turn
from payload_fx.values import DEFAULT_LIMITS, Json, loads

_PATIENCE_SECONDS = 60


class FileAgent:
    _is_strict = False

    def __init__(self, file: str, policy: Policy) -> None:
        self.policy, self._file, self._memory = policy, file, Memory(is_partial=True)
        self._bytes = files.read_bytes(file)
        with about(file):
            # Not 0, which would say that the file has never held anything else.
            self._version = Version(1, lend(loads(self._bytes), policy, DEFAULT_LIMITS))

    @total
    def read(self, path: str, *, budget: int) -> str:
        return self._shown(page_at(self._now().handoff, path, budget))

    @total
    def search(self, text: str, *, path: str, budget: int) -> str:
        return self._shown(hits_for(self._now().handoff, text, path, budget))

    @total
    def _change_by_tool(self, reply: object, request_id: str | None, context: object) -> Outcome:
        with locked(Path(os.path.realpath(self._file)), _PATIENCE_SECONDS, tidy=True):
            now = self._now()
            basis = basis_for(self._memory, now, reply, "operations", lambda _: None)
            ledger = unwrap(start_ledger(now.handoff.payload, at=datetime.now(UTC)))
            outcome = unwrap(
                run(turn(ledger, basis.handoff, reply, form="operations", merge_text=True))
            ).outcome
            if outcome.edits:
                text = json_text(outcome.payload)
                try:
                    files.save(self._file, text)
                except BadInput as error:
                    raise Refusal("io_error", str(error)) from None
                self._advance(text.encode(), outcome.payload)
        self._memory = self._memory.after_change(outcome, self._version)
        return outcome

    def _shown(self, page: Page) -> str:
        self._memory = self._memory.after_reading(self._version, page)
        return page.text

    def _now(self) -> Version:
        try:
            if (data := files.read_bytes(self._file)) != self._bytes:
                with about(self._file):
                    self._advance(data, loads(data))
        except BadInput as error:
            # The cause may quote the file, so it must not have a code that the model is told of.
            raise Refusal("io_error", str(error)) from None
        return self._version

    def _advance(self, data: bytes, payload: Json) -> None:
        self._version = Version(self._version.entry + 1, lend(payload, self.policy, DEFAULT_LIMITS))
        self._bytes = data
