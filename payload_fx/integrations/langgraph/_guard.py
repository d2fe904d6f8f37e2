"""Wraps a node so that it sees only its view, and posts its replies to the inbox."""

from collections.abc import Mapping
from typing import TypeAlias
from uuid import uuid4

from attrs import evolve, frozen
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.config import merge_configs, run_in_executor
from langgraph.errors import ParentCommand
from langgraph.pregel.protocol import PregelProtocol
from langgraph.types import Send
from returns.result import Failure, Result
from typing_extensions import TypedDict

import payload_fx as fx
from payload_fx.integrations import _judge
from payload_fx.integrations._judge import Plain, must, show
from payload_fx.integrations._stored import lend
from payload_fx.integrations.langgraph import _nodes
from payload_fx.integrations.langgraph._paused import Bookmark
from payload_fx.integrations.langgraph._replies import Said, Transcript
from payload_fx.integrations.langgraph._run import Run, blinded, run_of
from payload_fx.integrations.langgraph._state import Letter, Loan, Sender, as_state, pack, payload_in, unpack
from payload_fx.integrations.langgraph._stored_gate import SessionLike, session_for

PolicyLike: TypeAlias = fx.Policy | Mapping[str, object]
State: TypeAlias = Mapping[str, Plain]

# Under plain names, a key of the graph's own state could replace a policy or reach a model by accident.
_TASK, _POLICY = "payload_fx:task", "payload_fx:policy"

_WENT_AROUND = fx.Problem("bad_reply", "a guarded sub-graph may not send a Command to its parent")


class Brief(TypedDict):
    """All that a guarded node is given."""

    view: Plain
    task: str | None
    receipt: str | None
    """For its last reply, if it has made one."""
    messages: list[Plain]
    """The instructions, the view, the receipt and the task, ready for a chat model."""


def guard(
    node: _nodes.Node,
    policy: PolicyLike | None = None,
    *,
    task: str | None = None,
    form: fx.Form = "operations",
    limits: fx.Limits = _judge.DEFAULT_LIMITS,
    session: SessionLike | None = None,
) -> Runnable[Plain, Plain]:
    """Make a node of a chat model, a function or a sub-graph, which sees its view and writes to `inbox`.

    Without a policy, `send` must bring one. With a `session`, the view is of that session's payload.
    A malformed policy or form raises `ValueError`.

    >>> node = guard(lambda brief: {"reply": {"n": brief["view"]["n"] + 1}}, {"read": ["n"]}, form="partial")
    >>> node.invoke({"payload": {"n": 1, "pin": 7}})["inbox"][0]["replies"]
    [{'reply': {'n': 2}}]
    """
    must(fx.tool_schema(form))
    inner = _nodes.prepared(node, form)
    wrapper = _Wrapper(
        policy=None if policy is None else must(fx.Policy.from_json(policy, limits=limits)),
        task=task,
        form=form,
        limits=limits,
        session=session,
        is_model=_nodes.takes_messages(inner),
        is_graph=isinstance(inner, PregelProtocol),
        keeps_state=_nodes.keeps_its_state(inner),
        blank=_nodes.blank_reply(inner),
    )
    names = _nodes.injected_names(node)

    # A session moves on by itself, so its bookmark is written first, in case the process dies.
    # LangGraph finds a sub-graph, to show its state, by looking at what these functions close over.
    def call(state: State, config: RunnableConfig) -> State:
        run = run_of(config)
        mark = wrapper.bookmark(run)
        kept = mark.read() if mark and run.is_resuming else None
        turn = wrapper.begin(as_state(state), config, run, kept)
        if mark and session:
            mark.write(turn.loan)
        try:
            said = turn.refused or turn.read(inner.invoke(turn.given, turn.config, **_nodes.injected(names)))
        except ParentCommand:
            said = Said([_WENT_AROUND])
        except Exception:
            if mark and not session:
                mark.write(turn.loan)
            raise
        if mark and (kept or session):
            mark.write(None)
        return wrapper.post(turn, said)

    async def call_async(state: State, config: RunnableConfig) -> State:
        run = run_of(config)
        mark = wrapper.bookmark(run)
        kept = await mark.read_async() if mark and run.is_resuming else None
        turn = await run_in_executor(None, wrapper.begin, as_state(state), config, run, kept)
        if mark and session:
            await mark.write_async(turn.loan)
        try:
            extra = _nodes.injected(names)
            said = turn.refused or turn.read(await inner.ainvoke(turn.given, turn.config, **extra))
        except ParentCommand:
            said = Said([_WENT_AROUND])
        except Exception:
            if mark and not session:
                await mark.write_async(turn.loan)
            raise
        if mark and (kept or session):
            await mark.write_async(None)
        return wrapper.post(turn, said)

    return RunnableLambda(call, call_async, name="guard")


def send(node: str, state: State, *, task: str | None = None, policy: PolicyLike | None = None) -> Send:
    """A `Send` to a guarded node. `task` and `policy` replace the node's own for this run.

    A malformed policy raises `ValueError`.

    >>> send("writer", {"payload": {}}, task="Add a note.").node
    'writer'
    """
    carried = {key: value for key, value in as_state(state).items() if key in ("payload", "receipts")}
    written = None if policy is None else pack(must(fx.Policy.from_json(policy)).to_json())
    return Send(node, {**carried, _TASK: task, _POLICY: written})


