"""Bad input to a session, and a store that fails or is tampered with."""

import json
import sqlite3
from contextlib import closing, contextmanager

import pytest

import payload_fx as fx
from payload_fx.ledger import chain
from payload_fx.session import Session
from payload_fx.store import LedgerFile, MemoryStore, Refusal
from tests.session.support import ALL, ASKING, agent_of, kinds, opened, operation, pass_time, put


@pytest.mark.parametrize(
    "options",
    [
        {"store": 3},
        {"id": ""},
        {"key": ""},
        {"handler": print},
        {"check": 1},
        {"timeout": True},
        {"limits": 1},
    ],
)
def test_a_bad_option_to_open(options):
    assert Session.open({}, **options).failure().code == "bad_option"


@pytest.mark.parametrize("options", [{"form": "yaml"}, {"check": 1}, {"reviewer": 1}, {"on_unanswered": 1}])
def test_a_bad_option_for_an_agent(options):
    assert opened(None, {}).agent(ALL, **options).failure().code == "bad_option"


def test_the_hosts_mistakes_are_not_recorded_as_the_agents():
    session = opened(None, {})
    agent, reply = agent_of(session), put("a", 1)
    for mistake in {"request_id": 7}, {"request_id": ""}, {"form": "yaml"}, {"inspect": 1}, {"reasoning": 1}:
        assert agent.change(reply, **mistake).failure().code == "bad_option"
    assert agent.change(reply, context={1, 2}).failure().code == "not_json"
    assert {agent.change(reply, seen=n).failure().code for n in (-1, 1, "0", True)} == {"missing_entry"}
    with pytest.raises(ZeroDivisionError):
        agent.change(reply, inspect=lambda _: 1 / 0)
    assert kinds(session) == ["start"]


def test_a_file_is_of_one_ledger_and_of_format_2(tmp_path):
    opened(tmp_path / "a", {}, id="case-7")
    assert opened(tmp_path / "a").id == "case-7"
    assert Session.open({}, tmp_path / "a", "case-8").failure().code == "wrong_ledger"
    LedgerFile(tmp_path / "old").start({}).unwrap()
    assert Session.open({}, tmp_path / "old").failure().code == "old_format"
    (tmp_path / "payload.json").write_text('{"a": 1}')
    assert Session.open({}, tmp_path / "payload.json").failure().code == "bad_entry"
    assert (tmp_path / "payload.json").read_text() == '{"a": 1}'


def test_an_edit_changes_the_copy_or_returns_a_payload():
    session = opened(None, fx.loads('{"a": {"b": 1}, "price": 1.50}').unwrap())
    assert session.edit(lambda payload: payload.pop("a"), by="ops").failure().code == "bad_option"
    assert session.edit(lambda _: {"a": {1}}, by="ops").failure().code == "not_json"
    session.edit(lambda payload: {**payload, "a": 2}, by="ops").unwrap()
    assert fx.dumps(session.payload) == '{"a":2,"price":1.50}'


def test_both_checks_guard_a_reply_and_the_sessions_an_approval():
    session = opened(None, {"pay": 0}, check=lambda _, after: "no" if after["pay"] in (1, 91) else None)
    clerk = session.agent(ASKING, check=lambda _, after: "no" if after["pay"] == 2 else None).unwrap()
    assert [clerk.change(put("pay", n)).failure().code for n in (1, 2)] == ["check_failed"] * 2
    held = clerk.change(put("pay", 91)).unwrap().pending[0]
    assert session.approve(held.id, by="boss").failure().code == "check_failed"


def test_an_id_that_two_entries_hold_is_not_guessed_at():
    session = opened(None, {"pay": 0})
    one, other = (session.agent(ASKING).unwrap().change(put("pay", 90)).unwrap().pending[0] for _ in range(2))
    assert one.id == other.id and session.approve(one.id, by="boss").failure().code == "no_such_pending"
    session.deny(session.pending[0].id, by="boss").unwrap()
    assert [waiting.entry for waiting in session.pending] == [2]


def test_an_agent_overwrites_its_own_change_but_not_anothers_that_it_has_not_seen():
    session = opened(None, {"a": 0, "b": 0})
    agent = agent_of(session)
    agent.read().unwrap()
    assert agent.change(put("a", 1)).unwrap().complete and agent.seen == 1
    agent_of(session, "other").change(put("b", 7)).unwrap()
    assert agent.change(put("a", 2)).unwrap().complete and agent.seen == 1
    for anyone in agent, agent_of(session, seen=agent.seen):
        assert anyone.change(put("b", 1)).unwrap().conflicts
    assert session.payload == {"a": 2, "b": 7}


class Unreliable(MemoryStore):
    """As a connection that breaks while the commit is on its way back."""

    is_broken = False

    @contextmanager
    def writing(self, id, *, create=False):
        with super().writing(id, create=create) as writer:
            yield writer
        if self.is_broken:
            raise Refusal("io_error", "the connection broke")


def test_a_change_whose_fate_was_unknown_lands_once():
    session = opened(store := Unreliable(), {"log": []})
    agent, store.is_broken = agent_of(session), True
    assert agent.change(operation("append", "log", 1), request_id="a").failure().code == "io_error"
    store.is_broken = False
    assert agent.change(operation("append", "log", 1), request_id="a").unwrap().complete
    assert session.payload == {"log": [1]}


