"""The laws of several replies to one payload."""

from collections.abc import Iterator
from itertools import product

from hypothesis import strategies as st

from payload_fx import Edit, Form, Outcome
from payload_fx.edits.edit import arrange, follow
from payload_fx.problems import Location
from payload_fx.testing.law import Exchange, Trial, law, require, trials
from payload_fx.testing.plain import (
    get,
    has_index,
    is_container,
    leaves,
    lies_in,
    overlap,
    parts,
    plain,
    same,
)
from payload_fx.testing.responses import wishes
from payload_fx.testing.spelling import FORMS, Wish, spell
from payload_fx.testing.strategies import Setting, one_in
from payload_fx.values import ABSENT, equal, thaw


def _updated(setting: Setting, chosen: list[Location], form: Form, word: str) -> Setting | None:
    """The setting once each leaf has a new value, if that was accepted as just those updates."""
    reply = spell(form, setting.view, [Wish(at, f"{word} {n}") for n, at in enumerate(chosen)])
    outcome = setting.take(reply, form).value_or(None)
    wanted = {("update", setting.scope + at) for at in chosen}
    if not outcome or {(edit.op, edit.at) for edit in outcome.edits} != wanted:
        return None
    return setting.on(thaw(outcome.payload))


@law("put, put", trials)
def PUT_PUT(trial: Trial) -> Iterator[str]:
    """A second accepted update of the same leaves supersedes the first."""
    setting, form = trial.setting, trial.data.draw(st.sampled_from(FORMS))
    if not (shown := [*leaves(setting.view)]):
        return
    chosen = trial.data.draw(st.lists(st.sampled_from(shown), min_size=1, max_size=3, unique=True))
    first, direct = (_updated(setting, chosen, form, word) for word in ("first", "second"))
    if first and direct and (second := _updated(first, chosen, form, "second")):
        require(same(second.payload, direct.payload), "the first update left a trace")
        yield "accepted"


def _arrives(edit: Edit) -> bool:
    return edit.op == "move" or (edit.op == "add" and edit.is_on_item)


def _shared_lists(a: Edit, b: Edit) -> set[Location]:
    lists = (a.at[:n] for n, segment in enumerate(a.at) if isinstance(segment, int))
    return {at for at in lists if lies_in(b.at, at)}


def _has_twins(outcome: Outcome, at: Location) -> bool:
    """Whether an old item of the list is equal to another item, before the edits or after them."""
    now = follow(arrange(outcome.edits), at)
    old, new = get(thaw(outcome.before), at), ABSENT if now is None else get(thaw(outcome.payload), now)
    for index, item in parts(old):
        place = (*at, index)
        inside = (edit for edit in outcome.edits if lies_in(edit.at, place))
        stays = all(edit.at == place and _arrives(edit) for edit in inside)
        before, after = (sum(same(item, other) for _, other in parts(items)) for items in (old, new))
        if before > 1 or after > stays:
            return True
    return False


def _clash(a: Edit, b: Edit) -> bool:
    mine, theirs = plain(a.after), plain(b.after)
    merges = is_container(mine) and type(mine) is type(theirs)
    return a.at == b.at and not (_arrives(a) or _arrives(b) or merges or same(mine, theirs))


def _apart(a: Edit, b: Edit) -> bool:
    if _arrives(a) and _arrives(b) and a.at[:-1] == b.at[:-1]:
        return False
    return not overlap(a.at, b.at)


def _after(case: Exchange, earlier: Outcome) -> Outcome:
    return case.setting.take(case.reply, case.form, earlier.payload).unwrap()


@law("commuting", trials)
def COMMUTING(trial: Trial) -> Iterator[str]:
    """Replies to different places give one result in either order. Different writes to one place conflict.

    Neither makes the root `null`, which as `current` means that nothing moved on. At most one of them adds or
    moves items in any one list. Where both touch a list, none of its old items has or gets an equal twin, and
    an item that cannot be found again, or that has shifted out of a grant, is reported instead.
    """
    setting, draw = trial.setting, trial.data.draw
    if draw(st.booleans()):
        # Two blocked replies commute with nothing tested.
        setting = setting.under(read=["*"], write=["*"])
    first = draw(wishes(setting.view, setting.content))
    second = Wish(first.at, "rival") if draw(one_in(4)) else draw(wishes(setting.view, setting.content))
    wished = [(wish, draw(st.sampled_from(FORMS))) for wish in (first, second)]
    pair = [Exchange(setting, spell(form, setting.view, [wish]), form) for wish, form in wished]
    one, other = (case.outcome() for case in pair)
    if not (one and other and one.edits and other.edits):
        return
    if one.payload is None or other.payload is None:
        return
    orders = _after(pair[1], one), _after(pair[0], other)
    meetings = list(product(one.edits, other.edits))
    if any(_clash(a, b) and not has_index(a.at) for a, b in meetings) or (
        len(meetings) == 1 and _clash(*meetings[0]) and {one.edits[0].op, other.edits[0].op} == {"update"}
    ):
        require(all(outcome.conflicts for outcome in orders), "rival writes to one place did not conflict")
        yield "conflict"
    elif all(_apart(a, b) for a, b in meetings):
        shared = {at for a, b in meetings for at in _shared_lists(a, b)}
        if any(_has_twins(outcome, at) for outcome in (one, other) for at in shared):
            return
        blocks_more = [o.blocked for o in orders] != [other.blocked, one.blocked]
        reported = any(o.conflicts for o in orders) or blocks_more
        if reported:
            require(shared, "replies to different places got in the way")
            return
        require(equal(orders[0].payload, orders[1].payload), f"{orders[0].payload} != {orders[1].payload}")
        yield "accepted"
