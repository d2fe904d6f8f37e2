"""The exact fields of an entry, and the exact words of each refusal."""

import hashlib
import hmac
import json

import pytest
from attrs import evolve
from returns.result import Success

import payload_fx as fx
from tests.ledger.support import NOON, answer, lines_of, rewritten, start, update, versions, write

ZEROS = "0" * 64
EVERYTHING = {"read": ["*"], "write": ["*"]}


def three_entries(key=None):
    return write(write(start({"a": 1}, key=key), update(a=2), key=key), update(a=3), key=key)


def said(result):
    return f"{result.failure().code}: {result.failure()}"


def test_the_bytes_of_a_signed_line():
    key_id = hmac.digest(b"k", b"payload_fx key id", "sha256").hex()[:16]
    body = (
        '{"format":"payload_fx ledger","version":1,"number":0,"kind":"start",'
        '"time":"2026-03-01T12:00:00+00:00","agent":null,"payload":["é\\u2028\\u0085"],"before":null,'
        f'"after":"{fx.digest(["é" + chr(0x2028) + chr(0x85)]).unwrap()}","previous":null,"key_id":"{key_id}"'
    )
    body += f',"mac":"{hmac.digest(b"k", body.encode(), "sha256").hex()}"'
    line_hash = hashlib.sha256(body.encode()).hexdigest()
    ledger = start(["é\u2028\x85"], key="k")
    assert lines_of(ledger) == [f'{body},"hash":"{line_hash}"}}']
    assert (repr(ledger), ledger.head.to_json()) == (
        f"Ledger(1:{line_hash})",
        {"length": 1, "hash": line_hash},
    )


def test_what_an_entry_tells():
    ledger = start({"a": 1})
    handoff = fx.hand_off({"a": 1, "b": 1}, EVERYTHING | {"agent": "clerk"}).unwrap()
    sent = update(a=2) | {"reasoning": "why", "stray": 1}
    options = {"current": ledger.payload, "on_conflict": "overwrite", "ignore_stray_keys": True}
    outcome = fx.hand_back(handoff, sent, **options).unwrap()
    ledger = fx.record(ledger, outcome, at="2026-03-01T12:00:00Z").unwrap()
    assert fx.verify(ledger, rejudge=True).unwrap() == ledger.head
    first = ledger.entries[0]
    assert (first.kind, first.edits, first.agent, first.previous, first.reverts) == ("start", (), *[None] * 3)
    for entry in (ledger.entries[1], fx.Entry.from_json(ledger.entries[1].to_json()).unwrap()):
        assert (entry.kind, entry.time, entry.agent, entry.reasoning) == ("reply", NOON, "clerk", "why")
        assert (entry.before, entry.previous, entry.edits) == (first.after, first.hash, outcome.edits)
        assert entry.outcome({"a": 1}).unwrap() == outcome


@pytest.mark.parametrize(
    ("number", "changes", "words"),
    [
        (
            1,
            {"number": 2},
            "broken_chain: entry 2 stands in its place, so entries were dropped, repeated or reordered",
        ),
        (
            1,
            {"previous": ZEROS},
            "broken_chain: it does not follow the entry before it, so one of the two was replaced",
        ),
        (1, {"key_id": "k"}, "bad_mac: it is not signed as the entries before it are"),
        (1, {"before": ZEROS}, "bad_replay: it was made from another payload than the entry before it left"),
        (1, {"after": ZEROS}, "bad_replay: it does not lead to the payload that its digest names"),
        (
            1,
            {"edits": [{"op": "delete", "at": ["b"], "before": 1}]},
            "bad_replay: its edits do not apply: at b: the payload does not hold what this delete expects",
        ),
        (
            1,
            {"version": 3},
            "newer_version: it is in ledger format 3, and this release reads formats 1 and 2; "
            "upgrade payload_fx",
        ),
        (
            0,
            {"format": "other"},
            "bad_entry: it does not begin as a ledger entry does, so it is something else, "
            "or was altered or reformatted",
        ),
        (1, {"agent": "another"}, "not_allowed: its policy is another agent's"),
        (1, {"reply": update(a=9)}, "not_allowed: at a: its reply does not lead to this update"),
        (1, {"policy": {"agent": "writer"}}, "not_allowed: at a: its policy does not allow this update"),
    ],
)
def test_what_is_said_of_a_forged_entry(number, changes, words):
    lines = rewritten(lines_of(three_entries()), number, **changes)
    assert said(fx.verify(lines, rejudge=True)) == words.replace(": ", f": entry {number}: ", 1)


