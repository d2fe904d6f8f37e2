"""What `render` and `repr` show in the host's log."""

import payload_fx as fx
from tests.replying import OPEN, PAYLOAD, POLICY, exchange


def test_records_print_no_values():
    reply = {"updateElements": {"order": {"card": "5500", "total": 7777}}, "reasoning": "5500"}
    handoff = fx.hand_off(PAYLOAD, POLICY).unwrap()
    outcome = fx.hand_back(handoff, reply).unwrap()
    printed = repr(handoff) + repr(outcome) + fx.render(outcome) + repr(fx.ChangeRequest.from_json(reply))
    assert not any(value in printed for value in ("4111", "5500", "7777"))
    assert '"4111" -> "5500"' in fx.render(outcome, verbose=True)


def test_a_report_shows_where_two_long_texts_part():
    outcome = exchange({"t": "x" * 200 + "new"}, OPEN, {"t": "x" * 200 + "old"}, form="whole").unwrap()
    assert 'xold" (203 characters) -> ...xxxxxxxxxxxxnew"' in fx.render(outcome, verbose=True)


def test_keys_and_values_stay_text_in_a_report():
    reply = {"newElements": {"a\x1b[2J\nBlocked:": "\x1b[31m\u202e\x9b"}}
    outcome = exchange(reply, {**OPEN, "agent": "\x1b]0;x\x07"}, {"a.b": 1}).unwrap()
    assert all(line.isprintable() for line in fx.render(outcome, verbose=True).split("\n"))
    assert "\nBlocked:" not in outcome.receipt


def test_a_move_that_could_not_arrive_is_reported():
    handoff = fx.hand_off({"a": 1}, {"read": ["*"], "write": ["a"]}).unwrap()
    outcome = fx.hand_back(handoff, [{"op": "move", "from": "/a", "path": "/b"}], form="json-patch").unwrap()
    assert "x a  delete: it could not be written where it was moved to" in fx.render(outcome)
