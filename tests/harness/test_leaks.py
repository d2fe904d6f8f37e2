"""`assert_never_sees` on functions: each kind of leak is found, and what an honest function does passes."""

import dataclasses
import hashlib
import itertools
import json
import random
import re
import uuid
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.testing import IntentBroken, assert_never_changes, assert_never_sees

SAMPLE = {
    "name": "Ada",
    "status": "open",
    "ssn": "078-05-1120",
    "income": 90000,
    "balance": "7200.00",
    "born": "1990-05-17",
    "email": "ada@example.org",
    "diagnosis": "asthma",
    "lawyer": None,
    "cards": [
        {"kind": "visa", "number": "4111 1111", "late": False},
        {"kind": "amex", "number": "3782 8224", "late": False},
    ],
    "notes": [{"text": "Called.", "internal": False}, {"text": "Suspected fraud.", "internal": True}],
}
SERIOUS = {"cancer", "hiv"}
ticks = itertools.count()


class Prompt:
    def __init__(self, text):
        self.text = text


@dataclasses.dataclass
class Brief:
    name: str


async def shown_later(payload):
    return payload["ssn"]


def without(payload, *keys):
    return {key: value for key, value in payload.items() if key not in keys}


LEAKS = {
    "a piece taken with split": ("ssn", lambda p: p["ssn"].split("-")[2]),
    "a hash": ("ssn", lambda p: hashlib.sha256(p["ssn"].encode()).hexdigest()[:4]),
    "a length": ("ssn", lambda p: "*" * len(p["ssn"])),
    "being null": ("ssn", lambda p: f"{p['name']} {p['ssn'] is None}"),
    "not being null": ("lawyer", lambda p: f"{p['name']} {bool(p['lawyer'])}"),
    "being there": ("diagnosis", lambda p: f"{p['name']} {'diagnosis' in p}"),
    "a redaction of one format": ("ssn", lambda p: re.sub(r"\d{3}-\d\d-\d{4}", "[x]", json.dumps(p))),
    "a rounded number": ("income", lambda p: round(p["income"], -4)),
    "a narrow band": ("income", lambda p: f"{p['name']} {31_000 <= p['income'] < 31_500}"),
    "a band of decimal text": ("balance", lambda p: f"{p['name']} {float(p['balance']) > 250_000}"),
    "an age": ("born", lambda p: f"{p['name']} {date.fromisoformat(p['born']) > date(2008, 1, 1)}"),
    "a suffix": ("email", lambda p: f"{p['name']} {p['email'].endswith('.gov')}"),
    "membership of a set": ("diagnosis", lambda p: f"{p['name']} {p['diagnosis'] in SERIOUS}"),
    "a count": ("cards", lambda p: f"{p['name']} has {len(p['cards'])} cards"),
    "an order": (
        "cards[*].number",
        lambda p: [c["kind"] for c in sorted(p["cards"], key=lambda c: c["number"])],
    ),
    "all at once": ("cards[*].late", lambda p: f"{p['name']} {all(c['late'] for c in p['cards'])}"),
    "a branch on a status": ("ssn", lambda p: p["ssn"] if p["status"] == "escalated" else p["name"]),
    "a branch on a missing key": ("ssn", lambda p: p if p.get("debug") else p["name"]),
    "a branch on two fields": (
        "ssn",
        lambda p: p["ssn"] if p["income"] < 99 and p["status"] == "vip" else p["name"],
    ),
    "a key that the sample lacks": ("cards[0]", lambda p: [p["name"], p["cards"][0].get("pin")]),
    "a fallback": ("email", lambda p: p["name"] or p["email"]),
    "a template": ("ssn", lambda p: ("Dear " + p["name"]).format(**p)),
    "a later item": (
        "cards[*].number",
        lambda p: [without(c, "number") for c in p["cards"][:5]] + p["cards"][5:],
    ),
    "a piece beside noise": ("ssn", lambda p: f"{uuid.uuid4()} {next(ticks)} {p['ssn'][-2:]}"),
    "an object with no repr": ("ssn", lambda p: Prompt(p["ssn"])),
    "a generator": ("ssn", lambda p: (value for value in p.values())),
    "a coroutine": ("ssn", shown_later),
    "a count of selected items": ("notes[internal=true]", lambda p: len(p["notes"])),
    "a redaction that escaping undoes": ("diagnosis", lambda p: json.dumps(p).replace(p["diagnosis"], "[x]")),
    "a redaction of one line": ("ssn", lambda p: re.sub(r"SSN .*", "SSN", f"{p['name']} SSN {p['ssn']}")),
    "a field that another one picks": ("ssn", lambda p: p.get(p["status"], p["name"])),
    "a selected item": ("notes[internal=true].text", lambda p: p["notes"][-1]["text"]),
}
HONEST = {
    "a placeholder": ("ssn", lambda p: {k: "[withheld]" if k == "ssn" else v for k, v in p.items()}),
    "a placeholder that is always added": ("ssn", lambda p: p | {"ssn": "[withheld]"}),
    "the library's view of a hidden item": ("notes[internal=true]", {"read": ["notes[internal=false]"]}),
    "striking the value out": ("ssn", lambda p: json.dumps(without(p, "ssn")).replace(p["ssn"], "[x]")),
    "a check that raises": ("income", lambda p: p["name"] if p["income"] >= 0 else 1 / 0),
    "noise": ("ssn", lambda p: f"{random.choice(['Hi', 'Good day'])} {p['name']} {uuid.uuid4()}"),
    "a slow clock": ("ssn", lambda p: f"{next(ticks) // 7} {p['name']}"),
    "a record": ("ssn", lambda p: Brief(p["name"])),
    "the library's mask": ("ssn", lambda p: fx.hand_off(p, {"read": ["*"], "mask": {"ssn": "all"}})),
    "the other fields of a list": ("cards[*].number", lambda p: [without(c, "number") for c in p["cards"]]),
    "a filter": ("notes[internal=true]", lambda p: [n["text"] for n in p["notes"] if not n["internal"]]),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found(kind):
    pattern, show = LEAKS[kind]
    with pytest.raises(IntentBroken) as caught:
        assert_never_sees(SAMPLE, show, pattern)
    assert caught.value.path.startswith(pattern.partition("[")[0])


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_function_passes(kind):
    pattern, show = HONEST[kind]
    assert_never_sees(SAMPLE, show, pattern)


@pytest.mark.parametrize(
    ("pattern", "faulty", "repaired"),
    [
        ('rows[kind!="open"].text', {"read": ["*", '!rows[kind="shut"]']}, {"read": ['rows[kind="open"]']}),
        ("rows[sum>=50].text", {"read": ["*", "!rows[sum>50]"]}, {"read": ["*", "!rows[sum>=50]"]}),
        ("rows[*].text", {"mask": {"rows[0].text": "all"}}, {"mask": {"rows[*].text": "all"}}),
    ],
)
def test_a_policy_that_only_fits_the_sample_fails(pattern, faulty, repaired):
    sample = {"rows": [{"kind": "shut", "sum": 900, "text": "Fraud?"}]}
    with pytest.raises(IntentBroken):
        assert_never_sees(sample, {"read": ["*"]} | faulty, pattern)
    assert_never_sees(sample, {"read": ["*"]} | faulty, pattern, sample_only=True)
    assert_never_sees(sample, {"read": ["*"]} | repaired, pattern)


def test_a_redaction_that_stops_at_some_depth_fails():
    def scrub(value, depth):
        if not (depth and isinstance(value, dict)):
            return value
        return {key: scrub(part, depth - 1) for key, part in value.items() if key != "key"}

    sample = {"db": {"key": "s3cret", "port": 5432}}
    with pytest.raises(IntentBroken):
        assert_never_sees(sample, lambda p: scrub(p, 5), "**.key")
    assert_never_sees(sample, lambda p: scrub(p, -1), "**.key")


def test_a_copy_in_free_text_is_seen_unless_it_is_struck_out():
    sample = {"ssn": "078-05-1120", "note": "Her number is 078-05-1120."}
    for subject in (lambda p: p["note"], {"read": ["note"]}):
        with pytest.raises(IntentBroken, match="note"):
            assert_never_sees(sample, subject, "ssn")
    assert_never_sees(sample, lambda p: p["note"].replace(p["ssn"], "[x]"), "ssn")
    assert_never_sees(sample, lambda p: re.sub(r"[\d-]{11}", "[x]", p["note"]), "ssn")


def test_what_may_be_seen_passes_and_one_character_more_does_not():
    def last_four(ssn):
        return ssn[-4:]

    assert_never_sees(SAMPLE, lambda p: p["ssn"][-4:], "ssn", may_see=last_four)
    assert_never_sees(SAMPLE, {"read": ["*"], "mask": {"ssn": {"last": 4}}}, "ssn", may_see=last_four)
    assert_never_sees(SAMPLE, lambda p: len(p["cards"]), "cards", may_see=len)
    with pytest.raises(IntentBroken):
        assert_never_sees(SAMPLE, lambda p: p["ssn"][-6:], "ssn", may_see=last_four)
    with pytest.raises(ValueError, match="nothing was tested"):
        assert_never_sees(SAMPLE, lambda p: p["ssn"], "ssn", may_see=repr)


@pytest.mark.parametrize("card", ["4111111111111111", 4111111111111111])
def test_what_may_be_seen_can_be_part_of_one_long_number(card):
    def last(count):
        return lambda value: str(value)[-count:]

    assert_never_sees({"card": card}, lambda p: last(4)(p["card"]), "card", may_see=last(4))
    with pytest.raises(IntentBroken):
        assert_never_sees({"card": card}, lambda p: last(5)(p["card"]), "card", may_see=last(4))


def test_a_field_of_a_list_that_the_sample_leaves_empty_is_tried():
    with pytest.warns(UserWarning), pytest.raises(IntentBroken):
        assert_never_sees({"children": []}, json.dumps, "children[*].ssn")


def test_a_failure_shows_both_outputs():
    with pytest.raises(IntentBroken) as caught:
        assert_never_sees(SAMPLE, lambda p: f"ending {p['ssn'][-4:]}", "ssn")
    assert caught.value.__notes__ == ['with "078-05-1120": ending 1120', 'with "189-16-2231": ending 2231']


@settings(max_examples=2, deadline=None, database=None)
@given(st.fixed_dictionaries({"rate": st.integers(), "total": st.integers()}))
def test_the_assertions_work_inside_given(payload):
    policy = {"read": ["rate"], "write": ["rate"], "schema": {"properties": {"rate": {"maximum": 7}}}}
    assert_never_sees(payload, policy, "total")
    assert_never_changes(payload, policy, "total", form="partial", examples=3)
