"""Remembers what a guarded node was shown, from a pause or a failure until it resumes.

A sub-graph or a `@task` resumes with what it made of its old view, so its reply must be read against that
view even if the payload has changed since. LangGraph keeps none of a paused node's writes, so the record is
a checkpoint in a namespace of its own. It is deleted with its thread, and no stream shows it.
"""

import re

from attrs import frozen
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    empty_checkpoint,
)

from payload_fx.integrations.langgraph._run import Input, Run
from payload_fx.integrations.langgraph._state import Loan

_CHANNEL = "shown"


@frozen
class Bookmark:
    _saver: BaseCheckpointSaver[str]
    _input: Input
    _namespace: str

    @staticmethod
    def of(run: Run, *, outlives_task: bool) -> "Bookmark | None":
        """A sub-graph with `checkpointer=True` resumes under any task of its node, and so must this."""
        if run.saver is None or run.input is None:
            return None
        namespace = re.sub(r":[^|]*", "", run.namespace) if outlives_task else run.namespace
        return Bookmark(run.saver, run.input, f"{namespace}|payload_fx")

    def read(self) -> Loan | None:
        return self._loan_in(self._saver.get_tuple(self._place()))

    async def read_async(self) -> Loan | None:
        return self._loan_in(await self._saver.aget_tuple(self._place()))

    def write(self, loan: Loan | None) -> None:
        self._saver.put(*self._record(loan))

    async def write_async(self, loan: Loan | None) -> None:
        await self._saver.aput(*self._record(loan))

    def _place(self) -> RunnableConfig:
        return {"configurable": {"thread_id": self._input.thread, "checkpoint_ns": self._namespace}}

    def _loan_in(self, saved: CheckpointTuple | None) -> Loan | None:
        if saved is None:
            return None
        kept = saved.checkpoint["channel_values"][_CHANNEL]
        return kept["loan"] if kept["input"] == self._input.version else None

    def _record(
        self, loan: Loan | None
    ) -> tuple[RunnableConfig, Checkpoint, CheckpointMetadata, ChannelVersions]:
        checkpoint = empty_checkpoint()
        checkpoint["channel_values"] = {_CHANNEL: {"input": self._input.version, "loan": loan}}
        checkpoint["channel_versions"] = {_CHANNEL: self._saver.get_next_version(None, None)}
        return self._place(), checkpoint, {"source": "update", "step": -1}, checkpoint["channel_versions"]
