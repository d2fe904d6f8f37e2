"""Which of an agent's own words point to what was lost.

A question holds no payload content, yet a decider must tell "removed the pricing section" from a loss of the
refund section. So the question carries the words that the agent's reasoning shares with the lost content.
"""

import re
from collections import Counter
from functools import cached_property

from payload_fx.outcome.findings import Finding
from payload_fx.outcome.likeness import UNSPACED, wording
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Slot

# Where words are not spaced, any two neighbouring characters may be one.
_TERM = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}]{{2,}})")
_ROOT = 6
"""Words that agree in this many letters count as one, which covers most endings in most languages."""
_MOST_WORDS = 12
_LONGEST_WORD = 40


class SharedWords:
    def __init__(self, outcome: Outcome, said: str) -> None:
        self._outcome, self._said = outcome, said
        self._counts: dict[tuple[Location, bool], Counter[str]] = {}

    def with_loss(self, finding: Finding) -> tuple[str, ...]:
        """The finding's place must be one that the agent could read in full."""
        lost = _roots(self._lost(finding)) if self._said else Counter()
        if lost.keys().isdisjoint(self._spoken):
            return ()
        if finding.signal == "key_lost":
            return self._spoken_among(set(lost))
        old = self._count(finding.at, value_at(self._outcome.before, finding.at), is_new=False)
        new = self._count(finding.at, self._sent(finding), is_new=True)
        # A word that is all over the text, or that the agent wrote into it, is about something else.
        is_typical = (root for root, count in lost.items() if 2 * count >= old[root])
        return self._spoken_among({root for root in is_typical if new[root] <= old[root] - lost[root]})

    @cached_property
    def _spoken(self) -> dict[str, str]:
        return {_root(term): term[:_LONGEST_WORD] for term in _terms(self._said)}

    def _spoken_among(self, roots: set[str]) -> tuple[str, ...]:
        return tuple(term for root, term in self._spoken.items() if root in roots)[:_MOST_WORDS]

    def _count(self, at: Location, value: Slot, *, is_new: bool) -> Counter[str]:
        if (at, is_new) not in self._counts:
            self._counts[at, is_new] = _roots(wording(value))
        return self._counts[at, is_new]

    def _sent(self, finding: Finding) -> Slot:
        edits = self._outcome.edits
        return next((edits[n].after for n in finding.edits if finding.passage and n < len(edits)), ABSENT)

    def _lost(self, finding: Finding) -> str:
        old, edits = value_at(self._outcome.before, finding.at), self._outcome.edits
        if finding.passage and isinstance(old, str):
            return old[finding.passage.start : finding.passage.end]
        if finding.signal == "key_lost":
            return f"{finding.at[-1]} {wording(old)}"
        if finding.signal in ("items_lost", "list_replaced"):
            behind = (edits[n] for n in finding.edits if n < len(edits))
            return "\n".join(wording(edit.before) for edit in behind if edit.at[:-1] == finding.at)
        return ""


def _terms(text: str) -> list[str]:
    return [pair or word for pair, word in _TERM.findall(text)]


def _root(term: str) -> str:
    return term.casefold().removesuffix("s")[:_ROOT]


def _roots(text: str) -> Counter[str]:
    return Counter(map(_root, _terms(text)))
