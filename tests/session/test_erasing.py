"""Erasing through a store leaves no byte in it, and other sessions notice."""

import pytest

import payload_fx as fx
from payload_fx.session import Session
from tests.session.support import ASKING, agent_of, kinds, opened, pass_time, put

SECRET = "078-05-1120"
ASKED = {"by": "privacy desk", "reason": "Request 41"}


def stored(store, where, folder):
    """Every byte in the folder, and on a server every live row."""
    if not str(where).startswith("postgresql"):
        kept = "".join([*store.lines("default"), store.snapshot("default") or ""]).encode()
        return kept + b"".join(path.read_bytes() for path in folder.iterdir())
    import psycopg

    with psycopg.connect(where) as connection:
        tables = (f"payload_fx_{name}" for name in ("ledgers", "entries", "snapshots"))
        return repr([connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]).encode()


@pytest.mark.parametrize("target", [{"path": "ssn"}, {"text": SECRET}], ids=["path", "text"])
def test_no_byte_is_left(store, where, tmp_path, target):
    session = opened(store, {"pay": 0, "ssn": "unknown"}, key="k")
    session.agent(ASKING).unwrap().change(put("pay", 90)).unwrap()
    agent_of(session).change(put("ssn", SECRET), request_id="a").unwrap()
    pass_time(session, 33)
    late, head = agent_of(other := opened(store, key="k")), session.head
    assert SECRET in late.read().unwrap() and SECRET in store.snapshot("default")

    assert session.erase(**target, **ASKED, dry_run=True).unwrap().erased and session.head == head
    assert SECRET.encode() in stored(store, where, tmp_path)
    session.erase(**target, **ASKED).unwrap()
    for _ in range(2):
        assert late.change(put("note", SECRET), request_id="b").failure().code == "stale_read"
    erased, refused = session.ledger().unwrap().entries[-2:]
    assert (erased.kind, refused.kind, refused.agent) == ("erase", "refused", "clerk")
    tried = fx.what_if(session.ledger().unwrap(), {"agent": "clerk", "read": ["*"]}).unwrap()
    assert refused not in [found.entry for found in tried]
    assert late.handoff is None and SECRET not in late.read().unwrap()
    assert agent_of(other).change(put("ssn", SECRET), request_id="a").unwrap()
    assert SECRET.encode() not in stored(store, where, tmp_path)

    assert late.change(put("note", "fine")).unwrap().complete
    other.approve(other.pending[0].id, by="boss").unwrap()
    assert session.payload == other.payload == opened(store).payload and session.payload["pay"] == 90
    verified = fx.verify(store.lines("default"), head=head, key="k", rejudge=True, allow_erased=True)
    assert len(verified.unwrap().erasures) == 1


def test_erased_held_edits_wait_no_more(store):
    session = opened(store, {"pay": 0})
    session.agent(ASKING).unwrap().change(put("pay", 987654321)).unwrap()
    (waiting,) = (other := opened(store)).pending
    session.erase(path="pay", **ASKED).unwrap()
    assert other.pending == () and other.approve(waiting.id, by="boss").failure().code == "no_such_pending"


def test_a_copy_is_cleared_though_the_ledger_has_none(tmp_path):
    session = opened(tmp_path / "ledger", {})
    (tmp_path / "ledger.torn-1").write_text(SECRET)
    assert session.erase(text=SECRET, **ASKED).failure().code == "nothing_to_erase"
    assert SECRET.encode() not in stored(session.store, "", tmp_path) and kinds(session) == ["start"]


def test_a_hole_that_no_entry_lists_is_not_followed(tmp_path):
    session = opened(path := tmp_path / "ledger", {"a": 1})
    pass_time(session, 33)
    follower = opened(path)
    agent_of(session).change(put("a", 2), context={"ssn": SECRET}).unwrap()
    cache = (tmp_path / "ledger.cache").read_bytes()
    session.erase(text=SECRET, **ASKED).unwrap()
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    (tmp_path / "ledger.cache").write_bytes(cache)
    assert follower.refresh().failure().code == Session.open(store=path).failure().code == "unlisted_hole"


def test_a_journal_that_persists_is_emptied(tmp_path):
    sa = pytest.importorskip("sqlalchemy")
    from payload_fx.store.sql import SqlStore

    engine = sa.create_engine(f"sqlite:///{tmp_path / 'db'}")
    sa.event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA journal_mode = PERSIST"))
    session = opened(SqlStore(engine), {"ssn": [SECRET] * 3000})
    session.erase(path="ssn", **ASKED).unwrap()
    assert (tmp_path / "db-journal").exists() and SECRET.encode() not in stored(session.store, "", tmp_path)
    engine.dispose()


def test_an_id_from_before_an_erasure_leads_to_the_new_one():
    session = opened(None, {"pay": 0, "ssn": SECRET})
    session.agent(ASKING).unwrap().change(put("pay", 90)).unwrap()
    old = session.pending[0].id
    session.erase(path="ssn", **ASKED).unwrap()
    problem = session.approve(old, by="boss").failure()
    assert problem.code == "no_such_pending" and session.pending[0].id in problem.message
