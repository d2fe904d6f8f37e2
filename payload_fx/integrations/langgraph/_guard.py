"""Wrapping a node so that it sees only its view, and finding the replies in what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from attrs import evolve, frozen
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.errors import ParentCommand
from langgraph.pregel.protocol import PregelProtocol
from langgraph.types import Send
from returns.result import Failure
from typing_extensions import TypedDict

import payload_fx as fx
from payload_fx.integrations import _judge
from payload_fx.integrations._judge import CHANGE_PURPOSE, CHANGE_TOOL, CUT_OFF, Plain, must, show
from payload_fx.integrations.langgraph._state import Letter, Sender, pack, payload_in, unpack

PolicyLike: TypeAlias = fx.Policy | Mapping[str, object]
State: TypeAlias = Mapping[str, Plain]

# Under plain names, a key of the graph's own state could replace a policy or reach a model by accident.
_TASK, _POLICY = "payload_fx:task", "payload_fx:policy"

# Through these a ToolNode gives its tools the state of the graph that it runs in.
_STATE_READERS = ("__pregel_read", "__pregel_read_state")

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
    node: Runnable[Plain, Plain] | Callable[..., object],
    policy: PolicyLike | None = None,
    *,
    task: str | None = None,
    form: fx.Form = "operations",
    limits: fx.Limits = _judge.DEFAULT_LIMITS,
) -> Runnable[Plain, Plain]:
    """Make a node of a chat model, a function or a sub-graph. Without a policy, `send` must bring one."""
    schema = must(fx.tool_schema(form))
    checked = None if policy is None else must(fx.Policy.from_json(policy, limits=limits))
    inner = node if isinstance(node, Runnable) else RunnableLambda(node)
    if isinstance(inner, BaseChatModel):
        tool = {"name": CHANGE_TOOL, "description": CHANGE_PURPOSE, "parameters": schema}
        # A model without tools replies in text.
        with suppress(NotImplementedError):
            inner = inner.bind_tools([{"type": "function", "function": tool}])
    wrapper = _Wrapper(checked, task, form, limits, _is_chat_model(inner), isinstance(inner, PregelProtocol))

    # LangGraph finds a sub-graph, to show its state, by looking at what these functions close over.
    def call(state: State, config: RunnableConfig) -> State:
        turn = wrapper.begin(state, config)
        try:
            said = turn.refused or read_output(inner.invoke(turn.given, _blinded(config)))
        except ParentCommand:
            said = Said([_WENT_AROUND])
        return wrapper.post(turn, said)

    async def call_async(state: State, config: RunnableConfig) -> State:
        turn = wrapper.begin(state, config)
        try:
            said = turn.refused or read_output(await inner.ainvoke(turn.given, _blinded(config)))
        except ParentCommand:
            said = Said([_WENT_AROUND])
        return wrapper.post(turn, said)

    return RunnableLambda(call, call_async, name="guard")


def send(node: str, state: State, *, task: str | None = None, policy: PolicyLike | None = None) -> Send:
    """A `Send` to a guarded node. `task` and `policy` replace the node's own for this run."""
    carried = {key: state[key] for key in ("payload", "receipts") if key in state}
    written = None if policy is None else pack(must(fx.Policy.from_json(policy)).to_json())
    return Send(node, {**carried, _TASK: task, _POLICY: written})


@frozen
class Said:
    replies: Sequence[object]
    """A `Problem` stands for one that cannot be taken."""
    message: str | None = None
    """The model's words beside its tool calls, which help a decider."""


@frozen
class _Turn:
    sender: Sender
    handoff: fx.Handoff | None = None
    given: Plain = None
    refused: Said | None = None