@pytest.mark.parametrize(
    ("number", "name", "value"),
    [
        (0, "payload", None),
        (0, "handed", []),
        (1, "kind", "other"),
        (1, "kind", []),
        (1, "time", "2026-03-01T12:00:00"),
        (1, "reasoning", 1),
        (1, "form", "other"),
        (1, "on_conflict", "other"),
        (1, "handed", [1]),
        (1, "handed", [{"op": "add", "at": [None], "after": 1}]),
        *((1, "edits", [{"op": op, "at": []}]) for op in ("other", [])),
        *((1, "edits", [{"op": "add", "at": [at], "after": 1}]) for at in (-1, True, 1.5)),
        (1, "edits", [{"op": "move", "at": [0], "before": 1, "to": True}]),
    ],
)
def test_a_malformed_field_is_named(number, name, value):
    lines = rewritten(lines_of(three_entries()), number, **{name: value})
    assert said(fx.verify(lines, rejudge=True)).endswith(f": its `{name}` is missing or malformed")


def test_a_field_that_may_be_null_may_not_be_missing():
    fields = json.loads(lines_of(start({}))[0])
    del fields["agent"]
    lines = rewritten([json.dumps(fields)], 0)
    assert said(fx.verify(lines)) == "bad_entry: entry 0: its `agent` is missing or malformed"


def test_a_start_or_a_revert_out_of_place():
    lines = lines_of(fx.revert(three_entries(), 2, at=NOON).unwrap()[0])
    for reverts in (0, 3):
        forged = rewritten(lines, 3, reverts=reverts)
        assert said(fx.verify(forged)) == "broken_chain: entry 3: it reverts no earlier change"
    restarted = rewritten(lines, 3, kind="start", payload={})
    assert (
        said(fx.verify(restarted))
        == "broken_chain: entry 3: the first entry, and no other, starts the ledger"
    )
    assert fx.Entry.from_json(rewritten(lines, 2, reverts=1)[2]).unwrap().reverts is None


def test_what_is_said_of_damage():
    first, second, _ = lines_of(three_entries())
    assert [
        said(fx.verify(lines)) for lines in ([" ", b""], [first, second[:-1]], [b"\xff"], [{}], first)
    ] == [
        "empty_ledger: entry 0: it is missing, since the ledger is empty",
        "bad_hash: entry 1: it does not match its hash, so it was altered or cut short",
        "bad_encoding: entry 0: it is not UTF-8, so it was damaged or saved in another encoding",
        "bad_entry: entry 0: an entry is kept as its line of text, since its hash is over those bytes",
        "bad_record: expected a Ledger, its JSON, or a list of its entries",
    ]
    assert fx.verify([first + "\ud800"]).failure().code == "bad_hash"
    assert fx.verify([f"X{first}"]).failure().code == "bad_entry"
    assert fx.verify([f"\ufeff {first}\t\r\n", "\n", second.encode()]).unwrap().length == 2
    replaced = evolve(three_entries(), payload=1)
    assert said(fx.verify(replaced)) == "bad_replay: entry 2: it does not lead to the ledger's `payload`"


def test_what_is_said_of_a_head():
    ledger = three_entries()
    assert [said(fx.verify(ledger, head=head)) for head in (f"2:{ZEROS}", f"4:{ZEROS}", {"length": 3})] == [
        "wrong_head: entry 1: it is not the entry that the head names, so it or an earlier one was rewritten",
        "wrong_head: entry 3: it is missing, since the head counts 4 entries; the ledger's end was cut off",
        "bad_head: a head is a length and a hash of 64 hex digits, written as `length:hash`",
    ]
    for spelled in (ledger.head.to_json(), f" {ledger.head}\n".upper()):
        assert fx.Head.from_json(spelled).unwrap() == ledger.head


