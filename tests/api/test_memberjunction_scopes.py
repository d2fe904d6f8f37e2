"""MemberJunction's scopes, and change requests that are moved out of one."""

from returns.result import Failure

import payload_fx as fx
from tests.replying import PAYLOAD


def test_a_long_number_in_a_memberjunction_scope_stays_a_key():
    key = "1234567890" * 2
    policy = fx.Policy.from_memberjunction({"PayloadScope": "/" + key}, role="self").unwrap()
    assert fx.hand_off({key: {"a": 1}}, policy).unwrap().view == {"a": 1}


def test_a_missing_scope_names_its_first_missing_segment():
    assert fx.apply_payload_scope(PAYLOAD, "/order/x/y").failure().path == "order.x"


def test_a_transformed_request_keeps_its_strays_and_can_be_applied():
    request = {"x": 1, "removeElements": {"l[0]": "__DELETE__"}, "reasoning": "r"}
    transformed = fx.transform_change_request_paths(request, "/a/0").unwrap()
    assert transformed.to_json() == {
        "removeElements": {"a.0.l[0]": "__DELETE__"},
        "updateElements": {"a.0.x": 1},
        "reasoning": "r",
    }
    assert [note.code for note in transformed.notes] == ["stray_key"]
    outcome = fx.apply_agent_change_request({"a": [{"l": [1], "x": 0}]}, transformed).unwrap()
    assert (outcome.payload, outcome.reasoning) == ({"a": [{"l": [], "x": 1}]}, "r")
    assert isinstance(fx.transform_change_request_paths({"newElements": {"b": 1, '["b"]': 2}}, "/a"), Failure)


def test_a_scoped_update_by_digits_still_follows_identity_once_transformed():
    payload = {"l": [{"id": 1, "v": 1}, {"id": 2, "v": 2}]}
    request = fx.transform_change_request_paths({"updateElements": {"0": {"id": 2, "v": 9}}}, "/l").unwrap()
    outcome = fx.apply_agent_change_request(payload, request).unwrap()
    assert fx.thaw(outcome.payload) == {"l": [{"id": 1, "v": 1}, {"id": 2, "v": 9}]}
