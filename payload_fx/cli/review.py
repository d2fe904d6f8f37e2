"""`--review`: asking whether suspicious changes were meant."""

import os
import re

from attrs import evolve

from payload_fx.cli.output import BadInput
from payload_fx.deciders import by_keywords, by_llm, by_person
from payload_fx.effects.handlers import Decider
from payload_fx.feedback.review import review
from payload_fx.feedback.verdicts import OnUnanswered, Review
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import quote
from payload_fx.program import Program
from payload_fx.turns import Reviewer, asking_once

PERSON = "person"
API_KEY_VARIABLE = "PAYLOAD_FX_API_KEY"

_SERVED_MODEL = re.compile(r"(.+?)@(https?://.+)", re.IGNORECASE)


def reviewer_for(decider: str | None, on_unanswered: OnUnanswered, *, withholds: bool) -> Reviewer:
    """When nothing is withheld, each verdict says that its change stays."""

    def ask(outcome: Outcome) -> Program[Review]:
        if decider != PERSON:
            return review(outcome, on_unanswered=on_unanswered)
        return review(outcome, on_unanswered=on_unanswered, timeout=None, max_questions=len(outcome.findings))

    def accepted(reviewed: Review) -> Review:
        return evolve(reviewed, verdicts=tuple(evolve(v, accepted=True) for v in reviewed.verdicts))

    once = asking_once(ask)
    return once if withholds else lambda outcome: once(outcome).map(accepted)


def decider_named(name: str | None) -> Decider:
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
