"""From a reply to an outcome: read it, find its edits, gate them, carry them if it is late, commit."""

from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from types import MappingProxyType
from typing import NamedTuple

from attrs import evolve

from payload_fx.access.disclosure import Disclosure, shown_at
from payload_fx.access.gate import Guess, Proposal, extends_text, rule_on
from payload_fx.access.view import shown
from payload_fx.edits.edit import Edit, arrange
from payload_fx.edits.origin import Accepted, Current, Groups, Handed, HandedAt, Origin
from payload_fx.edits.patch import invert
from payload_fx.edits.rebase import Carried, Clash, Doubted, Rebase, TextMerge, are_untouched
from payload_fx.edits.text import Splice
from payload_fx.edits.text_follow import Lost, followed
from payload_fx.edits.text_merge import merged
from payload_fx.edits.trail import Trail, Versions
from payload_fx.exchange.cautions import inexact_notes, lookalike_notes, moved_item_notes, repeated_id_notes
from payload_fx.exchange.commit import Options, Submission, commit
from payload_fx.exchange.handoff import Handoff, disclosure_of, writable_payload
from payload_fx.exchange.stale import require_fresh
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.receipt import WHY_LOST
from payload_fx.outcome.records import Blocked, Conflict
from payload_fx.paths.lookup import value_at
from payload_fx.paths.patterns import APPEND
from payload_fx.problems import Location, Refusal, expect
from payload_fx.replies.forms import read_reply
from payload_fx.replies.intents import Note, Reading
from payload_fx.replies.request.wire import ChangeRequest, wire_form
from payload_fx.replies.resolve import Proposer, resolve
from payload_fx.replies.unwrap import receive
from payload_fx.values import (
    ABSENT,
    EMPTY_MAP,
    STORED_LIMITS,
    Json,
    JsonList,
    JsonMap,
    Limits,
    equal,
    freeze,
    height,
    token,
)
from payload_fx.values.measures import may_be_rounded

_OF_NEW_PLACES = ("parent_created", "update_on_missing")


class Asked(NamedTuple):
    """What a reply asks of the payload that was handed off."""

    reply: Json
    reading: Reading
    resolved: Proposer


def take_reply(
    handoff: object, reply: object, options: Options, current: object = ABSENT, trail: Trail | None = None
) -> Outcome:
    """`current` is the payload as it is now, and `trail` the edits that led to it, if they are known."""
    handoff = expect(Handoff, "handoff", handoff)
    now = handoff.payload if current is ABSENT else freeze(current, handoff.limits)
    sent = wire_form(reply) if isinstance(reply, ChangeRequest) else reply
    return land(handoff, read(handoff, receive(sent, handoff.limits), options), options, now, trail)


class Fold:
    """Replies taken one after another. Each is carried through the edits of those before it, exactly."""

    def __init__(self, start: object) -> None:
        self._start = start
        self.outcomes: list[Outcome] = []
        self._trails: dict[Hashable, tuple[Trail, int]] = {}
        """For each payload that was handed off, the way from it through the first so many outcomes."""
        self._keys: dict[int, Hashable] = {}

    def take(self, handoff: object, reply: object, options: Options) -> None:
        handoff = expect(Handoff, "handoff", handoff)
        if not self.outcomes:
            self._start = writable_payload(self._start, handoff.limits)
        current = self.outcomes[-1].payload if self.outcomes else self._start
        trail = self._trail_from(handoff.payload) if self.outcomes else None
        now = EMPTY_MAP if current is None else current
        self.outcomes.append(take_reply(handoff, reply, options, now, trail))

    def _trail_from(self, handed: Json) -> Trail:
        start = self.outcomes[0].before
        # Comparing two copies reads all of both, so each is compared once. The outcomes keep it alive.
        if id(handed) not in self._keys:
            self._keys[id(handed)] = None if equal(handed, start) else token(handed)
        key = self._keys[id(handed)]
        if key not in self._trails:
            # A payload that the fold itself has passed through is known. From any other, only the start is.
            made = (n for n, outcome in enumerate(self.outcomes, start=1) if equal(outcome.payload, handed))
            known = 0 if key is None else next(made, None)
            self._trails[key] = (Trail(start), 0) if known is None else (Trail(), known)
        trail, length = self._trails[key]
        for outcome in self.outcomes[length:]:
            trail.extend(outcome.edits)
        self._trails[key] = trail, len(self.outcomes)
        return trail


