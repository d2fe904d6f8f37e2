"""`log report`: a ledger as one HTML page."""

import os
from pathlib import Path
from typing import Annotated

import typer

from payload_fx.cli import ledgers, terminal
from payload_fx.cli import log_options as given
from payload_fx.cli.files import require_apart, require_one_stdin, save
from payload_fx.cli.log_words import printed_time
from payload_fx.cli.options import option
from payload_fx.cli.terminal import STANDARD_STREAM, BadInput, about, fail, name_file, show
from payload_fx.problems import printable
from payload_fx.store.urls import is_url

app = typer.Typer()

# Every release's page has these near its top. Users' text cannot pose as them, since it is escaped.
_REPORT = b'<p class="kicker">payload-fx ledger report</p>'
_WITHOUT_VALUES = b'<p class="remark">Values, reasoning'
_TOP_BYTES = 2**18


@app.command("report")
def write_report(
    ledger: given.Ledger,
    id: given.Id = None,
    output: Annotated[
        str | None, option("--output FILE", "Where to write. The default is the ledger's name + .html.")
    ] = None,
    no_values: Annotated[bool, option("--no-values", "Leave values and agents' words out.")] = False,
    force: Annotated[bool, option("--force", "Let --no-values replace a report that has values.")] = False,
    head: given.KeptHead = None,
    signed_head: given.SignedHeadFile = None,
    public_key: given.PublicKey = None,
    rejudge: given.Rejudge = False,
    allow_erased: given.AllowErased = False,
) -> None:
    """Write one self-contained HTML page. Exit 1 if the ledger has a fault."""
    # Jinja2 is loaded only by the one command that needs it.
    from payload_fx.cli.report.page import render_page
    from payload_fx.cli.report.reading import read_ledger

    if output is None and is_url(ledger):
        raise BadInput("a ledger in a database has no file to name the page after; give --output FILE")
    if output is None:
        output = ledger if ledger == STANDARD_STREAM else f"{ledger}.html"
    require_apart(output, ledgers.file_of(ledger), "the ledger")
    require_one_stdin(ledger, signed_head, public_key)
    had_values = _has_values(output)
    if no_values and had_values and not force:
        way_out = "give another --output, or --force to replace it"
        raise BadInput(f"{name_file(output)}: it is a report with values, which would be lost; {way_out}")
    signed = given.signed_head_in(signed_head, public_key)
    checks = given.checks_of(head, signed, rejudge, allow_erased)
    with ledgers.reading(ledger, id) as source:
        name = printable(source.id or "") if is_url(ledger) else name_file(Path(ledger).name)
        reading = read_ledger(source, checks, with_values=not no_values)
        for fault in reading.faults:
            ledgers.require_readable(fault)
    page = render_page(name, reading, None if signed is None else printed_time(signed.time))
    if output == STANDARD_STREAM:
        terminal.show_document(page)
    else:
        save(output, page, private=True)
        show([f"Wrote {name_file(output)}"])
    if had_values is False and not no_values:
        show(["It shows values, which the report that it replaced left out."], aside=True)
    if reading.faults:
        fail(ledger, reading.faults[0], aside=True)


def _has_values(file: str) -> bool | None:
    """Whether the report in a file shows values, or `None` if the file holds no report."""
    if file == STANDARD_STREAM or not os.path.isfile(file):
        return None
    with about(file), open(file, "rb") as stream:
        top = stream.read(_TOP_BYTES)
    return _WITHOUT_VALUES not in top if _REPORT in top else None
