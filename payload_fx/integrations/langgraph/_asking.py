"""Pauses the graph for a person: about flagged changes, and about edits that a rule holds.

LangGraph runs a resumed node from its start, and hands out the saved answers by their order. So each id names
the very change that it asks about. If the state was edited during the pause, an old answer fits no question,
and the person is asked again.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from hashlib import sha256

from langgraph.types import interrupt
from returns.pipeline import is_successful

import payload_fx as fx
from payload_fx.exchange.approve import require_person
from payload_fx.integrations._judge import Plain
from payload_fx.integrations.langgraph._state import pack
from payload_fx.problems import attempt


def ask_if_meant(outcome: fx.Outcome, position: int | str) -> list[bool]:
    mark = _mark(position, outcome.agent, outcome.edits)
    questions = {f"{question.id}_{mark}": question for question in fx.generate_questions(outcome)}
    listed = [{"id": name, "path": q.path, "text": q.text} for name, q in questions.items()]
    error = "resume with true or false under the id of each question"
    answers = _ask(outcome, {"questions": listed}, questions, lambda answer: isinstance(answer, bool), error)
    return [answers[name] for name in questions]


def ask_to_approve(
    outcome: fx.Outcome, pending: Sequence[fx.Pending], position: int | str
) -> list[tuple[bool, str]]:
    """For each of `pending`, whether it is approved and who says so."""
    waiting = {f"approval_{_mark(f'{position} {p.id} {p.rule}', outcome.agent, p.edits)}": p for p in pending}
    listed = [
        {
            "id": name,
            "path": held.path,
            "text": held.message,
            "edits": pack([e.to_json() for e in held.edits]),
        }
        for name, held in waiting.items()
    ]

    def is_ruling(answer: object) -> bool:
        if not isinstance(answer, Mapping) or not isinstance(answer.get("approved"), bool):
            return False
        return is_successful(attempt(require_person, answer.get("by"), outcome.agent))

    error = 'resume with {"approved": true or false, "by": a person\'s name} under each id of `pending`'
    answers = _ask(outcome, {"questions": [], "pending": listed}, waiting, is_ruling, error)
    return [(answers[name]["approved"], answers[name]["by"]) for name in waiting]


def _mark(position: int | str, agent: str | None, edits: Iterable[fx.Edit]) -> str:
    facts = fx.dumps([position, agent, [edit.to_json() for edit in edits]])
    return sha256(facts.encode()).hexdigest()[:12]


def _ask(
    outcome: fx.Outcome,
    asked: Mapping[str, object],
    ids: Collection[str],
    is_answer: Callable[[object], bool],
    error: str,
) -> Mapping[str, Plain]:
    request = {"agent": outcome.agent, "reasoning": outcome.reasoning, "reply": pack(outcome.reply), **asked}
    answers = interrupt(request)
    # A saved answer is given again on every run, so raising on a wrong one would leave the thread stuck.
    while not (
        isinstance(answers, Mapping) and answers.keys() == set(ids) and all(map(is_answer, answers.values()))
    ):
        answers = interrupt({**request, "error": error})
    return answers
