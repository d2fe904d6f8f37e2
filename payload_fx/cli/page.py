"""A ledger as one HTML page that needs nothing else."""

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import NamedTuple, TypeAlias, get_args

from attrs import evolve, frozen
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from payload_fx.audit.source import Checks
from payload_fx.cli.log_words import Tally, erasures_line, what, when, who
from payload_fx.cli.terminal import harmless
from payload_fx.edits.edit import Edit
from payload_fx.ledger.entry import Entry, Step
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.outcome.report import Line, Topic, edit_line, pending_line, sections
from payload_fx.problems import Problem
from payload_fx.values import ABSENT, Slot, dumps

_Steps: TypeAlias = Iterable[tuple[Step, Outcome | None] | Problem]
_TEMPLATES = files("payload_fx.cli") / "templates"
_LONGEST_VALUE = 4000
_WIDEST_COMPACT_VALUE = 80
_WIDEST_SPAN = 1000  # Browsers cut a larger `colspan` down to this.
_ALARMING: tuple[Topic, ...] = ("Blocked", "Pending", "Conflicts", "Withheld", "Suspicious")


class Row(NamedTuple):
    line: Line
    before: str | None = None
    after: str | None = None


@frozen(kw_only=True)
class Card:
    """One entry as the page shows it. What is to be left out never gets this far."""

    number: int
    agent: str
    time: str
    summary: str
    reasoning: str | None
    topics: dict[Topic, list[Row]]

    @property
    def needs_a_look(self) -> bool:
        return any(topic in self.topics for topic in _ALARMING)


@frozen
class Page:
    name: str
    steps: list[Card]
    agents: dict[str, int]
    """Each agent's lane in the timeline."""
    verification: list[str]
    fault: Problem | None
    with_values: bool

    @property
    def topics(self) -> list[Topic]:
        present = {topic for step in self.steps for topic in step.topics}
        return [topic for topic in get_args(Topic) if topic in present]

    @property
    def totals(self) -> dict[str, int]:
        rows: Counter[Topic] = Counter()
        for step in self.steps:
            rows.update({topic: len(found) for topic, found in step.topics.items()})
        return {"Entries": len(self.steps), **{topic: rows[topic] for topic in ("Changed", *_ALARMING)}}

    def lane(self, agent: str) -> Iterator[tuple[list[int], Card | None]]:
        """An agent's steps, each after the spans that pass over others' steps, and the spans to the end."""
        column = 0
        for step in self.steps:
            if step.agent == agent:
                yield _spans(step.number - column), step
                column = step.number + 1
        yield _spans(len(self.steps) - column), None


class _Inline(NamedTuple):
    """Our own style sheet or script, with the hash by which the page's security policy admits it alone."""

    text: Markup
    hash: str


def build_page(name: str, steps: _Steps, checks: Checks, *, with_values: bool) -> Page:
    cards: list[Card] = []
    tally, fault = Tally(checks), None
    for step in steps:
        if isinstance(step, Problem):
            fault = step
        else:
            tally.add(step[0])
            cards.append(_card(step[0].entry, step[1], with_values=with_values))
    if fault is None:
        verification = tally.assurances()
    else:
        verification = [harmless(str(fault)), "Only the entries before that one are shown."]
        verification += [erasures_line(tally.erasures)] if tally.erasures else []
    agents = {agent: lane for lane, agent in enumerate(dict.fromkeys(card.agent for card in cards))}
    return Page(name, cards, agents, verification, fault, with_values)


def render_page(page: Page) -> str:
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = jinja.from_string((_TEMPLATES / "report.html").read_text(encoding="utf-8"))
    html = template.render(page=page, style=_inline("report.css"), script=_inline("report.js"))
    # In ASCII the page reads the same through any pipe and locale.
    return html.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _card(entry: Entry, outcome: Outcome | None, *, with_values: bool) -> Card:
    return Card(
        number=entry.number,
        agent=who(entry),
        time=when(entry),
        summary=what(entry, outcome),
        reasoning=_clipped(entry.reasoning) if with_values and entry.reasoning else None,
        topics={} if outcome is None else _topics(outcome, with_values=with_values),
    )


def _topics(outcome: Outcome, *, with_values: bool) -> dict[Topic, list[Row]]:
    lines = sections(outcome if with_values else _without_free_text(outcome), with_values=False)
    rows = {topic: [Row(line) for line in found] for topic, found in lines.items()}
    if not with_values:
        return rows
    edits: dict[Topic, Iterable[Edit]] = {
        "Changed": outcome.edits,
        "Blocked": (entry.edit for entry in outcome.blocked),
        "Conflicts": (entry.edit for entry in outcome.conflicts),
        "Withheld": (entry.edit for entry in outcome.withheld),
    }
    for topic in edits.keys() & lines.keys():
        pairs = zip(lines[topic], edits[topic], strict=True)
        rows[topic] = [Row(line, _shown(edit.before), _shown(edit.after)) for line, edit in pairs]
    if "Pending" in lines:
        rows["Pending"] = [row for entry in outcome.pending for row in _pending_rows(entry)]
    return rows


def _pending_rows(entry: Pending) -> Iterable[Row]:
    yield Row(pending_line(entry))
    for edit in entry.edits:
        yield Row(edit_line(edit, with_values=False), _shown(edit.before), _shown(edit.after))


def _without_free_text(outcome: Outcome) -> Outcome:
    """A note can repeat what the agent sent, and an explanation what a decider said."""
    return evolve(
        outcome,
        notes=tuple(evolve(note, message=note.code.replace("_", " ")) for note in outcome.notes),
        verdicts=tuple(
            evolve(
                v, explanation=v.reason or "" if v.probability is None else f"probability {v.probability:g}"
            )
            for v in outcome.verdicts
        ),
    )


def _shown(value: Slot) -> str | None:
    if value is ABSENT:
        return None
    compact = dumps(value)
    return _clipped(compact if len(compact) <= _WIDEST_COMPACT_VALUE else dumps(value, indent=2))


def _clipped(text: str) -> str:
    rest = len(text) - _LONGEST_VALUE
    return harmless(text[:_LONGEST_VALUE]) + (f"... ({rest:,} more characters)" if rest > 0 else "")


def _spans(columns: int) -> list[int]:
    return [min(_WIDEST_SPAN, columns - start) for start in range(0, columns, _WIDEST_SPAN)]


def _inline(name: str) -> _Inline:
    text = (_TEMPLATES / name).read_text(encoding="utf-8")
    return _Inline(Markup(text), "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode())
