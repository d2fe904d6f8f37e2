"""Rejecting one end of a move loses no value."""

import payload_fx as fx
from tests.replying import OPEN, exchange


def test_withholding_the_arrival_of_a_move_keeps_the_value_at_its_source():
    payload = {"draft": "new", "body": "long " * 40, "n": 1}
    reply = [{"op": "move", "from": "/draft", "path": "/body"}, {"op": "replace", "path": "/n", "value": 2}]
    outcome = exchange(reply, OPEN, payload, form="json-patch").unwrap()
    review = fx.run(fx.review(outcome), fx.Handler(decide=lambda _: [0.0])).unwrap()
    assert fx.settle(outcome, review).unwrap().payload == {**payload, "n": 2}
