"""A person's approval of edits that a rule held back."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import filterfalse, takewhile

from toolz import unique

from payload_fx.access.breaches import judgements, matches
from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Guard, guard_of
from payload_fx.edits.changes import Change
from payload_fx.edits.edit import Edit, arrange
from payload_fx.edits.origin import Groups, Handed
from payload_fx.edits.patch import diff, patch
from payload_fx.edits.rebase import Rebase
from payload_fx.edits.trail import Trail, Versions
from payload_fx.exchange.commit import Check, Options, Submission, commit, require_check
from payload_fx.exchange.hand_back import carry
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Approval, Pending
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location, Refusal, expect, format_path, total
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonList, equal, freeze, token


@total
def approve(
    outcome: Outcome, id: str, *, by: str, current: object = None, check: Check | None = None
) -> Outcome:
    """Land the edits of one entry of `outcome.pending`, all or none. `by` is your word for who approved.

    They are gated again with that one rule lifted, onto `current` if the payload has moved on. It fails with
    `stale_approval` if the place, the entry that holds it or a bound has changed since the outcome, with
    `no_such_pending` or `bad_approver`, and as an atomic reply does. Another rule may hold the edits again.

    >>> policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "pay", "max": 50, "else": "ask"}]}
    >>> held = fx.hand_back(fx.hand_off({"pay": 0}, policy).unwrap(), {"pay": 90}, form="partial").unwrap()
    >>> fx.thaw(held.payload), held.pending[0].path
    ({'pay': 0}, 'pay')
    >>> fx.thaw(approve(held, held.pending[0].id, by="the treasurer").unwrap().payload)
    {'pay': 90}
    """
    outcome = expect(Outcome, "outcome", outcome)
    require_person(by, outcome.agent)
    if not (callable(check) or check is None):
        raise Refusal("bad_option", "`check` is a function or None")
    if (held := next((entry for entry in outcome.pending if entry.id == id), None)) is None:
        waiting = ", ".join(entry.id for entry in outcome.pending[:10]) or "none"
        raise Refusal(
            "no_such_pending", f"nothing in this outcome waits under that id; its ids are: {waiting}"
        )
    guard = guard_of(outcome.policy, STORED_LIMITS)
    now = outcome.payload if current is None else freeze(current, outcome.limits)
    others = () if now is outcome.payload else _approved_since(outcome, held, now, guard)
    landed = [*outcome.edits, *others]
    expected = patch(outcome.before, landed) if others else outcome.payload
    edits = _carried(held.edits, _followed(outcome.before, expected, landed, guard))
    versions = Versions.of(expected, now, guard.identity_keys)
    if now is not expected:
        _require_unchanged(held, edits, versions, expected, now, guard)
    options = Options(outcome.form, atomic=True, analysis=None)
    submission = Submission(
        Disclosure(expected, guard), now, options, outcome.limits, None, outcome.reasoning
    )
    submission.approval = Approval(held.id, by, (*held.lifted, held.rule))
    carry(submission, versions, map(Handed, edits), Groups(), set())
    approved = commit(submission)
    require_check(check, approved)
    return approved


def require_person(by: object, agent: str | None) -> None:
    if not isinstance(by, str) or not by.strip():
        raise Refusal("bad_approver", "`by` names the person who approves, as text")
    freeze(by)
    if agent is not None and by.strip().casefold() == agent.strip().casefold():
        raise Refusal("bad_approver", "`by` is the agent whose edits these are, and it cannot approve them")


def _followed(old: Json, new: Json, edits: Iterable[Edit], guard: Guard) -> Versions:
    trail = Trail()
    trail.extend(edits)
    return Versions.of(old, new, guard.identity_keys, trail)


def _carried(edits: Iterable[Edit], versions: Versions) -> list[Edit]:
    """Held edits were made with those that landed, so they only shift."""
    rebase = Rebase(versions, arrange(edits), overwrite=False, restores=False, keeps_repeats=True)
    return [entry.edit for entry in rebase.carried]


def _approved_since(outcome: Outcome, held: Pending, now: Json, guard: Guard) -> list[Edit]:
    """The edits of the outcome's other pending entries that the current payload holds."""
    landed = _followed(outcome.before, outcome.payload, outcome.edits, guard)
    since = Versions.of(outcome.payload, now, guard.identity_keys)
    others = (entry.edits for entry in outcome.pending if entry is not held)
    new_items = _NewItems(since)
    found = (edits for edits in others if _have_landed(_carried(edits, landed), since, new_items))
    return [edit for edits in found for edit in edits]


class _NewItems:
    """The items that each list has gained between two versions. A list is read once, however many ask."""

    def __init__(self, since: Versions) -> None:
        self._since = since
        self._by_list: dict[Location, set[Hashable]] = {}

    def include(self, edit: Edit) -> bool:
        if (at := edit.at[:-1]) not in self._by_list:
            place = self._since.find(at)
            items = enumerate(place.new) if place and isinstance(place.new, JsonList) else ()
            self._by_list[at] = {token(item) for n, item in items if place and place.items.is_new(n)}
        return edit.after is not ABSENT and token(edit.after) in self._by_list[at]


def _adds_item(edit: Edit) -> bool:
    return edit.op == "add" and edit.is_on_item


def _have_landed(edits: Sequence[Edit], since: Versions, new_items: _NewItems) -> bool:
    rest = Rebase(since, arrange(filterfalse(_adds_item, edits)), overwrite=False, restores=False)
    return not (rest.carried or rest.clashes) and all(map(new_items.include, filter(_adds_item, edits)))


def _require_unchanged(
    held: Pending, edits: Sequence[Edit], versions: Versions, expected: Json, now: Json, guard: Guard
) -> None:
    """What the person saw when the edits were held is what they are approving."""
    for at in _changed(held, edits, versions, expected, now, guard):
        cause = (
            "this has changed since the edits were held, or they were approved already; nothing was applied"
        )
        raise Refusal("stale_approval", cause, format_path(at))


def _changed(
    held: Pending, edits: Sequence[Edit], versions: Versions, expected: Json, now: Json, guard: Guard
) -> Iterator[Location]:
    approved = patch(expected, edits)
    # Edits that rewrite list items can leave a list in which the old items seem to have only shifted.
    for at in unique(tuple(takewhile(lambda segment: isinstance(segment, str), edit.at)) for edit in edits):
        if equal(held_now := value_at(now, at), value_at(approved, at)) and not equal(
            held_now, value_at(expected, at)
        ):
            yield at
    watched, new_items = [], _NewItems(versions)
    for edit in edits:
        if not _adds_item(edit):
            watched.append(edit.at)
        elif new_items.include(edit):
            yield edit.at[:-1]
    lifted = (*held.lifted, held.rule)
    for rule, match, *_, holds in judgements(expected, approved, edits, guard):
        if rule.number in lifted and not holds:
            holders = (place for place in (match.place, match.entry) if place)
            watched += (place.at for place in holders if place.was_there)
    for at in watched:
        if (place := versions.find(at)) is None or not equal(place.old, place.new):
            yield at
    root = Change.of(expected, now, diff(expected, now), guard.identity_keys)
    sources = (b.source for rule in guard.rules if rule.number in lifted for b in rule.bounds if b.source)
    for source in sources:
        yield from (
            m.place.at for m in matches(root, source.parts, is_sum=True) if m.selecting or m.place.differs
        )
