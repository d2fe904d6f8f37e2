"""`log`: the commands that check a ledger and print it. It gathers those of the `log_*` modules too."""

from typing import Annotated, TypeAlias

import typer
from rich.text import Text

from payload_fx.audit import Audit, list_ledgers
from payload_fx.audit.filters import read_filters
from payload_fx.cli import log_approvals, log_changes, log_heads, log_questions, log_report, terminal
from payload_fx.cli import log_options as given
from payload_fx.cli.files import require_one_stdin
from payload_fx.cli.log_words import INDENT, heading, particulars, printed_time, what
from payload_fx.cli.options import option
from payload_fx.cli.terminal import checked, name_file, show
from payload_fx.ledger.value import no_such_entry
from payload_fx.outcome.report import sections
from payload_fx.problems import printable
from payload_fx.records import unwrap

app = typer.Typer(help="Check a ledger, ask it questions, and add to it.", no_args_is_help=True)

_At: TypeAlias = Annotated[int | None, option("--at N", "Only this entry, or the payload as it left it.")]


@app.command("verify")
def verify_ledger(
    ledger: given.Ledger,
    id: given.Id = None,
    head: given.KeptHead = None,
    signed_head: given.SignedHeadFile = None,
    public_key: given.PublicKey = None,
    rejudge: given.Rejudge = False,
    allow_erased: given.AllowErased = False,
) -> None:
    """Check the chain and replay it. Exit 1 on any fault."""
    require_one_stdin(ledger, signed_head, public_key)
    signed = given.signed_head_in(signed_head, public_key)
    tally = log_heads.verified(ledger, id, given.checks_of(head, signed, rejudge, allow_erased))
    show([Text.assemble(f"{name_file(ledger)}: ", ("verified", "bold green")), *tally.assurances()])
    if signed is not None:
        show([f"That head was signed by the key's holder, who dated it {printed_time(signed.time)}."])


@app.command("show")
def show_entries(
    ledger: given.Ledger,
    id: given.Id = None,
    at: _At = None,
    agent: given.Agents = None,
    kind: given.Kinds = None,
    since: given.Since = None,
    until: given.Until = None,
    context: given.Context = None,
) -> None:
    """Print each entry: who, when, why, and what came of it."""
    passes, length, is_empty = read_filters(given.filters_of(agent, kind, since, until, context)), 0, True
    with log_questions.asking(ledger, id) as source:
        for scene in source.scenes():
            entry, length = scene.entry, length + 1
            if at in (None, entry.number) and passes(entry):
                topics, is_empty = sections(scene.outcome, with_values=True) if scene.outcome else {}, False
                lines = terminal.section_lines(topics, INDENT)
                show([*heading(entry, what(entry, scene.outcome)), *particulars(entry), *lines])
            if at == entry.number:
                break
        if at is not None and at != length - 1:
            raise no_such_entry(length)
    log_questions.tell_if_none(is_empty)


@app.command("replay")
def replay_ledger(ledger: given.Ledger, id: given.Id = None, at: _At = None) -> None:
    """Print the payload that the ledger leads to."""
    with log_questions.asking(ledger, id) as source:
        terminal.show_json(unwrap(Audit(source).payload(at)))


@app.command("list")
def list_ids(ledger: given.Ledger) -> None:
    """Print the id of each ledger in a database."""
    show(map(printable, checked(list_ledgers(ledger), ledger)))


for part in (log_report, log_questions, log_approvals, log_changes, log_heads):
    app.add_typer(part.app)
