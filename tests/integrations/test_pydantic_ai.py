import asyncio
import gc
import json
from concurrent.futures import ThreadPoolExecutor
from inspect import signature

import pytest

pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, UnexpectedModelBehavior
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.usage import RunUsage

import payload_fx as fx
from payload_fx.integrations.pydantic_ai import PayloadOutput, PayloadToolset, SharedPayload
from tests.integrations.samples import (
    BEFORE_SWAP,
    EVERYTHING,
    PAYLOAD,
    SUMMARY,
    SWAP,
    UNFIT_WITHOUT_DELETION,
    WIDE,
    WRITER,
    holds_hidden,
    note,
    ops,
    truncation,
)


class Script(FunctionModel):
    """Each turn is a list of parts, a response, or a function that gives one of these."""

    def __init__(self, *turns):
        self.sent = []
        remaining = iter(turns)

        async def respond(messages, info):
            self.sent.append((list(messages), info))
            turn = next(remaining, [TextPart("Done.")])
            turn = await turn() if callable(turn) else turn
            return turn if isinstance(turn, ModelResponse) else ModelResponse(turn)

        super().__init__(respond)

    def told(self, turn=-1):
        return repr(self.sent[turn][0][-1].parts).replace("\\n", "\n")


def read():
    return [ToolCallPart("read_payload")]


def change(*replies):
    return [ToolCallPart("change_payload", reply) for reply in replies]


def final(reply):
    return [ToolCallPart("final_result", reply)]


def with_tools(shared, model, policy=WRITER, form="operations"):
    toolset = PayloadToolset(shared, policy, form=form)
    return Agent(model, toolsets=[toolset], output_type=[str, DeferredToolRequests])


def with_output(shared, model, policy=WRITER, **options):
    output = PayloadOutput(shared, policy)
    agent = Agent(model, output_type=output.output_type, instructions=output.instructions, **options)
    agent.output_validator(output.validate)
    return agent


def run(agent, prompt="Go.", **options):
    return asyncio.run(agent.run(prompt, **options))


def meanwhile(shared, reply, turn):
    """A turn during which another agent's reply lands."""

    async def interleaved():
        await with_tools(shared, Script(read(), change(reply)), EVERYTHING).run("Go.")
        return turn

    return interleaved


def test_the_toolset_shows_the_view_and_answers_with_the_receipt():
    shared = SharedPayload(PAYLOAD)
    model = Script(read(), change(ops(("append", "notes", WIDE), ("set", "status", "final"))))
    run(with_tools(shared, model))
    assert shared.payload == {**PAYLOAD, "notes": [WIDE]}
    assert SUMMARY in model.told(1) and "Blocked:\n- status" in model.told() and str(WIDE) in model.told()
    assert not holds_hidden(model.sent)


def test_parallel_calls_land_in_order_and_mean_the_list_as_it_was_seen():
    shared = SharedPayload({"notes": ["a", "b", "c"]}, decider=None)
    calls = change(ops(("delete", "notes[0]", None)), ops(("set", "notes[1]", "B")), note("x"), note("y"))
    run(with_tools(shared, Script(read(), calls)))
    assert shared.payload == {"notes": ["B", "c", "x", "y"]}


def test_an_agent_can_change_what_it_has_just_changed():
    shared = SharedPayload({"n": 0})
    turns = (change(ops(("set", "n", n))) for n in (1, 2))
    run(with_tools(shared, Script(read(), *turns), EVERYTHING))
    assert shared.payload == {"n": 2}


def test_a_change_made_since_the_read_is_not_overwritten():
    shared = SharedPayload({"n": 0})
    model = Script(read(), meanwhile(shared, ops(("set", "n", 1)), read() + change(ops(("set", "n", 2)))))
    run(with_tools(shared, model, EVERYTHING))
    assert shared.payload == {"n": 1} and "In conflict" in model.told()


def test_a_reply_that_lands_while_the_decider_thinks_is_kept():
    asked = []

    async def decider(decision):
        asked.append(decision)
        await meanwhile(shared, note("quick"), None)()
        return [0.0]

    shared = SharedPayload(PAYLOAD, decider=decider)
    run(with_tools(shared, Script(read(), change(truncation("slow")))))
    assert shared.payload == {**PAYLOAD, "notes": ["quick", "slow"]} and len(asked) == 1
    assert fx.verify(shared.ledger, rejudge=True).unwrap().length == 3


def test_threads_lose_no_update():
    shared = SharedPayload(PAYLOAD)

    def work(worker):
        run(with_tools(shared, Script(read(), change(*(note(worker * 10 + n) for n in range(10))))))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert sorted(shared.payload["notes"]) == list(range(40))


