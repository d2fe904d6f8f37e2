"""Chaining the operations: in a pipeline, over several replies, and across processes."""

import json
import pickle
import subprocess
import sys

import toolz
from returns.pipeline import flow
from returns.pointfree import bind

import payload_fx as fx
from tests.replying import PAYLOAD, POLICY, exchange


def test_steps_compose_in_each_kind_of_pipeline():
    text, reply = json.dumps(PAYLOAD), {"newElements": {"log": ["paid"]}}
    steps = fx.loads, bind(fx.step(fx.hand_off, POLICY)), bind(fx.step(fx.hand_back, reply))
    assert flow(text, *steps) == toolz.pipe(text, *steps) == exchange(reply)
    assert exchange(reply).unwrap().payload["log"] == ["opened", "paid"]


def test_a_reply_comes_back_in_another_process(tmp_path):
    handoff = fx.hand_off(PAYLOAD, fx.Policy(**POLICY, keys={"log": "n"})).unwrap()
    (tmp_path / "handoff").write_bytes(pickle.dumps(handoff))
    script = (
        "import pickle, payload_fx as fx; handoff = pickle.load(open('handoff', 'rb'));"
        "print(fx.dumps(fx.hand_back(handoff, {'newElements': {'log': 'paid'}}).unwrap().payload['log']))"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert printed.stdout == '["opened","paid"]\n'
    assert fx.Handoff.from_json(json.loads(json.dumps(handoff.to_json()))).unwrap() == handoff


def test_replies_fold_in_the_order_given():
    handoff = fx.hand_off(PAYLOAD, POLICY).unwrap()
    first = handoff, {"updateElements": {"order": {"note": "1"}}, "newElements": {"log": ["1"]}}
    second = handoff, {"order": {"note": "2"}, "log": ["opened", "2"]}, "partial"
    one, two = fx.hand_back_all(PAYLOAD, [first, second]).unwrap()
    assert two.before is one.payload
    assert (two.payload["order"]["note"], two.payload["log"]) == ("1", ["opened", "1", "2"])
    assert [conflict.path for conflict in two.conflicts] == ["order.note"]
    assert (
        fx.hand_back_all(PAYLOAD, [first, second], on_conflict="fail").failure().message.startswith("reply 2")
    )
    assert fx.hand_back_all(PAYLOAD, [handoff]).failure().code == "bad_option"
    assert fx.hand_back_all(PAYLOAD, None).failure().code == "bad_option"
    assert fx.hand_back(fx.hand_off(PAYLOAD, POLICY), {}).failure().code == "bad_option"
