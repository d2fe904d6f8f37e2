"""One entry as the page shows it. What `--no-values` leaves out never gets into a card."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from attrs import define, evolve, field

from payload_fx.cli.log_words import what, when
from payload_fx.cli.report.text import Room
from payload_fx.cli.report.values import Difference, differences
from payload_fx.edits.edit import Edit
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.outcomes import listed
from payload_fx.ledger.requests import problem_of
from payload_fx.ledger.scenes import Scene, person_of
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.outcome.report import Line, Topic, edit_line, pending_line, sections, spread_out
from payload_fx.problems import clip, format_path, name_place
from payload_fx.values import ABSENT, STORED_LIMITS, Slot, dumps

_IN_FULL = Room(context=120, change=None)
# An edit that did not land can aim at a large value again and again, at no cost to the ledger's size.
_IN_BRIEF = Room(context=120, change=1000)
_MOST_BRIEF_FIELDS = 30
_LONGEST_PARTICULAR = 2000
_REMARKS = {"blocked": "Blocked", "conflicts": "Conflicts", "withheld": "Withheld", "findings": "Suspicious"}
DIGESTS = frozenset({"before", "after"})
"""An erasure takes these fields from every entry whose payload held the value."""


class Row(NamedTuple):
    line: Line
    differences: tuple[Difference, ...] = ()
    has_more: bool = False


class Flag(NamedTuple):
    """What a card does not tell of itself, such as that a later entry reverted it."""

    kind: str
    text: str
    entry: int | None = None
    """It is linked after the text."""


@define(kw_only=True)
class Card:
    number: int
    actor: str
    """The person who decided, or else the agent."""
    time: str = ""
    summary: str = ""
    reasoning: str | None = None
    kinds: set[str] = field(factory=set)
    """The kinds of result that the filter finds it by."""
    topics: dict[str, list[Row]] = field(factory=dict)
    particulars: dict[str, str] = field(factory=dict)
    flags: list[Flag] = field(factory=list)


def card_of(scene: Scene, *, with_values: bool) -> Card:
    entry, outcome = scene.entry, scene.outcome
    card = Card(
        number=entry.number,
        actor=person_of(entry) or entry.agent or ("(start)" if entry.kind == "start" else "(unnamed)"),
        time=when(entry),
        # A path as an agent gave it may pick an item by a value.
        summary="was shown these places" if entry.kind == "read" else what(entry, outcome),
        topics=_event_rows(scene, with_values) if outcome is None else _outcome_rows(outcome, with_values),
    )
    for topic, row in _erased_rows(entry):
        card.topics.setdefault(topic, []).append(row)
    card.kinds = {topic.lower() for topic in card.topics} | {entry.kind}
    if outcome is not None and (outcome.approval or entry.kind == "approval"):
        card.kinds.add("approved" if outcome.approval else "denied")
    if with_values:
        card.reasoning, card.particulars = entry.reasoning, dict(_particulars(scene))
    if entry.erased:
        parts = {"payload digests" if name in DIGESTS else name for name in entry.erased}
        card.particulars["Erased from"] = ", ".join(sorted(parts))
    return card


def _erased_rows(entry: Entry) -> Iterator[tuple[str, Row]]:
    """An erased record reads as none at all, but a refused write must not drop out of the counts."""
    for name, topic in _REMARKS.items():
        if name in entry.erased:
            yield topic, Row(Line("", "(erased)", "There was a record here, and it was erased."))
    if "pending" in entry.erased and len(entry.pending) < len(listed(entry.content, "pending")):
        yield "Pending", Row(Line("", "(erased)", "Held edits were erased, and can no longer be approved."))


def _particulars(scene: Scene) -> Iterator[tuple[str, str]]:
    for name in ("request_id", "context", "reviewer", "model"):
        if (value := scene.entry.content.get(name)) is not None:
            text = value if isinstance(value, str) else dumps(value, digits=STORED_LIMITS.digits)
            yield name.replace("_", " ").capitalize(), clip(text, _LONGEST_PARTICULAR)


def _event_rows(scene: Scene, with_values: bool) -> dict[str, list[Row]]:
    entry = scene.entry
    if entry.kind == "read":
        paths = (format_path(at) or "its whole view" for at in scene.read_places)
        return {"Read": [Row(Line("=", path)) for path in paths]}
    if entry.kind == "start" and with_values:
        return {"Start": [_brief(Line("+", "the first payload"), ABSENT, scene.step.payload)]}
    if entry.kind == "refused" and with_values:
        line = Line("x", "the whole reply", str(problem_of(entry)))
        reply = entry.content.get("reply")
        return {"Refused": [Row(line) if reply is None else _brief(line, ABSENT, reply)]}
    return {}


def _outcome_rows(outcome: Outcome, with_values: bool) -> dict[str, list[Row]]:
    lines = sections(outcome if with_values else _without_free_text(outcome), with_values=False)
    rows: dict[str, list[Row]] = {topic: [*map(Row, found)] for topic, found in lines.items()}
    if outcome.pending:
        rows["Pending"] = [row for held in outcome.pending for row in _held_rows(held, with_values)]
    edits: dict[Topic, Iterable[Edit]] = {
        "Changed": spread_out(outcome.edits),
        "Blocked": (found.edit for found in outcome.blocked),
        "Conflicts": (found.edit for found in outcome.conflicts),
        "Withheld": (found.edit for found in outcome.withheld),
    }
    for topic in edits.keys() & lines.keys() if with_values else ():
        pairs = zip(lines[topic], edits[topic], strict=True)
        rows[topic] = [_edit_row(line, edit, is_brief=topic != "Changed") for line, edit in pairs]
    return rows


def _held_rows(held: Pending, with_values: bool) -> Iterator[Row]:
    # The id is a digest of the edits, from which a value could be guessed.
    unnamed = Line("?", name_place(held.path), f"rule {held.rule} holds it for a person")
    yield Row(pending_line(held) if with_values else unnamed)
    for edit in held.edits:
        line = edit_line(edit, with_values=False)
        yield _edit_row(line, edit, is_brief=False) if with_values else Row(line)


def _edit_row(line: Line, edit: Edit, *, is_brief: bool) -> Row:
    if edit.op == "move":
        return Row(line)
    if is_brief:
        return _brief(line, edit.before, edit.after)
    return Row(line, tuple(differences(edit.before, edit.after, _IN_FULL)))


def _brief(line: Line, before: Slot, after: Slot) -> Row:
    found = differences(before, after, _IN_BRIEF)
    return Row(line, tuple(islice(found, _MOST_BRIEF_FIELDS)), next(found, None) is not None)


def _without_free_text(outcome: Outcome) -> Outcome:
    """A note can repeat what the agent sent, an explanation what a decider said, and a rule a value."""
    return evolve(
        outcome,
        blocked=tuple(evolve(found, rule=None) for found in outcome.blocked),
        conflicts=tuple(evolve(found, message=None) for found in outcome.conflicts),
        notes=tuple(evolve(note, message=note.code.replace("_", " ")) for note in outcome.notes),
        verdicts=tuple(
            evolve(
                v, explanation=v.reason or "" if v.probability is None else f"probability {v.probability:g}"
            )
            for v in outcome.verdicts
        ),
    )
