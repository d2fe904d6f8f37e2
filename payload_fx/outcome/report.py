"""An outcome as a report for the host."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from payload_fx.access.gate import Reason
from payload_fx.edits.edit import Edit
from payload_fx.edits.text import Splice, changed_words
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.receipt import why_in_conflict
from payload_fx.outcome.records import Blocked, Conflict, Pending, Withheld
from payload_fx.problems import Location, expect, name_place, printable, quote, raising
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, dumps

Topic: TypeAlias = Literal[
    "Changed", "Blocked", "Pending", "Conflicts", "Withheld", "Repaired", "Skipped", "Suspicious", "Verdicts"
]

_PREVIEW_CHARACTERS = 48
_LEAD_CHARACTERS = 12
_CONTEXT_CHARACTERS = 24
_CHANGE_CHARACTERS = 80
_MOST_CHANGES = 8
_SIGNS = {"add": "+", "update": "~", "delete": "-", "move": ">"}
_WHY_BLOCKED: dict[Reason, str] = {
    "not_granted": "no pattern grants it",
    "excluded": "it is excluded",
    "holds_protected": "it holds something that may not be deleted",
    "shifts_items": "it reaches list positions that may not change",
    "follows_blocked_item": "an earlier item of the new list was blocked",
    "ambiguous": "it is unclear which list item is which",
    "move_incomplete": "it could not be written where it was moved to",
    "holds_mask": "it would put a mask in place of a value",
    "breaks_rule": "it breaks a rule",
    "waits_with_held": "it breaks a rule without the held edits, and lands when they are approved",
}


@frozen
class Line:
    """Every part is safe to print."""

    mark: str
    place: str
    detail: str = ""


def summary(outcome: Outcome) -> str:
    applied = outcome.applied
    counts = {
        "blocked": outcome.blocked,
        "pending": outcome.pending,
        "in conflict": outcome.conflicts,
        "withheld": outcome.withheld,
        "noted": outcome.notes,
        "suspicious": outcome.findings,
    }
    parts = [f"{applied.additions} added, {applied.updates} updated, {applied.deletions} deleted"]
    parts += [f"{len(entries)} {name}" for name, entries in counts.items() if entries]
    parts += [f"approved by {printable(outcome.approval.by)}"] if outcome.approval else []
    return (f"{printable(outcome.agent)}: " if outcome.agent else "") + "; ".join(parts)


def sections(outcome: Outcome, *, with_values: bool) -> dict[Topic, list[Line]]:
    """The report's lines by topic, without the topics that have none."""

    def noted(skipped: bool) -> Iterable[Line]:
        return (Line("*", name_place(n.path), n.message) for n in outcome.notes if n.skipped == skipped)

    topics: dict[Topic, Iterable[Line]] = {
        "Changed": (edit_line(edit, with_values=with_values) for edit in spread_out(outcome.edits)),
        "Blocked": (Line("x", name_place(b.path), f"{b.op}: {why_blocked(b)}") for b in outcome.blocked),
        "Pending": (line for entry in outcome.pending for line in _pending_lines(entry, with_values)),
        "Conflicts": (Line("!", name_place(c.path), _why_in_conflict(c)) for c in outcome.conflicts),
        "Withheld": (_withheld_line(entry, with_values) for entry in outcome.withheld),
        "Repaired": noted(False),
        "Skipped": noted(True),
        "Suspicious": (Line("?", name_place(f.path), f"{f.severity}: {f.message}") for f in outcome.findings),
        "Verdicts": (
            Line("=", name_place(v.path), f"{v.status}: {printable(v.explanation)}") for v in outcome.verdicts
        ),
    }
    return {topic: lines for topic, found in topics.items() if (lines := list(found))}


@raising
def render(outcome: Outcome, *, verbose: bool = False) -> str:
    """An outcome as text for the host's log. Anything but an `Outcome` raises `ValueError`.

    It holds payload values, clipped, only when `verbose`. It may name hidden places, so send the agent the
    outcome's `receipt` instead.

    >>> outcome = fx.apply_agent_change_request({"total": 9}, {"updateElements": {"total": 12}}).unwrap()
    >>> print(fx.render(outcome, verbose=True))
    0 added, 1 updated, 0 deleted
    Changed
      ~ total  9 -> 12
    """
    expect(Outcome, "outcome", outcome)
    text = [summary(outcome)]
    for topic, lines in sections(outcome, with_values=verbose).items():
        text += [topic, *(f"  {line.mark} {line.place}  {line.detail}".rstrip() for line in lines)]
    return "\n".join(text)


def why_blocked(blocked: Blocked) -> str:
    return _WHY_BLOCKED[blocked.reason] + (f" ({printable(blocked.rule)})" if blocked.rule else "")


