"""What format 2 adds to an entry, its new kinds of entry, and adding to a ledger from its tail."""

import json
import pickle
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import payload_fx as fx
from payload_fx.edits.trail import Trail
from payload_fx.ledger.chain import checked_steps
from payload_fx.ledger.entry import Kind
from payload_fx.ledger.recall import Recall, citations
from payload_fx.ledger.replay import outcome_at, tail
from payload_fx.problems import Refusal
from tests.ledger import support
from tests.ledger.format2 import ALL, ASKING, STAMP, edit, lend, reopened, rewritten, start, turn, write
from tests.ledger.support import NOON, fault, lines_of

STORED = Path(__file__).with_name("version_2.jsonl")
REPORT = "".join(f"Sentence {number} of the report says something. " for number in range(200))


def judged(ledger, **options):
    head = fx.verify(lines_of(ledger), rejudge=True, **options).unwrap()
    assert head == ledger.head
    return head.by_grants, head.cannot_tell


def test_an_entry_keeps_what_the_host_brings():
    ledger = start({"a": 1}, context={"tenant": "t"}, key="k")
    ledger = write(ledger, {"a": 2}, request_id='r"1', context={"trace": [1.5, None]}, key="k")
    first, entry = reopened(ledger).entries
    assert (first.context, first.ledger_id, ledger.id, ledger.format) == (
        {"tenant": "t"},
        "case-7",
        "case-7",
        2,
    )
    assert (entry.request_id, entry.context, entry.reader) == ('r"1', {"trace": [1.5, None]}, 1)
    assert judged(ledger, key="k", id="case-7") == ((), ())


def test_a_ledger_does_not_verify_under_another_id_or_key():
    ledger = write(start({"a": 1}, key="k"), {"a": 2}, key="k")
    assert fault(fx.verify(ledger, key="k", id="case-8")) == ("wrong_ledger", 0)
    assert fault(fx.verify(support.start({}), id="case-7")) == ("wrong_ledger", 0)
    assert fault(fx.verify(ledger, key="other")) == ("wrong_key", 0)


@pytest.mark.parametrize(
    "options",
    [
        {"seed": None},
        {"seed": b"short"},
        {"seed": "not hex" * 8},
        {"id": ""},
        {"id": "a\n"},
        {"format": 3},
        {"format": 1},
    ],
)
def test_a_start_with_bad_options_is_refused(options):
    assert fx.start_ledger({}, **{"format": 2, **STAMP, **options}).failure().code == "bad_option"


def test_format_1_drops_nothing_in_silence_and_asks_for_no_seed():
    ledger = support.start({"a": 1})
    assert turn(ledger, {"a": 2}, request_id="r").failure().code == "old_format"
    assert fx.record_edit(ledger, {}, by="ops", **STAMP).failure().code == "old_format"
    _, recording = fx.run(fx.recorded(fx.turn(ledger, lend(ledger), {}))).unwrap()
    assert len(recording["steps"]) == 1


def test_a_turn_draws_a_seed_that_a_recording_keeps():
    ledger = start({"a": 1})
    program = fx.turn(ledger, lend(ledger), {"a": 2}, form="partial")
    made, recording = fx.run(fx.recorded(program), fx.Handler(clock=lambda: NOON)).unwrap()
    assert fx.rerun(program, recording).unwrap().ledger == made.ledger
    assert fx.run(program, fx.Handler(clock=lambda: NOON)).unwrap().ledger.head != made.ledger.head


def test_one_seed_given_twice_salts_no_two_entries_alike():
    assert len({entry.content["seed"] for entry in write(start({}), {}, {}).entries}) == 3


def test_the_reviewer_and_the_model_are_kept():
    ledger = start({"text": REPORT})
    program = fx.turn(ledger, lend(ledger), {"text": "x"}, form="partial", reviewed_by="night desk")
    handler = fx.Handler(decide=lambda decision: fx.Answer([0.0] * len(decision.questions), model="m-1"))
    ledger, outcome = fx.run(program, handler).unwrap()
    content = reopened(ledger).entries[1].content
    assert (content["reviewer"], content["model"]) == ("night desk", "m-1")
    assert outcome.withheld and outcome_at(reopened(ledger), 1) == outcome
    assert judged(ledger) == ((), ())


