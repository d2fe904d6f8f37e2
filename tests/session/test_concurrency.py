"""What happens while a call waits: it is cancelled, its arguments change, or many others wait too."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Barrier, Event

import pytest

import payload_fx as fx
from payload_fx.store import MemoryStore, open_store
from tests.session.support import agent_of, kinds, opened, put
from tests.store.places import place


class Slow(MemoryStore):
    """Once armed, it keeps its next caller waiting until `go` is set."""

    def __init__(self):
        super().__init__()
        self.is_armed, self.reached, self.go = False, Event(), Event()

    def wait(self):
        if self.is_armed:
            self.reached.set()
            assert self.go.wait(30)

    def lines(self, id, start=0):
        self.wait()
        return super().lines(id, start)

    @contextmanager
    def writing(self, id, *, create=False):
        self.wait()
        with super().writing(id, create=create) as writer:
            yield writer

    def cancel(self, call):
        """`asyncio.run` ends only once the call's thread has."""

        async def main():
            self.is_armed, task = True, asyncio.create_task(call)
            await asyncio.to_thread(self.reached.wait, 30)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            self.go.set()

        asyncio.run(main())


@pytest.mark.parametrize(
    "call",
    [
        lambda session: agent_of(session).change_async(put("a", 1)),
        lambda session: session.edit_async(lambda _: {"a": 1}, by="ops"),
        lambda session: session.erase_async(path="a", by="ops", reason="asked"),
    ],
)
def test_a_task_that_is_cancelled_before_it_has_the_lock_writes_nothing(call):
    session = opened(store := Slow(), {"a": 0})
    store.cancel(call(session))
    assert kinds(session) == ["start"]


def test_a_cancelled_read_does_not_count_as_shown():
    session = opened(store := Slow(), {"a": 0})
    agent = agent_of(session)
    assert asyncio.run(agent.read_async()).unwrap() and agent.seen == 0
    agent_of(session, "other").change(put("a", 7)).unwrap()
    store.cancel(agent.read_async())
    assert agent.change(put("a", 1)).unwrap().conflicts and session.payload == {"a": 7}


def test_what_lands_is_what_was_sent_and_reviewed():
    session = opened(None, {"text": "A long report. " * 40, "a": 0})
    reply, context = {"text": "Short."}, {"trace": 1}

    def reviewer(outcome):
        reply["a"] = context["trace"] = 2
        return fx.review(outcome, reasoning="Shortened the text on purpose.")

    agent_of(session, reviewer=reviewer).change(reply, form="partial", context=context).unwrap()
    assert reply["a"] == 2 and session.payload["a"] == 0
    assert session.ledger().unwrap().entries[-1].context == {"trace": 1}


def test_threads_that_wait_for_one_ledger_leave_connections_for_others(tmp_path):
    threads = 20  # More than a pool holds.
    with place("postgresql", tmp_path) as url, closing(open_store(url).unwrap()) as store:
        session, together = opened(store, {"n": 0}), Barrier(threads)

        def count(payload):
            payload["n"] = session.refresh().unwrap().length

        def work(_):
            together.wait()
            return session.edit(count, by="ops").unwrap()

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, range(threads)))
        assert session.payload == {"n": threads}
