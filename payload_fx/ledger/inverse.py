"""A revert is a late reply: an entry's inverse, made from the payload that the entry left."""

from collections.abc import Hashable, Sequence
from functools import cache

from payload_fx.access.disclosure import look
from payload_fx.access.policy import Guard
from payload_fx.edits.align import find_identity, identity_of
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import invert, patch
from payload_fx.exchange.commit import Options, enforce
from payload_fx.exchange.hand_back import carry
from payload_fx.exchange.schema import require_schema
from payload_fx.ledger.entry import Step
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Conflict
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location
from payload_fx.values import Json, JsonList, equal


def carry_inverse(target: Step, current: Json, guard: Guard, options: Options) -> Outcome:
    on_conflict = options.on_conflict
    sight = look(target.payload, guard)
    inverse = invert(target.entry.edits)
    edits, blocked, conflicts = carry(sight, current, inverse, on_conflict)
    # With no later change the inverse is exact, also where the list held one identity twice.
    twins = {} if equal(current, target.payload) else _already_back(edits, current, guard)
    for position, twin in twins.items():
        if not equal(twin, edits[position].after):
            sent = next((edit for edit in inverse if edit.after is edits[position].after), edits[position])
            conflicts.append(
                Conflict(
                    sent,
                    "changed",
                    overwritten=False,
                    agent_path=None if sight.seen_at(sent.at).blind else sent.path,
                )
            )
    edits = [edit for position, edit in enumerate(edits) if position not in twins]
    enforce(options, sight, (), blocked, conflicts)
    payload = patch(current, edits)
    require_schema(current, edits, payload, guard)
    return Outcome(
        payload=payload,
        edits=tuple(edits),
        blocked=tuple(blocked),
        conflicts=tuple(conflicts),
        before=current,
        policy=guard.policy,
        form=options.form,
        reply=None,
        on_conflict=on_conflict,
    )


def _already_back(edits: Sequence[Edit], current: Json, guard: Guard) -> dict[int, Json]:
    """For each edit that would bring back a list item whose identity is in the list again, that item."""

    @cache
    def holders(at: Location) -> tuple[str, dict[Hashable, Json]]:
        items = value_at(current, at)
        assert isinstance(items, JsonList), "the edits were carried onto this payload"
        key, indices = find_identity(items, guard.identity_keys(at)) or ("", {})
        return key, {name: items[index] for name, index in indices.items() if (*at, index) not in leaving}

    leaving = {edit.at for edit in edits if edit.op == "delete"}
    twins = {}
    for position, edit in enumerate(edits):
        if edit.op == "add" and edit.is_on_item:
            key, held = holders(edit.at[:-1])
            if (name := identity_of(edit.after, key)) in held:
                twins[position] = held[name]
    return twins
