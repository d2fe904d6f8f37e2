"""What an erased value could be read or guessed from, and what an erasure could be used to hide."""

import json

import pytest

import payload_fx as fx
from payload_fx import audit
from payload_fx.ledger.format1 import fields_of
from payload_fx.ledger.format2 import is_stand_in, with_holes
from payload_fx.store import MemoryStore
from tests.ledger import support
from tests.ledger.format2 import ALL, ASKING, STAMP, erasing, lend, reopened, rewritten, start, write
from tests.ledger.support import fault, lines_of, verify_independently
from tests.ledger.test_erasure import REPORT, SSN, erased, operation

MAIL = "ada@example.org"
OWN_ORDERS = {**ALL, "write": ["orders[buyer=$who].n"], "vars": {"who": MAIL, "most": 5551234567}}


def refused(ledger, reply, policy=ALL):
    problem = fx.Problem("bad_reply", "no")
    return fx.record_refusal(ledger, lend(ledger, policy), reply, problem, **STAMP).unwrap()


def test_a_key_goes_from_above_a_spliced_text():
    ledger = operation(start({MAIL: REPORT}), "append_text", f'["{MAIL}"]', "More.")
    assert ledger.entries[1].is_spliced
    assert erased(ledger, MAIL, text=MAIL).ledger.payload == {"[erased]": f"{REPORT}More."}


@pytest.mark.parametrize("is_late", [False, True])
def test_the_splices_of_an_edit_that_did_not_land_keep_no_part_of_a_copy(is_late):
    ledger = start({"report": f"{REPORT}Ada Lovelace"})
    options = {"handoff": lend(ledger)} if is_late else {"policy": {"read": ["*"]}}
    ledger = write(ledger, {"report": "Gone."}) if is_late else ledger
    erased(write(ledger, {"report": f"{REPORT}Ann Smith"}, **options), "da Lovelace", text="Ada Lovelace")


def test_a_copy_is_found_as_python_escapes_it():
    name = 'O\'Neil\xa0\U000e0041"Z"'
    erased(refused(start({}), repr({"name": name})), "Neil", text=name)


@pytest.mark.parametrize("policy", [ASKING, {"read": ["*"]}])
def test_a_value_that_was_only_proposed_for_a_place_goes_from_the_reasoning(policy):
    reply = {"updateElements": {"pay": 987654}, "reasoning": "She is owed 987654."}
    erased(write(start({"pay": 0}), reply, policy=policy, form="request"), "987654", path="pay")


def test_the_replies_of_an_agent_that_works_inside_a_place_go_with_it():
    ledger, inside = start({"health": {"is_ill": True}}), {**ALL, "scope": "health"}
    ledger = write(ledger, {"is_ill": True}, policy=inside, form="whole")
    erased(refused(ledger, '{"is_ill": true', inside), "is_ill", path="health")


@pytest.mark.parametrize("path", ["consents[0]", "consents[*]"])
def test_an_echo_that_cannot_be_searched_for_goes_when_the_path_ends_in_no_key(path):
    ledger = write(start({"consents": [True], "n": 0}), {"consents": [True], "n": 1}, form="whole")
    assert is_stand_in(erased(ledger, path=path).ledger.entries[1].content["reply"])


def test_the_head_that_a_copy_of_format_1_cites_goes_since_it_confirms_a_guess():
    old, store = support.start({"born": "1815-12-10"}), MemoryStore()
    audit.upgrade(old, store, id="c").unwrap()
    copy = fx.Ledger.from_json(list(store.lines("c"))).unwrap()
    erased(copy, old.head.hash, path="born")
    later = erased(write(copy, {"ssn": SSN}), SSN, path="ssn").ledger
    assert later.entries[0].context == {"copied_from": str(old.head)}


def test_a_policys_variable_goes_and_still_selects_the_same_items():
    ledger = start({"orders": [{"buyer": MAIL, "n": 0}, {"buyer": "bob", "n": 0}]})
    ledger = operation(ledger, "set", "orders[0].n", 1, policy=OWN_ORDERS)
    ledger = fx.record_read(ledger, lend(ledger, OWN_ORDERS), **STAMP).unwrap()
    assert fx.Policy.from_json(reopened(ledger).entries[1].content["policy"]).unwrap().vars["who"] == MAIL
    erasure = erased(ledger, MAIL, text=MAIL)
    head = fx.verify(erasure.ledger, rejudge=True).unwrap()
    assert (erasure.remaining, head.by_grants, head.cannot_tell) == ((), (), ())


def test_a_variable_that_a_policy_needs_as_a_number_stays_and_is_reported():
    policy = {**OWN_ORDERS, "rules": [{"at": "n", "max": "$most"}]}
    ledger = write(start({"phone": 5551234567}), {}, policy=policy)
    assert erased(ledger, text="5551234567").remaining == ((1, "policy"),)