@frozen
class _Wrapper:
    policy: fx.Policy | None
    task: str | None
    form: fx.Form
    limits: fx.Limits
    is_model: bool
    is_graph: bool
    """A sub-graph's state goes through the checkpointer too, so it is packed."""

    def begin(self, state: State, config: RunnableConfig) -> _Turn:
        policy = self._policy(state, config)
        sender = Sender(agent=policy.agent, policy_digest=must(fx.digest(policy.to_json())))
        lent = fx.hand_off(must(fx.freeze(payload_in(state), limits=self.limits)), policy, limits=self.limits)
        if isinstance(lent, Failure):
            # An earlier reply can have put something in the way of this scope.
            return _Turn(sender, refused=Said([lent.failure()]))
        handoff = lent.unwrap()
        receipts = state.get("receipts") or ()
        own = [r["text"] for r in receipts if r["policy_digest"] == sender["policy_digest"]]
        brief = self._brief(handoff, state.get(_TASK) or self.task, "\n\n".join(own) or None)
        return _Turn(sender, handoff, brief["messages"] if self.is_model else brief)

    def post(self, turn: _Turn, said: Said) -> State:
        replies = [self._storable(reply) for reply in said.replies]
        letter = Letter(sender=turn.sender, replies=replies, form=self.form, message=said.message)
        if turn.handoff is not None:
            letter["handoff"] = pack(turn.handoff.to_json())
        return {"inbox": [letter]}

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


def _is_chat_model(runnable: object) -> bool:
    """Also beneath `bind`, `with_retry` and `with_fallbacks`."""
    if isinstance(runnable, BaseChatModel):
        return True
    beneath = getattr(runnable, "bound", None) or getattr(runnable, "runnable", None)
    return isinstance(beneath, Runnable) and _is_chat_model(beneath)


def _blinded(config: RunnableConfig) -> RunnableConfig:
    return {**config, "configurable": {**config.get("configurable", {}), **dict.fromkeys(_STATE_READERS)}}


# LangChain passes on each provider's own words for why the model stopped.
_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_CUT_SHORT = {"length", "max_tokens", "model_length", "model_context_window_exceeded", "incomplete"}
_STOPPED = {"content_filter", "content_filtered", "safety", "refusal", "error", "failed"}

_NO_REPLY = fx.Problem("no_reply", "the agent gave no reply")
_OTHER_TOOL = fx.Problem("bad_reply", f"a tool was called that is not {CHANGE_TOOL}")
_BROKEN_CALL = fx.Problem("bad_json", "the arguments of a tool call are not a JSON object")
_WRONG_SHAPE = fx.Problem(
    "no_reply", 'a guarded node returns {"reply": ...}, {"messages": [...]} or an AIMessage'
)


def read_output(output: object) -> Said:
    if isinstance(output, AIMessage):
        return _read_message(output)
    if not isinstance(output, Mapping) or not ("reply" in output or "messages" in output):
        return Said([_WRONG_SHAPE])
    reply, last = output.get("reply"), _last_from_model(output.get("messages"))
    if isinstance(reply, AIMessage):
        return _read_message(reply)
    if isinstance(reply, fx.ChangeRequest):
        reply = reply.to_json()
    if reply is not None:
        return Said([CUT_OFF if last and _is_cut_off(last) else reply])
    return _read_message(last) if last else Said([_NO_REPLY])


def _last_from_model(messages: Plain) -> AIMessage | None:
    # LangGraph takes one message in place of a list of them, and a tuple may be one: a role and its text.
    is_one = isinstance(messages, tuple) and messages and isinstance(messages[0], str)
    is_several = isinstance(messages, list | tuple) and not is_one
    try:
        converted = convert_to_messages(messages if is_several else [messages])
    except (ValueError, TypeError, KeyError, NotImplementedError):
        return None
    return next((message for message in reversed(converted) if isinstance(message, AIMessage)), None)


def _read_message(message: AIMessage) -> Said:
    # LangChain closes the open strings and brackets of a streamed call, so only the reason shows the cut.
    if _is_cut_off(message):
        return Said([CUT_OFF])
    text = str(message.text).encode(errors="replace").decode()
    calls: list[object] = [
        *(call["args"] if call["name"] == CHANGE_TOOL else _OTHER_TOOL for call in message.tool_calls),
        *(_BROKEN_CALL for _ in message.invalid_tool_calls),
    ]
    if calls:
        return Said(calls, text or None)
    return Said([str(message.text) if text.strip() else _NO_REPLY])


def _is_cut_off(message: AIMessage) -> bool:
    sources = (message.response_metadata, message.additional_kwargs)
    reasons = (str(source.get(key)).lower() for source in sources for key in _REASON_KEYS)
    # Joining streamed chunks joins their strings, so a reason that was sent twice reads "lengthlength".
    return any(not reason.replace(word, "") for reason in reasons if reason for word in _CUT_SHORT | _STOPPED)