def test_what_is_said_of_a_key():
    signed, unsigned = three_entries("k"), three_entries()
    outcome = answer(signed.payload, update(a=4)).unwrap()
    tries = [(signed, None), (signed, "\ud800"), (unsigned, "k"), (signed, ""), (signed, 1)]
    assert [said(fx.record(ledger, outcome, at=NOON, key=key)) for ledger, key in tries] == [
        "wrong_key: the ledger is signed, so adding to it takes its key",
        "wrong_key: the ledger is signed with another key",
        "wrong_key: a key was given, but the ledger is not signed",
        *["bad_option: `key` is bytes or text, and not empty"] * 2,
    ]
    forged = rewritten(lines_of(signed), 1, agent="another")
    assert (
        said(fx.verify(forged, key="k"))
        == "bad_mac: entry 1: its HMAC is wrong, so it was written without the key"
    )
    assert fx.verify(fx.revert(signed, 2, at=NOON, key="k").unwrap()[0], key="k").unwrap().length == 4
    entry = fx.next_entry(lines_of(signed)[-1], outcome, at=NOON, key="k").unwrap()
    assert fx.verify([*signed.entries, entry], key="k").unwrap() == entry.head


def test_what_is_said_of_a_misuse():
    ledger = three_entries()
    outcome = answer(ledger.payload, update(a=4)).unwrap()
    results = [
        fx.record(Success(ledger), outcome, at=NOON),
        fx.record(ledger, Success(outcome), at=NOON),
        fx.record(ledger, outcome, at="noon"),
        fx.record(start({}), outcome, at=NOON),
        fx.record(ledger, evolve(outcome, edits=()), at=NOON),
        fx.record(ledger, evolve(outcome, reasoning="\ud800"), at=NOON),
        ledger.entries[0].outcome({}),
        ledger.entries[1].outcome({}),
        fx.payload_at(ledger, 3),
        fx.blame(ledger, 1),
        fx.blame(ledger, "b"),
    ]
    assert list(map(said, results)) == [
        "bad_option: `ledger` must be of type Ledger, not Success; take it out of its Result",
        "bad_option: `outcome` must be of type Outcome, not Success; take it out of its Result",
        "bad_option: `at` is a time with a time zone, such as datetime.now(UTC)",
        "stale_outcome: the outcome was not made from the ledger's current payload; "
        "pass that payload to `hand_back` as `current`",
        "bad_record: the outcome's edits do not lead to its payload",
        "not_json: at reasoning: a string holds a lone surrogate, which is half of a Unicode character",
        "bad_option: entry 0 starts the ledger, and holds no outcome",
        "bad_option: `before` is not the payload that entry 1 found",
        "missing_entry: there is no such entry: they are numbered from 0 to 2",
        'bad_path: a path is text, such as "items[0].price"',
        "missing_path: at b: the payload has nothing here, and no entry wrote it",
    ]


def test_what_is_said_of_a_revert():
    ledger, _ = fx.revert(versions({}, {"a": 1}, {"a": 1}), 1, at=NOON).unwrap()
    tries = [(0, {}), (1, {}), (2, {}), (4, {}), (3, {"reasoning": 1}), (3, {"policy": {"scope": "/a"}})]
    assert [said(fx.revert(ledger, number, at=NOON, **options)) for number, options in tries] == [
        "nothing_to_revert: entry 0 starts the ledger, so there is nothing to revert",
        "already_reverted: entry 3 has reverted entry 1 already; to do it another way, revert that one first",
        "nothing_to_revert: entry 2 changed nothing, so there is nothing to revert",
        "missing_entry: there is no such entry: they are numbered from 0 to 3",
        "bad_option: `reasoning` is text",
        "bad_policy: a revert works on the whole payload, so its policy has no scope",
    ]


def test_a_revert_that_was_wholly_blocked_may_be_tried_again():
    ledger, _ = fx.revert(versions({}, {"a": 1}), 1, at=NOON, policy={"agent": "clerk"}).unwrap()
    policy = EVERYTHING | {"keys": {"l": "sku"}}
    ledger, outcome = fx.revert(ledger, 1, at=NOON, policy=policy, on_conflict="overwrite").unwrap()
    assert (ledger.payload, ledger.entries[2].agent) == ({}, "clerk")
    assert (outcome.policy, outcome.on_conflict) == (fx.Policy(**policy), "overwrite")
    assert fx.verify(ledger, rejudge=True).unwrap().length == 4


