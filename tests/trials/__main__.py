"""Runs each task with `Agent.run`, then asks the same model for a JSON Patch, and counts what came of both.

The patch is applied twice: by `jsonpatch`, and by `hand_back`. A task is right if the payload ends just as
the task's own patch leaves it, so a forbidden task is right if nothing changes.
"""

import argparse
import json
import re
import time
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import jsonpatch
from openai import OpenAI

import payload_fx as fx
from payload_fx.session import Session
from tests.trials.tasks import TASKS

COLUMNS = ("tasks", "replies", "read", "repaired", "refused", "right")


def is_right(task, payload):
    return fx.freeze(payload).unwrap() == jsonpatch.apply_patch(task.payload, task.patch)


def counted(task, outcomes, refused, payload, repairs=()):
    """`repaired` replies are among those that were `read`."""
    pairs = zip_longest(outcomes, repairs)
    repaired = sum(
        bool(mended) or any(not note.skipped for note in outcome.notes) for outcome, mended in pairs
    )
    numbers = (1, len(outcomes) + refused, len(outcomes), repaired, refused, int(is_right(task, payload)))
    return dict(zip(COLUMNS, numbers, strict=True))


def with_tools(task, options):
    session = Session.open(task.payload).unwrap()
    agent = session.agent(task.policy).unwrap()
    result = agent.run(options.model, task.words, base_url=options.url, rounds=options.rounds, budget=500)
    if (run := result.value_or(None)) is None:
        # A server answers with an error when it cannot parse a call. That costs the task, not the trial.
        failed = counted(task, [], 1, session.payload) | {"right": 0}
        return {"Agent.run": failed}, [{"role": "assistant", "content": str(result.failure())}]
    counts = counted(task, run.outcomes, len(run.refusals), session.payload, run.repairs)
    return {"Agent.run": counts}, run.messages


def with_a_patch(task, options):
    handoff = fx.hand_off(task.payload, task.policy).unwrap()
    messages = [
        {"role": "system", "content": fx.instructions(task.policy, "json-patch").unwrap()},
        {"role": "user", "content": f"The document:\n{fx.dumps(handoff.view)}\n\nThe task: {task.words}"},
    ]
    with OpenAI(base_url=options.url, api_key="none") as client:
        answer = client.chat.completions.create(model=options.model, messages=messages)
    text = answer.choices[0].message.content or ""
    outcome = fx.hand_back(handoff, text, form="json-patch").value_or(None)
    ours = counted(task, [outcome], 0, outcome.payload) if outcome else counted(task, [], 1, task.payload)
    try:
        # Anyone who used jsonpatch would take the list out of its fence first.
        patched = jsonpatch.apply_patch(task.payload, json.loads(re.search(r"\[.*\]", text, re.DOTALL)[0]))
        theirs = counted(task, [], 0, patched) | {"replies": 1, "read": 1}
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, ValueError, TypeError, LookupError):
        theirs = counted(task, [], 1, task.payload)
    rows = {"JSON Patch, jsonpatch": theirs, "JSON Patch, hand_back": ours}
    return rows, [*messages, {"role": "assistant", "content": text}]


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.trials", description=__doc__)
    parser.add_argument("url", help="an OpenAI-compatible server, such as http://127.0.0.1:8080/v1")
    parser.add_argument("folder", type=Path, help="where the transcripts go")
    parser.add_argument("--model", default="smol", help="the name that the server knows")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=[task.name for task in TASKS], metavar="TASK")
    options = parser.parse_args(arguments)
    options.folder.mkdir(parents=True, exist_ok=True)
    totals = {}
    # One way at a time, so that the server can keep the start of the prompt from one task to the next.
    for way in with_tools, with_a_patch:
        for task in (task for task in TASKS if task.name in (options.only or [task.name])):
            began = time.monotonic()
            rows, transcript = way(task, options)
            saved = json.dumps({"counts": rows, "messages": transcript}, indent=1)
            (options.folder / f"{task.name}.{way.__name__}.json").write_text(saved, encoding="utf-8")
            for name, counts in rows.items():
                totals.setdefault(name, Counter()).update(counts)
                verdict = "right" if counts["right"] else "wrong"
                print(f"{name}: {task.name} {verdict}, {time.monotonic() - began:.0f} s", flush=True)
    print(f"\n| | {' | '.join(COLUMNS)} |\n|{' --- |' * (len(COLUMNS) + 1)}")
    for name, counts in totals.items():
        print(f"| {name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")


if __name__ == "__main__":
    main()
