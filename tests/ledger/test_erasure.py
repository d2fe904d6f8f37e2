"""Erasing a text or a path: what goes, what stays, and what a verifier makes of it."""

import json
import unicodedata

import pytest

import payload_fx as fx
from payload_fx.ledger.format2 import is_stand_in
from tests.ledger import support
from tests.ledger.format2 import ALL, ASKING, STAMP, edit, erasing, lend, rewritten, sound, start, turn, write
from tests.ledger.support import fault, lines_of, verify_independently

SSN = "078-05-1120"
REPORT = "".join(f"Sentence {number} of the report says something. " for number in range(20))


def erased(ledger, *gone, key=None, **options):
    assert all(text in "".join(lines_of(ledger)) for text in gone)
    erasure = erasing(ledger, key=key, **options).unwrap()
    assert [text for text in gone if text in "".join(lines_of(erasure.ledger))] == []
    sound(ledger, erasure.ledger, key)
    old, new = lines_of(ledger), lines_of(erasure.ledger)
    assert erasure.rewritten == tuple(number for number, line in enumerate(old) if line != new[number])
    return erasure


def operation(ledger, op, path, value, **options):
    reply = {"operations": [{"op": op, "path": path, "value_json": json.dumps(value)}]}
    return write(ledger, reply, form="operations", **options)


@pytest.mark.parametrize("target", [{"text": SSN}, {"path": "person.ssn"}])
def test_every_copy_goes_and_the_rest_stays(target):
    ledger = start({"person": {"name": "Ada"}, "n": 0}, key="k")
    ledger = write(ledger, {"n": 1}, key="k")
    reply = {"newElements": {"person": {"ssn": SSN}}, "reasoning": f"She gave {SSN}."}
    ledger = write(ledger, reply, form="request", context={"trace": "t-1", "asked": f"id {SSN}"}, key="k")
    ledger = write(ledger, {"n": 2}, key="k")
    ledger = write(ledger, {"leak": SSN}, policy={**ALL, "write": ["n"]}, key="k")
    problem = fx.Problem("check_failed", f"{SSN} is on a list")
    ledger = fx.record_refusal(ledger, lend(ledger), f"{{{SSN}", problem, key="k", **STAMP).unwrap()
    erasure = erased(ledger, SSN, *(entry.after for entry in ledger.entries[2:]), key="k", **target)
    after = erasure.ledger
    assert (erasure.removed, erasure.remaining, erasure.rewritten) == (("person.ssn",), (), (2, 3, 4, 5))
    assert after.payload["person"] == {"name": "Ada", **({"ssn": "[erased]"} if "text" in target else {})}
    assert (after.entries[2].context["trace"], after.entries[3].content["reply"]) == ("t-1", {"n": 2})
    assert [(e.kind, e.by) for e in after.entries[6:]] == [
        ("host", "privacy desk"),
        ("erase", "privacy desk"),
    ]
    head = fx.verify(after, rejudge=True).unwrap()
    assert (head.by_grants, head.cannot_tell, head.erasures) == ((2, 4), (), (7,))
    assert fx.blame(after, "n").unwrap().entry.number == 3


def test_a_dry_run_tells_the_same_and_changes_nothing():
    ledger = write(start({"ssn": SSN}), {"n": 1})
    dry, done = (erasing(ledger, text=SSN, dry_run=dry_run).unwrap() for dry_run in (True, False))
    assert dry.ledger is ledger and (dry.erased, dry.removed) == (done.erased, done.removed)


@pytest.mark.parametrize("secret", ['Zoë "Z" O\\Neil/😀', "a\tb\nline"])
def test_a_copy_is_found_however_it_is_escaped_or_cased(secret):
    once = json.dumps({"name": secret})
    in_full = "".join(f"\\u{unit:04X}" for unit in memoryview(secret.encode("utf-16-le")).cast("H"))
    copies = [once, json.dumps(json.dumps(once)), once.replace("/", "\\/"), in_full, secret.upper()]
    copies += [unicodedata.normalize("NFD", secret), secret.replace("/", "~1"), "innocent"]
    ledger = start({})
    for copy in copies:
        ledger = fx.record_refusal(
            ledger, lend(ledger), copy, fx.Problem("bad_reply", "no"), **STAMP
        ).unwrap()
    entries = erased(ledger, text=secret).ledger.entries[1:-1]
    assert [entry.content["reply"] for entry in entries if not is_stand_in(entry.content["reply"])] == [
        "innocent"
    ]


def test_keys_and_numbers_go_and_what_is_under_a_key_stays():
    ledger = start({"to": {"ada@x.org": {"n": 1}, "ADA@x.org": {"n": 5}}, "phone": 5551234567})
    ledger = write(ledger, {"to": {"ada@x.org": {"n": 2}}})
    ledger = fx.record_read(ledger, lend(ledger), ['to["ada@x.org"]', "phone"], **STAMP).unwrap()
    ledger = erased(
        erased(ledger, "ada@x.org", "ADA@", text="ada@x.org").ledger, "5551234567", text="5551234567"
    ).ledger
    assert ledger.payload == {"to": {"[erased]": {"n": 2}, "[erased]~2": {"n": 5}}, "phone": "[erased]"}
    assert fx.verify(ledger).unwrap().erasures == (4, 6)


