"""`apply`: one reply, through the gate."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from payload_fx.api import hand_off
from payload_fx.cli.files import (
    AgentOption,
    OnConflictOption,
    PolicyOption,
    ReadOption,
    ScopeOption,
    WriteOption,
    is_same_file,
    read_bytes,
    read_json,
    read_policy,
    require_apart,
    require_one_stdin,
    save,
    staged,
)
from payload_fx.cli.ledgers import ledger_key, ledger_to_extend
from payload_fx.cli.output import (
    FOUND_FAULTS,
    STANDARD_STREAM,
    BadInput,
    about,
    checked,
    complain,
    json_text,
    name_file,
    outcome_lines,
    recorded_line,
    show,
    show_json,
)
from payload_fx.cli.review import PERSON, decider_named, reviewer_for
from payload_fx.effects.handlers import Handler, run
from payload_fx.feedback.verdicts import OnUnanswered
from payload_fx.ledger.entry import Entry, Step
from payload_fx.ledger.ledger import Ledger, start_ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.records import exact_json, unwrap
from payload_fx.replies.forms import Form
from payload_fx.store.disk import locked
from payload_fx.turns import Turn, turn
from payload_fx.values import Json, digest, dumps

_PATIENCE_SECONDS = 60


def apply(
    payload: Annotated[
        str, typer.Argument(metavar="PAYLOAD", help="The payload that the agent's view was of.")
    ],
    reply: Annotated[str, typer.Argument(metavar="REPLY", help="Its reply: JSON, bare or in a code fence.")],
    policy: PolicyOption = None,
    agent: AgentOption = None,
    read: ReadOption = None,
    write: WriteOption = None,
    scope: ScopeOption = None,
    form: Annotated[Form, typer.Option("--form", help="The reply's form.")] = "request",
    strict: Annotated[bool, typer.Option("--strict", help="Refuse a reply that gets any note.")] = False,
    atomic: Annotated[bool, typer.Option("--atomic", help="Land all of a reply, or none of it.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the outcome as JSON, not the report.")
    ] = False,
    output: Annotated[
        str | None, typer.Option("--output", metavar="FILE", help="Write the new payload. It may be PAYLOAD.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if anything was blocked, flagged or in conflict.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="Ask whether each flagged change was meant.")
    ] = False,
    decider: Annotated[
        str | None,
        typer.Option(
            "--decider",
            metavar="WHO",
            help="Who reviews: keywords (default), person, PROVIDER:MODEL or MODEL@URL.",
        ),
    ] = None,
    withhold: Annotated[
        bool, typer.Option("--withhold", help="Review, and take back what was not meant.")
    ] = False,
    on_unanswered: Annotated[
        OnUnanswered, typer.Option("--on-unanswered", help="What --withhold does when there is no answer.")
    ] = "accept",
    ledger: Annotated[
        str | None,
        typer.Option("--ledger", metavar="FILE", help="Apply to this ledger's head, and record it."),
    ] = None,
    on_conflict: OnConflictOption = "keep",
) -> None:
    """Let in what the policy allows of a reply, and report on it."""
    require_one_stdin(payload, reply, policy)
    if decider == PERSON and STANDARD_STREAM in (payload, reply, policy):
        raise BadInput("--decider person answers on standard input, so no file can be `-`")
    if as_json and output == STANDARD_STREAM:
        raise BadInput(
            "--json and --output - both want standard output; the outcome's JSON holds the payload"
        )
    if on_unanswered == "reject" and not withhold:
        raise BadInput("--on-unanswered reject takes changes back, so it needs --withhold")
    require_apart(output, ledger, "the ledger")
    require_apart(output, policy, "the policy")
    is_reviewed = review or withhold or decider is not None
    reviewer = is_reviewed and reviewer_for(decider, on_unanswered, withholds=withhold)
    handler = Handler(decide=decider_named(decider))
    rules = read_policy(policy, agent, read, write, scope)
    handoff = checked(hand_off(read_json(payload), rules), payload)
    sent, key = read_bytes(reply), None if ledger is None else ledger_key()

    def take(onto: Ledger) -> Turn:
        program = turn(
            onto, handoff, sent, form=form, on_conflict=on_conflict, strict=strict, atomic=atomic,
            reviewer=reviewer, key=key,
        )  # fmt: skip
        return checked(run(program, handler), reply)

    file = None if output == STANDARD_STREAM else output
    if ledger is None:
        outcome, last_lines = _onto_file(payload, handoff.payload, take, file), []
    else:
        entry, outcome = _onto_ledger(ledger, payload, handoff.payload, take, file, is_slow=is_reviewed)
        last_lines = [recorded_line(entry, ledger)]
    if as_json:
        show_json(exact_json(outcome))
    else:
        show([*outcome_lines(outcome), *last_lines], aside=output == STANDARD_STREAM)
    if output == STANDARD_STREAM:
        show_json(outcome.payload)
    if check and (outcome.blocked or outcome.findings or outcome.conflicts):
        raise typer.Exit(FOUND_FAULTS)


def _onto_file(start_file: str, start: Json, take: Callable[[Ledger], Turn], output: str | None) -> Outcome:
    def onto(payload: Json) -> Outcome:
        return take(checked(start_ledger(payload, at=datetime.now(UTC)), start_file)).outcome

    outcome = onto(start)
    if is_same_file(output, start_file) and os.path.isfile(start_file):
        # Another command may have replaced the file meanwhile. The reply is then a late one, and merges.
        with about(start_file), locked(Path(os.path.realpath(start_file)), _PATIENCE_SECONDS, tidy=True):
            if dumps(current := read_json(start_file)) != dumps(start):
                outcome = onto(current)
            save(str(output), json_text(outcome.payload))
    elif output is not None:
        save(output, json_text(outcome.payload))
    return outcome


def _onto_ledger(
    file: str,
    start_file: str,
    start: Json,
    take: Callable[[Ledger], Turn],
    output: str | None,
    *,
    is_slow: bool,
) -> tuple[Entry, Outcome]:
    with ledger_to_extend(file) as ledger, about(file):
        if is_slow:
            # Other writers should not wait for a model or a person. The reviewer keeps the answers.
            with ledger.transaction(start=start) as opened:
                recent = unwrap(opened)._recent(start)
            take(recent)
        # The output is written under the lock too, so that it never falls behind a later entry's.
        with ledger.transaction(start=start) as opened:
            transaction, entry = unwrap(opened), None
            recent = transaction._recent(start)
            is_foreign = recent.entries[0].after != digest(start)
            foreign = f"{name_file(start_file)}: no entry of {name_file(file)} left this payload"
            if is_foreign and is_same_file(output, start_file):
                raise BadInput(f"{foreign}, so --output would lose what the ledger lacks; write it elsewhere")
            extended, outcome = take(recent)
            try:
                with nullcontext() if output is None else staged(output) as write:
                    with about(file):
                        entry = transaction._append(Step(extended.entries[-1], extended.payload))
                    if write is not None:
                        write(json_text(outcome.payload))
            except BadInput as error:
                if entry is None:
                    raise
                raise BadInput(
                    f"{error}; the reply was recorded all the same, as entry {entry.number}"
                ) from None
    if is_foreign:
        complain(f"{foreign}; the ledger took the reply's changes, and none of the other differences")
    return entry, outcome
