"""Verifying against a head, and adding to a signed ledger with the right or the wrong key."""

import payload_fx as fx
from tests.ledger.exact import ZEROS, said, three_entries
from tests.ledger.support import NOON, answer, lines_of, rewritten, update


def test_what_is_said_of_a_head():
    ledger = three_entries()
    assert [said(fx.verify(ledger, head=head)) for head in (f"2:{ZEROS}", f"4:{ZEROS}", {"length": 3})] == [
        "wrong_head: entry 1: it is not the entry that the head names, so it or an earlier one was rewritten",
        "wrong_head: entry 3: it is missing, since the head counts 4 entries; the ledger's end was cut off",
        "bad_head: a head is a length and a hash of 64 hex digits, written as `length:hash`",
    ]
    for spelled in (ledger.head.to_json(), f" {ledger.head}\n".upper()):
        assert fx.Head.from_json(spelled).unwrap() == ledger.head


def test_the_last_head_fits():
    ledger = three_entries()
    assert fx.verify(ledger, head=ledger.head).unwrap() == ledger.head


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
