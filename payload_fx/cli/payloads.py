"""The commands on payload files: `view`, `diff`, and `apply` with its review."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated, TypeAlias

import typer
from attrs import evolve
from returns.result import Result

from payload_fx import api
from payload_fx.api import hand_off
from payload_fx.cli import files, options, terminal
from payload_fx.cli.ledgers import file_of, ledger_key
from payload_fx.cli.options import argument, option
from payload_fx.cli.recording import Application, record
from payload_fx.cli.terminal import FOUND_FAULTS, STANDARD_STREAM, BadInput, about, checked
from payload_fx.deciders import by_keywords, by_llm, by_person
from payload_fx.effects.handlers import Decider, Handler, run
from payload_fx.feedback.review import OnUnanswered, Review, review
from payload_fx.ledger.events import record_refusal
from payload_fx.ledger.ledger import start_ledger
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.report import edit_line
from payload_fx.problems import Problem, quote
from payload_fx.program import Program
from payload_fx.records import exact_json
from payload_fx.replies.forms import Form
from payload_fx.store.disk import locked
from payload_fx.store.landing import Reviews
from payload_fx.turns import Reviewer, Turn, turn
from payload_fx.values import Json, dumps


def view(
    payload: Annotated[str, argument("PAYLOAD", "The payload, as JSON.")],
    policy: options.PolicyFile = None,
    agent: options.Agent = None,
    read: options.Read = None,
    write: options.Write = None,
    scope: options.Scope = None,
) -> None:
    """Print what an agent would be shown."""
    files.require_one_stdin(payload, policy)
    rules = files.read_policy(policy, agent, read, write, scope)
    terminal.show_json(checked(hand_off(files.read_json(payload), rules), payload).view)


def diff(
    before: Annotated[str, argument("BEFORE", "The older document.")],
    after: Annotated[str, argument("AFTER", "The newer document.")],
    as_json: Annotated[bool, option("--json", "Print the edits as JSON, with whole values.")] = False,
) -> None:
    """Print the edits that lead from one JSON document to another."""
    files.require_one_stdin(before, after)
    edits = checked(api.diff(files.read_json(before), files.read_json(after)), after)
    if as_json:
        terminal.show_json([exact_json(edit) for edit in edits])
    else:
        terminal.show(
            terminal.aligned([edit_line(edit, with_values=True) for edit in edits])
            if edits
            else ["No differences."]
        )


_PATIENCE_SECONDS = 60
_DECIDER = option("--decider WHO", "Who reviews: keywords (default), person, PROVIDER:MODEL or MODEL@URL.")
_ON_UNANSWERED = option("--on-unanswered", "What --withhold does when there is no answer.")
_LEDGER = option("--ledger LEDGER", "A file or a database URL. Apply to its head, and record it.")
_ID = option("--id ID", "Which ledger of the database.", is_text=True)
_REQUEST_ID = option("--request-id ID", "A command that repeats this id adds nothing.", is_text=True)
_Take: TypeAlias = Callable[[Ledger], Turn]


def apply(
    payload: Annotated[str, argument("PAYLOAD", "The payload that the agent's view was of.")],
    reply: Annotated[str, argument("REPLY", "Its reply: JSON, bare or in a code fence.")],
    policy: options.PolicyFile = None,
    agent: options.Agent = None,
    read: options.Read = None,
    write: options.Write = None,
    scope: options.Scope = None,
    form: Annotated[Form, option("--form", "The reply's form.")] = "request",
    strict: Annotated[bool, option("--strict", "Refuse a reply that gets any note.")] = False,
    atomic: Annotated[bool, option("--atomic", "Land all of a reply, or none of it.")] = False,
    as_json: Annotated[bool, option("--json", "Print the outcome as JSON, not the report.")] = False,
    output: Annotated[str | None, option("--output FILE", "Write the new payload, maybe to PAYLOAD.")] = None,
    check: Annotated[
        bool, option("--check", "Exit 1 on anything blocked, held, flagged or in conflict.")
    ] = False,
    review: Annotated[bool, option("--review", "Ask whether each flagged change was meant.")] = False,
    decider: Annotated[str | None, _DECIDER] = None,
    withhold: Annotated[bool, option("--withhold", "Review, and take back what was not meant.")] = False,
    on_unanswered: Annotated[OnUnanswered, _ON_UNANSWERED] = "accept",
    ledger: Annotated[str | None, _LEDGER] = None,
    id: Annotated[str | None, _ID] = None,
    request_id: Annotated[str | None, _REQUEST_ID] = None,
    on_conflict: options.Conflicts = "keep",
    merge_text: options.MergeText = False,
) -> None:
    """Let in what the policy allows of a reply, and report on it."""
    files.require_one_stdin(payload, reply, policy)
    if decider == PERSON and STANDARD_STREAM in (payload, reply, policy):
        raise BadInput("--decider person answers on standard input, so no file can be `-`")
    if as_json and output == STANDARD_STREAM:
        raise BadInput("--json and --output - both want standard output; the outcome holds the payload")
    if on_unanswered == "reject" and not withhold:
        raise BadInput("--on-unanswered reject takes changes back, so it needs --withhold")
    if ledger is None and (id, request_id) != (None, None):
        raise BadInput("--id and --request-id need --ledger")
    files.require_apart(output, ledger and file_of(ledger), "the ledger")
    files.require_apart(output, policy, "the policy")
    is_reviewed = review or withhold or decider is not None
    handler = Handler(decide=decider_named(decider))
    reviews = Reviews(reviewer_for(decider, on_unanswered, withholds=withhold), handler)
    rules = files.read_policy(policy, agent, read, write, scope)
    handoff = checked(hand_off(files.read_json(payload), rules), payload)
    sent, key = files.read_bytes(reply), None if ledger is None else ledger_key()

    def take(onto: Ledger) -> Result[Turn, Problem]:
        program = turn(
            onto, handoff, sent, form=form, on_conflict=on_conflict, strict=strict, atomic=atomic,
            merge_text=merge_text, reviewer=is_reviewed and reviews.known, key=key, request_id=request_id,
        )  # fmt: skip
        return run(program, handler)

    def refuse(onto: Ledger, problem: Problem) -> Result[Ledger, Problem]:
        return record_refusal(
            onto, handoff, sent, problem, form=form, on_conflict=on_conflict, strict=strict, atomic=atomic,
            merge_text=merge_text, key=key, request_id=request_id, at=datetime.now(UTC), seed=os.urandom(16),
        )  # fmt: skip

    file = None if output == STANDARD_STREAM else output
    with ExitStack() as until_reported:
        if ledger is None:
            step = partial(_onto_file, payload, handoff.payload, lambda now: checked(take(now), reply), file)
            outcome = reviews.repeating(step)
            last_lines = []
        else:
            given = Application(
                payload_file=payload, reply_file=reply, handed=handoff.payload, output=file, ledger=ledger,
                id=id, request_id=request_id, key=key, take=take, refuse=refuse,
                fingerprint=dumps([form, rules.to_json()]).encode() + sent,
            )  # fmt: skip
            entry, outcome, remark = record(given, reviews, until_reported)
            last_lines = [terminal.recorded_line(entry, ledger)]
            if remark is not None:
                terminal.complain(remark)
        if as_json:
            terminal.show_json(exact_json(outcome))
        else:
            terminal.show([*terminal.outcome_lines(outcome), *last_lines], aside=output == STANDARD_STREAM)
        if output == STANDARD_STREAM:
            terminal.show_json(outcome.payload)
    if check and (outcome.blocked or outcome.pending or outcome.findings or outcome.conflicts):
        raise typer.Exit(FOUND_FAULTS)


def _onto_file(start_file: str, start: Json, take: _Take, output: str | None) -> Outcome:
    def onto(payload: Json) -> Outcome:
        return take(checked(start_ledger(payload, at=datetime.now(UTC)), start_file)).outcome

    outcome = onto(start)
    if files.is_same_file(output, start_file) and os.path.isfile(start_file):
        # Another command may have replaced the file meanwhile. The reply is then a late one, and merges.
        with about(start_file), locked(Path(os.path.realpath(start_file)), _PATIENCE_SECONDS, tidy=True):
            if dumps(current := files.read_json(start_file)) != dumps(start):
                outcome = onto(current)
            files.save(str(output), terminal.json_text(outcome.payload))
    elif output is not None:
        files.save(output, terminal.json_text(outcome.payload))
    return outcome


PERSON = "person"
API_KEY_VARIABLE = "PAYLOAD_FX_API_KEY"

_SERVED_MODEL = re.compile(r"(.+?)@(https?://.+)", re.IGNORECASE)


def reviewer_for(decider: str | None, on_unanswered: OnUnanswered, *, withholds: bool) -> Reviewer:
    """When nothing is withheld, each verdict says that its change stays."""

    def ask(outcome: Outcome) -> Program[Review]:
        if decider != PERSON:
            return review(outcome, on_unanswered=on_unanswered)
        return review(outcome, on_unanswered=on_unanswered, timeout=None, max_questions=len(outcome.findings))

    def accepted(reviewed: Review) -> Review:
        return evolve(reviewed, verdicts=tuple(evolve(v, accepted=True) for v in reviewed.verdicts))

    return ask if withholds else lambda outcome: ask(outcome).map(accepted)


def decider_named(name: str | None) -> Decider:
    if name is None or name == "keywords":
        return by_keywords
    if name == PERSON:
        return by_person()
    try:
        if served := _SERVED_MODEL.fullmatch(name):
            return by_llm(served[1], base_url=served[2], api_key=os.environ.get(API_KEY_VARIABLE) or None)
        if ":" in name and "://" not in name:
            return by_llm(name)
    except (ImportError, ValueError) as error:
        raise BadInput(f"--decider: {error}") from None
    raise BadInput(f"--decider: {quote(name)} is none of keywords, person, PROVIDER:MODEL and MODEL@URL")
