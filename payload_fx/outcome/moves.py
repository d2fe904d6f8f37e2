"""The edits of one reply, seen together: which the agent could read, and where removed content went.

Content that one edit removes and another brings was renamed or moved, and is no loss. Only what the agent
was shown takes part, or a finding would tell whether the agent had guessed a hidden value.
"""

from collections import Counter
from collections.abc import Collection, Container, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from payload_fx.access.disclosure import Disclosure, shown_at
from payload_fx.access.view import shown
from payload_fx.edits.edit import Edit
from payload_fx.edits.origin import Accepted
from payload_fx.outcome.likeness import overlap, weight, word_pairs, wording, words
from payload_fx.outcome.passages import Rewrite
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, Slot, token

_FEWEST_PAIRS = 3
"""Less than this turns up elsewhere by chance."""
_SHARE_OF_A_MOVE = 0.7
_LIKENESS_OF_NAMES = 0.6
_MOST_NAMES = 8


class Changes:
    """Edits are named by their positions in `edits`."""

    def __init__(
        self,
        before: Json,
        accepted: Sequence[Accepted],
        handed: Disclosure,
        edited_texts: Container[Location],
    ) -> None:
        self.before, self.guard = before, handed.guard
        self.edits: list[Edit] = [edit for edit, _ in accepted]
        self.accepted, self._handed, self._edited_texts = accepted, handed, edited_texts
        self._rewrites: dict[int, Rewrite] = {}
        self._falling: dict[int, set[int]] = {}
        """For one half of a move, the other halves that cannot stand without it."""
        self._destinations: dict[int, int] = {}
        """For an edit whose content has moved, the edit that brings the most of it."""

    def is_shown(self, number: int) -> bool:
        """Whether the agent could read the edit's place, both when it was handed off and now."""
        edit, origin = self.accepted[number]
        readable = self.guard.read.at(edit.at, self.before)
        return bool(readable.allowed) and readable.mask is None and not self._handed.hides(origin.at)

    def is_spelled_out(self, number: int) -> bool:
        """Whether the agent quoted all that an edit takes from a text, and so overlooked none of it."""
        return self.accepted[number].origin.at in self._edited_texts

    def seen(self, number: int) -> Slot:
        """What the agent was shown of the content that an edit removes."""
        edit = self.edits[number]
        is_there = edit.before is not ABSENT and self.is_shown(number)
        return shown_at(self.before, edit.at, self.guard) if is_there else ABSENT

    def rewrite(self, number: int) -> Rewrite | None:
        edit = self.edits[number]
        if number not in self._rewrites and isinstance(edit.before, str) and isinstance(edit.after, str):
            self._rewrites[number] = Rewrite(edit.before, edit.after)
        return self._rewrites.get(number)

    def are_all(self, numbers: Collection[int]) -> bool:
        """Whether the reply changed nothing else that the agent could read."""
        return len(self._shown) <= len(numbers) and self._shown.issubset(numbers)

    def has_moved(self, number: int, content: str) -> bool:
        """Whether other edits bring what this one removes. If so, it will fall with them."""
        if len(self.edits) == 1 or len(pairs := word_pairs(words(content))) < _FEWEST_PAIRS:
            return False
        bringers = Counter(self._bringers.get(pair, number) for pair in pairs)
        del bringers[number]
        if bringers.total() < _SHARE_OF_A_MOVE * len(pairs):
            return False
        self._destinations[number] = bringers.most_common(1)[0][0]
        self._falling.setdefault(self._destinations[number], set()).add(number)
        return True

    def is_carried_on(self, number: int, slight: float) -> bool:
        """Whether what a delete removes lives on under another name or in another place.

        A text may have been reworded on its way, and may have lost passages of a `slight` weight.
        """
        edit = self.edits[number]
        if len(self.edits) == 1 or self.seen(number) is not edit.before:
            return False
        if (new := self._renames.get(number)) is not None and self._is_same(number, new):
            return True
        if not self.has_moved(number, wording(edit.before)):
            return False
        new = self._destinations[number]
        if is_cut := self._arrives_cut(number, new, slight):
            self._falling.setdefault(number, set()).update([new] if self.edits[new].op == "add" else [])
        return not is_cut

    def is_renamed(self, number: int) -> bool:
        return number in self._renames

    def with_other_halves(self, numbers: Sequence[int]) -> tuple[int, ...]:
        """These edits, and those without which a rename or a move would be half applied."""
        found = dict.fromkeys(numbers)
        waiting = list(found)
        while waiting:
            number = waiting.pop()
            halves = {*self._falling.get(number, ()), self._other_half.get(number, number)}
            waiting += (fresh := sorted(half for half in halves if half not in found))
            found.update(dict.fromkeys(fresh))
        return tuple(found)

    def _arrives_cut(self, number: int, destination: int, slight: float) -> bool:
        old, new = self.edits[number].before, self.edits[destination].after
        # Aligning many small texts with the one that gathers them would take quadratic time.
        if not (isinstance(old, str) and isinstance(new, str)) or len(new) > 2 * len(old):
            return False
        rewrite = Rewrite(old, new)
        lost = ((loss, old[loss.passage.start : loss.passage.end].strip()) for loss in rewrite.losses)
        return any(
            loss.is_marked or (weight(text) > slight and not loss.is_amid_rewriting)
            for loss, text in lost
            if not self.has_moved(number, text)
        )

    @cached_property
    def _shown(self) -> frozenset[int]:
        return frozenset(filter(self.is_shown, range(len(self.edits))))

    @cached_property
    def _bringers(self) -> dict[Hashable, int]:
        """For each pair of words that the reply brings, an edit that brings it."""
        bringers: dict[Hashable, int] = {}
        for number in sorted(self._shown):
            edit, rewrite = self.edits[number], self.rewrite(number)
            readable = self.guard.read.at(edit.at, self.before)
            brought = rewrite.added if rewrite else wording(shown(edit.after, readable))
            bringers.update(dict.fromkeys(word_pairs(words(brought)), number))
        return bringers

    @cached_property
    def _other_half(self) -> dict[int, int]:
        return self._renames | {new: old for old, new in self._renames.items()}

    @cached_property
    def _renames(self) -> dict[int, int]:
        """For a deleted key, the key added beside it that has the same value or nearly the same name."""
        by_object: dict[Location, tuple[list[int], list[int]]] = {}
        for number, edit in enumerate(self.edits):
            if edit.op in ("delete", "add") and not edit.is_on_item and number in self._shown:
                by_object.setdefault(edit.at[:-1], ([], []))[edit.op == "add"].append(number)
        return {old: new for olds, news in by_object.values() for old, new in self._paired(olds, news)}

    def _paired(self, olds: Sequence[int], news: Sequence[int]) -> Iterable[tuple[int, int]]:
        by_value: dict[Hashable, list[int]] = {}
        for new in reversed(news if olds else ()):
            if (value := self.edits[new].after) is not ABSENT:
                by_value.setdefault(token(value), []).append(new)
        pairs: dict[int, int] = {}
        for old in olds if news else ():
            if (value := self.seen(old)) is not ABSENT and (same := by_value.get(token(value))):
                pairs[old] = same.pop()
        left = sorted(set(news).difference(pairs.values()))
        for old in olds if len(left) <= _MOST_NAMES else ():
            alike = (new for new in left if old not in pairs and self._are_named_alike(old, new))
            if (found := next(alike, None)) is not None:
                pairs[old] = found
                left.remove(found)
        return pairs.items()

    def _is_same(self, old: int, new: int) -> bool:
        was, now = self.edits[old].before, self.edits[new].after
        return was is not ABSENT and now is not ABSENT and token(was) == token(now)

    def _are_named_alike(self, *numbers: int) -> bool:
        old, new = (set(pairwise("".join(words(str(self.edits[n].at[-1]))))) for n in numbers)
        return overlap(old, new) >= _LIKENESS_OF_NAMES