def test_a_repeated_request_gives_the_first_result_and_writes_nothing():
    before = start({"items": []})
    reply = {"newElements": {"items": ["x"]}}
    first = turn(before, reply, form="request", request_id="r").unwrap()
    later = write(first.ledger, {"n": 1})
    for ledger in (later, reopened(later), pickle.loads(pickle.dumps(later))):
        assert turn(ledger, reply, form="request", request_id="r").unwrap() == (ledger, first.outcome)
        assert fx.record(ledger, first.outcome, request_id="r", **STAMP).unwrap() is ledger
    assert turn(later, {}, form="request", request_id="r").failure().code == "request_reused"
    other = {**ALL, "agent": "other"}
    assert turn(later, reply, other, form="request", request_id="r").failure().code == "request_reused"
    assert len(turn(before, {}, request_id="r").unwrap().ledger.entries) == 2


@pytest.mark.parametrize("reply", ["{oops", {"a": float("nan")}, b"\xff\xfe\xfa"])
def test_a_refused_reply_leaves_an_entry_and_its_repeat_fails_alike(reply):
    ledger = start({"a": 1})
    problem, handoff = turn(ledger, reply).failure(), lend(ledger)
    refuse = fx.step(fx.record_refusal, handoff, reply, problem, form="partial", request_id="r", **STAMP)
    ledger = reopened(refuse(ledger).unwrap())
    assert [ledger.entries[1].kind, ledger.entries[1].content["code"]] == ["refused", problem.code]
    assert turn(ledger, reply, request_id="r").failure() == problem
    assert refuse(ledger).unwrap() is ledger
    assert judged(ledger) == ((), ())


def test_a_late_reply_cites_the_entry_that_it_was_handed():
    ledger = write(start({"items": ["a", "b"], "n": 0}), {"n": 1})
    handoff = lend(ledger)
    ledger = write(ledger, {"items": ["z", "a", "b"], "n": 2})
    ledger, outcome = turn(ledger, {"items": ["a"], "n": 3}, handoff=handoff).unwrap()
    assert (ledger.entries[-1].handed, ledger.payload["items"]) == (1, ["z", "a"])
    assert outcome.conflicts and outcome_at(reopened(ledger), 3) == outcome
    assert judged(ledger) == ((), ())


def test_a_handoff_from_another_case_is_refused():
    assert turn(start({"a": 1}), {"a": 3}, handoff=lend(start({"a": 2}))).failure().code == "unknown_handoff"


def test_ten_times_the_fan_out_makes_at_most_twelve_times_the_ledger():
    def size(replies):
        ledger = start({"findings": []})
        handoff = lend(ledger)
        for number in range(replies):
            ledger = write(
                ledger, {"newElements": {"findings": [{"n": number}]}}, handoff=handoff, form="request"
            )
        assert len(ledger.payload["findings"]) == replies
        assert judged(ledger) == ((), ())
        return sum(map(len, lines_of(ledger)))

    assert size(200) <= 12 * size(20)


def test_held_edits_are_approved_from_the_ledger_alone_and_only_once():
    ledger = reopened(write(write(start({"pay": 0}), {"pay": 90}, policy=ASKING), {"note": "x"}))
    (held,) = ledger.pending
    assert fx.record_approval(ledger, held.id, by="Writer", **STAMP).failure().code == "bad_approver"
    approve = fx.step(fx.record_approval, held.id, by="treasurer", reasoning="Fine.", request_id="r", **STAMP)
    ledger, outcome = approve(ledger).unwrap()
    assert (ledger.payload, ledger.pending) == ({"pay": 90, "note": "x"}, ())
    assert (ledger.entries[-1].by, ledger.entries[-1].held_in) == ("treasurer", 1)
    assert approve(reopened(ledger)).unwrap() == (ledger, outcome)
    assert fx.record_approval(ledger, held.id, by="treasurer", **STAMP).failure().code == "no_such_pending"
    assert judged(ledger) == ((), ())