@pytest.mark.parametrize("grants", [["n"], ["orders[buyer=$agent]"], ["*", "!pay"]])
def test_erasing_what_was_written_does_not_excuse_writing_where_nothing_may_be(grants):
    ledger = write(start({"pay": 0}), {"pay": 90})
    forged = fx.Ledger.from_json(rewritten(ledger, 1, policy={**ALL, "write": grants})).unwrap()
    assert fault(fx.verify(erasing(forged, path="pay").unwrap().ledger, rejudge=True)) == ("not_allowed", 1)


def test_erasing_something_else_does_not_excuse_a_broken_rule():
    ledger = write(start({"ssn": SSN, "pay": 0}), {"pay": 90})
    forged = fx.Ledger.from_json(rewritten(ledger, 1, policy=ASKING)).unwrap()
    assert fault(fx.verify(erasing(forged, text=SSN).unwrap().ledger, rejudge=True)) == ("not_allowed", 1)


@pytest.mark.parametrize("bound", [{"path": "most"}, {"sum": "caps[*]"}])
def test_a_rule_whose_bound_was_erased_cannot_be_told(bound):
    ledger = start({"most": 123456, "caps": [123456], "pay": 0})
    ledger = write(ledger, {"pay": 90}, policy={**ALL, "rules": [{"at": "pay", "max": bound}]})
    assert fx.verify(erased(ledger, text="123456").ledger, rejudge=True).unwrap().cannot_tell == (1,)


def test_the_salt_of_a_line_with_holes_can_hold_nothing_else():
    lines = lines_of(erased(start({"ssn": SSN}), text=SSN).ledger)
    lines[0] = lines[0].replace(json.loads(lines[0])["seed"][0], "Approved by legal.")
    assert fx.Entry.from_json(lines[0]).failure().code == "bad_hash"
    with pytest.raises(ValueError, match=r"^entry 0"):
        verify_independently(lines)


@pytest.mark.parametrize(
    ("name", "said", "is_copy"),
    [
        ("李雷", "因为李雷说了", True),
        ("李雷", "ask李雷2", True),
        ("Ann", "因为Ann说了", True),
        (" Ann ", "For Ann.", True),
        ("\u0131\u015f\u0131k", "I\u015eIK", True),
        ("Ann", "Planning, for Anné", False),
    ],
)
def test_a_short_value_is_found_as_a_word_in_any_script(name, said, is_copy):
    ledger = write(start({"name": name}), {"newElements": {"n": 1}, "reasoning": said}, form="request")
    assert ("reasoning" in erased(ledger, path="name").ledger.entries[1].erased) == is_copy


def test_the_keys_inside_a_place_go_from_reads_by_digits_and_by_selector():
    ledger = start({"people": {"123": [{"id": "a", "health": {"is_ill": True}}]}})
    paths = ['people["123"][0].health.is_ill', 'people.123[id="a"].health.is_ill', "people"]
    ledger = fx.record_read(ledger, lend(ledger), paths, **STAMP).unwrap()
    after = erased(ledger, "is_ill", path="people.123[0].health").ledger
    assert after.entries[1].content["paths"][2] == "people"


def test_the_id_of_an_approval_goes_though_no_entry_held_its_edits():
    old, store = support.start({"born": "1815-12-10", "pay": 0}), MemoryStore()
    held = fx.hand_back(lend(old, ASKING), {"pay": 90}, form="partial").unwrap()
    approved = fx.approve(held, held.pending[0].id, by="t").unwrap()
    audit.upgrade(fx.record(old, approved, at=STAMP["at"]).unwrap(), store, id="c").unwrap()
    erased(fx.Ledger.from_json(list(store.lines("c"))).unwrap(), held.pending[0].id, path="born")


@pytest.mark.parametrize(
    ("field", "old", "new"),
    [
        ("edits", '"after":', '"<erased-0123456789abcdef>":'),
        ("edits", '"update"', '"<erased-0123456789abcdef>"'),
        ("pending", '"lifted":', '"<erased-0123456789abcdef>":'),
        ("pending", '"edits":', '"<erased-0123456789abcdef>":'),
        ("vars", '"who":', '"<erased-0123456789abcdef>":'),
    ],
)
def test_the_frame_around_the_values_cannot_be_erased(field, old, new):
    ledger = write(start({"n": 0, "pay": 0}), {"n": 1, "pay": 90}, policy={**ASKING, "vars": {"who": MAIL}})
    first, line = lines_of(ledger)
    fields = fields_of(line)
    changed = {field: fx.loads(fx.dumps(fields[field]).replace(old, new)).unwrap()}
    holed = with_holes(fields, changed | {"after": "<erased-0123456789abcdee>"}, "00" * 16)
    assert fx.Entry.from_json(holed).failure().code == "bad_entry"
    with pytest.raises(ValueError, match=r"^entry 1: .*frame"):
        verify_independently([first, holed])
