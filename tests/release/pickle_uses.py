"""A use of each stored pickle, under the name of its file. `test_pickles` runs each in its own process."""

import importlib
import json
import shutil

import payload_fx as fx
from tests.release.scenarios import NUMBERS, ORDER
from tests.release.stored import (
    FIXTURES,
    assert_continues,
    assert_holds,
    assert_records_without_the_summary,
    assert_takes_a_late_reply,
    further_step,
    read_json,
)

RECORDS = read_json("records.json")


def _flagged():
    return fx.Outcome.from_json(RECORDS["late_outcome"][1]).unwrap()


def policy(loaded):
    assert loaded == fx.Policy.from_json(RECORDS["policy"][1]).unwrap()
    assert_takes_a_late_reply(fx.hand_off(ORDER, loaded).unwrap())


def handoff(loaded):
    assert_takes_a_late_reply(loaded)


def outcome(loaded):
    assert all([loaded.blocked, loaded.conflicts, loaded.notes, loaded.findings, loaded.verdicts])
    assert_records_without_the_summary(loaded)


def review(loaded):
    assert_records_without_the_summary(fx.settle(*loaded).unwrap())


def ledger(loaded):
    assert_continues(loaded)
    assert fx.blame(loaded, "owner").unwrap().entry.agent == "clerk"


def problem(loaded):
    assert loaded == fx.Problem.from_json(RECORDS["problem"][1]).unwrap()
    assert loaded.code == "strict" and loaded.message in str(loaded)


def results(loaded):
    failure, success = loaded
    problem(failure.failure())
    handoff(success.unwrap())


def limits(loaded):
    assert loaded == fx.Limits(depth=3)
    assert fx.freeze([[[[[1]]]]], limits=loaded).failure().code == "too_deep"


def values(loaded):
    wide, long, numbers, absent = loaded
    assert fx.dumps(wide.set("k1", None)) == fx.dumps(
        {f"k{n}": n for n in range(40)} | {"k7": 12.0, "k1": None}
    )
    assert long.append(0) == [*range(300), 2**70, 0]
    assert fx.digest(numbers).unwrap() == fx.digest(json.loads(NUMBERS)).unwrap()
    assert fx.dumps(numbers) == fx.dumps(json.loads(NUMBERS))
    assert absent is fx.ABSENT


def handler(loaded):
    assert [verdict.path for verdict in fx.run(fx.review(_flagged()), loaded).unwrap().verdicts] == [
        "summary"
    ]


def effects(loaded):
    now, answer, by_keywords = loaded
    assert now == fx.Now()
    reviewed = fx.run(fx.review(_flagged()), fx.Handler(decide=lambda decision: answer)).unwrap()
    assert (reviewed.decision.model, reviewed.verdicts[0].probability) == ("scripted", 0.25)
    handler(by_keywords)


def records(loaded):
    assert loaded.keys() == RECORDS.keys()
    for name, record in loaded.items():
        assert type(record).__name__ == RECORDS[name][0] and repr(record)
        assert_holds(record.to_json(), RECORDS[name][1], name)


def ledger_file(loaded):
    file, step = loaded
    assert (step.entry.number, step.payload) == (0, ORDER)
    shutil.copy(FIXTURES / "ledgers/signed.jsonl", ".")
    entry, _ = file.append(lambda current: fx.freeze(current).map(further_step)).unwrap()
    assert entry.key_id and file.verify(rejudge=True).unwrap() == entry.head


def evolvers(loaded):
    members, items = loaded
    assert members.set("b", 2).persistent() == {"a": 1, "b": 2}
    assert items.append(2).persistent() == [1, 2]


def methods(loaded):
    read_policy, read_outcome, read_ledger, write_problem = loaded
    policy(read_policy(RECORDS["policy"][1]).unwrap())
    outcome(read_outcome(RECORDS["settled_outcome"][1]).unwrap())
    ledger(read_ledger(RECORDS["ledger"][1]).unwrap())
    assert write_problem(fx.Problem("bad_json", "no JSON"))["code"] == "bad_json"


def intent_broken(loaded):
    assert isinstance(loaded, AssertionError) and (loaded.path, loaded.payload) == ("card", ORDER)


def names(loaded):
    assert loaded
    for (module, name), value in loaded.items():
        assert value is getattr(importlib.import_module(module), name), name


langgraph = pydantic_ai = names


def doubles(loaded):
    from payload_fx.testing import StallingDecider

    clock, scripted, stalling = loaded
    reviewed = fx.run(fx.review(_flagged()), fx.Handler(decide=scripted, clock=clock)).unwrap()
    assert reviewed.verdicts[0].probability == 0.25
    assert isinstance(stalling, StallingDecider)
