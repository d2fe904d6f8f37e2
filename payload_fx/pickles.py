"""Lets the pickles of earlier releases load, although the modules that they name have moved.

A pickle names the module of each class and function in it. Unpickling imports `payload_fx` first, which
registers an empty module under each old name. Asked for a name, that loads the module which took its place.
"""

import sys
from importlib import import_module
from types import ModuleType

# For each module, the old ones whose names it now holds. Only those that a user could pickle from are listed.
_MOVED_TO = {
    "api": "guidance.export operations operations.exchange operations.pipelines operations.values",
    "effects.handlers": "feedback.handlers",
    "effects.recording": "feedback.recording",
    "feedback.questions": "feedback.effects",
    "feedback.review": "feedback.follow_up feedback.programs feedback.verdicts",
    "feedback.settle": "feedback.settling",
    "integrations._judge": "integrations._judging",
    "integrations.langgraph._state": "integrations.langgraph._packing",
    "ledger.blame": "ledger.provenance",
    "ledger.entry": "ledger.writing",
    "ledger.replay": "ledger.audit",
    "ledger.revert": "ledger.undo",
    "ledger.verifying": "ledger.audit",
    "memberjunction": "operations.manager",
    "outcome": "analysis",
    "outcome.findings": "analysis.findings",
    "outcome.records": "outcome.refused outcome.verdict",
    "policy_tools.check": "policy_tools.checking",
    "policy_tools.compare": "policy_tools.comparing",
    "policy_tools.explain": "policy_tools.explaining",
    "policy_tools.narrow": "policy_tools.narrowing",
    "program": "feedback.effects",
    "prompts": "guidance guidance.prompts guidance.tools",
    "replies.intents": "replies.notes",
    "store.ledger_file": "store.transaction",
    "testing.law": "testing.laws.law",
    "testing.leaks": "testing.seeing",
    "testing.responses": "testing.replying",
    "testing.target": "testing.intent",
    "testing.writes": "testing.changing",
    "values.containers": "values.evolvers values.lists values.maps",
    "values.scalars": "values.absent",
}


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        # Tools that go through `sys.modules` ask for `__file__` and the like, and must not load anything.
        homes = (home for home, olds in _MOVED_TO.items() if self.__name__.partition(".")[2] in olds.split())
        for home in () if name.startswith("__") else homes:
            if hasattr(module := import_module(f"payload_fx.{home}"), name):
                return getattr(module, name)
        raise AttributeError(name)


def answer_for_old_modules() -> None:
    for old in " ".join(_MOVED_TO.values()).split():
        module = sys.modules[f"payload_fx.{old}"] = _OldModule(f"payload_fx.{old}")
        module.__path__ = []