def read(handoff: Handoff, reply: Json, options: Options) -> Asked:
    handed, limits = disclosure_of(handoff), handoff.limits
    ignore = options.ignore_stray_keys
    reading = read_reply(options.form, reply, handed.seen, limits, ignore_stray_keys=ignore)
    resolved = resolve(handed, reading.intent)
    _require_shallow(resolved.proposals, handed, limits)
    if reading.notes and any(note.code in _OF_NEW_PLACES for note in reading.notes):
        reading = evolve(reading, notes=_without_idle_notes(reading.notes, resolved.proposals))
    return Asked(reply, reading, resolved)


def _without_idle_notes(notes: Iterable[Note], proposals: Sequence[Proposal]) -> list[Note]:
    """A reader says that a place will be created before it is known that the path to it is skipped."""
    written = {proposal.edit.at for proposal in proposals}
    holders = {at[:depth] for at in written for depth in range(len(at))}

    def is_written(at: Location) -> bool:
        return at in holders or any(at[:depth] in written for depth in range(len(at) + 1))

    return [note for note in notes if note.code not in _OF_NEW_PLACES or is_written(note.at)]


def land(handoff: Handoff, asked: Asked, options: Options, current: Json, trail: Trail | None) -> Outcome:
    handed, (reply, reading, resolved) = disclosure_of(handoff), asked
    submission = Submission(handed, current, options, handoff.limits, reply, reading.reasoning)
    # Numbers can also come as text, and an operation insists on the one that it names.
    is_plain_data = options.form == "request" and not reading.notes
    submission.sent_lists = resolved.aligned
    groups = Groups(reading.transfers)
    passed = _gated(submission, resolved.proposals, groups)
    appended = {proposal.edit.at for proposal in passed if proposal.is_append}
    submission.edited_texts = appended.union(resolved.revised)
    granted = [proposal.edit for proposal in passed]
    submission.notes += [
        *reading.notes,
        *(note for note in resolved.notes if handed.may_note(note.at)),
        *(inexact_notes(reading.intent, handed) if may_be_rounded(reply) or not is_plain_data else ()),
        *lookalike_notes(granted, handed),
        *moved_item_notes(granted, handed),
    ]
    for note in (*resolved.notes, *submission.notes):
        submission.broken |= groups.touched_at(note.at) if note.skipped else set()
    edits = [Handed(proposal.edit) for proposal in passed if not proposal.idle]
    versions = None
    if current is handed.payload:
        submission.accepted = [Accepted(Current(edit), groups.origin_of(edit)) for edit in edits]
    else:
        versions = Versions.of(handed.payload, current, handed.guard.identity_keys, trail)
        _require_tested(reading.tested, handed, current, versions)
        if handed.guard.depends.patterns:
            require_fresh(handed, current, versions)
        restated = map(Handed, (*resolved.restated, *_idle_scalars(passed, handed.payload)))
        guesses = {guess for proposal in passed for guess in proposal.guesses}
        carry(submission, versions, [*edits, *restated], groups, guesses, appended, resolved.revised)
    if handed.guard.rules or handed.guard.write.has_selectors:
        idle = list(_idle_writes([*passed, *submission.agreed], submission, versions))
        submission.idle = idle if versions is None else _still_granted(idle, submission)
    submission.notes += repeated_id_notes(current, submission.accepted, handed.guard)
    is_empty = not (resolved.proposals or submission.notes or submission.accepted or submission.conflicts)
    if is_empty and options.form in ("request", "operations"):
        submission.notes.append(Note("no_change", handed.scope, "the request changed nothing", skipped=True))
    return commit(submission)


def _gated(submission: Submission, proposals: Sequence[Proposal], groups: Groups) -> list[Proposal]:
    """As much of each proposal as the gate lets in. What it does not is added to the submission."""
    handed, passed = submission.handed, []
    rulings = rule_on(handed.payload, handed.guard, proposals)
    for proposal, (edit, denials) in zip(proposals, rulings, strict=True):
        if edit is not None:
            passed.append(proposal if edit is proposal.edit else proposal._replace(edit=edit))
        for denial in denials:
            naming = handed.name(HandedAt(denial.edit.at))
            submission.blocked.append(Blocked(denial.edit, denial.reason, denial.rule, *naming))
            submission.broken |= groups.touched_at(denial.edit.at)
    return passed


def _idle_scalars(passed: Iterable[Proposal], payload: Json) -> list[Edit]:
    """A right guess at a hidden value must meet someone else's change just as a wrong one does."""
    idle = (edit for edit, is_idle, *_ in passed if is_idle and edit.op == "update")
    scalars = (edit for edit in idle if not isinstance(edit.after, JsonMap | JsonList))
    return [edit for edit in scalars if value_at(payload, edit.at) is edit.before]