@frozen
class _Turn:
    sender: Sender
    run: Run
    loan: Loan
    transcript: Transcript
    config: RunnableConfig
    given: Plain = None
    prompt: str = ""
    refused: Said | None = None

    def read(self, output: object) -> Said:
        if isinstance(self.given, list):
            return self.transcript.read_parsed(output)
        return self.transcript.read(output, self.prompt)


@frozen(kw_only=True)
class _Wrapper:
    policy: fx.Policy | None
    task: str | None
    form: fx.Form
    limits: fx.Limits
    session: SessionLike | None
    is_model: bool
    is_graph: bool
    """A sub-graph's state goes through the checkpointer too, so it is packed."""
    keeps_state: bool
    blank: Mapping[str, object]

    def bookmark(self, run: Run) -> Bookmark | None:
        """A model keeps nothing across a pause, so it is shown the payload afresh."""
        return None if self.is_model else Bookmark.of(run, outlives_task=self.keeps_state)

    def begin(self, state: State, config: RunnableConfig, run: Run, kept: Loan | None) -> _Turn:
        policy = self._policy(state, config)
        sender = Sender(agent=policy.agent, policy_digest=must(fx.digest(policy.to_json())))
        transcript = Transcript(self.limits)
        loan, lent = self._lend(state, config, policy, kept)
        turn = _Turn(
            sender, run, loan, transcript, blinded(merge_configs(config, {"callbacks": [transcript]}))
        )
        if isinstance(lent, Failure):
            # An earlier reply can have put something in the way of this scope.
            return evolve(turn, refused=Said([lent.failure()]))
        receipts = state.get("receipts") or ()
        own = [r["text"] for r in receipts if r["policy_digest"] == sender["policy_digest"]]
        brief = self._brief(lent.unwrap(), state.get(_TASK) or self.task, "\n\n".join(own) or None)
        given = brief["messages"] if self.is_model else {**brief, **self.blank}
        return evolve(turn, given=given, prompt=brief["messages"][-1]["content"])

    def post(self, turn: _Turn, said: Said) -> State:
        now = turn.run.input
        letter: Letter = {
            "id": uuid4().hex,
            "task": turn.run.task,
            "sender": turn.sender,
            "replies": [self._storable(reply) for reply in said.replies],
            "form": self.form,
            "message": said.message,
            "input": None if now is None else [now.thread, now.version],
            **turn.loan,
        }
        return {"inbox": [letter]}

    def _lend(
        self, state: State, config: RunnableConfig, policy: fx.Policy, kept: Loan | None
    ) -> tuple[Loan, Result[fx.Handoff, fx.Problem]]:
        if self.session is not None:
            shown = lend(session_for(self.session, state, config), policy, kept.get("seen") if kept else None)
            loan = shown.map(lambda lent: Loan(policy=pack(policy.to_json()), seen=lent[0])).value_or(Loan())
            return loan, shown.map(lambda lent: lent[1])
        payload = unpack(kept["handoff"]["payload"]) if kept else payload_in(state)
        lent = fx.hand_off(must(fx.freeze(payload, limits=self.limits)), policy, limits=self.limits)
        return (Loan() if isinstance(lent, Failure) else Loan(handoff=pack(lent.unwrap().to_json()))), lent

    def _policy(self, state: State, config: RunnableConfig) -> fx.Policy:
        sent = state.get(_POLICY)
        policy = self.policy if sent is None else must(fx.Policy.from_json(unpack(sent), limits=self.limits))
        if policy is None:
            raise ValueError("this node has no policy: give one to `guard` or to `send`")
        return evolve(policy, agent=policy.agent or config.get("metadata", {}).get("langgraph_node"))

    def _brief(self, handoff: fx.Handoff, task: str | None, receipt: str | None) -> Brief:
        rules = must(fx.instructions(handoff.policy, self.form, limits=self.limits))
        last = receipt and f"What came of your last reply. Do not send again what was applied.\n{receipt}"
        prompt = "\n\n".join(filter(None, [show(handoff.view), last, task]))
        messages = [{"role": "system", "content": rules}, {"role": "user", "content": prompt}]
        view = pack(handoff.view) if self.is_graph else fx.thaw(handoff.view)
        return Brief(view=view, task=task, receipt=receipt, messages=messages)

    def _storable(self, reply: object) -> Plain:
        """Checked here, since the checkpointer would raise on what is not JSON, or alter it."""
        if isinstance(reply, fx.Problem):
            return {"problem": reply.to_json()}
        # A reply wraps what it says of the payload in a few levels of its own.
        checked = fx.freeze(reply, limits=evolve(self.limits, depth=self.limits.depth + 3))
        if isinstance(checked, Failure):
            return self._storable(checked.failure())
        plain = fx.thaw(checked.unwrap())
        return {"reply": pack(unpack(plain) if self.is_graph else plain)}