def test_denied_edits_cannot_be_approved():
    ledger, held = turn(start({"pay": 0}), {"pay": 90}, ASKING).unwrap()
    ledger, outcome = fx.record_approval(ledger, held.pending[0].id, by="t", granted=False, **STAMP).unwrap()
    assert (outcome.edits, ledger.pending, ledger.payload) == ((), (), {"pay": 0})
    approved = fx.approve(held, held.pending[0].id, by="t").unwrap()
    assert fx.record(ledger, approved, **STAMP).failure().code == "no_such_pending"
    assert judged(ledger) == ((), ())


def test_reads_and_the_hosts_edits_are_entries_and_a_hosts_edit_can_be_reverted():
    ledger = start({"a": 1, "b": 1})
    handoff = lend(ledger)
    ledger = fx.record_read(edit(ledger, {"a": 2, "b": 1}), handoff, ["a"], **STAMP).unwrap()
    assert [(e.kind, e.agent, e.handed) for e in ledger.entries[1:]] == [
        ("host", "ops", None),
        ("read", "writer", 0),
    ]
    revert = fx.step(fx.revert, 1, request_id="r", **STAMP)
    ledger, outcome = revert(write(ledger, {"b": 2})).unwrap()
    assert ledger.payload == {"a": 1, "b": 2}
    assert revert(ledger).unwrap() == (ledger, outcome)
    assert judged(ledger) == ((), ())


def test_a_text_edit_grows_the_entry_by_the_change_alone():
    ledger = start({"report": REPORT})
    texts = [REPORT + "The end.", "Title. " + REPORT.replace("Sentence 150", "Line 150") + "The end."]
    for text in texts:
        ledger = edit(ledger, {"report": text})
    assert max(len(entry.line) for entry in ledger.entries[1:]) < 1000
    for copy in (
        reopened(ledger),
        pickle.loads(pickle.dumps(ledger)),
        tail(lines_of(ledger)[1:], ledger.payload),
    ):
        assert [(e.before, e.after) for e in copy.entries[-1].edits] == [tuple(texts)]
    assert fx.revert(reopened(ledger), 2, **STAMP).unwrap()[0].payload == {"report": texts[0]}


def test_a_blocked_edit_does_not_copy_the_value():
    ledger = start({"report": REPORT, "log": REPORT})
    operations = [
        {"op": "delete", "path": "report", "value_json": None},
        {"op": "append_text", "path": "log", "value_json": '"More."'},
    ]
    ledger, outcome = turn(ledger, {"operations": operations}, {"read": ["*"]}, form="operations").unwrap()
    assert len(outcome.blocked) == 2 and "Sentence" not in ledger.entries[1].line
    assert outcome_at(reopened(ledger), 1) == outcome


def test_adding_to_a_tail_gives_the_entries_that_adding_to_the_whole_does():
    whole = write(start({"pay": 0, "n": 0}), {"n": 1}, {"n": 2})
    handoff = lend(whole)
    whole = write(whole, {"pay": 90}, policy=ASKING)

    def continued(ledger):
        ledger = write(write(ledger, {"m": 1}), {"n": 3}, handoff=handoff, handed=2)
        ledger = fx.record_approval(ledger, whole.pending[0].id, by="t", **STAMP).unwrap()[0]
        return fx.revert(ledger, 4, **STAMP).unwrap()[0].entries[-4:]

    assert continued(tail(lines_of(whole)[2:], whole.payload)) == continued(whole)
    with pytest.raises(Refusal, match="bad_replay"):
        tail(lines_of(whole)[2:], start({}).payload)


def test_next_entry_takes_a_seed():
    ledger = start({"a": 1}, key="k")
    outcome = fx.hand_back(lend(ledger), {"a": 2}, form="partial").unwrap()
    entry = fx.next_entry(ledger.entries[0].line, outcome, key="k", **STAMP).unwrap()
    assert entry == fx.record(ledger, outcome, key="k", **STAMP).unwrap().entries[1]


def test_a_pass_forgets_an_entry_after_the_last_that_cites_it():
    ledger = start({"n": 0})
    lines = lines_of(write(write(write(ledger, {"n": 1}), {"m": 1}, handoff=lend(ledger)), {"n": 2}))
    recall, kept = Recall(citations(lines)), []
    for step in checked_steps(lines):
        recall.add(step)
        kept.append(list(recall._steps))
    assert kept == [[0], [0], [], []]


