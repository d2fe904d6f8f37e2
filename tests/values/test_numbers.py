"""A number that nobody changed leaves as it came, and no change to one is lost without a note."""

import copy
import json
import pickle
import statistics
import subprocess
import sys

import pytest

import payload_fx as fx

ALL = {"read": ["*"], "write": ["*"]}
AT = "2026-01-01T00:00:00+00:00"
LONG, NEXT = "12345678901234567.89", "12345678901234567.88"
LITERALS = ["12.00", LONG, "1e2", "1E+2", "-0.0", "-0", "0.10", "0.00001", "1e-999", "1e-" + "9" * 30, "0.5"]
TEXT = f'{{"fee":12.00,"rows":[{{"id":1,"sum":1e2}},{{"id":2,"sum":{LONG}}}],"note":"a"}}'


def load(text):
    return fx.loads(text).unwrap()


def answer(reply, form="request", text=TEXT, policy=ALL):
    return fx.hand_back(fx.hand_off(load(text), policy).unwrap(), reply, form=form).unwrap()


def notes(outcome):
    return [(note.code, note.path, note.skipped) for note in outcome.notes]


@pytest.mark.parametrize("literal", LITERALS)
@pytest.mark.parametrize(
    "shape",
    [
        "N",
        "[N]",
        '{"é":{"b":N}}',
        "[" + "0," * 300 + "N]",
        json.dumps(dict.fromkeys(range(40), 0) | {40: "N"}),
    ],
)
def test_a_literal_survives_and_thaws_to_a_plain_float(literal, shape):
    text = shape.replace('"N"', "N").replace("N", literal).replace(" ", "")
    value, plain = load(text), json.loads(text, parse_int=lambda n: -0.0 if n == "-0" else int(n))
    for same in (
        value,
        pickle.loads(pickle.dumps(value)),
        copy.deepcopy(value),
        fx.freeze([value]).unwrap()[0],
    ):
        assert fx.dumps(same) == "".join(fx.dumps(same, indent=2).split()) == text
        # A pickle tells a subclass from its base, which `==` does not.
        assert b"payload_fx" not in pickle.dumps(fx.thaw(same))
        assert fx.thaw(same) == plain
        assert fx.digest(same) == fx.digest(json.loads(text))


@pytest.mark.parametrize("width", [1, 100])
def test_a_literal_survives_being_put_into_a_container(width):
    for container, at in (dict.fromkeys(map(str, range(width)), 0), "0"), ([0] * width, 0):
        changed = fx.freeze(container).unwrap().set(at, load("1.50"))
        for _ in "before it is measured", "after":
            assert "1.50" in fx.dumps(changed)
            assert type(fx.thaw(changed)[at]) is float
            fx.freeze(changed)


def test_what_is_worked_out_from_literals_is_a_plain_number():
    prices = load("[1.50, 2.00]")
    assert fx.dumps([sum(prices), statistics.mean(prices), -prices[0]]) == "[3.5,1.75,-1.5]"


@pytest.mark.parametrize("form", ["whole", "partial", "merge-patch"])
@pytest.mark.parametrize("fee", ["12", "12.0", "12.00", "1.2e1"])
@pytest.mark.parametrize(
    "total",
    [LONG, "1.2345678901234568e+16", "1.2345678901234568E16", "12345678901234568", "12345678901234568.0"],
)
def test_a_number_that_comes_back_respelled_or_rounded_is_untouched(form, fee, total):
    reply = TEXT.replace("12.00", fee).replace(LONG, total).replace("1e2", "100").replace('"a"', '"b"')
    for sent in reply, json.loads(reply):
        outcome = answer(sent, form)
        assert (fx.dumps(outcome.payload), notes(outcome)) == (TEXT.replace('"a"', '"b"'), [])


def replies(literal):
    whole = TEXT.replace(LONG, literal)
    request = f'{{"updateElements":{{"rows[1].sum":{literal}}}}}'
    operation = {"op": "set", "path": "rows[1].sum", "value_json": literal}
    return [
        (whole, "whole"),
        (whole.encode(), "partial"),
        (load(whole), "merge-patch"),
        (load(TEXT).transform(["rows", 1, "sum"], load(literal)), "whole"),
        (request.encode(), "request"),
        (fx.ChangeRequest.from_json(request.encode()).unwrap(), "request"),
        (f'{{"replaceElements":{{"rows":{fx.dumps(load(whole)["rows"])}}}}}'.encode(), "request"),
        ({"operations": [operation]}, "operations"),
        (f'[{{"op":"replace","path":"/rows/1/sum","value":{literal}}}]', "json-patch"),
    ]


@pytest.mark.parametrize("literal", ["7.10", "98765432109876543.21"])
def test_a_number_that_an_agent_writes_keeps_its_literal(literal):
    for reply, form in replies(literal):
        outcome = answer(reply, form)
        assert (fx.dumps(outcome.payload), notes(outcome)) == (TEXT.replace(LONG, literal), []), form