def test_a_change_needs_a_read_of_this_payload_under_this_policy():
    shared = SharedPayload(PAYLOAD)
    histories = [
        None,
        run(with_tools(SharedPayload({"notes": [1]}), Script(read()))).all_messages(),
        run(with_tools(shared, Script(read()), EVERYTHING)).all_messages(),
    ]
    for history in histories:
        model = Script(change(note("blind")), change(note("informed")))
        run(with_tools(shared, model), message_history=history)
        assert "had not read" in model.told(1) and SUMMARY in model.told(1)
    assert shared.payload["notes"] == ["informed"] * 3


@pytest.mark.parametrize("bad", ['{"summary": "cut', '{"summary": "a", "summary": "b"}', '{"summary": NaN}'])
def test_bad_calls_do_not_end_the_run(bad):
    shared = SharedPayload(PAYLOAD)
    model = Script(read(), change(bad), change(bad), change(bad), change('{"notes": ["x"]}'))
    assert run(with_tools(shared, model, form="partial")).output == "Done."
    assert shared.payload == {**PAYLOAD, "notes": ["x"]} and "Nothing was applied" in model.told(2)


def test_a_reply_that_would_outgrow_the_limits_is_refused():
    shared = SharedPayload({"notes": []}, limits=fx.Limits(size=1000))
    model = Script(read(), change(note("a" * 600), note("b" * 600)))
    run(with_tools(shared, model))
    assert shared.payload == {"notes": ["a" * 600]} and "would pass a limit" in model.told()


def test_a_reply_that_was_cut_off_is_refused():
    shared = SharedPayload(PAYLOAD)
    tools = Script(read(), ModelResponse(change(note("cut")), finish_reason="length"))
    output = Script(ModelResponse(final(note("cut")), finish_reason="length"), final(note("whole")))
    run(with_tools(shared, tools))
    run(with_output(shared, output))
    assert shared.payload["notes"] == ["whole"] and "cut off" in tools.told() and "cut off" in output.told()


@pytest.mark.parametrize("approved", [True, False])
def test_an_approval_can_come_after_a_restart(approved):
    shared = SharedPayload(PAYLOAD, decider="person")
    paused = run(with_tools(shared, Script(read(), change(json.dumps(truncation()), note("plain")))))
    [call] = paused.output.approvals
    assert paused.output.metadata[call.tool_call_id]["questions"][0]["path"] == "summary"
    assert shared.payload == PAYLOAD and "send this one again" in repr(paused.all_messages()[-1])

    ledger = fx.Ledger.from_json(json.loads(json.dumps(shared.ledger.to_json()))).unwrap()
    restarted = SharedPayload(ledger, decider="person")
    run(
        with_tools(restarted, Script()),
        None,
        message_history=ModelMessagesTypeAdapter.validate_json(paused.all_messages_json()),
        deferred_tool_results=DeferredToolResults(approvals={call.tool_call_id: approved}),
    )
    if approved:
        assert restarted.payload == {**PAYLOAD, "notes": ["kept", "plain"], "summary": "The"}
        assert restarted.ledger.entries[1].content["verdicts"][0]["status"] == "intended"
    else:
        assert restarted.payload == shared.payload


def test_one_retry_gives_every_fault_and_repeats_no_append():
    shared = SharedPayload(PAYLOAD)
    faulty = ops(
        ("append", "notes", "x"), ("set", "status", "?"), ("set", "summary", "The"), ("set", "new", 1)
    )
    model = Script(final(faulty), final(note("x")))
    assert run(with_output(shared, model)).output["complete"] is True
    assert shared.payload == {**PAYLOAD, "notes": ["x"]}
    assert all(fault in model.told() for fault in ("- status:", "- new:", "Withheld:\n- summary:"))
    assert SUMMARY in model.sent[0][1].instructions and not holds_hidden(model.sent)


@pytest.mark.parametrize("options", [{}, {"decider": "person"}])
def test_the_last_attempt_lands_what_is_allowed(options):
    shared = SharedPayload(PAYLOAD, **options)
    output = run(with_output(shared, Script(final(truncation()), final(truncation())))).output
    assert shared.payload == {**PAYLOAD, "notes": ["kept"]}
    assert output["complete"] is False and "Withheld" in output["receipt"]


def test_an_output_that_stays_unreadable_ends_the_run():
    shared = SharedPayload(PAYLOAD)
    with pytest.raises(UnexpectedModelBehavior):
        run(with_output(shared, Script(final({"operations": 1}), final({"operations": 1}))))
    assert shared.payload == PAYLOAD


