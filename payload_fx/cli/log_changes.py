"""`log`: the commands that take an entry back, erase from a ledger, or copy it."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import typer
from toolz import groupby

from payload_fx.audit.upgrading import copy_to
from payload_fx.cli import ledgers, options, terminal
from payload_fx.cli import log_options as given
from payload_fx.cli.files import read_bytes, require_one_stdin
from payload_fx.cli.log_words import field_name, listed, runs
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import STANDARD_STREAM, BadInput, about, checked, name_file, show
from payload_fx.ledger.erase import Erasure, Spot
from payload_fx.problems import name_place
from payload_fx.records import unwrap
from payload_fx.store.protocol import DEFAULT_ID
from payload_fx.values import decode

app = typer.Typer()


@app.command("revert")
def revert_entry(
    ledger: given.Ledger,
    number: Annotated[int, argument("N", "The entry to take back.")],
    id: given.Id = None,
    agent: Annotated[str | None, option("--agent NAME", "Who does it.", is_text=True)] = None,
    reason: given.Reason = None,
    on_conflict: options.Conflicts = "keep",
    merge_text: options.MergeText = False,
) -> None:
    """Take back one entry, as a new entry. Later changes stay."""
    if ledgers.is_old_file(ledger, id):
        with ledgers.ledger_to_extend(ledger) as file:
            reverted = file.revert(
                number, agent=agent, reasoning=reason, on_conflict=on_conflict, merge_text=merge_text
            )
        entry, outcome = checked(reverted, ledger)
        show([*terminal.outcome_lines(outcome), terminal.recorded_line(entry, ledger)])
        return
    with ledgers.session_of(ledger, id) as session:
        outcome = unwrap(
            session.revert(number, by=agent, reason=reason, on_conflict=on_conflict, merge_text=merge_text)
        )
        show([*terminal.outcome_lines(outcome), terminal.head_line(session.head, ledger)])


@app.command("erase")
def erase_data(
    ledger: given.Ledger,
    by: given.By,
    reason: Annotated[str, option("--reason TEXT", "Why. It is recorded.", is_text=True)],
    id: given.Id = None,
    path: Annotated[
        str | None, option("--path PATTERN", "All that these places ever held.", is_text=True)
    ] = None,
    text: Annotated[
        str | None,
        option("--text TEXT", "Every copy of this text. With -, it is standard input.", is_text=True),
    ] = None,
    dry_run: Annotated[bool, option("--dry-run", "Tell what would go, and change nothing.")] = False,
) -> None:
    """Erase data for good. Every kept head stays valid."""
    if (path is None) == (text is None):
        raise BadInput("give either --path or --text")
    if text == STANDARD_STREAM:
        with about(text):
            text = decode(read_bytes(text)).rstrip("\r\n")
    with ledgers.session_of(ledger, id) as session:
        erasure = unwrap(session.erase(path=path, text=text, by=by, reason=reason, dry_run=dry_run))
    show(_erasure_lines(erasure, dry_run))
    if dry_run:
        show(["Nothing was changed."])
    else:
        beyond = "Backups, exports, reports and a framework's checkpoints may still hold it."
        show([terminal.recorded_line(erasure.ledger.entries[-1], ledger), beyond])


def _erasure_lines(erasure: Erasure, dry_run: bool) -> Iterator[str]:
    def told(spots: Iterable[Spot]) -> Iterator[str]:
        for name, together in groupby(lambda spot: field_name(spot.field), spots).items():
            numbers = sorted({spot.number for spot in together})
            yield f"  {name}: {'entry' if len(numbers) == 1 else 'entries'} {', '.join(runs(numbers))}"

    erased, removed, cancelled = (
        ("Would erase", "Would first change", "Would cancel")
        if dry_run
        else ("Erased", "First changed", "Cancelled")
    )
    if erasure.removed:
        yield f"{removed} the current payload at: {listed(map(name_place, erasure.removed))}"
    yield f"{erased} from:"
    yield from told(erasure.erased)
    if erasure.cancelled:
        yield f"{cancelled} the held edits: {listed(erasure.cancelled)}"
    if erasure.remaining:
        yield "A copy stays in a policy, a name or another place of the payload:"
        yield from told(erasure.remaining)
        yield "Erasing by --text reaches other places and a policy's variables, but no name or pattern."


@app.command("upgrade")
def upgrade_ledger(
    ledger: Annotated[str, argument("OLD", "A ledger of format 1. It is left as it is.")],
    to: Annotated[str, argument("NEW", "A new file, or a database URL.")],
    id: Annotated[str, option("--id ID", "The new ledger's id.", is_text=True)] = DEFAULT_ID,
    head: given.KeptHead = None,
    signed_head: given.SignedHeadFile = None,
    public_key: given.PublicKey = None,
    rejudge: given.Rejudge = False,
) -> None:
    """Copy a ledger from format 1 to format 2. The copy cites the old head."""
    require_one_stdin(ledger, signed_head, public_key)
    ledgers.require_writable(to)
    checks = given.checks_of(head, given.signed_head_in(signed_head, public_key), rejudge, False)
    with ledgers.reading(ledger, None) as source:
        new = copy_to(source, to, id, ledgers.ledger_key(), checks)
    show(
        [
            f"Copied entries 0 to {new.length - 1} to {name_file(to)}. Head: {new}",
            f"{name_file(ledger)} still holds all of its data, and no erasure reaches it.",
        ]
    )
