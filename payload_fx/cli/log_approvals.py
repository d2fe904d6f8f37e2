"""`log`: the edits that wait for a person, and that person's decision."""

from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple, TypeAlias

import typer
from attrs import evolve
from returns.result import Result
from rich.text import Text

from payload_fx.cli import ledgers, terminal
from payload_fx.cli import log_options as given
from payload_fx.cli.log_questions import asking
from payload_fx.cli.log_words import INDENT, heading, particulars
from payload_fx.cli.options import argument
from payload_fx.cli.terminal import BadInput, checked, show
from payload_fx.exchange.approve import approve
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.scenes import Scene
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.outcome.report import edit_line
from payload_fx.problems import Problem, Refusal, name_place, printable
from payload_fx.records import unwrap
from payload_fx.values import ABSENT, STORED_LIMITS, Json, dumps

app = typer.Typer()

_HeldId: TypeAlias = Annotated[str, argument("PENDING", "The id that `log pending` prints.", is_text=True)]


class _Held(NamedTuple):
    entry: Entry
    pending: Pending
    outcome: Outcome

    @property
    def id(self) -> str:
        """As a session names it."""
        return f"{self.entry.number}-{self.pending.id}"


def _waiting(scenes: Iterable[Scene]) -> list[_Held]:
    """In format 1 an approval does not say which entry held its edits, so it settles all under its id."""
    found: dict[str, dict[int, _Held]] = {}
    for scene in scenes:
        entry = scene.entry
        if entry.decides is not None and entry.held_in is not None:
            found.get(entry.decides, {}).pop(entry.held_in, None)
        elif "approval" in entry.content and scene.outcome and scene.outcome.approval:
            found.pop(scene.outcome.approval.id, None)
        if "pending" in entry.content and scene.outcome:
            for pending in scene.outcome.pending:
                found.setdefault(pending.id, {})[entry.number] = _Held(entry, pending, scene.outcome)
    return sorted((held for alike in found.values() for held in alike.values()), key=lambda h: h.entry.number)


@app.command("pending")
def show_pending(ledger: given.Ledger, id: given.Id = None) -> None:
    """Print the edits that wait for a person."""
    with asking(ledger, id, with_progress=True) as source:
        waiting = _waiting(source.scenes())
        show(line for held in waiting for line in _held_lines(held))
    if not waiting:
        show(["Nothing waits for a person."], aside=True)


def _held_lines(held: _Held) -> Iterator[Text]:
    """Values are printed whole, since a person must not approve what a preview has cut off."""
    pending = held.pending
    yield from heading(held.entry, f"waits as {printable(held.id)}")
    yield from particulars(held.entry)
    yield Text(f"{INDENT}Rule {pending.rule} at {name_place(pending.path)}: {printable(pending.message)}")
    lines = []
    for edit in pending.edits:
        values = (dumps(v, digits=STORED_LIMITS.digits) for v in (edit.before, edit.after) if v is not ABSENT)
        line = edit_line(edit, with_values=False)
        lines.append(evolve(line, detail=line.detail or " -> ".join(values)))
    yield from terminal.aligned(lines, INDENT)


@app.command("approve")
def approve_held(
    ledger: given.Ledger, pending: _HeldId, by: given.By, id: given.Id = None, reason: given.Reason = None
) -> None:
    """Let held edits land, if what they rest on has not changed."""
    if not ledgers.is_old_file(ledger, id):
        with ledgers.session_of(ledger, id) as session:
            outcome = unwrap(session.approve(pending, by=by, reason=reason))
            show([*terminal.outcome_lines(outcome), terminal.head_line(session.head, ledger)])
        return
    if reason is not None:
        raise BadInput(
            "--reason: format 1 has no place for it; `payload-fx log upgrade` makes a copy that has"
        )

    def decide(current: Json) -> Result[Outcome, Problem]:
        with ledgers.reading(ledger, id, with_progress=False) as source:
            for held in reversed(_waiting(source.scenes())):
                if pending in (held.id, held.pending.id):
                    return approve(held.outcome, held.pending.id, by=by, current=current)
        raise Refusal("no_such_pending", "no edits wait under that id; they may have been approved")

    with ledgers.ledger_to_extend(ledger) as file:
        entry, outcome = checked(file.append(decide), ledger)
    show([*terminal.outcome_lines(outcome), terminal.recorded_line(entry, ledger)])


@app.command("deny")
def deny_held(
    ledger: given.Ledger, pending: _HeldId, by: given.By, id: given.Id = None, reason: given.Reason = None
) -> None:
    """Deny held edits for good."""
    with ledgers.session_of(ledger, id) as session:
        entry = unwrap(session.deny(pending, by=by, reason=reason))
    show([f"Denied what entry {entry.held_in} held.", terminal.recorded_line(entry, ledger)])
