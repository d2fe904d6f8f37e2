"""`log`: the commands that take an entry back, erase from a ledger, or copy it."""

from typing import Annotated

import typer

from payload_fx.audit.upgrading import copy_to
from payload_fx.cli import ledgers, options, terminal
from payload_fx.cli import log_options as given
from payload_fx.cli.files import require_one_stdin
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import checked, name_file, show
from payload_fx.records import unwrap
from payload_fx.store.protocol import DEFAULT_ID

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