def test_a_retry_after_a_conflict_sees_the_new_value():
    shared = SharedPayload({"n": 0})
    model = Script(
        meanwhile(shared, ops(("set", "n", 1)), final(ops(("set", "n", 5)))), final(ops(("set", "n", 6)))
    )
    run(with_output(shared, model, EVERYTHING))
    assert "In conflict" in model.told() and '{"n":1}' in model.sent[1][1].instructions
    assert shared.payload == {"n": 6}


def test_a_hidden_conflict_causes_no_retry():
    shared = SharedPayload({"n": 0})
    model = Script(meanwhile(shared, ops(("set", "n", 1)), final(ops(("set", "n", 5)))))
    assert run(with_output(shared, model, {"write": ["n"]})).output["complete"] is True
    assert shared.payload == {"n": 1}


def test_a_streamed_output_lands_once_in_each_run():
    async def stream(messages, info):
        yield {0: DeltaToolCall("final_result")}
        for char in json.dumps(note("x")):
            yield {0: DeltaToolCall(json_args=char)}

    async def listen():
        async with agent.run_stream("Go.") as result:
            async for _ in result.stream_output(debounce_by=None):
                pass
            return await result.get_output()

    shared = SharedPayload(PAYLOAD)
    agent = with_output(shared, FunctionModel(stream_function=stream))
    assert asyncio.run(listen())["complete"] and asyncio.run(listen())["complete"]
    assert shared.payload["notes"] == ["x", "x"]


@pytest.mark.parametrize("usage", [None, RunUsage()])
def test_a_run_id_that_is_used_again_loses_no_reply(usage):
    if "run_id" not in signature(Agent.run).parameters:
        pytest.skip("this pydantic-ai makes every id itself")
    shared = SharedPayload(PAYLOAD)
    agent = with_output(shared, Script(final(note("x")), final(note("x"))))
    for _ in range(2):
        asyncio.run(agent.run("Go.", run_id="job", usage=usage))
    assert shared.payload["notes"] == ["x", "x"]


def test_an_output_forgets_the_runs_that_have_ended():
    def handoffs():
        gc.collect()
        return sum(type(found) is fx.Handoff for found in gc.get_objects())

    agent = with_output(SharedPayload(PAYLOAD), FunctionModel(lambda *_: ModelResponse(final(note("x")))))
    before = handoffs()
    for _ in range(5):
        run(agent)
    assert handoffs() <= before


@pytest.mark.parametrize(
    ("parts", "fault"),
    [
        ([*final(note("x")), *final(note("y"))], "several calls"),
        (final(json.dumps(note("x"))[:-1] + "," + json.dumps(note("y"))[1:]), "given twice"),
    ],
)
def test_an_output_that_is_only_a_part_of_the_reply_is_sent_back(parts, fault):
    shared = SharedPayload(PAYLOAD)
    model = Script(parts, final(ops(("append", "notes", "x"), ("append", "notes", "y"), ("set", "new", 1))))
    assert "- new:" in run(with_output(shared, model)).output["receipt"]
    assert fault in model.told() and shared.payload["notes"] == ["x", "y"]


def test_a_stream_with_no_retries_lands_what_is_allowed():
    async def stream(messages, info):
        yield {0: DeltaToolCall("final_result", json.dumps(ops(("append", "notes", "x"), ("set", "new", 1))))}

    async def listen():
        async with agent.run_stream("Go.") as result:
            return await result.get_output()

    shared = SharedPayload(PAYLOAD)
    agent = with_output(shared, FunctionModel(stream_function=stream), retries=0)
    assert asyncio.run(listen())["complete"] is False and shared.payload == {**PAYLOAD, "notes": ["x"]}


def test_the_hosts_mistakes_raise():
    with pytest.raises(ValueError, match="did you mean"):
        PayloadToolset(SharedPayload({}), {"raed": []})
    with pytest.raises(ValueError, match="at n"):
        SharedPayload({"n": float("nan")})
    output = PayloadOutput(SharedPayload({}), WRITER)
    agent = Agent(Script(final(note("x"))), output_type=output.output_type)
    agent.output_validator(output.validate)
    with pytest.raises(ValueError, match="instructions"):
        run(agent)


def test_a_ledger_past_the_limits_is_the_hosts_mistake():
    ledger = SharedPayload({"hidden": "x" * 2000}).ledger
    with pytest.raises(ValueError, match="size"):
        SharedPayload(ledger, limits=fx.Limits(size=1000))


@pytest.mark.parametrize(("policy", "options"), [case[1:] for case in UNFIT_WITHOUT_DELETION])
def test_a_reply_that_cannot_stand_without_its_withheld_part_gets_a_receipt(policy, options):
    shared, model = SharedPayload(BEFORE_SWAP, **options), Script(read(), change(SWAP))
    run(with_tools(shared, model, policy, "merge-patch"))
    assert shared.payload == BEFORE_SWAP and "without the rejected edits" in model.told()
