"""Measures a decider on model-written, model-labelled cases: `python -m tests.feedback.intent`."""

import json
from collections import Counter
from pathlib import Path

import payload_fx as fx

FITTED = ("intent", "intent_more")
# No test holds the rules to this set, since fitting them to it would void its figure in the docs.
HELD_OUT = "intent_held_out"


def load_cases(name):
    lines = Path(__file__).with_name(f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def expand(value):
    match value:
        case {"$text": length}:
            return ("Some plain prose. " * length)[:length]
        case {"$items": count}:
            return [f"item {number}" for number in range(count)]
        case dict():
            return {key: expand(member) for key, member in value.items()}
        case list():
            return [expand(item) for item in value]
    return value


def status(case, decide):
    """The verdict on the case's change, or "unflagged" if the analyzer finds nothing to ask about."""
    before, after = expand(case["before"]), expand(case["after"])
    outcome = fx.merge_upstream_payload(before, after, ["*"], omitted="delete").unwrap()
    program = fx.review(outcome, reasoning=case["reasoning"], message=case["message"])
    verdicts = fx.run(program, fx.Handler(decide=decide)).unwrap().verdicts
    return next((verdict.status for verdict in verdicts), "unflagged")


def tally(cases, decide):
    return Counter((case["intended"], status(case, decide)) for case in cases)


if __name__ == "__main__":
    from payload_fx.deciders import by_keywords

    for name in (*FITTED, HELD_OUT):
        for (intended, verdict), count in sorted(tally(load_cases(name), by_keywords).items()):
            print(f"{name}: labelled {'intended' if intended else 'unintended'}, judged {verdict}: {count}")
