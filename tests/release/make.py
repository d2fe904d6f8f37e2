"""Writes `fixtures/`. Run it with release 93e2af8 on the path, never with today's code:

    git worktree add ../release 93e2af8
    PYTHONPATH=../release python tests/release/make.py

The fixtures stand for what users have stored. If a test of them fails, mend the package and keep the fixture.
"""

import importlib
import io
import json
import os
import pickle
import shutil
import sqlite3
import tempfile
from datetime import datetime
from pathlib import Path

import frameworks
import misreadings
import scenarios
from returns.result import Failure, Success
from scenarios import AT, CLERK, FORMS, KEY, ORDER

import payload_fx as fx

FIXTURES = Path(__file__).parent / "fixtures"
MODULES = ["", ".deciders", ".store", ".testing", ".integrations.langgraph", ".integrations.pydantic_ai"]


def write(name, content):
    path = FIXTURES / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def write_json(name, members):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items())
    write(name, "{\n" + ",\n".join(lines) + "\n}\n")


def write_ledgers():
    ledgers = {form: scenarios.reviewed_ledger(form) for form in FORMS} | {
        "signed": scenarios.reviewed_ledger("operations", KEY),
        "scoped": scenarios.scoped_ledger(),
        "python-numbers": scenarios.python_numbers(),
        "text-numbers": scenarios.text_numbers(),
    }
    for name, ledger in ledgers.items():
        write(f"ledgers/{name}.jsonl", "".join(f"{entry.line}\n" for entry in ledger.entries))
    ends = {
        name: {"head": str(each.head), "payload": fx.dumps(each.payload)} for name, each in ledgers.items()
    }
    write_json("ledgers/ends.json", ends)
    for kind in misreadings.KINDS:
        write_json(f"misread/{kind.__name__}.json", {name: ledger.to_json() for name, ledger in kind()})


def make_records():
    """Gives a sample of each public record by name, and a recording of the review."""
    handoff = fx.hand_off(ORDER, CLERK).unwrap()
    reply = {"updateElements": {"status": "held", "total": 1, "summary": "The"}, "owner": "stores"}
    reply |= {"newElements": {"tags": ["new"]}, "reasoning": "Tidied up."}
    current = {**ORDER, "status": "open"}
    fresh, late = (fx.hand_back(handoff, reply, current=now).unwrap() for now in (None, current))
    handler = fx.Handler(
        decide=lambda decision: fx.Answer([0.25], model="scripted", usage={"tokens": 7}, cost=0.5),
        clock=lambda: datetime.fromisoformat(AT),
    )
    review, recording = fx.run(fx.recorded(fx.review(late, reasoning="As asked.")), handler).unwrap()
    decisions = []
    unanswered = fx.run(fx.review(late), fx.Handler(decide=decisions.append, clock=handler.clock)).unwrap()
    fresh_review = fx.run(fx.review(fresh), handler).unwrap()
    settled = fx.settle(late, review).unwrap()
    ledger = fx.record(fx.start_ledger(current, at=AT).unwrap(), settled, at=AT).unwrap()
    table = fx.access_table(ORDER, [CLERK], depth=1).unwrap()
    records = {
        "policy": handoff.policy,
        "scoped_policy": fx.Policy.from_json(scenarios.SCOPED).unwrap(),
        "handoff": handoff,
        "fresh_outcome": fresh,
        "fresh_review": fresh_review,
        "late_outcome": late,
        "late_review": review,
        "unanswered_review": unanswered,
        "settled_outcome": settled,
        "ledger": ledger,
        "entry": ledger.entries[1],
        "head": ledger.head,
        "change": fx.blame(ledger, "owner").unwrap(),
        "problem": fx.hand_back(handoff, reply, strict=True).failure(),
        "request": fx.ChangeRequest.from_json(reply).unwrap(),
        "edit": late.edits[0],
        "move": fx.diff([{"id": 1}, {"id": 2}], [{"id": 2}, {"id": 1}]).unwrap()[0],
        "applied": late.applied,
        "blocked": late.blocked[0],
        "conflict": late.conflicts[0],
        "note": late.notes[0],
        "finding": late.findings[0],
        "withheld": settled.withheld[0],
        "verdict": review.verdicts[0],
        "question": review.questions[0],
        "decision": decisions[0],
        "decision_result": review.decision,
        "likelihood": review.decision.likelihoods[0],
        "feedback": fx.process_feedback(review),
        "thresholds": fx.Thresholds(long_text=500),
        "explanation": fx.explain(CLERK, "card").unwrap(),
        "policy_issue": fx.check_policies(ORDER, [{"read": ["nothing"]}]).unwrap()[0],
        "widening": fx.widening(scenarios.ALL, CLERK).unwrap()[0],
        "access_table": table,
        "access_row": table.rows[0],
        "access": table.rows[0].access[0],
    }
    return records, recording


