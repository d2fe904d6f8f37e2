"""The laws run on a user's policy, and they fail when the library is broken on purpose."""

import subprocess
import sys
from datetime import date
from decimal import Decimal
from typing import Literal

import pydantic
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.access import disclosure, gate, view
from payload_fx.access.rules import Bound
from payload_fx.edits.align import from_pairs
from payload_fx.exchange import commit, hand_back
from payload_fx.outcome import receipt
from payload_fx.paths.patterns import parse_pattern
from payload_fx.paths.syntax import parse_path
from payload_fx.replies import resolve
from payload_fx.testing import LAWS, check_laws, paths, patterns, payloads, policies, replies
from payload_fx.testing.sampling import drawn
from payload_fx.testing.spelling import FORMS
from tests.conftest import ROOT

PAYLOAD = {"order": {"total": 5, "note": "", "items": [{"sku": "a", "cost": 1}, {"sku": "b", "cost": 2}]}}
POLICY = {"read": ["*", "!**.cost"], "write": ["order", "!order.total"]}
seeded = settings(derandomize=True, deadline=None, database=None, phases=[Phase.generate], max_examples=500)


@pytest.fixture(autouse=True)
def seeded_and_unshrunk():
    before = settings.get_current_profile_name()
    settings.register_profile("harness", seeded)
    settings.load_profile("harness")
    yield
    settings.load_profile(before)


def test_every_law_runs_on_a_users_policy():
    counts = check_laws(PAYLOAD, POLICY, examples=15)
    assert list(counts) == list(LAWS)
    assert counts["integrity"]["accepted"]


class Item(pydantic.BaseModel, extra="forbid"):
    sku: str = pydantic.Field(pattern=r"^[A-Z]{3}-\d{4}$")
    quantity: int = pydantic.Field(ge=1, le=99)
    price: Decimal = pydantic.Field(ge=0)
    due: date | None = None


class Order(pydantic.BaseModel, extra="forbid"):
    status: Literal["new", "paid"]
    card: str = pydantic.Field(min_length=8)
    items: list[Item]
    total: float = pydantic.Field(ge=0)
    notes: list[str] = []
    parts: list["Order"] = []


ORDER = {
    "status": "new",
    "card": "4111 1111",
    "items": [
        {"sku": "ABC-1234", "quantity": 2, "price": "3.50"},
        {"sku": "XYZ-0001", "quantity": 9, "price": "1.00"},
    ],
    "total": 16.0,
    "notes": [],
}
TYPED = fx.Policy(read=["*"], write=["*"], schema=Order)
TERMS = TYPED.replace(
    write=["status", "total", "card", "notes:append", "items[quantity<5]"],
    rules=[{"at": "total", "max": 100}, {"at": "status", "steps": {"new": ["paid"]}}],
    mask={"card": {"last": 4}},
    depends_on=["total"],
)


def test_every_law_runs_under_a_schema_rules_masks_and_selectors():
    counts = check_laws(ORDER, TERMS, examples=10, seed=0)
    assert counts["schema"]["accepted"] and counts["rules"]["judged"] and counts["masks"]["masked"]


@pytest.mark.parametrize(
    ("name", "owner", "part", "fault"),
    [
        ("schema", commit, "require_schema", lambda *_: None),
        ("rules", Bound, "admits", lambda *_: True),
        ("masks", view, "masked", lambda value, _: value),
    ],
)
def test_a_law_fails_when_a_term_is_not_enforced(monkeypatch, name, owner, part, fault):
    monkeypatch.setattr(owner, part, fault)
    with pytest.raises(AssertionError, match=f'The law "{name}" is broken'):
        check_laws(ORDER, TERMS, laws=[name], examples=300)


@pytest.mark.parametrize("form", FORMS)
def test_most_replies_keep_to_a_schema(form):
    handoff, sent = fx.hand_off(ORDER, TYPED).unwrap(), drawn(replies(ORDER, TYPED, form=form), 100, seed=0)
    outcomes = [fx.hand_back(handoff, reply, form=form).value_or(None) for reply in sent]
    landed = [fx.dumps(outcome.payload) for outcome in outcomes if outcome and outcome.edits]
    assert len(landed) >= 80 and len(set(landed)) >= 30


