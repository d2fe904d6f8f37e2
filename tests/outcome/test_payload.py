"""An outcome's payload shares what was not touched, and keeps the order of keys."""

import payload_fx as fx
from tests.replying import OPEN, PAYLOAD, exchange


def test_the_result_shares_what_was_not_touched():
    payload = fx.freeze(PAYLOAD).unwrap()
    outcome = exchange({"updateElements": {"order": {"note": "x"}}}, payload=payload).unwrap()
    assert outcome.payload["big"] is payload["big"]
    assert outcome.before is payload


def test_keys_keep_their_order_and_new_ones_go_last():
    outcome = exchange({"c": 0, "z": 1, "a": 2, "b": 1}, OPEN, {"b": 1, "a": 1}, form="whole").unwrap()
    assert list(outcome.payload) == ["b", "a", "c", "z"]