def public_names():
    """Every public function and class that pickles by reference, by its module and its name."""
    names = {}
    for module in (importlib.import_module(f"payload_fx{suffix}") for suffix in MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            if hasattr(value, "__qualname__") and value.__module__.startswith("payload_fx"):
                names[module.__name__, name] = value
    return names


class PortablePickler(pickle.Pickler):
    """A `LedgerFile` holds its absolute path. This keeps only the file's name, so that it opens anywhere."""

    def reducer_override(self, value):
        return (Path, (value.name,)) if isinstance(value, Path) else NotImplemented


def used_ledger_file():
    from payload_fx.store import LedgerFile

    with tempfile.TemporaryDirectory() as folder:
        file = LedgerFile(shutil.copy(FIXTURES / "ledgers/signed.jsonl", folder), key=KEY)
        file.payload().unwrap()
        return file, next(file.replay()).unwrap()


def write_pickles(records):
    from payload_fx import deciders, testing

    wide = fx.freeze({f"k{n}": n for n in range(40)}).unwrap().set("k7", 12.0)
    long = fx.freeze(list(range(300))).unwrap().append(2**70)
    names, clock = public_names(), testing.FakeClock()
    pickles = {
        "policy": records["policy"],
        "handoff": records["handoff"],
        "outcome": records["settled_outcome"],
        "review": (records["late_outcome"], records["late_review"]),
        "ledger": records["ledger"],
        "problem": records["problem"],
        "results": (Failure(records["problem"]), Success(records["handoff"])),
        "limits": fx.Limits(depth=3),
        "values": (wide, long, fx.freeze(json.loads(scenarios.NUMBERS)).unwrap(), fx.ABSENT),
        "handler": fx.Handler(),
        "effects": (fx.Now(), fx.Answer([0.25], model="scripted"), fx.Handler(decide=deciders.by_keywords)),
        "records": records,
        "ledger_file": used_ledger_file(),
        "evolvers": (fx.JsonMap().evolver().set("a", 1), fx.JsonList().evolver().append(1)),
        "methods": (fx.Policy.from_json, fx.Outcome.from_json, fx.Ledger.from_json, fx.Problem.to_json),
        "intent_broken": testing.IntentBroken("the card was seen", "card", ORDER),
        "names": {key: value for key, value in names.items() if key[0].count(".") < 2},
        "langgraph": {key: value for key, value in names.items() if key[0].endswith("langgraph")},
        "pydantic_ai": {key: value for key, value in names.items() if key[0].endswith("pydantic_ai")},
        "doubles": (clock, testing.ScriptedDecider([0.25], clock=clock), testing.StallingDecider(clock)),
    }
    for name, value in pickles.items():
        PortablePickler(buffer := io.BytesIO(), protocol=4).dump(value)
        write(f"pickles/{name}.pickle", buffer.getvalue())


def write_checkpoint():
    from payload_fx.integrations.langgraph import pack

    connection = sqlite3.connect(":memory:", check_same_thread=False)
    start = {"payload": pack(frameworks.PAYLOAD)}
    state = frameworks.graph(connection).invoke(start, frameworks.THREAD, durability="exit")
    write("langgraph/checkpoint.sql", "\n".join(connection.iterdump()) + "\n")
    write_json("langgraph/interrupt.json", state["__interrupt__"][0].value)


def write_history():
    from payload_fx.integrations.pydantic_ai import SharedPayload

    shared = SharedPayload(frameworks.PAYLOAD, decider="person")
    paused = frameworks.agent(
        shared,
        ("read_payload", {}, "read"),
        ("change_payload", frameworks.reply("opened"), "plain"),
        ("change_payload", frameworks.reply("written", "The"), "flagged"),
    ).run_sync("Add a note.")
    write("pydantic_ai/messages.json", paused.all_messages_json() + b"\n")
    write_json("pydantic_ai/ledger.json", shared.ledger.to_json())


if __name__ == "__main__":
    if Path(fx.__file__).resolve().parents[1] == Path(__file__).resolve().parents[2]:
        raise SystemExit("put release 93e2af8 on PYTHONPATH: this is the checkout's own package")
    os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", OTEL_SDK_DISABLED="true")
    samples, recording = make_records()
    write_ledgers()
    write_json(
        "records.json", {name: [type(each).__name__, each.to_json()] for name, each in samples.items()}
    )
    write("recording.json", json.dumps(recording) + "\n")
    write_pickles(samples)
    write_checkpoint()
    write_history()
