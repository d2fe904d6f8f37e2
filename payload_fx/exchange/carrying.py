"""Accepted edits carried onto the current payload, and through the gate again."""

from collections.abc import Iterable, Sequence

from payload_fx.access.gate import Denial, Proposal, judge
from payload_fx.access.policy import Guard
from payload_fx.access.showing import shown
from payload_fx.access.view import Lookout, Sight
from payload_fx.edits.edit import Edit
from payload_fx.edits.rebase import OnConflict, rebase
from payload_fx.outcome.refused import Blocked, Conflict
from payload_fx.values import ABSENT, Json, JsonList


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
