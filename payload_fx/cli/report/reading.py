"""Reads a ledger into cards, and flags on each what other entries or the verification say of it."""

import re

from payload_fx.audit.source import Checks, Source
from payload_fx.cli.log_words import Tally
from payload_fx.cli.report.cards import DIGESTS, Card, Flag, card_of
from payload_fx.cli.report.fields import Fields
from payload_fx.ledger.scenes import Scene
from payload_fx.problems import Problem, Refusal

_FAULTY_ENTRY = re.compile(r"entry ([0-9]+): ")
_JUDGED = {
    "by_grants": "Judged again by its grants alone",
    "cannot_tell": "Not judged again, since that turns on what was erased",
}


class Reading:
    """One pass over a ledger, up to its end or its first fault."""

    def __init__(self, source: Source, checks: Checks, *, with_values: bool) -> None:
        self.cards: list[Card] = []
        self.fields, self.tally = Fields(with_values=with_values), Tally(checks)
        self.faults: list[Problem] = []
        self.is_whole = True
        """Whether it got to the ledger's end."""
        self.with_values = with_values
        self._waiting: dict[str, list[int]] = {}
        self._holed: set[int] = set()
        try:
            for scene in source.scenes(checks):
                self._add(scene)
        except Refusal as refusal:
            self.faults.append(refusal.problem)
            self.is_whole = refusal.problem.code == "unlisted_hole"

    def _add(self, scene: Scene) -> None:
        entry, card = scene.entry, card_of(scene, with_values=self.with_values)
        self.cards.append(card)
        self.fields.add(scene.step)
        self.tally.add(scene.step)
        if entry.erased - DIGESTS:
            self._holed.add(entry.number)
        if entry.handed is not None:
            card.flags.append(Flag("note", "Based on the payload of", entry.handed))
        if entry.reverts is not None:
            card.flags.append(Flag("revert", "Reverts", entry.reverts))
            self._flag(entry.reverts, Flag("reverted", "Reverted by", entry.number))
        for number in entry.rewrites:
            if number in self._holed:
                self._flag(number, Flag("erased", "Parts were erased by", entry.number))
        if scene.step.status != "in_full":
            card.flags.append(Flag("note", _JUDGED[scene.step.status]))
        if scene.outcome is not None:
            approval = scene.outcome.approval
            self._decide(card, approval.id if approval else entry.decides, entry.held_in)
            for held in scene.outcome.pending:
                self._waiting.setdefault(held.id, []).append(entry.number)

    def _decide(self, card: Card, id: str | None, held_in: int | None) -> None:
        """Format 1 does not say which entry held the edits, so it is the last that holds their id."""
        holders = self._waiting.get(id or "", [])
        if held_in is None and holders:
            held_in = holders[-1]
        if held_in is None:
            return
        if held_in in holders:
            holders.remove(held_in)
        kind = "approved" if "approved" in card.kinds else "denied"
        card.flags.append(Flag("note", "Decides on the held edits of", held_in))
        self.cards[held_in].flags.append(Flag(kind, f"Held edits were {kind} in", card.number))

    def finish(self) -> None:
        """Flag what only the end of the ledger tells."""
        for holder in {holder for holders in self._waiting.values() for holder in holders}:
            self._flag(holder, Flag("waiting", "No decision is recorded for held edits"))
        for fault in self.faults:
            if (number := faulty_entry(fault)) is not None:
                if number >= len(self.cards):
                    self.cards.append(Card(number=number, actor="(unverified)", summary="cannot be shown"))
                self._flag(min(number, len(self.cards) - 1), Flag("fault", f"Verification failed at {fault}"))
        if not self.faults and (head := self.tally.checks.head) is not None:
            self._flag(head.length - 1, Flag("head", "The head that was given covers the ledger up to here"))

    def _flag(self, number: int, flag: Flag) -> None:
        self.cards[number].flags.append(flag)
        self.cards[number].kinds.add(flag.kind)


def read_ledger(source: Source, checks: Checks, *, with_values: bool) -> Reading:
    """Entries that only fail to match a head are still worth seeing, so they are read again without it."""
    reading = Reading(source, checks, with_values=with_values)
    faults = reading.faults
    if faults and faults[0].code in ("wrong_head", "erased"):
        reading = Reading(source, checks._replace(head=None), with_values=with_values)
        reading.faults[:0] = faults
    reading.finish()
    return reading


def faulty_entry(fault: Problem) -> int | None:
    """A verification names the entry at the start of its message, and nowhere else."""
    found = _FAULTY_ENTRY.match(fault.message)
    return int(found[1]) if found else None
