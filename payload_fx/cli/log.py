"""`log`: checking a ledger, reading it, and taking an entry back."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Annotated, TypeAlias

import typer
from returns.result import Failure
from rich.text import Text

from payload_fx.cli import ledgers, options, terminal
from payload_fx.cli.files import require_apart, save
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import FOUND_FAULTS, STANDARD_STREAM, about, checked, name_file, show
from payload_fx.ledger.blame import blame, history
from payload_fx.ledger.entry import Entry, Head
from payload_fx.ledger.ledger import no_such_entry
from payload_fx.outcome.report import edit_line, sections
from payload_fx.problems import Problem, Refusal, name_place, printable

app = typer.Typer(help="Check a ledger, read it, and take an entry back.", no_args_is_help=True)

LedgerArgument: TypeAlias = Annotated[str, argument("FILE", "The ledger.")]
HeadOption: TypeAlias = Annotated[str | None, option("--head LENGTH:HASH", "A head that was kept elsewhere.")]
RejudgeOption: TypeAlias = Annotated[
    bool, option("--rejudge", "Run each recorded reply through its recorded policy again.")
]

_At: TypeAlias = Annotated[int | None, option("--at N", "Only this entry, or the payload as it left it.")]

_PATIENCE_SECONDS = 1.0
_INDENT = "    "


@app.command("verify")
def verify_ledger(file: LedgerArgument, head: HeadOption = None, rejudge: RejudgeOption = False) -> None:
    """Check the chain and replay it. Exit 1 on any fault."""
    kept, by_grants = _read_head(head), []
    with ledgers.ledger_to_read(file) as ledger, _progress() as progress:
        for last in ledger.replay(head=kept, rejudge=rejudge, progress=progress):
            if (step := last.value_or(None)) and step.by_grants:
                by_grants.append(step.entry.number)
    if isinstance(last, Failure):
        ledgers.require_readable(last.failure(), file)
        show([_failed(file, last.failure())])
        raise typer.Exit(FOUND_FAULTS)
    shown = ledgers.assurances(last.unwrap().entry, by_grants, has_head=bool(kept), is_rejudged=rejudge)
    show([Text.assemble(f"{name_file(file)}: ", ("verified", "bold green")), *shown])


@app.command("show")
def show_entries(file: LedgerArgument, at: _At = None) -> None:
    """Print each entry: who, when, why, and what came of it."""
    length = 0
    with ledgers.ledger_to_read(file) as ledger, about(file):
        for found in ledgers.with_outcomes(ledger.replay()):
            if isinstance(found, Problem):
                if found.code != "torn_line":
                    raise Refusal.of(found)
                terminal.complain(f"{name_file(file)}: {found}")
                break
            (entry, _), outcome = found
            length += 1
            if at in (None, entry.number):
                topics = sections(outcome, with_values=True) if outcome else {}
                heading = _heading(entry, ledgers.what(entry, outcome))
                show([*heading, *terminal.section_lines(topics, _INDENT)])
            if at == entry.number:
                return
        if at is not None:
            raise no_such_entry(length)


@app.command("blame")
def blame_path(
    file: LedgerArgument,
    path: Annotated[str, argument("PATH", "A place in the current payload.", is_text=True)],
    every: Annotated[bool, option("--history", "Every change of it, oldest first.")] = False,
) -> None:
    """Tell who last changed a place, when and why."""
    with ledgers.ledger_to_read(file) as opened, _progress() as progress:
        ledger = checked(opened.read(progress=progress), file)
    changes = checked(history(ledger, path), file) if every else [checked(blame(ledger, path), file)]
    for change in changes:
        deed = ("wrote " if change.edits else "began with ") + name_place(change.path)
        edits = [edit_line(edit, with_values=True) for edit in change.edits]
        show([*_heading(change.entry, deed), *terminal.aligned(edits, _INDENT)])


@app.command("replay")
def replay_ledger(file: LedgerArgument, at: _At = None) -> None:
    """Print the payload that the ledger leads to."""
    with ledgers.ledger_to_read(file) as ledger:
        terminal.show_json(checked(ledger.payload(at), file))


@app.command("revert")
def revert_entry(
    file: LedgerArgument,
    number: Annotated[int, argument("N", "The entry to take back.")],
    agent: Annotated[str | None, option("--agent NAME", "Who does it.", is_text=True)] = None,
    reason: Annotated[str | None, option("--reason TEXT", "Why.", is_text=True)] = None,
    on_conflict: options.Conflicts = "keep",
    merge_text: options.MergeText = False,
) -> None:
    """Take back one entry, as a new entry. Later changes stay."""
    with ledgers.ledger_to_extend(file) as ledger:
        reverted = ledger.revert(
            number, agent=agent, reasoning=reason, on_conflict=on_conflict, merge_text=merge_text
        )
    entry, outcome = checked(reverted, file)
    show([*terminal.outcome_lines(outcome), terminal.recorded_line(entry, file)])


@app.command("report")
def write_report(
    file: LedgerArgument,
    output: Annotated[
        str | None, option("--output FILE", "Where to write. The default is the ledger's name + .html.")
    ] = None,
    no_values: Annotated[bool, option("--no-values", "Leave values and agents' words out.")] = False,
    head: HeadOption = None,
    rejudge: RejudgeOption = False,
) -> None:
    """Write one self-contained HTML page. Exit 1 if the ledger has a fault."""
    # Jinja2 is loaded only by the one command that needs it.
    from payload_fx.cli.page import build_page, render_page

    if output is None:
        output = file if file == STANDARD_STREAM else f"{file}.html"
    require_apart(output, file, "the ledger")
    kept = _read_head(head)
    with ledgers.ledger_to_read(file) as ledger, _progress() as progress:
        steps = ledgers.with_outcomes(ledger.replay(head=kept, rejudge=rejudge, progress=progress))
        name = name_file(Path(file).name)
        page = build_page(name, steps, with_values=not no_values, has_head=bool(kept), is_rejudged=rejudge)
    if page.fault:
        ledgers.require_readable(page.fault, file)
    if output == STANDARD_STREAM:
        terminal.show_document(render_page(page))
    else:
        save(output, render_page(page), private=True)
        show([f"Wrote {name_file(output)}"])
    if page.fault:
        show([_failed(file, page.fault)], aside=True)
        raise typer.Exit(FOUND_FAULTS)


def _read_head(text: str | None) -> Head | None:
    return None if text is None else checked(Head.from_json(text), "--head")


def _failed(file: str, fault: Problem) -> Text:
    return Text.assemble(f"{name_file(file)}: ", ("failed", "bold red"), f": {fault}")


def _heading(entry: Entry, deed: str) -> Iterator[Text]:
    number = (f"{entry.number:<3}", "bold yellow")
    when, who = (ledgers.when(entry), "dim"), (ledgers.who(entry), "bold")
    yield Text.assemble(number, " ", when, "  ", who, "  ", deed)
    if entry.reasoning:
        yield Text(f"{_INDENT}Reasoning: {printable(entry.reasoning)}", style="italic")


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """Silent for the first second. Then a bar on a terminal, and elsewhere a line for each tenth."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(file=sys.stderr), transient=True, redirect_stdout=False)
    task, began, told = bar.add_task("Checking"), monotonic(), -1

    def advance(done: int, size: int) -> None:
        nonlocal told
        if monotonic() - began < _PATIENCE_SECONDS or not size:
            return
        if bar.console.is_interactive:
            bar.update(task, completed=done, total=size)
            bar.start()
        elif (tenths := done * 10 // size) > told:
            told = tenths
            show([f"Checked {done * 100 // size}%"], aside=True)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