@pytest.mark.parametrize("opening", [REPORT, "Notes: "])
def test_a_secret_that_is_spread_over_splices_goes_in_all_its_pieces(opening):
    ledger = start({"report": opening})
    for piece in ("Her number is 078-0", "5-11", "20, she says.", " Nothing else."):
        ledger = operation(ledger, "append_text", "report", piece)
    after = erased(ledger, "078-0", "20, she says.\\", text=SSN).ledger
    assert "5-11" not in "".join(lines_of(after))
    assert after.payload["report"] == f"{opening}Her number is [erased], she says. Nothing else."
    assert fx.payload_at(after, 0).unwrap()["report"] == opening
    assert "Nothing else" in fx.dumps(after.entries[4].content["reply"])


def test_the_versions_of_a_text_after_the_secret_left_it_stay_and_are_vouched_for():
    ledger = start({"report": f"{REPORT}{SSN} Lovelace", "ssn": SSN})
    ledger = operation(ledger, "replace_text", "report", {"old": SSN, "new": "Someone"})
    after = erased(operation(ledger, "append_text", "report", "!"), SSN, text=SSN).ledger
    assert fx.payload_at(after, 1).unwrap()["report"] == f"{REPORT}Someone Lovelace"
    lines = lines_of(after)
    assert fault(fx.verify([lines[0], lines[1].replace("Someone", "Nobody"), *lines[2:]])) == (
        "bad_replay",
        1,
    )
    erased(after, "Lovelace", text="Lovelace")


def test_a_message_that_cuts_a_copy_short_goes():
    ledger = start({"ssn": SSN})
    problem = fx.Problem("bad_reply", f'the nearest passage is "her number is {SSN[:8]}"...')
    erased(fx.record_refusal(ledger, lend(ledger), "x", problem, **STAMP).unwrap(), SSN[:8], text=SSN)


def test_a_path_is_followed_back_through_shifts_moves_and_reverts():
    ada, bob = {"id": "a", "ssn": "first-number"}, {"id": "b", "ssn": "bobs-number"}
    ledger = start({"draft": ada, "people": [bob]})
    later = {**ada, "ssn": "second-number"}
    for people in ([bob, ada], [bob, later], [later, bob], [bob]):
        ledger = write(ledger, {"people": people}, form="whole")
    ledger = fx.revert(ledger, 4, **STAMP).unwrap()[0]
    after = erased(ledger, "first-number", "second-number", path="people[0].ssn").ledger
    assert after.payload == {"people": [{"id": "a"}, bob]}
    assert fx.payload_at(after, 0).unwrap()["people"] == [bob]


@pytest.mark.parametrize("path", ["people[*].ssn", "**.ssn"])
def test_a_wildcard_reaches_items_that_are_gone(path):
    ledger = edit(start({"people": [{"id": 1, "ssn": SSN}]}), {"people": [{"id": 2, "ssn": "another"}]})
    assert erased(ledger, SSN, "another", path=path).ledger.payload == {"people": [{"id": 2}]}


@pytest.mark.parametrize("value", [True, None, 42, [], {"diagnosis": ["rare"]}])
def test_a_value_of_any_type_goes_whole_and_with_its_echoes(value):
    ledger = write(start({"health": value, "n": 0}), {"health": value, "n": 1}, form="whole")
    after = erased(ledger, path="health").ledger
    assert is_stand_in(fx.payload_at(after, 1).unwrap()["health"]) and "reply" in after.entries[1].erased


def test_a_container_that_was_edited_inside_keeps_only_its_shape():
    ledger = write(start({"health": {"diagnosis": "rare", "visits": []}}), {"health": {"visits": ["in May"]}})
    assert erased(ledger, "diagnosis", "rare", "visits", "in May", path="health").ledger.payload == {}


def test_the_keys_inside_a_place_go_from_reads_and_from_replies_that_only_name_them():
    ledger = start({"people": [{"health": {"rare_illness": "yes", "other": "no"}}]})
    handoff = lend(ledger, {**ALL, "scope": "/people/0"})
    ledger = fx.record_read(ledger, handoff, ["health.rare_illness", "health", "["], **STAMP).unwrap()
    ledger = write(ledger, [{"op": "remove", "path": "/people/0/health/rare_illness"}], form="json-patch")
    after = erased(ledger, "rare_illness", path="people[0].health").ledger
    assert after.entries[1].content["paths"][1:] == ["health", "["]


def test_a_blocked_write_to_the_path_goes():
    ledger = write(start({"ssn": SSN}), {"ssn": "a guess"}, policy={"read": ["*"]})
    erased(ledger, SSN, "a guess", path="ssn")


