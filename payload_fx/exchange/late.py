"""A change that was made for an earlier payload: carried onto the current one, and through the gate again."""

from collections.abc import Iterable, Iterator, Sequence

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.gate import Guess, Proposal, rule_on
from payload_fx.access.policy import Guard
from payload_fx.access.view import shown
from payload_fx.edits.edit import Edit, arrange
from payload_fx.edits.origin import Accepted, Current, Groups, Handed, HandedAt
from payload_fx.edits.patch import invert
from payload_fx.edits.rebase import Carried, Clash, Rebase, are_untouched
from payload_fx.edits.trail import Trail, Versions
from payload_fx.exchange.commit import Options, Submission, commit
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Blocked, Conflict
from payload_fx.problems import Location
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonList


def undo(
    edits: Iterable[Edit],
    made: Json,
    current: Json,
    trail: Trail,
    guard: Guard,
    options: Options,
    reasoning: str | None = None,
) -> Outcome:
    """A revert is a late reply: the inverse of some edits, written for the payload that they `made`."""
    handed = Disclosure(made, guard)
    submission = Submission(handed, current, options, STORED_LIMITS, reasoning=reasoning, is_revert=True)
    versions = Versions.of(made, current, guard.identity_keys, trail)
    carry(submission, versions, [*map(Handed, invert(edits))], Groups())
    return commit(submission)


def carry(
    submission: Submission,
    versions: Versions,
    edits: Sequence[Handed],
    groups: Groups,
    guesses: Iterable[Guess] = (),
) -> None:
    """Add to the submission what lands of the edits, what is blocked now, and what is in conflict."""
    handed, options = submission.handed, submission.options
    rebase = Rebase(
        versions, arrange(edits), overwrite=options.on_conflict == "overwrite", restores=submission.is_revert
    )
    disturbed = {
        guess.at: guess.items for guess in guesses if not are_untouched(versions, guess.at, guess.items)
    }
    carried, clashes = [], [*rebase.clashes, *_unseen_agreements(rebase.already_made, submission, groups)]
    for entry in rebase.carried:
        if disturbed and _rests_on(entry.sent, disturbed):
            clashes += [] if entry.is_forced else [Clash(entry.sent, "not_found")]
        elif not (entry.is_forced and _replaces_unseen_list(entry.edit, handed.guard)):
            carried.append(entry)
    forced = {id(entry.sent) for entry in _gated(submission, carried, groups) if entry.is_forced}
    for sent, cause in clashes:
        path = None if handed.hides(sent.at) else handed.name(HandedAt(sent.at)).path
        submission.conflicts.append(Conflict(sent, cause, overwritten=id(sent) in forced, agent_path=path))
        submission.broken |= set() if id(sent) in forced else groups.touched_at(sent.at)


def _gated(submission: Submission, carried: Sequence[Carried], groups: Groups) -> list[Carried]:
    handed, landed = submission.handed, []
    rulings = rule_on(submission.before, handed.guard, [Proposal(entry.edit) for entry in carried])
    for entry, (edit, denials) in zip(carried, rulings, strict=True):
        if edit is not None:
            submission.accepted.append(Accepted(Current(edit), groups.origin_of(entry.sent)))
            landed.append(entry)
        for denial in denials:
            at = HandedAt((*entry.sent.at, *denial.edit.at[len(entry.sent.at) :]))
            submission.blocked.append(Blocked(denial.edit, denial.reason, denial.rule, *handed.name(at)))
            submission.broken |= groups.touched_at(at)
    return landed


def _rests_on(edit: Edit, disturbed: dict[Location, frozenset[int]]) -> bool:
    """Whether an edit is to an item in doubt, or adds an item that might be one of those, changed."""
    return any(
        (items := disturbed.get(edit.at[:depth])) is not None
        and (segment in items or (edit.op == "add" and depth == len(edit.at) - 1))
        for depth, segment in enumerate(edit.at)
    )


def _unseen_agreements(made: Iterable[Handed], submission: Submission, groups: Groups) -> Iterator[Clash]:
    """Where the agent would notice a hidden conflict, its absence would confirm what is there now."""
    options = submission.options
    for edit in made if options.on_conflict != "overwrite" else ():
        is_noticed = options.atomic or options.on_conflict == "fail" or groups.touched_at(edit.at)
        if is_noticed and not submission.is_revert and submission.handed.hides(edit.at):
            yield Clash(edit, "changed")


def _replaces_unseen_list(edit: Edit, guard: Guard) -> bool:
    is_over_list = edit.op == "update" and isinstance(edit.before, JsonList)
    return is_over_list and shown(edit.before, guard.read.root.at(edit.at)) is ABSENT