def pending_line(entry: Pending) -> Line:
    return Line(
        "?", name_place(entry.path), f"rule {entry.rule} holds it for a person, as {printable(entry.id)}"
    )


def _pending_lines(entry: Pending, with_values: bool) -> Iterator[Line]:
    yield pending_line(entry)
    if with_values or len(entry.edits) > 1:
        yield from (edit_line(edit, with_values=with_values) for edit in entry.edits)


def _withheld_line(entry: Withheld, with_values: bool) -> Line:
    line = edit_line(entry.edit, with_values=with_values)
    if not entry.partly:
        return line
    sent = f"; it was sent as {line.detail}" if line.detail else ""
    return evolve(line, detail=f"in part: lost text was put back, and the rest landed{sent}")


def _why_in_conflict(conflict: Conflict) -> str:
    return f"{conflict.op}: {why_in_conflict(conflict)}" + "; overwritten" * conflict.overwritten


def spread_out(edits: Iterable[Edit]) -> Iterator[Edit]:
    """For people: items that are added at one index are shown at the indices that follow one another."""
    earlier: Counter[Location] = Counter()
    for edit in edits:
        if edit.op == "add" and isinstance(index := edit.at[-1], int):
            yield evolve(edit, at=(*edit.at[:-1], index + earlier[edit.at]))
            earlier[edit.at] += 1
        else:
            yield edit


def edit_line(edit: Edit, *, with_values: bool) -> Line:
    if edit.op == "move":
        detail = f"moved before the old index {edit.to}"
    else:
        values = [value for value in (edit.before, edit.after) if value is not ABSENT]
        detail = (_word_diff(edit) or _previews(values)) if with_values else ""
    return Line(_SIGNS[edit.op], name_place(edit.path), detail)


def _word_diff(edit: Edit) -> str | None:
    """A long text's changes, as `[-old-]{+new+}`. One that was written anew is better shown by its start."""
    old, new = edit.before, edit.after
    if not (isinstance(old, str) and isinstance(new, str)):
        return None
    if (shorter := min(len(old), len(new))) <= _PREVIEW_CHARACTERS:
        return None
    changes = changed_words(old, new)
    if not changes or 2 * (len(old) - sum(change.end - change.start for change in changes)) < shorter:
        return None
    more = f"; {len(changes) - _MOST_CHANGES} more changes" if len(changes) > _MOST_CHANGES else ""
    return f'"{"".join(_in_context(old, changes))}" ({len(old)} -> {len(new)} characters{more})'


def _in_context(old: str, changes: Sequence[Splice]) -> Iterator[str]:
    done = 0
    for number, (start, end, new) in enumerate(changes[:_MOST_CHANGES]):
        yield _abridged(old[done:start], _CONTEXT_CHARACTERS if number else 0, _CONTEXT_CHARACTERS)
        for opening, text, closing in ("[-", old[start:end], "-]"), ("{+", new, "+}"):
            if text:
                yield opening + _abridged(text, _CHANGE_CHARACTERS // 2, _CHANGE_CHARACTERS // 2) + closing
        done = end
    if len(changes) > _MOST_CHANGES:
        yield "..."
    else:
        yield _abridged(old[done:], _CONTEXT_CHARACTERS, 0)


def _abridged(text: str, head: int, tail: int) -> str:
    """The two ends of a text, cut between words where it has spaces, and escaped as in a JSON string."""
    if len(text) > head + tail + len("..."):
        first, last = text[:head], text[len(text) - tail :]
        text = f"{first.rpartition(' ')[0].rstrip() or first}...{last.partition(' ')[2] or last}"
    return quote(text)[1:-1]


def _previews(values: list[Json]) -> str:
    texts = [dumps(value) for value in values]
    # Two long texts are shown from just before they part, or they could look the same.
    shared = next((n for n, column in enumerate(zip(*texts, strict=False)) if len(set(column)) > 1), 0)
    start = shared - _LEAD_CHARACTERS if shared > _PREVIEW_CHARACTERS - _LEAD_CHARACTERS else 0
    return " -> ".join(_preview(value, text, start) for value, text in zip(values, texts, strict=True))


def _preview(value: Json, text: str, start: int) -> str:
    if len(text) <= _PREVIEW_CHARACTERS:
        return printable(text)
    unit = "keys" if isinstance(value, JsonMap) else "items" if isinstance(value, JsonList) else "characters"
    size = len(value) if isinstance(value, JsonMap | JsonList | str) else len(text)
    end = start + _PREVIEW_CHARACTERS
    return f"{'...' * (start > 0)}{printable(text[start:end])}{'...' * (end < len(text))} ({size} {unit})"
