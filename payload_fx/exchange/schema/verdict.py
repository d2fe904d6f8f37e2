"""The faults that a batch of edits is to blame for, in words that give nothing hidden away."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Guard
from payload_fx.edits.edit import Edit, Shift, arrange, follow
from payload_fx.edits.origin import HandedAt
from payload_fx.edits.patch import invert
from payload_fx.exchange.schema.budget import Budget
from payload_fx.exchange.schema.compiled import Compiled
from payload_fx.exchange.schema.edited import EditedPlaces, edited_places
from payload_fx.exchange.schema.excuses import Excuses, faults_in
from payload_fx.exchange.schema.faults import Choice, Fault, Report
from payload_fx.exchange.schema.recheck import Recheck
from payload_fx.exchange.schema.walk import Walk, check
from payload_fx.paths.lookup import locate, value_at
from payload_fx.problems import Location, Problem, Refusal
from payload_fx.values import ABSENT, Json, JsonList, JsonMap


class Verdict:
    def __init__(
        self, schema: Compiled, before: Json, edits: Sequence[Edit], after: Json, guard: Guard
    ) -> None:
        self._schema, self._edits, self._after, self._guard = schema, edits, after, guard
        # Other agents may have shifted a list item that the scope leads through. The edits have followed it.
        deepest = max((edit.at for edit in edits), key=len)
        scope = (*deepest[: len(guard.scope)], *guard.scope[len(deepest) :])
        (self._at, self._new), (_, self._old) = locate(after, scope), locate(before, scope)
        self._tree = arrange(edits)

    def faults(self) -> list[Problem]:
        """What `of_everything` gives, found by checking only what the edits can affect."""
        at, old, new, tree = self._at, self._old, self._new, self._tree
        is_inside = all(len(edit.at) > len(at) and edit.at[: len(at)] == at for edit in self._edits)
        if is_inside and self._schema.can_recheck and old is not ABSENT and new is not ABSENT:
            for segment in at:
                tree = tree.children[segment]
            # This may look at more of the old payload than the whole check does. So only that check can
            # refuse a reply for its work.
            with suppress(Refusal):
                return self._of_changes(old, new, *edited_places(tree, old, new))
        return self.of_everything()

    def of_everything(self) -> list[Problem]:
        old, new = self._old, self._new
        if new is ABSENT or not (report := check(self._schema, new, Budget(new))).count:
            return []
        return self._unexcused(report, Report() if old is ABSENT else check(self._schema, old, Budget(old)))

    def _of_changes(self, old: Json, new: Json, in_old: EditedPlaces, in_new: EditedPlaces) -> list[Problem]:
        old_walk, new_walk = Walk(self._schema, Budget(old)), Walk(self._schema, Budget(new))
        after = Recheck(new_walk, old_walk, in_new)
        if not (report := after.of(new)).count:
            return []
        faults = self._unexcused(report, Recheck(old_walk, new_walk, in_old).of(old))
        if not (faults and after.wide_faults):
            return faults
        # A widened keyword may have met an old fault that another keyword passed over in the old version. So
        # before a refusal, every keyword reads those containers whole.
        for at in after.wide_faults:
            del in_old[in_new.pop(at).twin_at]
        return self._of_changes(old, new, in_old, in_new)

    def _unexcused(self, new: Report, old: Report) -> list[Problem]:
        at, shift_of = self._at, cache(Shift.of)
        teller = _Teller(Disclosure(self._after, self._guard, at), self._edits)

        def followed(place: Location) -> Location | None:
            moved = follow(self._tree, (*at, *place), shift_of)
            return moved[len(at) :] if moved is not None and moved[: len(at)] == at else None

        excuses = Excuses(old, followed, teller.is_blind_write)
        faults = (named for fault, named in faults_in(new, hides=teller.hides) if not excuses.cover(fault))
        # Sorted and without repeats, since the order and the number could depend on hidden content.
        return sorted(set(map(teller.tell, faults)), key=str)


class _Teller:
    """Words faults for the agent. A new item has no position in the view, so places count in the result."""

    def __init__(self, result: Disclosure, edits: Sequence[Edit]) -> None:
        self._result = result
        self._written = {edit.at for edit in invert(edits) if edit.op in ("update", "delete")}
        self._demands: dict[tuple[object, bool], str] = {}

    def hides(self, choice: Choice) -> bool:
        union = (*self._result.scope, *choice.union.at)
        return not all(self._result.may_quote((*union, tag)) for tag in choice.tags)

    def is_blind_write(self, place: Location) -> bool:
        at = (*self._result.scope, *place)
        is_scalar = not isinstance(value_at(self._result.payload, at), JsonMap | JsonList)
        return is_scalar and self._was_written(at) and not self._result.may_quote(at)

    def tell(self, fault: Fault) -> Problem:
        result = self._result
        checked = (*result.scope, *fault.at)
        at = checked if fault.key is None else (*checked, fault.key)
        is_missing = fault.key is not None and value_at(result.payload, at) is ABSENT
        if result.hides(at) and (is_missing or not self._was_written(at)):
            cause = "a part that you cannot read would break the schema"
            return Problem("schema", cause, result.nearest_shown(at))
        # A long `enum` is written out once, however many values break it.
        wording = fault.rule, result.may_quote(at)
        if wording not in self._demands:
            self._demands[wording] = fault.demand(quotes_content=wording[1])
        return Problem("schema", self._demands[wording], result.name(HandedAt(at)).path)

    def _was_written(self, at: Location) -> bool:
        return any(at[:depth] in self._written for depth in range(len(at) + 1))