@pytest.mark.parametrize("literal", [NEXT, "12345678901234568.00"])
def test_a_change_that_floats_cannot_show_is_noted(literal):
    for reply, form in replies(literal):
        outcome = answer(reply, form)
        assert fx.dumps(outcome.payload) == TEXT
        assert notes(outcome) == [("inexact_number", "rows[1].sum", True)], form


def test_the_note_follows_an_item_that_has_shifted():
    outcome = answer(f'{{"rows":[{{"id":2,"sum":{NEXT}}}]}}', "partial")
    assert notes(outcome) == [("inexact_number", "rows[1].sum", True)]


def test_an_operation_that_rounds_a_number_is_noted():
    outcome = answer([{"op": "replace", "path": "/rows/1/sum", "value": 12345678901234568}], "json-patch")
    assert notes(outcome) == [("inexact_number", "rows[1].sum", True)]


@pytest.mark.parametrize("literal", ["1e-999", "1e-" + "9" * 30])
def test_a_number_too_small_for_a_float_is_noted(literal):
    assert notes(answer(f'{{"n":{literal}}}', "whole", '{"n":0}')) == [("inexact_number", "n", True)]


@pytest.mark.parametrize("hidden", [LONG, NEXT, "1"])
def test_the_note_tells_nothing_of_a_hidden_number(hidden):
    outcome = answer(
        f'{{"updateElements":{{"n":{NEXT}}}}}'.encode(), "request", f'{{"n":{hidden}}}', {"write": ["n"]}
    )
    assert notes(outcome) == [("inexact_number", "n", False)]


def test_a_move_whose_arrival_is_skipped_keeps_its_only_copy():
    text = f'{{"a":{LONG},"b":{NEXT}}}'
    outcome = answer([{"op": "move", "from": "/a", "path": "/b"}], "json-patch", text)
    assert fx.dumps(outcome.payload) == text and notes(outcome) == [("inexact_number", "b", True)]
    assert [(entry.path, entry.reason) for entry in outcome.blocked] == [("a", "move_incomplete")]


def test_a_pause_keeps_literals_in_a_pickle_or_beside_the_current_payload():
    handoff, sent = fx.hand_off(load(TEXT), ALL).unwrap(), {"updateElements": {"note": "b"}}
    outcomes = [
        pickle.loads(pickle.dumps(answer(sent))),
        fx.hand_back(pickle.loads(pickle.dumps(handoff)), sent).unwrap(),
        fx.hand_back(fx.Handoff.from_json(handoff.to_json()).unwrap(), sent, current=load(TEXT)).unwrap(),
    ]
    assert {fx.dumps(outcome.payload) for outcome in outcomes} == {TEXT.replace('"a"', '"b"')}


def test_a_ledger_keeps_literals_in_payloads_edits_and_blocked_edits():
    reply = '{"updateElements":{"fee":13.50,"note":1.10}}'
    outcome = answer(reply, policy={"read": ["*"], "write": ["fee"]})
    ledger = fx.record(fx.start_ledger(load(TEXT), at=AT).unwrap(), outcome, at=AT).unwrap()
    reread = fx.Ledger.from_json(ledger.to_json()).unwrap()
    assert fx.dumps(reread.payload) == TEXT.replace("12.00", "13.50")
    stored = reread.entries[1].outcome(load(TEXT)).unwrap()
    assert fx.dumps([stored.edits[0].before, stored.blocked[0].edit.after]) == "[12.00,1.10]"
    assert fx.verify(reread, rejudge=True).unwrap().by_grants == ()


def test_a_ledger_may_start_from_a_bare_number():
    ledger = fx.start_ledger(load("12.00"), at=AT).unwrap()
    assert fx.dumps(fx.Ledger.from_json(ledger.to_json()).unwrap().payload) == "12.00"


def test_a_record_is_plain_json_and_reads_literals_back():
    outcome = answer('{"updateElements":{"fee":13.50}}')
    assert b"payload_fx" not in pickle.dumps([outcome.to_json(), fx.to_json_patch(outcome.edits)])
    edit = fx.Edit.from_json(load('{"op":"add","path":"a","after":1.50}')).unwrap()
    assert fx.dumps(edit.after) == "1.50"


def test_the_command_line_keeps_literals(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "payload_fx", *arguments]
        return "".join(subprocess.check_output(command, text=True).split())

    after = TEXT.replace("12.00", "13.50")
    files = {"old": TEXT, "new": after, "reply": '{"updateElements":{"fee":13.50}}'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    old, new, reply, ledger = (tmp_path / name for name in (*files, "ledger"))
    assert run("view", old, "--read", "*") == TEXT
    assert '"before":12.00,"after":13.50' in run("diff", old, new, "--json")
    assert all(literal in run("diff", old, new) for literal in ("12.00", "13.50"))
    assert after in run("apply", old, reply, "--read", "*", "--write", "fee", "--json")
    run("apply", old, reply, "--read", "*", "--write", "fee", "--ledger", ledger)
    assert run("log", "replay", ledger) == after
