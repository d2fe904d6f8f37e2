"""`log`: who changed a place, who was shown it, what other policies would have done, and exports."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import groupby
from typing import Annotated, TypeAlias

import typer
from attrs import evolve
from rich.text import Text

from payload_fx.audit import Audit, Sighting
from payload_fx.audit.export import Format
from payload_fx.audit.filters import read_filters
from payload_fx.audit.source import Source
from payload_fx.cli import ledgers, terminal
from payload_fx.cli import log_options as given
from payload_fx.cli.files import read_policies, require_apart, require_one_stdin, staged
from payload_fx.cli.log_words import INDENT, counted, erasures_line, heading, listed
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import FOUND_FAULTS, STANDARD_STREAM, name_file, show
from payload_fx.edits.edit import change
from payload_fx.ledger import what_if
from payload_fx.ledger.blame import Change
from payload_fx.ledger.scenes import Scene
from payload_fx.outcome.report import Line, edit_line, pending_line, why_blocked
from payload_fx.problems import clip, name_place, printable, quote
from payload_fx.records import unwrap
from payload_fx.values import STORED_LIMITS, dumps

app = typer.Typer()

_Places: TypeAlias = Annotated[
    str,
    argument("PATH", "A place in the current payload, or a pattern such as items[*].amount.", is_text=True),
]
_LONGEST_VALUE = 60
_BATCH_CHARACTERS = 2**20


@contextmanager
def asking(ledger: str, id: str | None, *, with_progress: bool = False) -> Iterator[Source]:
    """An answer from a ledger with holes may lack something, so the erasures are told after it.

    A progress bar is only for a command that prints nothing until the end.
    """
    with ledgers.reading(ledger, id, with_progress=with_progress) as source:
        yield source
    if source.erasures:
        show([erasures_line(source.erasures)], aside=True)


def tell_if_none(is_empty: bool) -> None:
    if is_empty:
        show(["No entry matches."], aside=True)


@app.command("blame")
def blame_path(
    ledger: given.Ledger,
    path: Annotated[str, argument("PATH", "A place in the current payload.", is_text=True)],
    id: given.Id = None,
    every: Annotated[bool, option("--history", "Every change of it, oldest first.")] = False,
) -> None:
    """Tell who last changed a place, when and why."""
    with asking(ledger, id, with_progress=not every) as source:
        audit = Audit(source)
        for found in map(unwrap, audit.history(path) if every else [audit.blame(path)]):
            deed = ("wrote " if found.edits else "began with ") + name_place(found.path)
            edits = [edit_line(edit, with_values=True) for edit in found.edits]
            show([*heading(found.entry, deed), *terminal.aligned(edits, INDENT)])


@app.command("history")
def show_history(
    ledger: given.Ledger,
    path: _Places,
    id: given.Id = None,
    agent: given.Agents = None,
    kind: given.Kinds = None,
    since: given.Since = None,
    until: given.Until = None,
    context: given.Context = None,
) -> None:
    """Print every value of a place, or of a pattern's places."""
    filters, is_empty = given.filters_of(agent, kind, since, until, context), True
    with asking(ledger, id) as source:
        changes = map(unwrap, Audit(source).history(path, **filters))
        for entry, together in groupby(changes, lambda found: found.entry):
            lines, is_empty = [*map(_change_line, together)], False
            deed = ("changed " if entry.number else "began with ") + counted(len(lines), "place", "places")
            show([*heading(entry, deed), *terminal.aligned(lines, INDENT)])
    tell_if_none(is_empty)


def _change_line(found: Change) -> Line:
    if found.before is found.after:
        return Line(">", name_place(found.path), "moved here")
    return edit_line(change(found.at, found.before, found.after), with_values=True)


@app.command("shown")
def show_sightings(
    ledger: given.Ledger,
    path: _Places,
    id: given.Id = None,
    agent: given.Agents = None,
    kind: given.Kinds = None,
    since: given.Since = None,
    until: given.Until = None,
    context: given.Context = None,
) -> None:
    """Tell which agents had a place in view."""
    filters, is_empty = given.filters_of(agent, kind, since, until, context), True
    with asking(ledger, id) as source:
        sightings = map(unwrap, Audit(source).shown(path, **filters))
        for entry, together in groupby(sightings, lambda found: found.entry):
            lines, is_empty = [*map(_sighting_line, together)], False
            deed = "was shown" if entry.kind == "read" else "replied to a view with"
            show([next(heading(entry, deed)), *terminal.aligned(lines, INDENT)])
    if is_empty:
        show(
            ["No recorded read or reply had it in view. A read that was not recorded cannot show."],
            aside=True,
        )


