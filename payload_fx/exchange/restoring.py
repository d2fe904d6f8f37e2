"""Amends the edits that a review rejected only in part: the lost passages go back, and the rest stays."""

from collections.abc import Sequence

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.gate import Proposal, rule_on
from payload_fx.edits.edit import Edit
from payload_fx.edits.origin import Accepted, Current
from payload_fx.outcome.findings import Finding
from payload_fx.outcome.passages import Passage, restored
from payload_fx.values import Json


def with_passages_back(
    before: Json, accepted: Sequence[Accepted], rejected: Sequence[Finding], handed: Disclosure
) -> dict[int, Accepted]:
    """The amended edits by their positions. One that is missing here is withheld whole."""
    whole = {number for finding in rejected if finding.passage is None for number in finding.edits}
    passages: dict[int, list[Passage]] = {}
    for finding in rejected:
        if finding.passage is not None and finding.edits:
            passages.setdefault(finding.edits[0], []).append(finding.passage)
    amended = {}
    for number, (edit, origin) in enumerate(accepted if passages else ()):
        if number not in passages or number in whole or origin.groups or origin.needs:
            continue
        if isinstance(edit.before, str) and isinstance(edit.after, str):
            rest = Edit("update", edit.at, edit.before, restored(edit.before, edit.after, passages[number]))
            # What is left can be another kind of write, such as an append, so the gate rules on it anew.
            [(granted, _)] = rule_on(before, handed.guard, [Proposal(rest)])
            if granted is rest and rest.after != edit.before:
                amended[number] = Accepted(Current(rest), origin)
    return amended
