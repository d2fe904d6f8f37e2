"""What the toolset and the output share: the payload, and what a model's response says about its reply."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Unpack

from pydantic_ai.messages import ModelMessage, ModelResponse
from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx.integrations._judge import Judge, Options, Plain, must


class SharedPayload:
    """For the host alone. Runs in any number of tasks and threads may share it.

    It starts from a payload, or goes on from a `Ledger`.
    """

    def __init__(self, payload: object, **options: Unpack[Options]) -> None:
        self._judge = judge = Judge(**options)
        if isinstance(payload, fx.Ledger):
            must(fx.verify(payload, key=judge.key))
            # Found later, this would be told to an agent, with a path that it may not read.
            must(fx.freeze(payload.payload, limits=judge.limits))
            self._ledger = payload
        else:
            checked = must(fx.freeze(payload, limits=judge.limits))
            self._ledger = must(fx.start_ledger(checked, at=judge.clock(), key=judge.key))
        self._lock = Lock()
        self._shown: dict[int, fx.Json] = {}

    @property
    def payload(self) -> Plain:
        """A plain copy of the payload as it is now."""
        return fx.thaw(self._ledger.payload)

    @property
    def ledger(self) -> fx.Ledger:
        return self._ledger


def limits_of(shared: SharedPayload) -> fx.Limits:
    return shared._judge.limits


def lend(shared: SharedPayload, policy: fx.Policy) -> tuple[fx.Head, Result[fx.Handoff, fx.Problem]]:
    ledger = shared.ledger
    shared._shown[ledger.head.length] = ledger.payload
    return ledger.head, fx.hand_off(ledger.payload, policy, limits=limits_of(shared))


def lend_again(shared: SharedPayload, policy: fx.Policy, head: fx.Head) -> fx.Handoff | None:
    """The hand-off that was made at `head`, maybe by another process. `None` if that is of another ledger."""
    ledger = shared.ledger
    if head.length > len(ledger.entries) or ledger.entries[head.length - 1].head != head:
        return None
    if head.length not in shared._shown:
        shared._shown[head.length] = must(fx.payload_at(ledger, head.length - 1))
    return fx.hand_off(shared._shown[head.length], policy, limits=limits_of(shared)).value_or(None)


async def change(
    shared: SharedPayload,
    handoff: fx.Handoff,
    reply: object,
    form: fx.Form,
    message: str | None,
    ask_person: Callable[[fx.Outcome], bool],
    inspect: Callable[[fx.Outcome], None] = lambda _: None,
) -> Result[fx.Outcome, fx.Problem]:
    """Judge a reply and record it. `ask_person` and `inspect` may raise, and then nothing is recorded."""
    judge = shared._judge
    reviewer = judge.reviewer(message, lambda outcome: [ask_person(outcome)] * len(outcome.findings))
    # No lock is held while a decider thinks. If another reply lands meanwhile, the turn is run again.
    while True:
        ledger = shared.ledger
        taken = await fx.run_async(judge.turn(ledger, handoff, reply, form, reviewer), judge.handler)
        if isinstance(taken, Failure):
            return Failure(taken.failure())
        extended, outcome = taken.unwrap()
        inspect(outcome)
        with shared._lock:
            if shared._ledger is ledger:
                shared._ledger = extended
                return Success(outcome)


def split_at_call(
    messages: Sequence[ModelMessage], tool_call_id: str | None
) -> tuple[Sequence[ModelMessage], ModelResponse | None]:
    """What the model had been sent, and the response in which it made a call. With no id, its last one."""
    for position in reversed(range(len(messages))):
        response = messages[position]
        if isinstance(response, ModelResponse) and (
            tool_call_id is None or any(call.tool_call_id == tool_call_id for call in response.tool_calls)
        ):
            return messages[:position], response
    return messages, None


def is_cut_off(response: ModelResponse | None) -> bool:
    """pydantic-ai notices only arguments that do not parse, and a provider may close them off."""
    return response is not None and response.finish_reason in ("length", "content_filter", "error")


def words_in(response: ModelResponse | None) -> str | None:
    """What the model said beside its tool calls, which helps a decider."""
    return response.text if response is not None and response.tool_calls else None
