"""Findings, put as questions. A question holds only what the agent could know."""

from attrs import frozen

from payload_fx.analysis.findings import Finding, Signal
from payload_fx.outcome.outcome import Outcome
from payload_fx.places import name_place, printable, quote
from payload_fx.records import Record

_MOST_KEYS = 10
_LONGEST_KEY = 80


@frozen(kw_only=True)
class Question(Record):
    derived = ("text",)

    id: str
    path: str
    """The place as the agent knows it, relative to its scope."""
    description: str
    signal: Signal | None = None
    """The rule that noticed the change. `None` where the agent could not read all of the place."""
    removed_keys: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return f"Did the agent intend this change? {self.description}"


def generate_questions(outcome: Outcome) -> tuple[Question, ...]:
    """One question for each finding, in order, with the ids `change_1`, `change_2` and so on."""
    return tuple(
        Question(
            id=f"change_{number}",
            path=finding.agent_path,
            description=describe_change(finding),
            signal=None if finding.touches_hidden else finding.signal,
            removed_keys=() if finding.touches_hidden else finding.removed_keys,
        )
        for number, finding in enumerate(outcome.findings, start=1)
    )


def describe_change(finding: Finding) -> str:
    """One line: what was seen, where, and the first removed keys."""
    place = name_place(finding.agent_path)
    if finding.touches_hidden:
        return f"Content was removed or replaced at {place}, which the agent could not read in full"
    line = f"{printable(finding.message)} at {place}"
    if not finding.removed_keys:
        return line
    names = ", ".join(quote(clip(key, _LONGEST_KEY)) for key in finding.removed_keys[:_MOST_KEYS])
    rest = len(finding.removed_keys) - _MOST_KEYS
    return f"{line}; removed keys: {names}" + (f" and {rest} more" if rest > 0 else "")


def clip(text: str, length: int) -> str:
    """At most `length` characters, marked if cut, and with no lone surrogate, which JSON cannot hold."""
    clipped = text if len(text) <= length else text[: length - 1] + "…"
    return clipped.encode(errors="replace").decode()
