"""Holds the edits that the gate accepted to the policy's rules: some are blocked, and some wait for a person.

Taking an edit out can break another rule, so what is left is judged again until every rule holds.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from attrs import evolve
from toolz import concat, groupby, unique

from payload_fx.access.breaches import Judgement, judgements
from payload_fx.access.disclosure import Disclosure
from payload_fx.access.teaching import why_breached
from payload_fx.edits.edit import Shift, arrange, follow
from payload_fx.edits.origin import Accepted, falling_with
from payload_fx.edits.patch import patch
from payload_fx.outcome.records import Blocked, Pending
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location, Problem, Refusal
from payload_fx.values import ABSENT, Json, Slot, digest, make_list, make_map, token

_ID_DIGITS = 20


class Held(NamedTuple):
    stopped: set[int]
    """The positions of the edits that do not land."""
    blocked: list[Blocked]
    pending: list[Pending]
    payload: Slot
    """What all the edits lead to, if none is stopped."""


class Holding:
    """`lifted` are the rules that a person has lifted for these very edits."""

    def __init__(
        self,
        accepted: Sequence[Accepted],
        idle: Sequence[Accepted],
        handed: Disclosure,
        before: Json,
        lifted: Collection[int],
    ) -> None:
        self._entries, self._real = [*accepted, *idle], len(accepted)
        self._positions = {id(edit): position for position, (edit, _) in enumerate(self._entries)}
        self._handed, self._before, self._lifted = handed, before, lifted
        self._live = set(range(len(self._entries)))
        self._blocked: list[Blocked] = []
        self._after = before

    def held(self, without: Collection[int], *, atomic: bool) -> Held:
        self._live.difference_update(without)
        while self._block(judged := self._judge()):
            pass
        asked = [judgement for judgement in judged if not judgement.holds]
        pending = self._hold(asked, judged, atomic) if asked else []
        stopped = set(range(self._real)) - self._live
        return Held(stopped, self._blocked, pending, ABSENT if stopped else self._after)

    def _judge(self) -> list[Judgement]:
        live = sorted(self._live)
        edits = [self._entries[n].edit for n in live if n < self._real]
        idle = [self._entries[n].edit for n in live if n >= self._real]
        self._after = patch(self._before, edits)
        judged = judgements(self._before, self._after, edits, self._handed.guard, idle)
        return [judgement for judgement in judged if judgement.rule.number not in self._lifted]

    def _behind(self, judged: Iterable[Judgement]) -> dict[int, Judgement]:
        """The position of each edit behind these, with the first that it is behind."""
        found: dict[int, Judgement] = {}
        shared = set()
        for judgement in judged:
            # A bound's edits are behind every place of its rule, and are read once.
            bounding = () if id(judgement.bounding) in shared else judgement.bounding
            shared.add(id(judgement.bounding))
            for edit in (*judgement.behind, *bounding):
                found.setdefault(self._positions[id(edit)], judgement)
        return found

    def _why(self, breach: Judgement) -> str:
        return why_breached(breach, self._handed.guard, self._before, self._after)

    def _block(self, judged: Sequence[Judgement]) -> bool:
        breaches = groupby(lambda judgement: None if judgement.holds else judgement.rule.otherwise, judged)
        if refused := self._behind(breaches.get("refuse", ())):
            told = sorted(refused, key=self._rank)
            faults = (Problem("rule_broken", self._why(refused[n]), self._path(n)) for n in told)
            raise Refusal.listing("rule_broken", "the reply was not applied", list(unique(faults)))
        behind = self._behind(breaches.get("block", ()))
        for position, breach in sorted(behind.items()):
            edit, origin = self._entries[position]
            naming = self._handed.name(origin.at)
            self._blocked.append(Blocked(edit, "breaks_rule", str(breach.rule), *naming, self._why(breach)))
        self._live -= behind.keys()
        origins = [origin for _, origin in self._entries] if behind else []
        for position in sorted(falling_with(origins, concat(origins[n].groups for n in behind)) & self._live):
            edit, origin = self._entries[position]
            self._blocked.append(Blocked(edit, "move_incomplete", None, *self._handed.name(origin.at)))
            self._live.remove(position)
        return bool(behind)

    def _hold(self, asked: Sequence[Judgement], judged: Sequence[Judgement], atomic: bool) -> list[Pending]:
        """An edit that is only wrong without a held one waits with it, or no approval could ever land."""
        behind = self._behind(asked)
        reasons = {position: self._why(breach) for position, breach in behind.items()}
        waiting, everything = set(self._live if atomic else behind), set(self._live)
        links = _Links()
        for breach in asked:
            links.join(self._sharing(breach))
        for position in everything:
            origin = self._entries[position].origin
            links.join([position, *(("move", group) for group in (*origin.groups, *origin.needs))])
        follows: set[int] = set()
        reselecting = self._reselecting()
        while True:
            leaders = set(map(links.leader, waiting))
            waiting |= {position for position in self._live if links.leader(position) in leaders}
            self._live -= waiting
            stranded = self._revoking(waiting, reselecting, links) or set(
                self._behind(judgement for judgement in self._judge() if not judgement.holds)
            )
            if not stranded:
                break
            follows |= stranded
            waiting |= follows
        self._join_followers(links, judged, follows, waiting)
        self._join_lookalikes(links, waiting)
        if atomic or not set(map(links.leader, waiting)) <= set(map(links.leader, behind)):
            links.join(waiting)
        for position in sorted(follows):
            edit, origin = self._entries[position]
            self._blocked.append(Blocked(edit, "waits_with_held", None, *self._handed.name(origin.at)))
        own = {self._positions[id(edit)] for breach in asked for edit in breach.behind}
        leading = sorted(behind, key=lambda n: (self._rank(n)[0], behind[n].rule.number, n not in own, n))
        firsts = {links.leader(position): position for position in reversed(leading)}
        groups = groupby(links.leader, sorted(waiting))
        pending = []
        for first in sorted(firsts.values(), key=self._rank):
            group = groups[links.leader(first)]
            edits = tuple(self._entries[position].edit for position in group if position < self._real)
            at, rule = self._entries[first].edit.at, behind[first].rule.number
            reasons[first] += " (the rest of the reply waits with it)" * (atomic and len(everything) > 1)
            pending.append(
                Pending("", at, edits, rule, self._path(first), reasons[first], tuple(self._lifted))
            )
        return pending

    def _reselecting(self) -> dict[Location, list[int]]:
        """For each entry, the edits that change what a selector of the write patterns says of it."""
        write, found = self._handed.guard.write, defaultdict(list)
        for position in self._live if write.has_selectors else ():
            edit = self._entries[position].edit
            if len(edit.at) > 1 and isinstance(key := edit.at[-1], str):
                old, new = (make_map({} if v is ABSENT else {key: v}) for v in (edit.before, edit.after))
                selectors = write.at(edit.at[:-2], self._before).selectors
                if any(c.test(old) != c.test(new) for select in selectors for c in select.conditions):
                    found[edit.at[:-1]].append(position)
        return found

    def _revoking(
        self, waiting: set[int], reselecting: dict[Location, list[int]], links: "_Links"
    ) -> set[int]:
        """An item that was handed on or frozen would be closed to its own held edits, so that waits too."""
        revoking = set()
        for position in waiting if reselecting else ():
            at = self._entries[position].edit.at
            for others in filter(None, (reselecting.get(at[:depth]) for depth in range(len(at)))):
                links.join([position, *others])
                revoking.update(others)
        return revoking & self._live

    def _join_lookalikes(self, links: "_Links", waiting: set[int]) -> None:
        """A new item waits with the held edits that add or change an equal one.

        Otherwise no later payload could show which of them has been approved.
        """
        edits = {position: self._entries[position].edit for position in waiting}
        lists = set()
        for position, edit in edits.items():
            if edit.op == "add" and edit.is_on_item and edit.after is not ABSENT:
                lists.add(edit.at[:-1])
                links.join([position, ("item", edit.at[:-1], token(edit.after))])
        landed, shift_of = (
            arrange(self._entries[n].edit for n in self._live if n < self._real),
            cache(Shift.of),
        )
        for position, edit in edits.items():
            holders = (edit.at[: depth + 1] for depth in range(len(edit.at) - 1) if edit.at[:depth] in lists)
            for holder in holders:
                at = follow(landed, holder, shift_of)
                item = ABSENT if at is None else value_at(self._after, at)
                if item is not ABSENT and (same := ("item", holder[:-1], token(item))) in links:
                    links.join([position, same])

    def _rank(self, position: int) -> tuple[str, int]:
        """Hidden places are told last and by name, or the order would tell a right guess from a wrong."""
        naming = self._handed.name(self._entries[position].origin.at)
        return naming.path if naming.blind else "", position

    def _sharing(self, judgement: Judgement) -> Iterator[Hashable]:
        """The edits behind a judgement. Those to its bound are stood for by one of them."""
        return (self._positions[id(edit)] for edit in (*judgement.behind, *judgement.bounding[:1]))

    def _join_followers(
        self, links: "_Links", judged: Sequence[Judgement], follows: set[int], waiting: set[int]
    ) -> None:
        for same_rule in groupby(lambda judgement: judgement.rule, judged).values():
            bounding = {self._positions[id(edit)] for edit in max((j.bounding for j in same_rule), key=len)}
            is_bound_involved = not follows.isdisjoint(bounding)
            for judgement in same_rule:
                own = {self._positions[id(edit)] for edit in judgement.behind}
                if is_bound_involved or not follows.isdisjoint(own):
                    links.join([*(own & waiting), *([judgement.rule] if bounding & waiting else ())])
            if judgement.rule in links or any(not j.holds and j.bounding for j in same_rule):
                links.join([judgement.rule, *(bounding & waiting)])

    def _path(self, position: int) -> str:
        return self._handed.name(self._entries[position].origin.at).path


class _Links:
    """Sets that are joined as links between their members are found."""

    def __init__(self) -> None:
        self._towards: dict[Hashable, Hashable] = {}

    def __contains__(self, member: Hashable) -> bool:
        return member in self._towards

    def leader(self, member: Hashable) -> Hashable:
        while (above := self._towards.setdefault(member, member)) != member:
            self._towards[member] = self._towards[above]
            member = above
        return member

    def join(self, members: Iterable[Hashable]) -> None:
        leaders = [*map(self.leader, members)]
        self._towards.update((leader, leaders[0]) for leader in leaders)


def with_ids(pending: Sequence[Pending], payload: Json) -> tuple[Pending, ...]:
    """An id is of the held edits and the payload that they wait on, so it approves nothing else."""

    def id_of(number: int, entry: Pending) -> str:
        edits = (
            make_map({name: value for name, value in fields.items() if value is not ABSENT})
            for e in entry.edits
            if (fields := {"op": e.op, "at": make_list(e.at), "after": e.after, "to": e.to})
        )
        rules = make_list((*entry.lifted, entry.rule))
        return digest(make_list([digest(payload), number, rules, make_list(edits)]))[:_ID_DIGITS]

    return tuple(evolve(entry, id=id_of(number, entry)) for number, entry in enumerate(pending))
