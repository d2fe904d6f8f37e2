"""What a stored ledger costs: as it grows, beside bare inserts, and in a fan-out.

    python -m tests.benchmarks.stores [--entries N] [--replies N]

PostgreSQL is measured if PAYLOAD_FX_POSTGRES_URL is set. Times are elapsed ones, since a store mostly waits.
"""

import argparse
import os
import time
from contextlib import closing, contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from pyrsistent import pvector

import payload_fx as fx
from payload_fx.ledger.value import Ledger
from payload_fx.session import Session
from payload_fx.store import open_store
from payload_fx.store.recent import Recent
from tests.benchmarks.figures import Ratio, Seconds, agree, markdown, rounded
from tests.session.support import agent_of, operation, put
from tests.store.places import KINDS, place

SMALL, LARGE, REPLIES = 1_000, 100_000, 1_000
PAYLOAD = {"count": 0, "rows": [{"id": n, "name": f"row {n}"} for n in range(100)]}
NAMES = dict(zip(KINDS, ["memory", "file", "SQLite", "PostgreSQL"], strict=True))
# Opening replays what came after the last snapshot, so a round spans the way from one snapshot to the next.
ROUND, ROUNDS = 32, 5


def kinds():
    return [kind for kind in KINDS if kind != "postgresql" or os.environ.get("PAYLOAD_FX_POSTGRES_URL")]


@cache
def history(entries):
    """The lines of a ledger, and its snapshot. They are the host's edits, which are the cheapest to make."""
    at, seed = "2026-01-01T00:00:00Z", os.urandom(16)
    ledger = fx.start_ledger(PAYLOAD, at=at, format=2, id="default", seed=seed).unwrap()
    lines = [ledger.entries[0].line]
    for n in range(1, entries):
        end = Ledger(pvector([ledger.entries[-1]]), ledger.payload)
        payload = end.payload.set("count", -n)
        ledger, _ = fx.record_edit(end, payload, by="ops", at=at, seed=seed, request_id=f"old {n}").unwrap()
        lines.append(ledger.entries[-1].line)
    return lines, Recent((ledger.entries[-1],), ledger.payload).snapshot(None)


@contextmanager
def filled(kind, entries):
    lines, snapshot = history(entries)
    with TemporaryDirectory() as folder, place(kind, Path(folder)) as where:  # noqa: SIM117
        with closing(open_store(where).unwrap()) as store:
            with store.writing("default", create=True) as writer:
                writer.append(lines)
                writer.keep(snapshot)
                writer.find("to build a file's index")
            yield store, where


def elapsed(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


class Stepping:
    def __init__(self, store):
        self.store, self.steps = store, 0
        self.agent = agent_of(Session.open(store=store).unwrap())

    def step(self):
        self.steps += 1
        self.agent.change(put("count", self.steps), request_id=f"new {self.steps}").unwrap()

    def open(self):
        agree("opening", Session.open(store=self.store).unwrap().payload["count"], self.steps)

    def round(self):
        """The mean time of a step, and of opening a session after it."""
        times = [(elapsed(self.step), elapsed(self.open)) for _ in range(ROUND)]
        return [sum(column) / ROUND for column in zip(*times, strict=True)]


def long_ledgers(bench=None, entries=LARGE):
    """A one-field change with a request id, and opening a session, in a short and a long ledger. Each is the
    median of five rounds, taken in turns, of the mean of 32 calls."""
    for kind in kinds():
        with filled(kind, SMALL) as (short, _), filled(kind, entries) as (long, _):
            pair = Stepping(short), Stepping(long)
            rounds = [[stepping.round() for stepping in pair] for _ in range(ROUNDS)]
        row = {"Store": NAMES[kind]}
        for column, name in enumerate(["Step", "Opening"]):
            at_small, at_large = (Seconds(median(r[side][column] for r in rounds)) for side in (0, 1))
            row |= {f"{name} at {SMALL:,}": at_small, f"{name} at {entries:,}": at_large}
            row[f"{name}, ratio"] = Ratio(at_large / at_small, at_most=2)
        yield row


@contextmanager
def bare_inserts(kind, where):
    """A function that stores one line durably and does nothing else: no lock, no index and no check."""
    if kind == "file":
        with open(f"{where}.bare", "ab", buffering=0) as file:
            yield lambda line: (file.write(f"{line}\n".encode()), os.fsync(file.fileno()))
        return
    import sqlalchemy as sa

    engine = sa.create_engine(where.replace("postgresql:", "postgresql+psycopg:"))
    columns = sa.Column("number", sa.Integer, primary_key=True), sa.Column("line", sa.Text)
    (table := sa.Table("bare", sa.MetaData(), *columns)).create(engine)

    def insert(line):
        with engine.begin() as connection:
            connection.execute(table.insert(), {"line": line})

    yield insert
    engine.dispose()


def rates(bench=None):
    """One writer's changes a second, beside bare inserts of the same lines, each synced or committed on its
    own. Each is the median of five rounds of 96, taken in turns."""
    count = 3 * ROUND
    for kind in kinds():
        with filled(kind, SMALL) as (store, where):
            stepping, ours, theirs = Stepping(store), [], []
            with bare_inserts(kind, where) if kind != "memory" else nullcontext() as insert:
                for _ in range(ROUNDS):
                    ours.append(sum(elapsed(stepping.step) for _ in range(count)))
                    lines = list(store.lines("default", SMALL + stepping.steps - count))
                    theirs += [sum(elapsed(partial(insert, line)) for line in lines)] if insert else []
        row = {"Store": NAMES[kind], "Steps a second": rounded(count / median(ours))}
        if theirs:
            row["Bare inserts a second"] = rounded(count / median(theirs))
            row["Ratio"] = Ratio(median(theirs) / median(ours), at_least=0.5)
        yield row


def fan_out(bench=None, replies=REPLIES):
    """Agents that all read one payload, and then each append an item to one list."""
    sizes = []
    for count in replies // 10, replies:
        session = Session.open({"log": []}).unwrap()
        agents = [agent_of(session, f"agent {n}", seen=0) for n in range(count)]
        seconds = sum(elapsed(partial(a.change, operation("append", "log", n))) for n, a in enumerate(agents))
        agree("the fan-out", list(session.payload["log"]), list(range(count)))
        sizes.append(sum(len(line.encode()) + 1 for line in session.store.lines(session.id)))
        growth = Ratio(sizes[1] / sizes[0], at_most=12) if sizes[1:] else None
        yield {
            "Replies": f"{count:,}",
            "Ledger": f"{rounded(sizes[-1] / 1e3)} KB",
            "Growth": growth,
            "Time": Seconds(seconds),
        }


TABLES = {"stores": long_ledgers, "store-rates": rates, "fan-out": fan_out}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=LARGE, help="the length of the long ledger")
    parser.add_argument("--replies", type=int, default=REPLIES, help="the width of the larger fan-out")
    options = parser.parse_args()
    for rows in long_ledgers(entries=options.entries), rates(), fan_out(replies=options.replies):
        print(markdown(list(rows)), end="\n\n", flush=True)
