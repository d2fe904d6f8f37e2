"""What holds of a final payload, however it was reached: fresh, late, or after a review."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply, result_of

TEXT = "A paragraph that matters. " * 20


def rejected(outcome):
    return fx.settle(outcome, fx.review_from_answers(outcome, [False] * len(outcome.findings)).unwrap())


def move(source, target):
    return [{"op": "move", "from": source, "path": target}]


def test_a_late_move_keeps_its_value_when_the_arrival_is_blocked():
    handed = {"draft": "only copy", "l": [{"id": 1}, {"id": 2}]}
    current = {**handed, "l": [{"id": 0}, *handed["l"]]}
    policy = {"read": ["*"], "write": ["draft", "l[1]"]}
    result = reply("json-patch", handed, move("/draft", "/l/1/text"), policy, current=current)
    assert result_of(result) == current
    assert [(b.agent_path, b.reason) for b in result.unwrap().blocked] == [
        ("l[1].text", "not_granted"),
        ("draft", "move_incomplete"),
    ]


def test_a_late_move_keeps_its_value_when_the_arrival_is_in_conflict():
    handed, current = {"a": 1, "b": 2}, {"a": 1, "b": 3}
    assert result_of(reply("json-patch", handed, move("/a", "/b"), current=current)) == current
    forced = reply("json-patch", handed, move("/a", "/b"), current=current, on_conflict="overwrite")
    assert result_of(forced) == {"b": 1} and forced.unwrap().complete


@pytest.mark.parametrize(
    "stored", [lambda outcome: outcome, lambda o: fx.Outcome.from_json(o.to_json()).unwrap()]
)
def test_a_late_move_keeps_its_value_when_the_arrival_is_withheld(stored):
    handed = {"note": "short", "l": [{"id": 1}, {"id": 2, "text": TEXT}]}
    current = {**handed, "l": [{"id": 0}, *handed["l"]]}
    settled = rejected(
        stored(reply("json-patch", handed, move("/note", "/l/1/text"), current=current).unwrap())
    )
    assert result_of(settled) == current
    assert {(w.agent_path, w.follows) for w in settled.unwrap().withheld} == {
        ("l[1].text", False),
        ("note", True),
    }


@pytest.mark.parametrize(
    "stored", [lambda outcome: outcome, lambda o: fx.Outcome.from_json(o.to_json()).unwrap()]
)
def test_a_review_withholds_all_of_an_atomic_reply(stored):
    payload = {"text": TEXT, "n": 0}
    assert (
        result_of(rejected(stored(reply("partial", payload, {"text": "x", "n": 1}, atomic=True).unwrap())))
        == payload
    )
    assert result_of(rejected(stored(reply("partial", payload, {"text": "x", "n": 1}).unwrap())))["n"] == 1


@pytest.mark.parametrize(
    ("path", "options", "code"),
    [
        ("l[7].c", {}, "skipped"),
        ("locked", {}, "blocked"),
        ("k", {"current": {"l": [], "n": 0, "k": 5}}, "conflict"),
    ],
)
def test_an_atomic_reply_fails_if_any_part_would_not_land(path, options, code):
    payload, policy = {"l": [], "n": 0, "k": 0}, {"read": ["*"], "write": ["*", "!locked"]}
    sent = operations(("set", path, 1), ("set", "n", 1))
    problem = reply("operations", payload, sent, policy, atomic=True, **options).failure()
    assert problem.code == code and [detail.path for detail in problem.details] == [path.partition("[")[0]]
    outcome = reply("operations", payload, sent, policy, **options).unwrap()
    assert outcome.payload["n"] == 1 and not outcome.complete


def test_an_empty_request_is_complete():
    assert reply("request", {"a": 1}, {}, atomic=True).unwrap().complete


def test_what_stays_after_a_review_keeps_to_the_limits():
    handoff = fx.hand_off({"a": TEXT, "b": ""}, EVERYTHING, limits=fx.Limits(size=900)).unwrap()
    outcome = fx.hand_back(handoff, {"a": "x", "b": "y" * 500}, form="whole").unwrap()
    assert rejected(outcome).failure().code == "too_large"


def test_a_withheld_edit_has_overwritten_nothing_and_others_still_have():
    handed = {"l": [{"id": 1, "t": "a"}, {"id": 2, "t": TEXT}]}
    current = {"l": [{"id": 1, "t": "theirs"}, {"id": 2, "t": TEXT + "!"}]}
    sent = operations(("set", "l[0].t", "n/a"), ("set", "l[1].t", "n/a"))
    settled = rejected(reply("operations", handed, sent, current=current, on_conflict="overwrite").unwrap())
    assert [(c.path, c.overwritten) for c in settled.unwrap().conflicts] == [
        ("l[0].t", True),
        ("l[1].t", False),
    ]


@pytest.mark.parametrize(
    ("form", "sent"),
    [
        ("operations", operations(("set", "ok", False), ("set", "n", 0))),
        ("json-patch", [{"op": "replace", "path": "/ok", "value": False}]),
        ("request", {"updateElements": {"ok": False}}),
        ("merge-patch", {"ok": False}),
    ],
)
def test_a_set_that_someone_else_has_contradicted_is_a_conflict(form, sent):
    handed, current = {"ok": False, "n": 0}, {"ok": True, "n": 0}
    result = reply(form, handed, sent, current=current)
    assert result_of(result) == current and [c.path for c in result.unwrap().conflicts] == ["ok"]
    assert result_of(reply(form, handed, sent, current=current, on_conflict="overwrite")) == handed


def test_old_data_that_is_sent_back_is_no_conflict():
    result = reply("whole", {"ok": False, "n": 0}, {"ok": False, "n": 1}, current={"ok": True, "n": 0})
    assert result_of(result) == {"ok": True, "n": 1} and result.unwrap().complete


def test_a_test_guards_against_the_current_payload_as_far_as_it_is_shown():
    item, policy = {"id": 1, "v": 1, "cost": 1}, {"read": ["*", "!**.cost"], "write": ["ok"]}
    patch = [
        {"op": "test", "path": "/l/0", "value": {"id": 1, "v": 1}},
        {"op": "add", "path": "/ok", "value": 1},
    ]

    def late(*items):
        return reply("json-patch", {"l": [item]}, patch, policy, current={"l": items})

    assert late({"id": 0}, {**item, "cost": 2}).unwrap().payload["ok"] == 1
    for failed in late({**item, "v": 2}), late():
        assert (failed.failure().code, failed.failure().path) == ("stale_test", "l[0]")


def test_the_receipt_does_not_call_applied_what_was_blocked():
    sent = {"updateElements": {"car.hue": "red", "z": 2}, "top": 1}
    receipt = reply("request", {"z": 1}, sent, {"read": ["*"], "write": ["z"]}).unwrap().receipt
    assert "Blocked" in receipt and "Applied" not in receipt


def test_the_receipt_is_bounded():
    sent = {"k" * 50_000: dict.fromkeys(map(str, range(500)), 1)}
    payload = {"k" * 50_000: dict.fromkeys(map(str, range(500)), 0)}
    assert len(reply("whole", payload, sent, {"read": ["*"]}).unwrap().receipt) < 30_000


def test_a_report_shows_appended_items_at_their_own_indices():
    outcome = reply("request", {"l": [0]}, {"newElements": {"l": [1, 2]}}).unwrap()
    assert [line.strip() for line in fx.render(outcome).splitlines()[2:]] == ["+ l[1]", "+ l[2]"]