def _sighting_line(found: Sighting) -> Line:
    seen = clip(dumps(found.seen, digits=STORED_LIMITS.digits), _LONGEST_VALUE)
    return Line("=", name_place(found.path), seen + " (masked, or in part)" * (not found.is_whole))


@app.command("what-if")
def try_policies(
    ledger: given.Ledger,
    policy: Annotated[str, option("--policy FILE", "The policies to try, in JSON, TOML or YAML.")],
    id: given.Id = None,
    agent: given.Agents = None,
    since: given.Since = None,
    until: given.Until = None,
    context: given.Context = None,
) -> None:
    """Try other policies on past entries. Exit 1 if any may have gone otherwise."""
    require_one_stdin(ledger, policy)
    passes = read_filters(given.filters_of(agent, None, since, until, context))
    policies = what_if.read_policies(read_policies(policy, agent[0] if agent and len(agent) == 1 else None))
    turns, differing, untold = Counter[str | None](), 0, 0

    def chosen(scenes: Iterable[Scene]) -> Iterator[Scene]:
        for scene in scenes:
            if scene.is_agents_turn and passes(scene.entry):
                turns[scene.entry.agent] += 1
                yield scene

    with asking(ledger, id) as source:
        for found in what_if.divergences(chosen(source.scenes()), policies):
            differing, untold = differing + found.differs, untold + (not found.differs)
            show(_divergence_lines(found))
    kept = [name for name in turns if name not in policies and None not in policies]
    tried = counted(turns.total() - sum(turns[name] for name in kept), "entry", "entries")
    show(
        [
            f"{differing:,} of {tried} would have gone otherwise"
            + f"; {untold:,} may have" * bool(untold)
            + "."
        ]
    )
    idle = [name for name in policies if name is not None and name not in turns]
    for words, names in ("Not tried, since the file has no policy for", kept), ("No entry is by", idle):
        show([f"{words}: {listed(quote(name) if name else '(unnamed)' for name in names)}"] if names else [])
    if differing or untold:
        raise typer.Exit(FOUND_FAULTS)


def _divergence_lines(found: what_if.Divergence) -> Iterator[Text]:
    lines = [
        Line("x", name_place(b.path), f"{b.op} would be blocked: {why_blocked(b)}") for b in found.blocked
    ]
    lines += (
        evolve(pending_line(p), detail=f"rule {p.rule} would hold it for a person") for p in found.pending
    )
    for words, edits in ("would land", found.allowed), ("its view would differ", found.view):
        shown = (edit_line(edit, with_values=True) for edit in edits)
        lines += (evolve(line, detail=f"{words}: {line.detail}") for line in shown)
    yield next(
        heading(found.entry, "would have gone otherwise" if found.differs else "may have gone otherwise")
    )
    if found.problem is not None:
        yield Text(f"{INDENT}It would be refused whole: {printable(str(found.problem))}")
    yield from terminal.aligned(lines, INDENT)
    if not found.in_full:
        yield Text(f"{INDENT}It could not be judged again in full.")


@app.command("export")
def export_entries(
    ledger: given.Ledger,
    id: given.Id = None,
    format: Annotated[
        Format | None, option("--format", "The default is csv for a .csv file, or else jsonl.")
    ] = None,
    output: Annotated[
        str, option("--output FILE", "Where to write, in place of standard output.")
    ] = STANDARD_STREAM,
    path: Annotated[
        str | None, option("--path PATTERN", "Only the history of these places.", is_text=True)
    ] = None,
    agent: given.Agents = None,
    kind: given.Kinds = None,
    since: given.Since = None,
    until: given.Until = None,
    context: given.Context = None,
) -> None:
    """Write the entries as JSON Lines, or as CSV for a spreadsheet."""
    filters, is_printed = given.filters_of(agent, kind, since, until, context), output == STANDARD_STREAM
    require_apart(output, ledgers.file_of(ledger), "the ledger")
    format = format or ("csv" if output.lower().endswith(".csv") else "jsonl")
    if is_printed and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    destination = nullcontext(terminal.show_document) if is_printed else staged(output, private=True)
    with destination as write, asking(ledger, id) as source:
        batches = _Batches(write)
        count = unwrap(Audit(source).export(batches, format, path=path, **filters))
        batches.flush()
    if not is_printed:
        show([f"Wrote {counted(count, 'entry', 'entries')} to {name_file(output)}"])


class _Batches:
    """Each write to a staged file waits for the disk, so lines are gathered first."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write, self._gathered = write, io.StringIO()

    def write(self, text: str) -> None:
        self._gathered.write(text)
        if self._gathered.tell() > _BATCH_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        self._write(self._gathered.getvalue())
        self._gathered = io.StringIO()
