"""What a pass over a ledger keeps of earlier entries, because later ones cite them.

A revert cites the entry that it undoes, and a late reply the one whose payload it was handed.
"""

from collections import deque
from collections.abc import Container, Iterable, Mapping
from itertools import islice

from payload_fx.edits.edit import Edit
from payload_fx.edits.trail import Trail
from payload_fx.ledger.entry import Step, line_of
from payload_fx.ledger.format1 import maybe_reverted_by
from payload_fx.problems import Refusal, attempt


def citations(lines: Iterable[object]) -> dict[int, int]:
    """For each entry that may be cited, the last one that cites it. The lines are not parsed or checked."""
    texts = (
        line if isinstance(line, str | bytes) else attempt(line_of, line).value_or("?") for line in lines
    )
    written = (
        text.encode(errors="replace") if isinstance(text, str) else text for text in texts if text.strip()
    )
    return {cited: number for number, line in enumerate(written) for cited in maybe_reverted_by(line)}


class Recall:
    """Keeps the `cited` steps, or all if that is `None`. Given `citations`, it forgets each after its use."""

    def __init__(self, cited: Container[int] | None) -> None:
        self._cited = cited
        self._steps: dict[int, Step] = {}
        self._trails: dict[int, tuple[Trail, int]] = {}
        self._last_uses: dict[int, list[int]] = {}
        self._changes = deque[tuple[tuple[Edit, ...], int, int | None]]()

    def add(self, step: Step) -> None:
        """Call it for every step in order, once that step has been dealt with."""
        entry, cited = step.entry, self._cited
        if self._steps:
            self._changes.append((entry.edits, entry.number, entry.reverts))
        if cited is None or entry.number in cited:
            self._steps[entry.number] = step
            if isinstance(cited, Mapping):
                self._last_uses.setdefault(max(cited[entry.number], entry.number), []).append(entry.number)
        if spent := self._last_uses.pop(entry.number, ()):
            for number in spent:
                del self._steps[number]
                self._trails.pop(number, None)
            oldest = min(self._steps, default=entry.number)
            while self._changes and self._changes[0][1] <= oldest:
                self._changes.popleft()

    def step(self, number: int) -> Step:
        if number not in self._steps:
            raise Refusal("missing_entry", f"it cites entry {number}, which is not at hand")
        return self._steps[number]

    def trail(self, number: int) -> Trail:
        """The edits since an entry. Many replies to one hand-off share it, so each edit is followed once."""
        self.step(number)
        trail, reached = self._trails.get(number) or (Trail(), number)
        newest = self._changes[-1][1] if self._changes else reached
        for change in reversed([*islice(reversed(self._changes), max(0, newest - reached))]):
            trail.extend(*change)
        self._trails[number] = trail, newest
        return trail