def test_lost_entries_are_noticed(tmp_path, caplog):
    session = opened(path := tmp_path / "ledger", {"n": 0})
    backup = path.read_bytes()
    pass_time(session, 1)
    path.write_bytes(backup)
    assert session.refresh().failure().code == agent_of(session).change(put("a", 1)).failure().code
    assert session.refresh().failure().code == "ledger_changed"
    assert session.payload == {"n": 1} and "entry 1" in caplog.text
    assert path.read_bytes() == backup


@pytest.fixture
def long(tmp_path):
    session = opened(tmp_path / "ledger", {"pay": 0, "log": []}, key="k")
    session.agent(ASKING).unwrap().change(put("pay", 90)).unwrap()
    agent_of(session).change(operation("append", "log", 1), request_id="a").unwrap()
    pass_time(session, 38)
    agent_of(session).change(put("b", 1), request_id="b").unwrap()
    return tmp_path / "ledger"


def test_opening_reads_only_what_follows_the_snapshot(long, monkeypatch):
    read, read_entry = [], chain.read_entry
    monkeypatch.setattr(chain, "read_entry", lambda line: read.append(line) or read_entry(line))
    assert opened(long, key="k").payload["n"] == 38
    assert [json.loads(line)["number"] for line in read] == list(range(33, 42))


def edit_snapshot(cache, old, new):
    with closing(sqlite3.connect(cache)) as database, database:
        assert old in database.execute("SELECT snapshot FROM snapshots").fetchone()[0]
        database.execute("UPDATE snapshots SET snapshot = replace(snapshot, ?, ?)", (old, new))


def another_ledgers(cache):
    other = opened(cache.with_name("other"), {}, key="k")
    pass_time(other, 33)
    other.edit(dict, by="ops", request_id="c").unwrap()
    cache.with_name("other.cache").replace(cache)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda cache: cache.unlink(),
        lambda cache: cache.write_bytes(b"no database" * 99),
        lambda cache: edit_snapshot(cache, '"pay":0', '"pay":9'),
        lambda cache: edit_snapshot(cache, "[[1, ", "[[2, "),
        another_ledgers,
    ],
)
def test_a_spoiled_cache_changes_no_answer(long, spoil):
    spoil(long.with_name("ledger.cache"))
    session = opened(long, key="k")
    agent_of(session).change(operation("append", "log", 1), request_id="a").unwrap()
    assert session.payload == {"pay": 0, "log": [1], "n": 38, "b": 1}
    assert [waiting.entry for waiting in session.pending] == [1]


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b" \r\n\r\n"),
        lambda data: data[:-1],
        lambda data: data + data.splitlines()[-1][:120],
    ],
)
def test_a_file_that_was_saved_again_or_torn_goes_on(long, resave):
    long.write_bytes(resave(long.read_bytes()))
    session = opened(long, key="k")
    session.approve(session.pending[0].id, by="boss").unwrap()
    assert LedgerFile(long, key="k").verify(rejudge=True).unwrap().length == 43


def test_a_session_holds_a_bounded_number_of_entries():
    writer = opened(None, {})
    reader, held = opened(writer.store), []
    for _ in range(200):
        pass_time(writer, 1), reader.refresh().unwrap()
        held.append([len(session._shell.follower.known.entries) for session in (writer, reader)])
    assert held[100] == held[-1]


@pytest.mark.parametrize(
    "change",
    [
        lambda payload: payload.setdefault("notes", {}),
        lambda payload: payload["notes"].setdefault("by", {}),
        lambda payload: payload.pop("absent", False),
        lambda payload: payload.pop("absent", []),
    ],
)
def test_what_a_lambda_returns_by_the_way_does_not_become_the_payload(change):
    session = opened(None, {"notes": {"by": {}}})
    assert session.edit(change, by="ops").failure().code == "bad_option" and kinds(session) == ["start"]


def test_a_guard_that_would_never_be_awaited_is_refused():
    async def guard(*_):
        raise AssertionError

    session = opened(None, {})
    results = (
        Session.open({}, check=guard),
        session.agent(ALL, check=guard),
        session.edit(guard, by="ops"),
        agent_of(session).change(put("a", 1), inspect=guard),
    )
    assert [result.failure().code for result in results] == ["bad_option"] * 4


@pytest.mark.parametrize("store", ["claims.jsonl", "sqlite:///claims.db", MemoryStore()])
def test_a_store_is_not_taken_for_the_payload(store):
    assert Session.open(store).failure().code == "bad_option"


def test_an_agent_knows_its_change_though_the_first_answer_was_lost():
    session = opened(store := Unreliable(), {"a": 0})
    (agent := agent_of(session)).read().unwrap()
    store.is_broken = True
    assert agent.change(put("a", 1), request_id="a").failure().code == "io_error"
    store.is_broken = False
    agent.change(put("a", 1), request_id="a").unwrap()
    assert agent.change(put("a", 2)).unwrap().complete and session.payload == {"a": 2}
