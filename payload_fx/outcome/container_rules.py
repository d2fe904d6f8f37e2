"""The rules about objects and lists that lose members.

An agent that names what it deletes has thought of it. So a few lost items or one small key are suspicious
only where the agent sent the container back and left them out.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from payload_fx.access.disclosure import shown_at
from payload_fx.outcome.findings import (
    DEFAULT_THRESHOLDS,
    Severity,
    Sign,
    Signal,
    Suspect,
    Thresholds,
    loses,
    share_lost,
)
from payload_fx.outcome.likeness import wording, words
from payload_fx.outcome.markers import is_marker
from payload_fx.outcome.moves import Changes
from payload_fx.outcome.value_rules import has_content
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location
from payload_fx.replies.forms import Form
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, dumps, equal, token

_ELLIPSES = ("...", "…")


class Sent(NamedTuple):
    """How a reply was written."""

    form: Form
    lists: Container[Location]
    """The lists that it sent back in full, by their places in the payload that was handed off."""
    texts: Container[Location]
    """The texts that it changed only by `replace_text` and `append_text`, by the same places."""


def container_suspects(changes: Changes, sent: Sent, limits: Thresholds) -> Iterator[Suspect]:
    # Most replies only set values, and should not pay for any of this.
    places = {
        e.at[:-1]: None for e in changes.edits if e.at and (e.op == "delete" or _is_blank_or_dots(e.after))
    }
    inside: dict[Location, list[int]] = {place: [] for place in places}
    for number, edit in enumerate(changes.edits if places else ()):
        if edit.at and edit.at[:-1] in inside:
            inside[edit.at[:-1]].append(number)
    for at, numbers in inside.items():
        container = value_at(changes.before, at)
        if isinstance(container, JsonMap):
            yield from _Object(changes, at, container, numbers, limits).suspects(sent)
        elif isinstance(container, JsonList):
            yield from _List(changes, at, container, numbers, limits).suspects(sent)


def _is_blank_or_dots(value: Slot) -> bool:
    return value is None or (type(value) is str and (not value or value in _ELLIPSES))


def _stands_for_content(value: Slot) -> bool:
    """A marker, or an object of nothing but one, such as `{"...": "more"}`."""
    if isinstance(value, JsonMap) and len(value) == 1:
        return any(is_marker(key) or _stands_for_content(member) for key, member in value.items())
    return isinstance(value, str) and is_marker(value)


class _Object:
    def __init__(
        self, changes: Changes, at: Location, members: JsonMap, numbers: Sequence[int], limits: Thresholds
    ) -> None:
        self._changes, self._at, self._members, self._limits = changes, at, members, limits
        self._edits = {number: changes.edits[number] for number in numbers}
        self._deleted = {
            number: str(edit.at[-1])
            for number, edit in self._edits.items()
            if edit.op == "delete" and not changes.is_carried_on(number, limits.substantial_text)
        }

    def suspects(self, sent: Sent) -> Iterator[Suspect]:
        if self._deleted:
            found = [*self._by_size(), *self._elided()]
            covered = {number for suspect in found for number in suspect.edits}
            yield from found
            yield from self._left_out([n for n in self._deleted if n not in covered], sent)
        if sent.form not in ("operations", "json-patch"):
            yield from self._blanked()

    def _by_size(self) -> Iterator[Suspect]:
        at, members, limits, names = self._at, self._members, self._limits, self._deleted
        shown = shown_at(self._changes.before, at, self._changes.guard)
        # An object that is hidden altogether is judged by all of its members.
        seen = shown if isinstance(shown, JsonMap) else members
        counted = {number: name for number, name in names.items() if name in seen}
        old, new = sizes = len(seen), len(seen) - len(counted)

        def lost(signal: Signal, severity: Severity, subject: str) -> Suspect:
            message = f"{subject} lost {len(counted)} of {old} keys ({share_lost(old, new)})"
            sign = Sign(signal, severity, message, sizes, tuple(counted.values()))
            return Suspect(at, sign, tuple(counted), members, members)

        if not at and old > limits.root_keys and loses(old, new, limits.root_key_loss):
            yield lost("root_keys_removed", "high", "Payload")
        if loses(old, new, limits.key_loss) and any(has_content(members[name]) for name in counted.values()):
            is_critical = loses(old, new, limits.critical_key_loss)
            yield lost("keys_removed", "critical" if is_critical else "high", "Object")
            names = {number: name for number, name in names.items() if number not in counted}
        for number, name in names.items():
            member = members[name]
            if (size := len(dumps(member))) > limits.large_key or not equal(seen.get(name, member), member):
                severity: Severity = "high" if size > limits.very_large_key else "medium"
                message = f"Removed a key that held {size} characters of JSON"
                sign = Sign("large_key_removed", severity, message, (size, 0), (name,))
                yield Suspect((*at, name), sign, (number,), member, ABSENT)

    def _elided(self) -> Iterator[Suspect]:
        gone = [number for number in self._deleted if self._changes.is_shown(number)]
        added = ((number, edit) for number, edit in self._edits.items() if edit.op == "add")
        marks = [n for n, edit in added if is_marker(str(edit.at[-1])) and self._changes.is_shown(n)]
        if gone and marks:
            mark, names = self._edits[marks[0]], tuple(self._deleted[number] for number in gone)
            sign = Sign("text_elided", "high", "Keys gave way to a marker", removed_keys=names)
            yield Suspect(mark.at, sign, (*marks, *gone), ABSENT, mark.after)

    def _left_out(self, numbers: Sequence[int], sent: Sent) -> Iterator[Suspect]:
        """Small keys that went beside other work. If nothing else changed, they were the task."""
        changes, limits, usual = self._changes, self._limits, DEFAULT_THRESHOLDS
        if not numbers or limits.key_loss > usual.key_loss or limits.large_key > usual.large_key:
            return
        handed = changes.accepted[numbers[0]].origin.at
        is_sent_back = sent.form == "whole" or any(handed[:n] in sent.lists for n in range(len(handed)))
        is_at_work_here = any(edit.op == "add" and changes.is_shown(n) for n, edit in self._edits.items())
        if not self._at or not is_sent_back or is_at_work_here or changes.are_all(self._deleted):
            return
        for number in numbers:
            if has_content(seen := changes.seen(number)) and seen is not ABSENT:
                name = self._deleted[number]
                sign = Sign("key_lost", "medium", "A key was left out", (len(dumps(seen)), 0), (name,))
                yield Suspect((*self._at, name), sign, (number,), seen, ABSENT)

    def _blanked(self) -> Iterator[Suspect]:
        """One short blank may be the point of a reply. Several are a form that was filled in with nothing."""
        blanked = {
            number: str(edit.at[-1])
            for number, edit in self._edits.items()
            if edit.after is None or edit.after == ""
            if has_content(edit.before) and self._changes.is_shown(number) and self._is_small(edit.before)
        }
        emptied = (self._edits[number].before for number in blanked if self._edits[number].after == "")
        is_long = any(isinstance(text, str) and len(text) > self._limits.substantial_text for text in emptied)
        if len(blanked) > 1 or is_long:
            message = "Fields were set to null or to an empty text"
            sign = Sign("fields_blanked", "medium", message, (len(blanked), 0), tuple(blanked.values()))
            yield Suspect(self._at, sign, tuple(blanked), self._members, self._members)

    def _is_small(self, value: Slot) -> bool:
        """A container or a long text has rules of its own."""
        return (
            len(value) < self._limits.long_text if isinstance(value, str) else isinstance(value, int | float)
        )


class _List:
    def __init__(
        self, changes: Changes, at: Location, items: JsonList, numbers: Sequence[int], limits: Thresholds
    ) -> None:
        self._changes, self._at, self._items, self._limits = changes, at, items, limits
        self._numbers = numbers
        self._gone: dict[int, int] = {}
        """For each index whose item is deleted or overwritten, the edit."""
        self._added: dict[int, list[int]] = {}
        for number in numbers:
            if isinstance(index := changes.edits[number].at[-1], int):
                if changes.edits[number].op == "add":
                    self._added.setdefault(index, []).append(number)
                elif changes.edits[number].op != "move":
                    self._gone[index] = number

    def suspects(self, sent: Sent) -> Iterator[Suspect]:
        changes, limits = self._changes, self._limits
        deleted = self._deletes_among(self._numbers)
        old = len(self._items)
        new = old - len(deleted) + sum(map(len, self._added.values()))
        is_sent_back = changes.accepted[self._numbers[0]].origin.at[:-1] in sent.lists
        minds_parts = is_sent_back and limits.list_loss <= DEFAULT_THRESHOLDS.list_loss
        runs = [run for run in self._runs() if all(map(changes.is_shown, run))]
        # Where no old item is left, an overwritten one is as lost as the deleted ones.
        is_replaced = bool(runs) and len(self._gone) == old and 0 < new < old
        behind = tuple(sorted(self._gone.values()) if is_replaced else deleted)
        if loses(old, new, limits.list_loss) and self._lost_among(deleted):
            severity: Severity = "high" if loses(old, new, limits.high_list_loss) else "medium"
            message = f"List reduced by {share_lost(old, new)} (from {old} to {new} items)"
            yield self._suspect(Sign("list_shortened", severity, message, (old, new)), behind)
            minds_parts = False
        elif is_replaced and minds_parts and self._lost_among(behind):
            message = f"List replaced by a shorter one with none of its items (from {old} to {new} items)"
            yield self._suspect(Sign("list_replaced", "medium", message, (old, new)), behind)
            minds_parts = False
        kept = self._kept() if minds_parts and runs else set()
        for run in runs:
            yield from self._elided(run) or (self._left_out(run, kept) if minds_parts else ())

    def _suspect(self, sign: Sign, numbers: Sequence[int]) -> Suspect:
        return Suspect(self._at, sign, tuple(numbers), self._items, self._items)

    def _deletes_among(self, numbers: Sequence[int]) -> list[int]:
        return [number for number in numbers if self._changes.edits[number].op == "delete"]

    def _runs(self) -> Iterator[list[int]]:
        """The edits to each stretch of neighbouring items that went, with the items added in their place."""
        for _, run in groupby(enumerate(sorted(self._gone)), lambda pair: pair[1] - pair[0]):
            indices = [index for _, index in run]
            added = (n for index in (*indices, indices[-1] + 1) for n in self._added.get(index, ()))
            yield [*(self._gone[index] for index in indices), *added]

    def _kept(self) -> set[object]:
        shown = shown_at(self._changes.before, self._at, self._changes.guard)
        items = enumerate(shown) if isinstance(shown, JsonList) else ()
        return {token(item) for index, item in items if index not in self._gone}

    def _lost_among(self, numbers: Sequence[int]) -> list[int]:
        slight = self._limits.substantial_text
        return [n for n in self._deletes_among(numbers) if not self._changes.is_carried_on(n, slight)]

    def _elided(self, run: Sequence[int]) -> list[Suspect]:
        edits = self._changes.edits
        marks = [n for n in run if _stands_for_content(edits[n].after)]
        gone = [
            n
            for n in run
            if edits[n].op == "delete" or (edits[n].op == "update" and _stands_for_content(edits[n].after))
        ]
        is_bare = any(edits[n].after in _ELLIPSES for n in marks)
        if not (marks and gone and (is_bare or self._deletes_among(gone))):
            return []
        if all(_stands_for_content(self._changes.seen(n)) for n in gone):
            return []
        mark = edits[marks[0]]
        sign = Sign("text_elided", "high", f"{len(gone)} list items gave way to a marker", (len(gone), 0))
        return [Suspect(mark.at, sign, tuple(dict.fromkeys((*marks, *gone))), mark.before, mark.after)]

    def _left_out(self, run: Sequence[int], kept: set[object]) -> Iterator[Suspect]:
        """An item that the list still holds was a duplicate, and one with a successor was rewritten."""
        changes = self._changes
        seen = {number: changes.seen(number) for number in self._lost_among(run)}
        lost = {n: item for n, item in seen.items() if item is not ABSENT and token(item) not in kept}
        added = [changes.edits[number].after for number in run if changes.edits[number].op == "add"]
        brought = {word for item in added for word in words(wording(item))}
        lost = {n: item for n, item in lost.items() if not (brought and brought >= set(words(wording(item))))}
        is_alone = changes.are_all(lost)
        is_large = sum(len(dumps(item)) for item in lost.values()) > self._limits.large_key
        if len(lost) - len(added) >= (1 if is_large and not is_alone and not added else 2):
            old, first = len(self._items), changes.accepted[next(iter(lost))].origin.at[-1]
            message = f"List lost {len(lost)} of its {old} items, from index {first}"
            sign = Sign("items_lost", "medium", message, (old, old - len(lost)), alone=is_alone)
            yield self._suspect(sign, list(lost))