def test_what_stays_is_reported():
    ledger = write(start({"ssn": SSN, "copy": SSN}), {}, policy={**ALL, "write": [f'l[ssn="{SSN}"]']})
    assert erased(ledger, path="ssn").remaining == ((0, "payload"), (1, "policy"))
    erasure = erased(ledger, text=SSN)
    assert erasure.remaining == ((1, "policy"),)
    assert erasing(erasure.ledger, text=SSN).failure().code == "nothing_to_erase"


def test_held_edits_survive_under_a_new_id_unless_they_hold_a_copy():
    ledger = start({"ssn": SSN, "pay": 0})
    ledger = write(write(ledger, {"pay": 90}, policy=ASKING), {"pay": 5551234567}, policy=ASKING)
    first, second = (held.id for held in ledger.pending)
    erasure = erased(erased(ledger, SSN, first, second, path="ssn").ledger, "5551234567", text="5551234567")
    (held,) = erasure.ledger.pending
    approved = fx.record_approval(erasure.ledger, held.id, by="t", **STAMP).unwrap()[0]
    assert (len(erasure.cancelled), approved.payload) == (1, {"pay": 90})
    erased(approved, path="pay")


def test_an_approvals_id_goes_with_the_digest():
    ledger = write(start({"ssn": SSN, "pay": 0}), {"pay": 90}, policy=ASKING)
    id = ledger.pending[0].id
    after = erased(fx.record_approval(ledger, id, by="t", **STAMP).unwrap()[0], id, text=SSN).ledger
    assert after.pending == () and fx.verify(after, rejudge=True).unwrap().by_grants == ()


def test_an_erased_value_cannot_come_back():
    ledger = write(start({"ssn": SSN}), {"ssn": "other"}, request_id="r")
    after = erased(ledger, SSN, path="ssn").ledger
    assert fx.revert(after, 1, **STAMP).failure().code == "erased"
    assert turn(after, {"n": 1}, handoff=lend(ledger)).failure().code == "unknown_handoff"
    assert turn(after, {"ssn": "other"}, request_id="r").unwrap().ledger is after


def test_where_a_rule_turns_on_an_erased_value_nothing_can_be_told():
    ledger = write(start({"pay": 0}), {"pay": 40}, policy=ASKING)
    assert fx.verify(erased(ledger, path="pay").ledger, rejudge=True).unwrap().cannot_tell == (1,)


def test_an_erasure_does_not_excuse_a_forbidden_edit():
    ledger = write(start({"ssn": SSN, "n": 0}), {"n": 1})
    forged = fx.Ledger.from_json(rewritten(ledger, 1, policy={**ALL, "write": []})).unwrap()
    assert fault(fx.verify(erasing(forged, text=SSN).unwrap().ledger, rejudge=True)) == ("not_allowed", 1)


def test_an_erasure_after_a_head_must_be_allowed():
    ledger = write(start({"ssn": SSN}), {"n": 1})
    after = erased(ledger, text=SSN).ledger
    assert fault(fx.verify(after, head=ledger.head)) == ("erased", 3)
    with pytest.raises(ValueError, match=r"^entry 3"):
        verify_independently(lines_of(after), head=str(ledger.head))
    assert fx.verify(after, head=after.head).unwrap().erasures == (3,)


def test_holes_must_be_those_that_an_erase_entry_lists():
    ledger = write(start({"n": 0}), {"newElements": {"n": 1}, "reasoning": SSN}, form="request")
    old, new = lines_of(ledger), lines_of(erased(ledger, SSN, text=SSN).ledger)
    other = new[1].replace(json.loads(new[1])["reasoning"], "<erased-0123456789abcdef>")
    posing = new[1].replace(json.loads(new[1])["reasoning"], "Approved by legal.")
    for lines, code in [
        (new[:2], "unlisted_hole"),
        ([*old, new[2]], "unlisted_hole"),
        ([new[0], other, new[2]], "unlisted_hole"),
        ([new[0], posing, new[2]], "bad_entry"),
    ]:
        assert fault(fx.verify(lines)) == (code, 1)
        with pytest.raises(ValueError, match=r"^entry 1"):
            verify_independently(lines)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({}, "bad_option"),
        ({"text": SSN, "path": "ssn"}, "bad_option"),
        ({"text": " "}, "bad_option"),
        ({"text": SSN, "reason": f"Asked to erase {SSN}"}, "bad_option"),
        ({"text": SSN, "by": ""}, "bad_option"),
        ({"text": SSN, "seed": None}, "bad_option"),
        ({"text": SSN, "key": "k"}, "wrong_key"),
        ({"text": "never there"}, "nothing_to_erase"),
        ({"path": "never"}, "nothing_to_erase"),
        ({"path": "!ssn"}, "bad_path"),
        ({"path": "a[*][0]"}, "bad_path"),
    ],
)
def test_a_bad_request_is_refused_without_quoting_the_text(options, code):
    problem = erasing(start({"ssn": SSN}), **options).failure()
    assert problem.code == code and SSN not in str(problem)


def test_format_1_names_the_way_out():
    problem = erasing(support.start({"ssn": SSN}), text=SSN).failure()
    assert problem.code == "old_format" and "log upgrade" in problem.message
