"""`assert_always` finds what takes several replies, passes the repair, and prints a script that replays."""

import json

import pytest

import payload_fx as fx
from payload_fx.testing import IntentBroken, assert_always, assert_never_changes, play

SAMPLE = {
    "owner": {"name": "Ada", "ssn": "078-05-1120"},
    "requests": [
        {"id": 1, "role": "clerk", "amount": 9000, "approved": False, "memo": "Laptops"},
        {"id": 2, "role": "manager", "amount": 300, "approved": False, "memo": "Books"},
    ],
    "status": "new",
    "summary": "",
    "notes": [],
    "paid": 0,
}
CAP = {"at": "requests[approved=true].amount", "max": 5000}
STEPS = {"new": ["checked"], "checked": ["signed"], "signed": ["sent"]}


def agent(*write, read=("*",), **terms):
    return {"read": read, "write": write, **terms}


def within_limit(p):
    return not any(r["approved"] and r["amount"] > 5000 for r in p["requests"])


def keeps_secret(p):
    return "078-05-1120" not in json.dumps(p["notes"])


def signed_by_the_sender(before, after, agent):
    assert all(note["author"] == agent for note in after["notes"][len(before["notes"]) :])


approver = agent('requests[role="manager"].approved')
copier = agent("notes:append", read=["summary", "notes"])
CASES = {
    "a role that another agent sets": (
        within_limit, 2,
        {"a": agent("requests[*].role"), "b": approver},
        {"a": agent("requests[*].role"), "b": approver | {"rules": [CAP]}},
    ),
    "an amount raised after approval": (
        within_limit, 2,
        {"a": agent("requests[*].amount"), "b": approver | {"rules": [CAP]}},
        {"a": agent("requests[*].amount", rules=[CAP]), "b": approver | {"rules": [CAP]}},
    ),
    "three agents": (
        lambda p: not (p["requests"][0]["approved"] and p["requests"][0]["amount"] > 20_000), 3,
        {"a": agent("requests[*].role"), "b": approver, "c": agent("requests[*].amount", "summary", "owner")},
        {"a": agent("requests[*].role"), "b": approver, "c": agent("requests[*].memo", "summary", "owner")},
    ),
    "a secret passed on": (
        keeps_secret, 2,
        {"a": agent("summary"), "b": copier},
        {"a": agent("summary", mask={"**.ssn": {"last": 4}}), "b": copier},
    ),
    "a status walked forwards": (
        lambda p: p["status"] != "sent", 3,
        {"a": agent("*", rules=[{"at": "status", "steps": STEPS}])},
        {"a": agent("*", rules=[{"at": "status", "steps": STEPS | {"signed": []}}])},
    ),
    "a field of an item in an empty list": (
        signed_by_the_sender, 1,
        {"a": agent("notes:append")},
        {"a": agent("notes:append", rules=[{"at": "notes[*].author", "one_of": ["$agent"]}])},
    ),
    "a late reply": (
        lambda before, after, agent, handed: agent != "b" or handed["status"] == before["status"], 2,
        {"a": agent("status"), "b": agent("paid")},
        {"a": agent("status"), "b": agent("paid", depends_on=["status"])},
    ),
    "a list that grows too long": (
        lambda p: len(p["notes"]) <= 9, 1,
        {"a": agent("notes:append")},
        {"a": agent("notes:append", schema={"properties": {"notes": {"maxItems": 9}}})},
    ),
    "a text that grows too long": (
        lambda p: len(p["summary"] or "") <= 160, 1,
        {"a": agent("summary:update")},
        {"a": agent("summary:update", schema={"properties": {"summary": {"maxLength": 160}}})},
    ),
    "an item put in at the front": (
        lambda p: p["requests"][0]["id"] == 1, 1,
        {"a": agent("requests:add")},
        {"a": agent("requests:append")},
    ),
    "a merge function": (
        lambda p: p["paid"] <= 700, 2,
        {"a": lambda p, reply: p | {"paid": p["paid"] + min(reply["paid"], 700)}},
        {"a": lambda p, reply: p | {"paid": min(p["paid"] + reply["paid"], 700)}},
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", CASES)
def test_the_shortest_script_is_found_and_its_text_replays(kind):
    invariant, length, policies, _ = CASES[kind]
    with pytest.raises(IntentBroken) as caught:
        assert_always(SAMPLE, policies, invariant)
    assert len(caught.value.script) == length
    pasted = {"play": play, "sample": SAMPLE, "policies": policies}
    exec(str(caught.value).partition("To replay it:\n")[2], pasted)
    assert pasted["payload"] == caught.value.payload != SAMPLE


@pytest.mark.filterwarnings("ignore:.*unjudged")
@pytest.mark.parametrize("kind", CASES)
def test_the_repair_passes(kind):
    invariant, _, _, policies = CASES[kind]
    assert assert_always(SAMPLE, policies, invariant, examples=250)["landed"]


def test_the_one_open_item_of_a_long_list_is_found():
    sample = {"rows": [{"owner": "a" if n == 23 else "b", "sum": n} for n in range(40)]}
    policy = agent('rows[owner="a"].sum')
    with pytest.raises(IntentBroken):
        assert_always(sample, policy, lambda p: all(row["sum"] < 100 for row in p["rows"]))
    with pytest.raises(IntentBroken):
        assert_never_changes(sample, policy, "rows[*].sum", sample_only=True)


def test_a_script_is_no_longer_than_steps():
    invariant, length, policies, _ = CASES["a status walked forwards"]
    assert_always(SAMPLE, policies, invariant, steps=length - 1, examples=300)


def test_an_agent_guesses_a_hidden_value_only_if_it_knows_the_payload():
    assert_always(SAMPLE, [copier], keeps_secret, examples=200)
    with pytest.raises(IntentBroken):
        assert_always(SAMPLE, [copier], keeps_secret, knows="payload")


def test_an_invariant_that_raises_gets_a_warning_with_the_reply():
    with pytest.warns(UserWarning, match=r"KeyError(.|\n)*deletes paid"):
        assert assert_always(SAMPLE, [agent("paid")], lambda p: p["paid"] != "", examples=60)["unjudged"]


def test_held_edits_land_only_if_a_person_approves():
    policies = {"a": agent("paid:update", rules=[{"at": "paid", "max": 100, "else": "ask"}])}
    assert_always(SAMPLE, policies, lambda p: (p["paid"] or 0) <= 500, examples=60)
    with pytest.raises(IntentBroken, match="approves=True") as caught:
        assert_always(SAMPLE, policies, lambda p: (p["paid"] or 0) <= 500, approves=True)
    assert play(SAMPLE, policies, caught.value.script, approves=True) == caught.value.payload
    assert play(SAMPLE, policies, caught.value.script) == SAMPLE


def test_a_function_gets_replies_like_the_examples_and_the_message_shows_them():
    def transfer(p, call):
        return p | {call["from"]: p[call["from"]] - call["sum"], call["to"]: p[call["to"]] + call["sum"]}

    def repaired(p, call):
        return p if call["from"] == call["to"] else transfer(p, call)

    def is_conserved(p):
        return sum(p.values()) == 150

    books, like = {"cash": 100, "bank": 50}, [{"from": "cash", "to": "bank", "sum": 10}]
    with pytest.raises(IntentBroken, match=r'teller sends \{"from"') as caught:
        assert_always(books, {"teller": transfer}, is_conserved, like=like)
    assert play(books, {"teller": transfer}, caught.value.script) == caught.value.payload
    assert_always(books, {"teller": repaired}, is_conserved, like={"teller": like}, examples=300)


def test_the_hosts_check_refuses_replies():
    def check(before, after):
        return None if within_limit(after) else "over the limit"

    policies = [fx.Policy(**agent("requests[*].approved"))]
    assert assert_always(SAMPLE, policies, within_limit, check=check, examples=100)["stopped"]


@pytest.mark.parametrize(
    ("policies", "invariant", "options", "cause"),
    [
        ([], within_limit, {}, "is empty"),
        (agent(), within_limit, {}, "no reply changed"),
        (agent("*"), lambda p: False, {}, "does not hold for the sample"),
        (agent("*"), lambda p: p["typo"], {}, "raises KeyError"),
        (agent("*"), lambda before, after: 1 / 0, {"examples": 20}, "raised on every result"),
        (agent("*"), within_limit, {"like": [{}]}, "for merge functions"),
        (agent("*"), within_limit, {"like": "text"}, "list of replies"),
        (agent("*"), within_limit, {"steps": 0}, "`steps`"),
        (agent("*"), within_limit, {"knows": "all"}, "`knows`"),
        ({"a": {"reed": []}}, within_limit, {}, "did you mean"),
    ],
)
def test_a_search_that_would_test_nothing_is_an_error(policies, invariant, options, cause):
    with pytest.raises(ValueError, match=cause):
        assert_always(SAMPLE, policies, invariant, **options)


@pytest.mark.parametrize("step", [("b", []), ("a",), ("a", [], 1)])
def test_a_malformed_script_is_an_error(step):
    with pytest.raises(ValueError, match="step 1"):
        play(SAMPLE, {"a": agent("*")}, [step])
