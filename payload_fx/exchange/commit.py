"""The options of a hand-back, and the refusals that they ask for."""

from collections.abc import Sequence
from typing import get_args

from attrs import astuple, frozen
from toolz import concat, unique

from payload_fx.access.disclosure import Sight
from payload_fx.edits.rebase import OnConflict
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Thresholds
from payload_fx.outcome.receipt import WHY_IN_CONFLICT, why_blocked
from payload_fx.outcome.records import Blocked, Conflict
from payload_fx.problems import Problem, ProblemCode, Refusal, format_path
from payload_fx.replies.forms import Form
from payload_fx.replies.intents import Note

_FORMS, _ON_CONFLICT = get_args(Form), get_args(OnConflict)


@frozen(kw_only=True)
class Options:
    form: Form = "request"
    on_conflict: OnConflict = "keep"
    strict: bool = False
    atomic: bool = False
    analysis: Thresholds | None = DEFAULT_THRESHOLDS
    ignore_stray_keys: bool = False

    def __attrs_post_init__(self) -> None:
        require_choice("form", self.form, _FORMS)
        require_choice("on_conflict", self.on_conflict, _ON_CONFLICT)
        if self.analysis not in (None, DEFAULT_THRESHOLDS) and not _are_numbers(self.analysis):
            raise Refusal("bad_option", "`analysis` is a Thresholds of numbers, or None for off")


def _are_numbers(thresholds: object) -> bool:
    return isinstance(thresholds, Thresholds) and all(isinstance(n, int | float) for n in astuple(thresholds))


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise Refusal("bad_option", f"`{name}` is one of {', '.join(choices)}")


def enforce(
    options: Options,
    sight: Sight,
    notes: Sequence[Note],
    blocked: Sequence[Blocked],
    conflicts: Sequence[Conflict],
) -> None:
    """Refuse the whole reply if an option says so, with every fault at once and in the receipt's words."""
    faults: dict[ProblemCode, list[Problem]] = {}
    if options.atomic and blocked:
        faults["blocked"] = [Problem("blocked", why_blocked(entry), entry.agent_path) for entry in blocked]
    if options.on_conflict == "fail" and conflicts:
        faults["conflict"] = [Problem("conflict", WHY_IN_CONFLICT[c.cause], c.agent_path) for c in conflicts]
    if options.strict and notes:
        start = len(sight.seen.at)
        faults["strict"] = [Problem(note.code, note.message, format_path(note.at[start:])) for note in notes]
    if faults:
        listed = list(unique(concat(faults.values())))
        raise Refusal.listing(next(iter(faults)), "the reply was not applied", listed)
