"""Putting flagged changes to a person, through `interrupt`."""

from collections.abc import Mapping
from hashlib import sha256

from langgraph.types import interrupt

import payload_fx as fx
from payload_fx.integrations._judging import Plain
from payload_fx.integrations.langgraph._packing import pack


def ask_person(outcome: fx.Outcome, position: int) -> list[bool]:
    """LangGraph runs a resumed node from its start, and hands out the saved answers by their order.

    So each id names the very change that it asks about. If the state was edited during the pause,
    an old answer fits no question, and the person is asked again.
    """
    facts = fx.dumps([position, outcome.agent, [edit.to_json() for edit in outcome.edits]])
    mark = sha256(facts.encode()).hexdigest()[:12]
    questions = {f"{question.id}_{mark}": question for question in fx.generate_questions(outcome)}
    request: dict[str, Plain] = {
        "agent": outcome.agent,
        "reasoning": outcome.reasoning,
        "reply": pack(outcome.reply),
        "questions": [{"id": name, "path": q.path, "text": q.text} for name, q in questions.items()],
    }
    answers = interrupt(request)
    # A saved answer is given again on every run, so raising on a wrong one would leave the thread stuck.
    while not _answers_all(answers, questions):
        answers = interrupt({**request, "error": "resume with true or false under the id of each question"})
    return [answers[name] for name in questions]


def _answers_all(answers: object, questions: Mapping[str, fx.Question]) -> bool:
    return (
        isinstance(answers, Mapping)
        and answers.keys() == questions.keys()
        and all(isinstance(answer, bool) for answer in answers.values())
    )
