"""A right guess at a masked value gets the answer of a wrong one, and a mask never replaces the value."""

import pytest

import payload_fx as fx

MASKED = {"agent": "ann", "read": ["*"], "write": ["*"], "mask": {"**.pin": "all"}}
FIXED = MASKED | {"rules": [{"at": "**.pin"}]}


def take(payload, policy, reply, form="partial", **options):
    return fx.hand_back(fx.hand_off(payload, policy).unwrap(), reply, form=form, **options).unwrap()


def test_a_guess_beside_a_mask_that_is_sent_elsewhere():
    right, wrong = (take({"pin": "12"}, MASKED, {"pin": pin, "note": "***"}) for pin in ("12", "99"))
    assert right.receipt == wrong.receipt
    assert {entry.reason for entry in right.blocked} == {"holds_mask"}


@pytest.mark.parametrize("on_conflict", ["keep", "overwrite"])
def test_a_late_guess_at_the_old_value_or_the_new_one(on_conflict):
    late = {"current": {"pin": "34"}, "on_conflict": on_conflict}
    assert len({take({"pin": "12"}, FIXED, {"pin": pin}, **late).receipt for pin in ("12", "34", "99")}) == 1


def test_a_late_guess_in_an_item_that_was_frozen_meanwhile():
    policy = MASKED | {"write": ["cards[open=true]"]}
    handed, current = ({"cards": {"a": {"open": is_open, "pin": "12"}}} for is_open in (True, False))
    right, wrong = (take(handed, policy, {"cards": {"a": {"pin": p}}}, current=current) for p in ("12", "99"))
    assert right.receipt == wrong.receipt
    assert [entry.reason for entry in right.blocked] == ["not_granted"]


@pytest.mark.parametrize("otherwise", ["block", "ask"])
def test_the_order_of_a_receipt_does_not_tell(otherwise):
    policy = MASKED | {"rules": [{"at": "*", "else": otherwise}]}
    right, wrong = (take({"pin": "12", "z": 0}, policy, {"pin": pin, "z": 1}) for pin in ("12", "99"))
    assert right.receipt == wrong.receipt
    assert len(right.blocked + right.pending) == 2


def test_a_guess_is_no_change_to_a_place_that_is_missing_beneath_it():
    policy = MASKED | {"rules": [{"at": "*.amount", "min": 1}]}
    assert take({"pin": "12"}, policy, {"pin": "12"}).complete


def test_a_guess_in_an_item_that_is_deleted_and_added_again():
    policy = MASKED | {"rules": [{"at": "cards[*].pin", "one_of": [None]}]}

    def again(pin):
        steps = [
            {"op": "delete", "path": "cards[0]", "value_json": "null"},
            {"op": "append", "path": "cards", "value_json": fx.dumps({"id": 1, "pin": pin})},
        ]
        return take({"cards": [{"id": 1, "pin": "12"}]}, policy, {"operations": steps}, "operations")

    assert again("12").receipt == again("99").receipt
    assert {entry.reason for entry in again("12").blocked} == {"breaks_rule"}


def test_text_written_on_after_a_mask_does_not_replace_the_value():
    payload, policy = {"pin": "12345678"}, MASKED | {"mask": {"pin": {"last": 4}}}
    outcome = take(payload, policy, {"pin": "***5678 (checked)"})
    assert (fx.thaw(outcome.payload), outcome.blocked[0].reason) == (payload, "holds_mask")
