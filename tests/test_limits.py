"""Past each limit of a reply or a policy the refusal is quick, and just inside it everything works."""

import json
import pickle
import subprocess
import sys
import textwrap
from datetime import UTC, datetime

import pytest

import payload_fx as fx

PRELUDE = """
import json, resource
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import payload_fx as fx

def nest(depth, leaf):
    for _ in range(depth):
        leaf = {"a": leaf}
    return leaf

def encoded(value, times):
    for _ in range(times):
        value = json.dumps(value)
    return value

def doubled(times):
    value = [0]
    for _ in range(times):
        value = [value, value]
    return value

def request(payload, reply):
    return fx.apply_agent_change_request(payload, reply)

def update(payload, key, value=1):
    return request(payload, {"updateElements": {key: value}})
"""

REFUSALS = {
    "brackets in a reply": ("request({}, '[' * 10**6)", "too_deep"),
    "brackets in a bucket": ("request({}, {'newElements': '[' * 10**6})", "too_deep"),
    "digits in a reply": ("request({}, '{\"newElements\": {\"a\": ' + '9' * 10**6 + '}}')", "too_large"),
    "a reply that nests too deep": ("update(nest(100, {}), 'a' + '.a' * 99, nest(29, 1))", "too_deep"),
    "a path of a million keys": ("update({}, 'a' + '.a' * 10**6)", "too_deep"),
    "encoded over and over": ("request({}, encoded({}, 18))", "bad_reply"),
    "shared references in a reply": ("update({}, 'a', doubled(100))", "too_large"),
    "shared references in a payload": ("request(doubled(100), {})", "too_large"),
    "shared references in a schema": ("fx.hand_off({}, {'schema': {'enum': doubled(100)}})", "bad_policy"),
    "too many segments": ("fx.extract_downstream_payload({}, ['**.' * 10**6 + 'a'])", "too_deep"),
    "too many patterns": ("fx.extract_downstream_payload({}, ['a'] * 10_001)", "too_large"),
    "too long a scope": ("fx.reverse_payload_scope(1, '/a' * 10**6)", "too_deep"),
}
QUICK = {
    "a huge index": "update({'l': [1]}, 'l[' + '9' * 10**6 + ']')",
    "many **": "fx.extract_downstream_payload(nest(127, 1), ['**.a.' * 63 + '**.b'])",
    "an exponential automaton": "fx.extract_downstream_payload(nest(127, 1), ['**.a' + '.*' * 100 + '.b'])",
    **{
        f"10 MB of {unit!r}": f"update({{'t': 'x' * 200}}, 't', {unit!r} * (10**7 // {len(unit)}))"
        for unit in ("[", "... rest ", "[the existing ", " ", "todo:", "# the rest a")
    },
    **{
        f"a 10 MB key of {unit!r}": f"update({{}}, 'a[' + {unit!r} * 10**7)"
        for unit in (" ", "a", '"', "=", "1")
    },
}


def run_capped(expressions, show):
    script = PRELUDE + "".join(f"print(({expression}).{show})\n" for expression in expressions)
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout, done.stderr[-2000:])
    return done.stdout.split()


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_refusals_stay_under_a_cap_on_memory_and_processor_time():
    codes = run_capped((expression for expression, _ in REFUSALS.values()), "failure().code")
    assert dict(zip(REFUSALS, codes, strict=True)) == {name: code for name, (_, code) in REFUSALS.items()}


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_awkward_input_within_the_limits_stays_under_the_cap():
    kinds = run_capped(QUICK.values(), "__class__.__name__")
    assert dict(zip(QUICK, kinds, strict=True)) == dict.fromkeys(QUICK, "Success")


def nest(depth, leaf, wrap):
    for _ in range(depth):
        leaf = wrap(leaf)
    return leaf


@pytest.mark.parametrize("wrap", [lambda x: {"a": x}, lambda x: [x]], ids=["objects", "lists"])
@pytest.mark.parametrize("form", ["request", "whole", "partial"])
@pytest.mark.parametrize("is_new", [False, True])
def test_everything_works_at_the_greatest_depth(wrap, form, is_new):
    wide = 10**3999
    wanted = {"p": nest(127, wide, wrap)}
    payload = {} if is_new else {"p": nest(127, 1, wrap)}
    policy = {"read": ["*", "!**.s"], "write": ["*", "!**.s"]}
    handoff = pickle.loads(pickle.dumps(fx.hand_off(payload, policy).unwrap()))
    handoff = fx.Handoff.from_json(json.loads(json.dumps(handoff.to_json()))).unwrap()
    reply = {"updateElements": wanted} if form == "request" else wanted
    outcome = fx.hand_back(handoff, reply, form=form, current=payload).unwrap()
    assert fx.thaw(outcome.payload) == wanted
    assert pickle.loads(pickle.dumps(outcome)) == fx.Outcome.from_json(outcome.to_json()).unwrap() == outcome
    assert hash(outcome) == hash(fx.Outcome.from_json(outcome.to_json()).unwrap())
    assert str(wide) in repr(outcome.payload)
    assert fx.patch(outcome.payload, fx.invert(outcome.edits)).unwrap() == payload
    assert fx.diff(payload, wanted).unwrap() == outcome.edits
    now = datetime(2030, 1, 1, tzinfo=UTC)
    ledger = fx.start_ledger(payload, at=now).bind(fx.step(fx.record, outcome, at=now)).unwrap()
    assert fx.verify(ledger, rejudge=True).unwrap()


def test_each_limit_is_settable():
    tight = fx.Limits(depth=2, patterns=1, segments=1)
    assert fx.hand_off({}, {"read": ["a", "b"]}, limits=tight).failure().code == "too_large"
    assert fx.hand_off({}, {"read": ["a.b"]}, limits=tight).failure().code == "too_deep"
    handoff = fx.hand_off({}, {"write": ["*"]}, limits=tight).unwrap()
    handoff = fx.Handoff.from_json(handoff.to_json()).unwrap()
    assert fx.hand_back(handoff, {"newElements": {"a": {"b": 1}}}).unwrap().applied.additions == 1
    assert fx.hand_back(handoff, {"newElements": {"a": {"b": {}}}}).failure().code == "too_deep"
