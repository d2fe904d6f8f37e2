"""What a session does on every store."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import payload_fx as fx
from payload_fx.session import Session
from tests.session.support import ALL, ASKING, agent_of, kinds, opened, operation, pass_time, put


def test_it_starts_once_and_then_resumes(where):
    assert Session.open(store=where).failure().code == "missing_ledger"
    with opened(where, {"a": 1, "pin": 7}, key="k") as session:
        clerk = session.agent({"read": ["a"], "write": ["a"]}).unwrap()
        assert clerk.read().unwrap() == '{"a":1}'
        assert clerk.change(put("a", 2), context={"trace": "t"}).unwrap().complete
    with opened(where, {"ignored": True}, key="k") as session:
        assert session.payload == {"a": 2, "pin": 7}
        ledger = session.ledger().unwrap()
    assert ledger.entries[1].context == {"trace": "t"}
    assert fx.verify(ledger, key="k", rejudge=True).unwrap().length == 2
    assert Session.open(store=where, key="other").failure().code == "wrong_key"
    with opened(where) as keyless:
        assert agent_of(keyless).change(put("a", 3)).failure().code == "wrong_key"


def test_a_late_reply_finds_its_item_also_after_a_restart(store):
    session = opened(store, {"items": [{"v": "a"}, {"v": "b"}]})
    slow = agent_of(session, "slow")
    slow.read().unwrap()
    session.edit(lambda payload: payload["items"].insert(0, {"v": "new"}), by="ops").unwrap()
    pass_time(session, 70)
    slow.change(put("items[1].v", "B")).unwrap()
    assert slow.seen == 0
    resumed = agent_of(opened(store), "slow", seen=0)
    assert resumed.handoff.view["items"] == [{"v": "a"}, {"v": "b"}]
    resumed.change(put("items[0].v", "A")).unwrap()
    assert session.payload["items"] == [{"v": "new"}, {"v": "A"}, {"v": "B"}]
    assert fx.verify(session.ledger().unwrap(), rejudge=True).unwrap().by_grants == ()


def test_a_repeated_request_gives_its_first_result_in_any_session(store):
    session, add = opened(store, {"log": []}), operation("append", "log", 1)
    first = agent_of(session).change(add, request_id="a").unwrap()
    refusal = agent_of(session).change("{oops", request_id="b").failure()
    edit = session.edit(lambda payload: payload["log"].append(2), by="ops", request_id="c").unwrap()
    pass_time(session, 70)
    other, head = opened(store), session.head
    assert agent_of(other).change(add, request_id="a").unwrap() == first
    assert agent_of(other).change("{oops", request_id="b").failure() == refusal
    assert other.edit(lambda payload: payload["log"].append(2), by="ops", request_id="c").unwrap() == edit
    assert agent_of(other).change(put("n", 0), request_id="a").failure().code == "request_reused"
    assert agent_of(other, "another").change(add, request_id="a").failure().code == "request_reused"
    assert other.edit(dict, by="ops", request_id="a").failure().code == "request_reused"
    assert (other.head, other.payload["log"]) == (head, [1, 2])
    assert kinds(other)[:4] == ["start", "reply", "refused", "host"]


def test_approvals_wait_across_a_restart(store):
    session = opened(store, {"pay": 0})
    clerk = session.agent(ASKING).unwrap()
    for amount in 90, 80:
        clerk.change(put("pay", amount)).unwrap()
    pass_time(session, 70)
    other = opened(store)
    high, low = other.pending
    assert (high.entry, high.agent, high.path, high.pending.edits[0].after) == (1, "clerk", "pay", 90)
    assert other.approve(low.id, by="clerk").failure().code == "bad_approver"
    denial = other.deny(high.id, by="treasurer", reason="too much", request_id="d").unwrap()
    assert session.deny(high.id, by="treasurer", request_id="d").unwrap() == denial
    assert session.approve(high.id, by="treasurer").failure().code == "no_such_pending"
    assert session.pending == (low,)
    for anyone in session, other:
        assert anyone.approve(low.pending.id, by="treasurer", request_id="e").unwrap().payload["pay"] == 80
    assert other.pending == opened(store).pending == ()
    assert kinds(other).count("approval") == 2


def test_threads_and_sessions_lose_nothing(store):
    sessions = [opened(store, {"log": []}) for _ in range(2)]

    def work(number):
        agent = agent_of(sessions[number % 2])
        agent.read().unwrap()
        agent.change(operation("append", "log", number % 12), request_id=str(number % 12)).unwrap()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(24)))
    assert sorted(sessions[0].payload["log"]) == list(range(12))
    assert fx.verify(sessions[1].ledger().unwrap(), rejudge=True).unwrap().length == 13


def test_others_write_while_a_decider_is_asked_once(store):
    asked = []

    def decide(decision):
        asked.append(decision)
        opened(store).edit(lambda payload: payload.update(n=1), by="ops").unwrap()
        return [0.0] * len(decision.questions)

    session = opened(store, {"text": "A long sentence. " * 40}, handler=fx.Handler(decide=decide))
    outcome = agent_of(session).change(put("text", "Cut.")).unwrap()
    assert len(asked) == 1 and outcome.withheld
    assert session.payload == {"text": "A long sentence. " * 40, "n": 1}


def test_each_call_has_an_async_twin(where):
    async def decide(decision):
        threads.append(threading.current_thread())
        return [1.0] * len(decision.questions)

    async def main():
        payload, handler = {"pay": 0, "text": "Long. " * 99}, fx.Handler(decide=decide)
        with (await Session.open_async(payload, where, handler=handler)).unwrap() as session:
            clerk = (await session.agent_async(ASKING)).unwrap()
            assert (await clerk.read_async("pay")).unwrap() == "0"
            await asyncio.gather(*(clerk.change_async(put("pay", amount)) for amount in (60, 70)))
            one, other = session.pending
            (await session.deny_async(one.id, by="boss")).unwrap()
            (await session.approve_async(other.id, by="boss")).unwrap()
            assert (await clerk.change_async(put("text", "Cut."))).unwrap().complete
            entry = (await session.edit_async(lambda _: {}, by="ops")).unwrap()
            return (await session.revert_async(entry.number, by="ops")).unwrap().payload["text"]

    threads = []
    assert asyncio.run(main()) == "Cut."
    assert threads == [threading.current_thread()]


def test_reads_are_recorded_on_request(store):
    session = opened(store, {"a": "red", "b": 2}, record_reads=True)
    agent = session.agent({**ALL, "agent": "clerk"}).unwrap()
    agent.read("b", context={"call": 1}).unwrap(), agent.search("red").unwrap(), agent.hand_off().unwrap()
    assert agent.read("missing").failure().code == "missing_path"
    reads = session.ledger().unwrap().entries[1:]
    assert [(e.kind, e.agent, list(e.content["paths"])) for e in reads] == [
        ("read", "clerk", [path]) for path in ("b", "a", "")
    ]
    assert reads[0].context == {"call": 1}


def test_what_waits_shows_its_edits():
    policy = {"read": ["*"], "write": ["offer"], "rules": [{"at": "offer", "max": 5, "else": "ask"}]}
    with Session.open({"offer": 0}).unwrap() as session:
        session.agent(policy, form="partial").unwrap().change({"offer": 9}).unwrap()
        (waiting,) = session.pending
    assert [(edit.path, edit.before, edit.after) for edit in waiting.edits] == [("offer", 0, 9)]