def test_numbers_keep_their_spelling():
    text = '{"a":12.00,"b":-0,"c":1e3,"d":0.1,"e":123456789012345678901234567890,"f":"\\u2028"}'
    ledger = write(start(fx.loads(text).unwrap()), '{"a":13.50}')
    assert fx.dumps(reopened(ledger).payload) == text.replace("12.00", "13.50").replace("\\u2028", "\u2028")


LIMITED = {**ASKING, "write": ["a", "pay"]}
REQUEST = {"updateElements": {"a": 2, "b": 2, "pay": 90}, "reasoning": "Asked by the customer."}


@pytest.mark.parametrize(
    "forgery",
    [
        {"reasoning": "Approved by legal."},
        {"drop": ["blocked"]},
        {"drop": ["pending"]},
        {"policy": {**LIMITED, "write": ["b", "pay"]}},
        {"reply": {**REQUEST, "updateElements": {"a": 3, "b": 2, "pay": 90}}},
        {"reply": {**REQUEST, "updateElements": {"a": 2, "pay": 90}}},
        {"reply": {**REQUEST, "updateElements": {"a": 2, "b": 2, "pay": 80}}},
        {"agent": "another"},
    ],
)
def test_an_entry_that_misleads_fails_rejudging(forgery):
    ledger = write(start({"a": 1, "b": 1, "pay": 0}), REQUEST, policy=LIMITED, form="request")
    assert judged(ledger) == ((), ())
    assert fx.verify(rewritten(ledger, 1, **forgery)).unwrap().length == 2
    assert fault(fx.verify(rewritten(ledger, 1, **forgery), rejudge=True)) == ("not_allowed", 1)


def test_another_readers_entry_is_held_to_its_grants_and_reported():
    ledger = write(start({"a": 1}), {"a": 2})
    later = rewritten(ledger, 1, reader=2, reply="read otherwise then")
    assert fx.verify(later, rejudge=True).unwrap().by_grants == (1,)
    assert turn(fx.Ledger.from_json(later).unwrap(), {}).failure().code == "newer_version"
    assert fault(fx.verify(rewritten(ledger, 1, reader=2, policy={**ALL, "write": []}), rejudge=True)) == (
        "not_allowed",
        1,
    )
    assert fault(fx.verify(rewritten(ledger, 0, reader=2))) == ("broken_chain", 1)


@pytest.mark.parametrize(
    ("forgery", "code"),
    [
        ({"id": "case-8"}, "broken_chain"),
        ({"handed": 1}, "broken_chain"),
        ({"handed": "0"}, "bad_entry"),
        ({"kind": "read", "paths": []}, "bad_entry"),
        ({"kind": "gift"}, "bad_entry"),
        ({"pending": [1]}, "bad_entry"),
        ({"after": "<erased-0123456789abcdef>"}, "bad_replay"),
        ({"edits": [{"op": "update", "at": ["a"], "splices": [[0, "", "x"]], "yields": ""}]}, "bad_replay"),
        ({"edits": [{"op": "update", "at": ["a"], "splices": [[0]], "yields": ""}]}, "bad_entry"),
    ],
)
def test_a_malformed_entry_is_named(forgery, code):
    assert fault(fx.verify(rewritten(write(start({"a": 1}), {"a": 2}), 1, **forgery))) == (code, 1)


def test_a_line_has_one_spelling():
    first, line = lines_of(write(start({"a": 1}), {"a": "é"}))
    for other in (
        line.replace('"reply":{', '"reply": {'),
        json.dumps(json.loads(line), separators=(",", ":")),
    ):
        assert fault(fx.verify([first, other])) == ("bad_hash", 1)


def test_an_approval_does_not_carry_the_agents_reasoning():
    reply = {"updateElements": {"pay": 90}, "reasoning": "Trust me."}
    ledger, held = turn(start({"pay": 0}), reply, ASKING, form="request").unwrap()
    id = held.pending[0].id
    by_outcome = fx.record(ledger, fx.approve(held, id, by="t").unwrap(), **STAMP).unwrap()
    assert by_outcome == fx.record_approval(ledger, id, by="t", **STAMP).unwrap()[0]
    assert [entry.reasoning for entry in by_outcome.entries[1:]] == ["Trust me.", None]


