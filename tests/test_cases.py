"""The worked examples of the rules, one JSON object a line."""

import copy
import json
from pathlib import Path

import pytest
from returns.result import Failure

import payload_fx as fx

CASES = [
    pytest.param(case, id=f"{file.stem}-{case['id']}")
    for file in sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
    for case in map(json.loads, file.read_text(encoding="utf-8").splitlines())
]


def call(case):
    args, options = case["args"], case.get("options", {})
    if case["call"] == "hand_back":
        payload, policy, reply = args
        return fx.hand_off(payload, policy).bind(fx.step(fx.hand_back, reply, **options))
    return getattr(fx, case["call"])(*args, **options)


def canonical(data):
    """Tells true from 1, as Python's own equality does not."""
    return json.dumps(data, sort_keys=True)


def is_under(path, place):
    return place in ("", path) or path.startswith((place + ".", place + "["))


def plain_value(value):
    if isinstance(value, fx.Handoff):
        return fx.thaw(value.view)
    return value.to_json() if isinstance(value, fx.ChangeRequest) else fx.thaw(value)


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    untouched, expect = copy.deepcopy(case), case["expect"]
    result = call(case)
    assert case == untouched
    assert isinstance(result, Failure) == expect.get("fails", False), result
    if "fails" in expect:
        return
    if "value" in expect:
        assert canonical(plain_value(result.unwrap())) == canonical(expect["value"])
        return
    outcome = result.unwrap().to_json()
    assert fx.Outcome.from_json(json.loads(json.dumps(outcome))) == result
    if "payload" in expect:
        assert canonical(outcome["payload"]) == canonical(expect["payload"])
    for name in {"blocked", "conflicts", "pending"} & expect.keys():
        paths = [entry["path"] for entry in outcome.get(name, ())]
        assert all(any(is_under(path, place) for path in paths) for place in expect[name]), paths
        assert all(any(is_under(path, place) for place in expect[name]) for path in paths), paths
    if "applied" in expect:
        assert list(outcome["applied"].values()) == expect["applied"]
    if "noted" in expect:
        assert bool(outcome["notes"]) == expect["noted"], outcome["notes"]
    if "flagged" in expect:
        assert [[f["kind"], f["path"], f["severity"]] for f in outcome["findings"]] == expect["flagged"]
    for text in expect.get("receipt_lacks", ()):
        assert text not in outcome["receipt"]
