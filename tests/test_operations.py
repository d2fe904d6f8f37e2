"""What the worked cases cannot say: records, pipelines, sharing, and the words of receipts and failures."""

import json
import pickle
import subprocess
import sys

import pytest
import toolz
from returns.pipeline import flow
from returns.pointfree import bind
from returns.result import Failure

import payload_fx as fx

PAYLOAD = {"order": {"note": "", "total": 9, "card": "4111"}, "log": ["opened"], "big": {"rows": [1, 2]}}
POLICY = {"agent": "clerk", "read": ["*", "!order.card"], "write": ["order", "log:add", "!order.total"]}
OPEN = {"read": ["*"], "write": ["*"]}


def exchange(reply, policy=POLICY, payload=PAYLOAD, **options):
    return fx.hand_off(payload, policy).bind(fx.step(fx.hand_back, reply, **options))


def test_steps_compose_in_each_kind_of_pipeline():
    text, reply = json.dumps(PAYLOAD), {"newElements": {"log": ["paid"]}}
    steps = fx.loads, bind(fx.step(fx.hand_off, POLICY)), bind(fx.step(fx.hand_back, reply))
    assert flow(text, *steps) == toolz.pipe(text, *steps) == exchange(reply)
    assert exchange(reply).unwrap().payload["log"] == ["opened", "paid"]


def test_the_result_shares_what_was_not_touched():
    payload = fx.freeze(PAYLOAD).unwrap()
    outcome = exchange({"updateElements": {"order": {"note": "x"}}}, payload=payload).unwrap()
    assert outcome.payload["big"] is payload["big"]
    assert outcome.before is payload


def test_keys_keep_their_order_and_new_ones_go_last():
    outcome = exchange({"c": 0, "z": 1, "a": 2, "b": 1}, OPEN, {"b": 1, "a": 1}, form="whole").unwrap()
    assert list(outcome.payload) == ["b", "a", "c", "z"]


def test_a_receipt_is_relative_to_the_scope():
    reply = {"updateElements": {"total": 0, "card": "1", "tip": 1}, "removeElements": {"gift": "__DELETE__"}}
    assert exchange(reply, {**POLICY, "scope": "/order"}).unwrap().receipt.splitlines() == [
        "Blocked:",
        "- total: you may not update this",
        "Skipped:",
        "- gift: there is nothing here to delete",
        "Applied, with a note:",
        "- tip: this was missing, so its entry in updateElements is an add",
        "You may write: *",
    ]


def test_a_receipt_lists_what_a_deep_grant_means_inside_the_scope():
    policy = {"read": ["*"], "write": ["**.order.note", "log", "*.tip:add"], "scope": "/order"}
    assert exchange({}, policy).unwrap().receipt.endswith("You may write: **.order.note; note; tip:add")


HIDDEN = [{}, {"h": 1}, {"h": None}, {"h": {}}, {"h": {"x": 1}}, {"h": [1]}, {"h": [{"x": 1}, 2]}]
GUESSES = [1, None, {}, {"x": 1}, {"x": "__DELETE__"}, {"0": 1}, [], [1], [{}, 2], "__DELETE__"]


@pytest.mark.parametrize("bucket", ["newElements", "updateElements", "replaceElements", "removeElements"])
@pytest.mark.parametrize("key", ["h", "h.x", "h[0]", "h[5].x"])
def test_without_a_grant_a_receipt_shows_nothing_of_a_hidden_place(bucket, key):
    policy = {"read": ["a"], "write": ["a"]}
    for guess in GUESSES:
        outcomes = [
            exchange({bucket: {key: guess}}, policy, {"a": 1, **hidden}).unwrap() for hidden in HIDDEN
        ]
        assert len({outcome.receipt for outcome in outcomes}) == 1, guess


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


def test_a_failure_gives_every_fault_at_once():
    reply = {"updateElements": {"order": {"total": 0, "tip": 1}, "log": ["x"]}}
    problem = exchange(reply, atomic=True, strict=True).failure()
    assert [(fault.code, fault.path) for fault in problem.details] == [
        ("blocked", "order.total"),
        ("blocked", "log[0]"),
        ("update_on_missing", "order.tip"),
    ]
    assert fx.Problem.from_json(problem.to_json()).unwrap() == problem
    assert len(exchange({"updateElements": 1, "newElements": "{"}).failure().details) == 2


def test_withholding_the_arrival_of_a_move_keeps_the_value_at_its_source():
    payload = {"draft": "new", "body": "long " * 40, "n": 1}
    reply = [{"op": "move", "from": "/draft", "path": "/body"}, {"op": "replace", "path": "/n", "value": 2}]
    outcome = exchange(reply, OPEN, payload, form="json-patch").unwrap()
    review = fx.run(fx.review(outcome), fx.Handler(decide=lambda _: [0.0])).unwrap()
    assert fx.settle(outcome, review).unwrap().payload == {**payload, "n": 2}


def test_a_long_number_in_a_memberjunction_scope_stays_a_key():
    key = "1234567890" * 2
    policy = fx.Policy.from_memberjunction({"PayloadScope": "/" + key}, role="self").unwrap()
    assert fx.hand_off({key: {"a": 1}}, policy).unwrap().view == {"a": 1}