def _idle_writes(
    passed: Iterable[Proposal], submission: Submission, versions: Versions | None
) -> Iterator[Accepted]:
    """The writes that changed nothing, at their places in the current payload."""
    taken = {edit.at for edit, _ in submission.accepted if not (edit.op == "add" and edit.is_on_item)}
    lost = {conflict.edit.at for conflict in submission.conflicts}
    for sent in (proposal.edit for proposal in passed if proposal.idle and proposal.edit.at not in lost):
        at = sent.at[:-1] if sent.op == "add" else sent.at
        if versions is not None:
            if (place := versions.find(at)) is None:
                continue
            at = place.at
        held, origin = value_at(submission.before, at), Origin(HandedAt(sent.at))
        if sent.op == "add" and isinstance(held, JsonList):
            yield Accepted(Current(Edit("add", (*at, len(held)), after=sent.after)), origin)
        elif at not in taken and sent.op == "update" and held is not ABSENT:
            yield Accepted(Current(Edit("update", at, held, held)), origin)
        elif at not in taken and sent.op == "delete" and not sent.is_on_item:
            yield Accepted(Current(Edit("delete", at, before=None)), origin)
        taken |= set() if sent.op == "add" else {at}


def _still_granted(idle: Sequence[Accepted], submission: Submission) -> list[Accepted]:
    """A late write is gated again, so one that changes nothing must be too, or a right guess would show."""
    handed, granted = submission.handed, []
    rulings = rule_on(submission.before, handed.guard, [Proposal(edit, idle=True) for edit, _ in idle])
    for entry, (_, denials) in zip(idle, rulings, strict=True):
        submission.blocked += (
            Blocked(d.edit, d.reason, d.rule, *handed.name(entry.origin.at)) for d in denials
        )
        granted += [] if denials else [entry]
    return granted


def _require_tested(
    tested: Iterable[Location], handed: Disclosure, current: Json, versions: Versions
) -> None:
    """A JSON Patch's tests have held on the view. They guard against what others have done since, too."""
    for at in tested:
        place, seen = versions.find(at), handed.seen_at(at)
        if place is None or not equal(shown(place.new, handed.guard.read.at(place.at, current)), seen.value):
            cause = "a test no longer holds, since someone else has changed this; nothing was applied"
            raise Refusal("stale_test", cause, handed.name(HandedAt(at)).path)


def _require_shallow(proposals: Iterable[Proposal], handed: Disclosure, limits: Limits) -> None:
    for edit, _, _, _ in proposals:
        if edit.after is not ABSENT and len(edit.at) + height(edit.after) > limits.depth:
            cause = f"the reply would nest the payload deeper than {limits.depth} levels"
            raise Refusal("too_deep", cause, handed.name(HandedAt(edit.at)).path)


def undo(
    edits: Iterable[Edit], made: Disclosure, now: Json, trail: Trail, options: Options, why: str | None
) -> Outcome:
    """A revert is a late reply: the inverse of some edits, written for the payload that they `made`."""
    submission = Submission(made, now, options, STORED_LIMITS, reasoning=why, is_revert=True)
    versions = Versions.of(made.payload, now, made.guard.identity_keys, trail)
    carry(submission, versions, map(Handed, invert(edits)), Groups(), set())
    return commit(submission)


