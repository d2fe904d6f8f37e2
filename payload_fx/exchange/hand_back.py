"""From a reply to an outcome: read, resolve, gate, rebase, gate again, patch, analyze."""

from collections.abc import Iterable, Sequence

from attrs import evolve
from toolz import concat

from payload_fx.access.disclosure import Lookout, Sight
from payload_fx.access.gate import Denial, Proposal, judge
from payload_fx.access.policy import Guard
from payload_fx.access.transfers import Transfer, hold_back
from payload_fx.access.view import shown
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import patch
from payload_fx.edits.rebase import OnConflict, rebase
from payload_fx.exchange.commit import Options, enforce
from payload_fx.exchange.handoff import Handoff, sight_of
from payload_fx.exchange.schema import require_schema
from payload_fx.outcome.analyzer import analyze
from payload_fx.outcome.findings import Finding
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Blocked, Conflict
from payload_fx.problems import Refusal
from payload_fx.replies.forms import read_reply
from payload_fx.replies.intents import Note
from payload_fx.replies.request.wire import ChangeRequest
from payload_fx.replies.resolve import lookalike_notes, resolve
from payload_fx.replies.unwrap import receive
from payload_fx.values import ABSENT, Json, JsonList, Limits, Slot, freeze, height


def take_reply(handoff: object, reply: object, options: Options, current: object = ABSENT) -> Outcome:
    if not isinstance(handoff, Handoff):
        raise Refusal("bad_option", "`handoff` is the Handoff that `hand_off` gave, taken out of its Result")
    now: Slot = ABSENT if current is ABSENT else freeze(current, handoff.limits)
    sent = reply.to_json() if isinstance(reply, ChangeRequest) else reply
    return decide(handoff, receive(sent, handoff.limits), options, now)


def decide(handoff: Handoff, reply: Json, options: Options, current: Slot = ABSENT) -> Outcome:
    """`current` is the payload as it is now, if that may differ from the one handed off."""
    sight, limits = sight_of(handoff), handoff.limits
    reading = read_reply(options.form, reply, sight.seen, limits, ignore_stray_keys=options.ignore_stray_keys)
    proposals, resolved_notes = resolve(sight, reading.intent)
    _require_shallow((proposal.edit for proposal in proposals), sight, limits)
    edits, denials = judge(sight.payload, sight.guard, proposals)
    skipped = [note.at for note in resolved_notes if note.skipped]
    edits, held = hold_back(reading.transfers, edits, [*skipped, *(denial.edit.at for denial in denials)])
    denied = {denial.edit.at for denial in denials}
    idle = [proposal.edit for proposal in proposals if proposal.idle and proposal.edit.at not in denied]
    notes = [*reading.notes, *_tellable(resolved_notes, sight), *lookalike_notes([*edits, *idle], sight)]
    if options.form in ("request", "operations") and not (proposals or notes):
        notes.append(Note("no_change", sight.seen.at, "the request changed nothing", skipped=True))
    blocked = as_blocked([*denials, *held], sight)
    conflicts: list[Conflict] = []
    is_stale = current is not ABSENT and current is not sight.payload
    before = sight.payload
    if current is not ABSENT and is_stale:
        before = current
        carried, late_blocked, conflicts = carry(sight, current, edits, options.on_conflict)
        stopped = [*(b.edit.at for b in late_blocked), *(c.edit.at for c in conflicts if not c.overwritten)]
        edits, held = hold_back(reading.transfers, edits, stopped)
        if held:
            carried, late_blocked, _ = carry(sight, current, edits, options.on_conflict)
        edits = carried
        blocked += [*as_blocked(held, sight), *late_blocked]
    enforce(options, sight, notes, blocked, conflicts)
    after = patch(before, edits)
    _require_fitting(after, limits)
    require_schema(before, edits, after, sight.guard)
    findings = () if options.analysis is None else analyze(before, edits, sight.guard, options.analysis)
    if reading.transfers:
        findings = _with_sources(findings, edits, reading.transfers)
    return Outcome(
        payload=after,
        edits=tuple(edits),
        blocked=tuple(blocked),
        conflicts=tuple(conflicts),
        notes=tuple(notes),
        findings=findings,
        before=before,
        handed=sight.payload if is_stale else ABSENT,
        policy=handoff.policy,
        form=options.form,
        reply=reply,
        reasoning=reading.reasoning,
        on_conflict=options.on_conflict,
        ignore_stray_keys=bool(options.ignore_stray_keys),
    )