def test_a_missing_scope_names_its_first_missing_segment():
    assert fx.apply_payload_scope(PAYLOAD, "/order/x/y").failure().path == "order.x"


@pytest.mark.parametrize(
    ("pattern", "character"),
    [
        ("", 1),
        ("!", 2),
        ("a..b", 3),
        ("a.", 3),
        ("a[x]", 2),
        ("a[0]b", 5),
        ("user*", 5),
        ("a:add,drop", 7),
        ("a:", 3),
        ("a. b", 3),
        ("!!a", 2),
        ("a['b']", 2),
        ('a["\\q"]', 2),
        ("a[id=x]", 2),
        ("16:9", 4),
    ],
)
def test_a_malformed_pattern_is_pointed_at(pattern, character):
    problem = fx.extract_downstream_payload({}, [pattern]).failure()
    assert problem.code == "bad_pattern"
    assert f"character {character}:" in problem.message


@pytest.mark.parametrize(
    "policy",
    [
        None,
        [],
        {"read": 5},
        {"read": [5]},
        {"read": {"a": 1}},
        {"read": b"a"},
        {"read": ["\ud800"]},
        {"agent": 5},
        {"agent": "\ud800"},
        {"scope": 5},
        {"scope": "/a~2"},
        {"scope": "\ud800"},
        {"keys": ["id"]},
        {"keys": {"l": 1}},
        {"keys": {"!l": "id"}},
        {"keys": {"id"}},
        {"schema": 5},
        {"schema": int},
        {1: 2},
    ],
    ids=ascii,
)
def test_an_unusable_policy_is_a_failure(policy):
    assert isinstance(fx.hand_off({}, policy), Failure)
    assert isinstance(fx.Policy.from_json(policy), Failure)


@pytest.mark.parametrize(
    "options",
    [
        {"form": "diff"},
        {"form": []},
        {"on_conflict": "mine"},
        {"analysis": True},
        {"analysis": fx.Thresholds(long_text="9")},
    ],
    ids=str,
)
def test_a_bad_option_is_a_failure(options):
    assert exchange({}, **options).failure().code == "bad_option"


def test_thresholds_are_settable_and_analysis_can_be_off():
    def findings(analysis):
        return exchange({"t": "a"}, OPEN, {"t": "x" * 20}, form="whole", analysis=analysis).unwrap().findings

    assert findings(None) == findings(fx.Thresholds()) == ()
    [finding] = findings(fx.Thresholds(long_text=20))
    assert finding.message == "Content reduced by 95.0% (from 20 to 1 characters)"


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


def edit(op, path, **values):
    return {"op": op, "path": path, **values}


@pytest.mark.parametrize(
    ("edits", "code"),
    [
        ([edit("update", "a", before=True, after=2)], "stale_edit"),
        ([edit("add", "a", after=2)], "stale_edit"),
        ([edit("add", "l[3]", after=2)], "stale_edit"),
        ([edit("add", "x.y", after=2)], "stale_edit"),
        ([edit("add", "[0]", after=2)], "stale_edit"),
        ([edit("delete", "[0]", before=2)], "stale_edit"),
        ([edit("delete", "l.x", before=2)], "stale_edit"),
        ([edit("move", "l[0]", before=2, to=2)], "stale_edit"),
        ([edit("delete", "a")], "bad_edit"),
        ([edit("add", "", after=1)], "bad_edit"),
        ([edit("move", "a", before=1, to=0)], "bad_edit"),
        ([edit("delete", "a", before=1)] * 2, "bad_edit"),
        ([edit("move", "l[0]", before=1, to=2), edit("delete", "l[0]", before=1)], "bad_edit"),
        ([edit("delete", "l[0]", before=1), edit("move", "l[0]", before=1, to=2)], "bad_edit"),
        ([edit("delete", "l", before=[1, 2]), edit("add", "l[0]", after=1)], "bad_edit"),
        ([fx.Edit("add", "a", after=1)], "bad_edit"),
        ([edit("copy", "a")], "bad_record"),
        ([edit("add", 5, after=1)], "bad_record"),
        ([edit("add", "a.*", after=1)], "bad_record"),
        (["a"], "bad_record"),
        (5, "bad_edit"),
        ({}, "bad_edit"),
    ],
)
def test_edits_that_do_not_fit_fail_whole(edits, code):
    assert fx.patch({"a": 1, "l": [1, 2]}, edits).failure().code == code


def test_a_record_that_cannot_be_read_names_the_field_and_no_value():
    stored = exchange({"newElements": {"log": ["x"]}}).unwrap().to_json()
    stored["edits"][0]["op"] = "hunter2"
    stored["ignore_stray_keys"] = "no"
    message = fx.Outcome.from_json(stored).failure().message
    assert "edits[0].op" in message
    assert "ignore_stray_keys" in message
    assert "hunter2" not in message


def test_a_policy_is_not_read_under_limits_that_are_none():
    assert fx.Policy.from_json({"read": ["*"]}, limits=3).failure().code == "bad_option"
