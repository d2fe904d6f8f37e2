"""`--review`: asking whether suspicious changes were meant."""

import os
import re

from attrs import evolve

from payload_fx.cli.output import BadInput
from payload_fx.deciders import by_keywords, by_llm, by_person
from payload_fx.feedback.handlers import Decider, Handler, run
from payload_fx.feedback.programs import review
from payload_fx.feedback.questions import generate_questions
from payload_fx.feedback.settle import settle
from payload_fx.feedback.verdicts import OnUnanswered, Review, review_from_answers
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import quote
from payload_fx.records import unwrap

PERSON = "person"
API_KEY_VARIABLE = "PAYLOAD_FX_API_KEY"

_SERVED_MODEL = re.compile(r"(.+?)@(https?://.+)", re.IGNORECASE)


class Reviewer:
    def __init__(self, decider: str | None, on_unanswered: OnUnanswered, *, withholds: bool) -> None:
        self._handler = Handler(decide=_decider_named(decider))
        self._is_person = decider == PERSON
        self._on_unanswered, self._withholds = on_unanswered, withholds
        self._last: Review | None = None

    def settle(self, outcome: Outcome) -> Outcome:
        """The outcome with its verdicts. When nothing is withheld, each says that its change stays."""
        self._last = reviewed = self._review(outcome)
        if not self._withholds:
            reviewed = evolve(reviewed, verdicts=tuple(evolve(v, accepted=True) for v in reviewed.verdicts))
        return unwrap(settle(outcome, reviewed))

    def _review(self, outcome: Outcome) -> Review:
        last, on_unanswered = self._last, self._on_unanswered
        # A reply is judged again when the ledger moves on, and nobody should be asked the same thing twice.
        if last and last.decision and last.questions == generate_questions(outcome):
            return unwrap(review_from_answers(outcome, last.decision, on_unanswered=on_unanswered))
        if self._is_person:
            everything = max(len(outcome.findings), 1)
            program = review(outcome, on_unanswered=on_unanswered, timeout=None, max_questions=everything)
        else:
            program = review(outcome, on_unanswered=on_unanswered)
        return unwrap(run(program, self._handler))


def _decider_named(name: str | None) -> Decider:
    if name is None or name == "keywords":
        return by_keywords
    if name == PERSON:
        return by_person()
    try:
        if served := _SERVED_MODEL.fullmatch(name):
            return by_llm(served[1], base_url=served[2], api_key=os.environ.get(API_KEY_VARIABLE) or None)
        if ":" in name and "://" not in name:
            return by_llm(name)
    except (ImportError, ValueError) as error:
        raise BadInput(f"--decider: {error}") from None
    raise BadInput(f"--decider: {quote(name)} is none of keywords, person, PROVIDER:MODEL and MODEL@URL")