@pytest.mark.parametrize("schema", [None, {"type": "object"}])
@pytest.mark.parametrize("knows", ["view", "payload"])
def test_replies_use_a_hidden_value_only_if_they_know_the_payload(knows, schema):
    policy = {"read": ["note"], "write": ["note"], "schema": schema}
    sent = drawn(replies({"note": "", "card": "4111"}, policy, form="partial", knows=knows), 150, seed=0)
    assert ("4111" in repr(sent)) == (knows == "payload")


def test_a_check_of_no_laws_does_not_pass():
    with pytest.raises(ValueError, match="`laws` is empty"):
        check_laws(PAYLOAD, POLICY, laws=[])


def test_an_unknown_law_is_an_error():
    with pytest.raises(ValueError, match="there is no law 'secret'"):
        check_laws(PAYLOAD, POLICY, laws=["secret"])


def lets_all_in(payload, guard, proposals):
    return [(proposal.edit, []) for proposal in proposals]


def blocks_in_silence(*arguments):
    return [(edit, []) for edit, _ in gate.rule_on(*arguments)]


def pairs_by_position(old, new, keys):
    return from_pairs(old, new, [(index, index) for index in range(min(len(old), len(new)))])


def forgets_to_carry(*arguments):
    pass


@pytest.mark.parametrize(
    ("name", "owner", "part", "fault"),
    [
        ("default deny", hand_back, "rule_on", lets_all_in),
        ("integrity", hand_back, "rule_on", lets_all_in),
        ("operations", gate, "_first_protected", lambda *_: None),
        ("accounting", hand_back, "rule_on", blocks_in_silence),
        ("accounting", hand_back, "carry", forgets_to_carry),
        ("commuting", hand_back, "carry", forgets_to_carry),
        ("secrecy", disclosure, "shown", lambda value, *_: value),
        ("hidden data", resolve, "align", pairs_by_position),
    ],
)
def test_a_law_fails_when_the_library_is_broken(monkeypatch, name, owner, part, fault):
    monkeypatch.setattr(owner, part, fault)
    with pytest.raises(AssertionError) as caught:
        check_laws(PAYLOAD, POLICY, laws=[name], examples=3000)
    assert f'The law "{name}" is broken' in caught.value.__notes__[-1]


@pytest.mark.parametrize(
    ("write", "owner", "part", "fault"),
    [
        ("a", receipt, "why_blocked", lambda blocked: f"you may not {blocked.op} this"),
        ("*", disclosure.Disclosure, "hides", lambda *_: False),
    ],
    ids=["whether a hidden key exists", "what a review or a rival found at a hidden place"],
)
def test_secrecy_fails_when_a_receipt_tells(monkeypatch, write, owner, part, fault):
    monkeypatch.setattr(owner, part, fault)
    with pytest.raises(AssertionError, match="changes it"):
        check_laws({"a": 1, "h": "some text"}, {"read": "a", "write": write}, laws="secrecy", examples=3000)


@settings(seeded, max_examples=30)
@given(st.data())
def test_what_the_strategies_make_is_well_formed(data):
    payload = data.draw(payloads())
    parse_path(data.draw(paths(payload) | paths()))
    parse_pattern(data.draw(patterns(payload) | patterns()))
    fx.hand_off(payload, data.draw(policies(payload) | policies())).unwrap()
    fx.freeze(data.draw(replies(form=data.draw(st.sampled_from(FORMS))))).unwrap()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("result", ["edits", "blocked"])
def test_aimed_replies_of_every_form_get_both_verdicts(form, result):
    handoff = fx.hand_off(PAYLOAD, POLICY).unwrap()

    def has_result(reply):
        return getattr(fx.hand_back(handoff, reply, form=form).value_or(None), result, ())

    assert has_result(find(replies(PAYLOAD, POLICY, form=form), has_result, settings=seeded))


def test_a_missing_extra_names_the_command_that_installs_it():
    code = "import sys; sys.modules['hypothesis'] = None; import payload_fx.testing"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[testing]"' in run.stderr


def test_the_docs_state_every_law_as_the_code_does():
    page = (ROOT / "docs/laws.md").read_text(encoding="utf-8")
    for law in LAWS.values():
        assert f"| {law.name} | {law.statement} | {law.condition or 'None.'} |" in page