@pytest.mark.parametrize(("read", "agent_path"), [(["*"], "l[1]"), ([], None)])
def test_an_item_that_is_back_in_another_state_is_a_conflict(read, agent_path):
    a, b = {"id": "a"}, {"id": "b", "n": 0}
    ledger = versions({"l": [a, b]}, {"l": [a]}, {"l": [{"id": "b", "n": 1}, a]})
    _, outcome = fx.revert(ledger, 1, at=NOON, policy={"read": read, "write": ["*"]}).unwrap()
    assert outcome.conflicts == (
        fx.Conflict(fx.Edit("add", ("l", 1), after=fx.freeze(b).unwrap()), "changed", False, agent_path),
    )


def test_rejudging_minds_where_a_moved_item_landed():
    ledger = versions({"l": [1, 2, 3, 4], "k": 0}, {"l": [4, 1, 2, 3], "k": 0})
    more, other = ({"l": items, "k": 1} for items in ([4, 1, 2, 3], [1, 4, 2, 3]))
    assert fx.verify(rewritten(lines_of(ledger), 1, reply=more), rejudge=True).unwrap().length == 2
    forged = rewritten(lines_of(ledger), 1, reply=other)
    assert said(fx.verify(forged, rejudge=True)).endswith("at l[3]: its reply does not lead to this move")


@pytest.mark.parametrize(
    ("documents", "path", "story"),
    [
        ([[1, 2, 3, 4], [2, 4]], "[1]", ["0 [3]"]),
        ([[1, 2, 3], [1, 3]], "[0]", ["0 [0]"]),
        ([[1, 2], [8, 1, 9, 2]], "[3]", ["0 [1]"]),
        ([[1, 2], [8, 1, 9, 2]], "[2]", ["1 [2] add"]),
        ([[[1], [2], [3]], [[3], [1], [2]]], "[0][0]", ["0 [2][0]"]),
        ([[[1], [2], [3]], [[3], [1], [2]]], "[0]", ["0 [2]", "1 [0] move"]),
        ([[], [{"a": 1}], [{"a": 1, "b": 2}]], "[0].b", ["2 [0].b add"]),
        ([[], [{"a": 1}]], "[0].a", ["1 [0].a add"]),
        ([{"o": {"l": [1]}}, {}], "o.l.0", ["0 o.l[0]", "1 o.l[0] delete"]),
        ([{"o": [{"a": 1}]}, {"o": [{}]}, {"o": 1}], "o.0.a", ["0 o[0].a", "1 o[0].a delete"]),
    ],
)
def test_the_story_of_a_place(documents, path, story):
    changes = fx.history(versions(*documents), path).unwrap()
    assert [" ".join([str(c.entry.number), c.path, *(e.op for e in c.edits)]) for c in changes] == story


def test_the_last_head_fits():
    ledger = three_entries()
    assert fx.verify(ledger, head=ledger.head).unwrap() == ledger.head


def test_an_entry_keeps_the_form_and_a_null_member():
    ledger = versions({"a": 1}, {"a": None})
    assert ledger.entries[1].outcome({"a": 1}).unwrap().form == "whole"
    outcome = answer({"a": 1}, update(a=None)).unwrap()
    assert fx.record(start({"a": 1}), outcome, at=NOON).unwrap().payload == {"a": None}


def test_what_wider_limits_let_in_can_be_read_back():
    limits, before = fx.Limits(digits=5000, segments=200), {"a": 10**4500}
    handoff = fx.hand_off(before, {"write": ["a", ".".join("k" * 150)]}, limits=limits).unwrap()
    outcome = fx.hand_back(handoff, update(a=1)).unwrap()
    ledger = fx.record(start(handoff.payload), outcome, at=NOON).unwrap()
    assert fx.Ledger.from_json(ledger.to_json()).unwrap().entries[1].outcome(before).unwrap() == outcome


def test_rejudging_skips_the_stray_keys_that_were_skipped():
    lines = lines_of(write(start({}), {"stray": 1}))
    forged = rewritten(lines, 1, ignore_stray_keys=True)
    assert fx.verify(forged, rejudge=True).failure().code == "not_allowed"