def carry(
    submission: Submission,
    versions: Versions,
    edits: Iterable[Handed],
    groups: Groups,
    guesses: Set[Guess],
    appended: Container[Location] = (),
    revised: Mapping[Location, Sequence[Splice]] = MappingProxyType({}),
) -> None:
    """Add to the submission what lands of the edits, what is blocked now, and what is in conflict.

    `appended` are the places to which the reply sent text to append, and `revised` the passages that it
    replaced.
    """
    handed, options = submission.handed, submission.options
    overwrite = options.on_conflict == "overwrite"

    def appends(edit: Edit) -> bool:
        if edit.at in revised:
            return False
        if edit.at in appended or not handed.guard.write.has_append or submission.is_revert:
            return edit.at in appended
        is_longer = extends_text(edit) and edit.before != edit.after and not handed.hides(edit.at)
        is_granted = handed.guard.write.at(edit.at, handed.payload).allowed & APPEND
        return bool(is_granted) and (is_longer or edit.before is ABSENT or edit.before is None)

    rebase = Rebase(
        versions,
        arrange(edits),
        overwrite=overwrite,
        restores=submission.is_revert,
        appends=appends,
        merges=_text_merge(submission, revised),
    )
    if overwrite:
        submission.agreed = [
            Proposal(edit, idle=True) for edit in rebase.already_made if handed.hides(edit.at)
        ]
    disturbed = {
        at: Doubted(versions.find(at), items)
        for at, items, _ in guesses
        if not are_untouched(versions, at, items)
    }
    carried, clashes = [], [*rebase.clashes, *_unseen_agreements(rebase.already_made, submission, groups)]
    for entry in rebase.carried:
        if disturbed and _rests_on(entry.sent, disturbed):
            clashes += [] if entry.is_forced else [Clash(entry.sent, "not_found")]
        elif not (entry.is_forced and _replaces_unseen_list(entry.edit, submission)):
            carried.append(entry)
    proposals = [Proposal(e.edit, is_append=appends(e.sent) or bool(submission.approval)) for e in carried]
    forced = {
        id(entry.sent) for entry in _gated_again(submission, carried, proposals, groups) if entry.is_forced
    }
    for sent, cause, lost in clashes:
        path = None if handed.hides(sent.at) else handed.name(HandedAt(sent.at)).path
        message = None if lost is None else WHY_LOST[lost.why]
        submission.conflicts.append(Conflict(sent, cause, id(sent) in forced, path, message))
        submission.broken |= set() if id(sent) in forced else groups.touched_at(sent.at)


def _text_merge(submission: Submission, revised: Mapping[Location, Sequence[Splice]]) -> TextMerge:
    handed = submission.handed

    def merge(edit: Edit, current: str, at: Location) -> str | Lost | None:
        if not (edit.at in revised or submission.options.merge_text):
            return None
        # Whether an edit merges depends on what the text holds, so the agent must be able to read it, both
        # as it was and as it is.
        readable = handed.guard.read.at(at, submission.before)
        if handed.hides(edit.at) or not readable.allowed or readable.mask is not None:
            return None
        base = edit.before if isinstance(edit.before, str) else ""
        if edit.at in revised:
            return followed(base, revised[edit.at], current)
        # A write of the very text that was shown is a claim on all of it, and has no change to merge.
        if isinstance(edit.before, str) and isinstance(edit.after, str) and edit.after != base:
            return merged(base, edit.after, current)
        return None

    return merge


def _gated_again(
    submission: Submission, carried: Sequence[Carried], proposals: Sequence[Proposal], groups: Groups
) -> list[Carried]:
    handed, landed = submission.handed, []
    rulings = rule_on(submission.before, handed.guard, proposals)
    for entry, (edit, denials) in zip(carried, rulings, strict=True):
        if edit is not None:
            submission.accepted.append(Accepted(Current(edit), groups.origin_of(entry.sent)))
            landed.append(entry)
        for denial in denials:
            at = HandedAt((*entry.sent.at, *denial.edit.at[len(entry.sent.at) :]))
            submission.blocked.append(Blocked(denial.edit, denial.reason, denial.rule, *handed.name(at)))
            submission.broken |= groups.touched_at(at)
    return landed


def _rests_on(edit: Edit, disturbed: dict[Location, Doubted]) -> bool:
    """Whether an edit is to an item in doubt, or adds an item that might be one of those, changed."""

    def is_added(depth: int) -> bool:
        return edit.op == "add" and depth == len(edit.at) - 1

    return any(
        (items := disturbed.get(edit.at[:depth])) is not None
        and isinstance(segment, int)
        and (segment in items.indices or (is_added(depth) and items.may_be(edit.after, segment)))
        for depth, segment in enumerate(edit.at)
    )


def _unseen_agreements(made: Iterable[Handed], submission: Submission, groups: Groups) -> Iterator[Clash]:
    """Where the agent would notice a hidden conflict, its absence would confirm what is there now."""
    options = submission.options
    for edit in made if options.on_conflict != "overwrite" else ():
        is_noticed = options.atomic or options.on_conflict == "fail" or groups.touched_at(edit.at)
        if is_noticed and not submission.is_revert and submission.handed.hides(edit.at):
            yield Clash(edit, "changed")


def _replaces_unseen_list(edit: Edit, submission: Submission) -> bool:
    is_over_list = edit.op == "update" and isinstance(edit.before, JsonList)
    return is_over_list and shown_at(submission.before, edit.at, submission.handed.guard) is ABSENT