def _with_sources(
    findings: Sequence[Finding], edits: list[Edit], transfers: Sequence[Transfer]
) -> tuple[Finding, ...]:
    """If a moved value's arrival is withheld, its removal must be too."""

    def removals(among: list[Edit], behind: Iterable[int]) -> list[Edit]:
        arrivals = (edits[position].at for position in behind if edits[position].after is not ABSENT)
        return [denial.edit for denial in hold_back(transfers, among, arrivals)[1]] if among else []

    # One pass finds the few edits that matter, so that no finding goes through them all.
    at_stake = removals(edits, concat(finding.edits for finding in findings))
    positions = {edit: position for position, edit in enumerate(edits)} if at_stake else {}
    return tuple(
        evolve(f, edits=tuple(sorted({*f.edits, *(positions[edit] for edit in removals(at_stake, f.edits))})))
        for f in findings
    )


def _tellable(notes: Iterable[Note], sight: Sight) -> Iterable[Note]:
    """A note on a hidden place gives away its shape. Without a grant there, the blocked edit says enough."""
    writable = sight.guard.write.root
    return (note for note in notes if writable.at(note.at).allowed or not sight.seen_at(note.at).blind)


def _require_shallow(edits: Iterable[Edit], sight: Sight, limits: Limits) -> None:
    for edit in edits:
        if edit.after is not ABSENT and len(edit.at) + height(edit.after) > limits.depth:
            cause = f"the reply would nest the payload deeper than {limits.depth} levels"
            raise Refusal("too_deep", cause, sight.name_for_agent(edit.at)[0])


def _require_fitting(after: Json, limits: Limits) -> None:
    """A result past the limits could never be handed off again."""
    try:
        freeze(after, limits)
    except Refusal as refusal:
        # Its path is left out, since it may lead to a hidden place.
        cause = f"the reply was not applied, since its result would pass a limit: {refusal.problem.message}"
        raise Refusal(refusal.problem.code, cause) from None


def carry(
    sight: Sight, current: Json, edits: Sequence[Edit], on_conflict: OnConflict
) -> tuple[list[Edit], list[Blocked], list[Conflict]]:
    guard = sight.guard
    carried, clashes = rebase(
        sight.payload, current, edits, guard.identity_keys, overwrite=on_conflict == "overwrite"
    )
    forced = {clash.forced_at for clash in clashes}
    carried = [edit for edit in carried if not (edit.at in forced and _replaces_unseen_list(edit, guard))]
    accepted, denials = judge(current, guard, [Proposal(edit) for edit in carried])
    landed = {edit.at for edit in accepted}
    conflicts = [
        Conflict(
            clash.edit,
            clash.cause,
            overwritten=clash.forced_at in landed,
            agent_path=None if sight.seen_at(clash.edit.at).blind else sight.name_for_agent(clash.edit.at)[0],
        )
        for clash in clashes
    ]
    return accepted, as_blocked(denials, Lookout(current, guard)), conflicts


def _replaces_unseen_list(edit: Edit, guard: Guard) -> bool:
    is_over_list = edit.op == "update" and isinstance(edit.before, JsonList)
    return is_over_list and shown(edit.before, guard.read.root.at(edit.at)) is ABSENT


def as_blocked(denials: Iterable[Denial], sight: Sight | Lookout) -> list[Blocked]:
    return [Blocked(d.edit, d.reason, d.rule, *sight.name_for_agent(d.edit.at)) for d in denials]
