"""What `verify` says of an entry that is forged, malformed or damaged."""

import json

import pytest
from attrs import evolve

import payload_fx as fx
from tests.ledger.exact import ZEROS, said, three_entries
from tests.ledger.support import NOON, lines_of, rewritten, start, update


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