def test_rejudging_minds_the_order_of_a_moved_and_an_added_item():
    lines = lines_of(versions({"o": {"l": [1, 2, 3]}}, {"o": {"l": [3, 9, 1, 2]}}))
    forged = rewritten(lines, 1, reply={"o": {"l": [9, 3, 1, 2]}})
    assert fx.verify(forged, rejudge=True).failure().code == "not_allowed"


@pytest.mark.parametrize("number", [1, 2])
def test_rejudging_minds_the_items_that_an_edit_shifts(number):
    ledger = versions({"l": [1, 2]}, {"l": [0, 1, 2]})
    lines = lines_of(fx.revert(ledger, 1, at=NOON).unwrap()[0])
    policy = {"agent": "writer" if number == 1 else None, "read": ["*"], "write": ["l[0]"]}
    assert "its policy does not allow" in said(
        fx.verify(rewritten(lines, number, policy=policy), rejudge=True)
    )


def test_rejudging_holds_a_revert_to_the_entry_that_it_names():
    ledger = versions({"a": 0, "b": 0}, {"a": 1, "b": 0}, {"a": 1, "b": 1}, {"a": 2, "b": 1})
    lines = lines_of(fx.revert(ledger, 1, at=NOON, on_conflict="overwrite").unwrap()[0])
    assert fx.verify(lines, rejudge=True).unwrap().length == 5
    other, failing = (
        said(fx.verify(rewritten(lines, 4, **changes), rejudge=True))
        for changes in ({"reverts": 2}, {"on_conflict": "fail"})
    )
    assert other == "not_allowed: entry 4: at a: reverting entry 2 does not lead to this update"
    assert failing.startswith("not_allowed: entry 4: its revert is refused: the reply was not applied")


def test_a_revert_brings_back_a_twin_if_nothing_has_changed_since():
    twins = {"l": [{"id": 1, "n": 1}, {"id": 1, "n": 2}]}
    ledger = versions(twins, {"l": twins["l"][:1]})
    assert fx.revert(ledger, 1, at=NOON).unwrap()[0].payload == twins


def test_a_revert_knows_an_item_that_is_back_by_the_key_that_the_policy_names():
    a, b = {"k": "a"}, {"k": "b"}
    ledger = versions({"o": {"l": [a, b]}, "z": 1}, {"o": {"l": [a]}}, {"o": {"l": [b, a]}})
    reverted, _ = fx.revert(ledger, 1, at=NOON, policy=EVERYTHING | {"keys": {"o.l": "k"}}).unwrap()
    assert reverted.payload == {"o": {"l": [b, a]}, "z": 1}


def test_a_revert_is_not_held_to_an_old_violation_and_names_its_conflicts():
    ledger = versions({"a": 0}, {"a": 1}, {"a": 2})
    assert fx.revert(ledger, 2, at=NOON, policy=EVERYTHING | {"schema": {"required": ["b"]}}).unwrap()
    assert fx.revert(ledger, 1, at=NOON).unwrap()[1].policy == fx.Policy(**EVERYTHING)


def test_a_reply_that_nulls_the_root_excuses_no_other_edit():
    forged = rewritten(
        lines_of(three_entries()), 1, form="json-patch", reply=[{"op": "replace", "path": "", "value": None}]
    )
    assert said(fx.verify(forged, rejudge=True)).endswith("at a: its reply does not lead to this update")


def test_an_item_that_a_revert_removes_is_not_one_that_is_back():
    old, new = {"id": "a", "n": 0}, {"id": "a", "n": 1}
    outcome = answer({"l": [old]}, {}).unwrap()
    edits = (
        fx.Edit("delete", ("l", 0), outcome.before["l"][0]),
        fx.Edit("add", ("l", 1), after=fx.freeze(new).unwrap()),
    )
    swapped = evolve(outcome, edits=edits, payload=fx.freeze({"l": [new]}).unwrap())
    ledger = write(fx.record(start({"l": [old]}), swapped, at=NOON).unwrap(), update(k=1))
    assert fx.revert(ledger, 1, at=NOON).unwrap()[0].payload == {"l": [old], "k": 1}
