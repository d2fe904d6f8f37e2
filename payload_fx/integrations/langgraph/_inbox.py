"""One run of the gate over the inbox: which letters it judges, and what it writes back."""

from collections.abc import Iterator, Mapping, Sequence

from returns.result import Failure, Result

import payload_fx as fx
from payload_fx.integrations._judge import Plain, Ruling, must, refusal, told
from payload_fx.integrations.langgraph._run import Run
from payload_fx.integrations.langgraph._state import GateMemory, Judged, Letter, Receipt, unpack

ABANDONED = fx.Problem("abandoned", "that reply was for an earlier run, which was left unfinished")


class Inbox:
    def __init__(self, state: Mapping[str, Plain], run: Run) -> None:
        if run.channels is not None and "inbox" not in state:
            raise ValueError("the graph's state has no `inbox`: let it inherit from PayloadState")
        self._run = run
        self._all: list[Letter] = state.get("inbox") or []
        self._judged: list[str] = (state.get("gate_memory") or {}).get("judged", [])
        judged = set(self._judged)
        self.letters = [letter for letter in self._all if letter.get("id") not in judged]
        answered = {letter["sender"]["policy_digest"] for letter in self.letters}
        self._receipts = [r for r in state.get("receipts") or () if r["policy_digest"] not in answered]

    def replies_in(self, letter: Letter) -> Iterator[object]:
        """A `Problem` stands for a reply that cannot be taken."""
        # A new input makes LangGraph drop the tasks that waited, among them the gate that this was meant for.
        thread, version = letter.get("input") or (None, None)
        now = self._run.input
        is_abandoned = now is not None and now.thread == thread and now.version != version
        for item in letter["replies"]:
            if "problem" in item:
                yield must(fx.Problem.from_json(item["problem"]))
            else:
                yield ABANDONED if is_abandoned else unpack(item["reply"])

    def answer(
        self, letter: Letter, taken: Result[fx.Outcome, fx.Problem], rulings: Sequence[Ruling] = ()
    ) -> None:
        if isinstance(taken, Failure):
            # Nobody should be sent back to mend a reply that the host abandoned.
            fault = taken.failure()
            text, complete, problem = refusal(fault), fault is ABANDONED, fault.code
        else:
            (text, complete), problem = told(taken.unwrap(), rulings), None
        self._receipts.append(Receipt(**letter["sender"], text=text, complete=complete, problem=problem))

    def update(self, head: fx.Head) -> dict[str, object]:
        ids = [letter["id"] for letter in self._all if "id" in letter]
        # A parent graph keeps its copy of the inbox until this one ends, however many gates that takes.
        judged = list(dict.fromkeys([*self._judged, *ids])) if self._run.is_nested else ids
        return {
            "inbox": Judged(judged=len(self._all)),
            "receipts": self._receipts,
            "gate_memory": GateMemory(judged=judged, head=str(head)),
        }