def test_a_stored_ledger_with_every_kind_and_with_holes_still_verifies():
    """Never write this file again. If today's reader departs from it, raise `format2.READER`."""
    lines, kept = (
        STORED.read_bytes().splitlines(),
        "8:e44ee3b14bbf2e66abea8de99fa88f22cbf7cba310e585f4293ebdac6b2d7385",
    )
    head = fx.verify(lines, head=kept, key=support.FIXTURE_KEY, rejudge=True, allow_erased=True).unwrap()
    assert str(head) == "13:77314fdee0f88a79da62c918593b5b20e6cee784ede7979981d5917b9173fe80"
    assert (head.by_grants, head.cannot_tell, head.erasures) == ((2,), (), (9, 11))
    resaved = [b"\xef\xbb\xbf" + lines[0], b"", *(line + b"\r\n" for line in lines[1:])]
    assert fx.verify(resaved, rejudge=True).unwrap() == head
    assert support.verify_independently(resaved)[0] == str(head)
    ledger = fx.Ledger.from_json(lines).unwrap()
    assert {entry.kind for entry in ledger.entries} == set(get_args(Kind))
    assert fx.dumps(ledger.payload["price"]) == "12.00"

    def stand_alone(*arguments):
        command = [sys.executable, "-I", support.VERIFIER, STORED, *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, env={"LEDGER_KEY": support.FIXTURE_KEY}
        )

    assert stand_alone(kept).returncode == 1
    done = stand_alone(kept, "--allow-erased")
    assert (done.stdout.strip(), len(done.stderr.splitlines())) == (str(head), len(head.erasures))


def test_a_fan_out_follows_each_edit_once(monkeypatch):
    followed, extend = [], Trail.extend
    monkeypatch.setattr(Trail, "extend", lambda trail, *batch: followed.append(extend(trail, *batch)))
    ledger = start({"items": []})
    ledger = write(ledger, *({"items": [n]} for n in range(40)), handoff=lend(ledger))
    assert len(ledger.payload["items"]) == 40 and len(followed) <= 2 * 40


def test_two_continuations_of_a_fan_out_do_not_share_its_edits():
    first = start({"items": [{"n": 0}, {"n": 0}]})
    handoff = lend(first)

    def late(ledger, **operation):
        return write(ledger, [operation], handoff=handoff, form="json-patch")

    fork = first
    for n in range(3):
        fork = late(fork, op="add", path=f"/k{n}", value=n)
    for index in (0, 2, 0):
        ledger = late(fork, op="add", path=f"/items/{index}", value="new")
        ledger = late(ledger, op="replace", path="/items/1/n", value=1)
        expected = [{"n": 0}, {"n": 1}]
        expected.insert(index, "new")
        assert fx.thaw(ledger.payload["items"]) == expected and judged(ledger) == ((), ())


def test_a_late_reply_cites_the_last_entry_that_left_its_payload():
    ledger = start({"a": 0})
    handoff = lend(ledger)
    ledger = write(write(ledger, {"a": 1}), {"b": 1}, handoff=handoff)
    ledger = write(edit(edit(ledger, {"a": 0}), {"a": 2}), {"c": 1}, handoff=handoff)
    assert [entry.handed for entry in ledger.entries] == [None, None, 0, None, None, 3]


def test_a_stored_ledger_with_variables_and_a_hole_in_them_still_verifies():
    """Never write this file again."""
    lines = STORED.with_name("version_2_vars.jsonl").read_bytes().splitlines()
    kept = "5:235cf3d09fa600f8b596dcb6ac834c5c3fd4b15f7a57cbf2d2b4235c0d607eba"
    assert str(fx.verify(lines, rejudge=True).unwrap()) == support.verify_independently(lines)[0] == kept
    _, erased, whole, *_ = fx.Ledger.from_json(lines).unwrap().entries
    assert "vars" in erased.erased and whole.content["policy"]["vars"] == {"who": "bob@example.org"}
