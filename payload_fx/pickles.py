"""Lets the pickles of earlier releases load, although the modules that they name have moved.

A pickle names the module of each class and function in it. Unpickling imports `payload_fx` first, which
registers an empty module under each old name. Asked for a name, that loads the module which took its place.
"""

import sys
from importlib import import_module
from types import ModuleType

# Only modules whose classes or functions a user could get hold of are listed.
_MOVED = {
    "analysis": "outcome",
    "analysis.findings": "outcome.findings",
    "feedback.effects": "program feedback.questions",
    "feedback.follow_up": "feedback.verdicts",
    "feedback.handlers": "effects.handlers",
    "feedback.programs": "feedback.review",
    "feedback.recording": "effects.recording",
    "feedback.settling": "feedback.settle",
    "guidance": "prompts",
    "guidance.export": "api",
    "guidance.prompts": "prompts",
    "guidance.tools": "prompts",
    "integrations._judging": "integrations._judge",
    "integrations.langgraph._packing": "integrations.langgraph._state",
    "ledger.audit": "ledger.verify",
    "ledger.provenance": "ledger.blame",
    "ledger.undo": "ledger.revert",
    "ledger.writing": "ledger.entry",
    "operations": "api",
    "operations.exchange": "api",
    "operations.manager": "memberjunction",
    "operations.pipelines": "api",
    "operations.values": "api",
    "outcome.refused": "outcome.records",
    "outcome.verdict": "outcome.records",
    "policy_tools.checking": "policy_tools.check",
    "policy_tools.comparing": "policy_tools.compare",
    "policy_tools.explaining": "policy_tools.explain",
    "policy_tools.narrowing": "policy_tools.narrow",
    "replies.notes": "replies.intents",
    "testing.changing": "testing.assertions",
    "testing.intent": "testing.assertions",
    "testing.laws.law": "testing.law",
    "testing.replying": "testing.responses",
    "testing.seeing": "testing.assertions",
    "values.absent": "values.scalars",
    "values.evolvers": "values.containers",
    "values.lists": "values.containers",
    "values.maps": "values.containers",
}


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        # Tools that go through `sys.modules` ask for `__file__` and the like, and must not load anything.
        for home in () if name.startswith("__") else _MOVED[self.__name__.partition(".")[2]].split():
            if hasattr(module := import_module(f"payload_fx.{home}"), name):
                return getattr(module, name)
        raise AttributeError(name)


def answer_for_old_modules() -> None:
    for old in _MOVED:
        module = sys.modules[f"payload_fx.{old}"] = _OldModule(f"payload_fx.{old}")
        module.__path__ = []
