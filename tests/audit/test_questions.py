import tracemalloc
from contextlib import ExitStack
from datetime import date

import pytest

import payload_fx as fx
from payload_fx.audit import Audit, list_ledgers
from payload_fx.store import LedgerFile, MemoryStore
from tests.audit.support import ASSESSOR, CLAIM, PAYER, answers, begin, case, read, reply, stored
from tests.ledger.support import NOON, lines_of, start, update, write
from tests.store.places import KINDS, place

CASE = case()


def audit(ledger=CASE, *id, **options):
    return Audit.open(ledger, *id, **options).unwrap()


@pytest.fixture(params=["value", "json", *KINDS])
def opened(request, tmp_path):
    """Keeps a ledger in each kind of place, and opens it from there."""
    with ExitStack() as stack:

        def keep(ledger):
            if request.param not in KINDS:
                return audit(ledger if request.param == "value" else ledger.to_json())
            where = stored(ledger, stack.enter_context(place(request.param, tmp_path)), "case-7")
            return stack.enter_context(audit(where))

        yield keep


@pytest.mark.parametrize("format", [1, 2])
def test_the_answers_are_the_same_in_either_format_and_any_store(opened, format):
    ledger = begin(CLAIM, format)
    ledger = reply(ledger, ASSESSOR, {"removeElements": {"items": ["__DELETE__"]}})
    ledger = reply(ledger, ASSESSOR, {"updateElements": {"items[1].amount": 8}}, handed=CLAIM)
    found = opened(ledger)
    assert found.verify(rejudge=True, head=ledger.head).unwrap() == ledger.head
    assert found.payload().unwrap() == ledger.payload and found.payload(0).unwrap() == CLAIM
    assert [(c.entry.number, c.path, c.after) for c in answers(found.history("items[0].amount"))] == [
        (0, "items[1].amount", 7),
        (2, "items[0].amount", 8),
    ]
    assert found.blame("items[0].amount").unwrap().entry.number == 2
    assert [(s.entry.number, s.path, s.seen) for s in answers(found.shown("items[0].amount"))] == [
        (1, "items[1].amount", 7),
        (2, "items[1].amount", 7),
    ]
    assert [outcome.handed for _, outcome in answers(found.outcomes())] == [fx.ABSENT, CLAIM]
    (other,) = answers(found.what_if(ASSESSOR.replace(write=["items:delete"])))
    assert (other.entry.number, len(other.blocked)) == (2, 1)


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ({}, [0, 1, 2, 3, 4, 5, 6]),
        ({"agent": "Grace"}, [2, 4]),
        ({"agent": ["payer", "ops"]}, [1, 6]),
        ({"agent": []}, []),
        ({"agent": "assessor", "kind": ["reply", "refused"]}, [3, 5]),
        ({"since": "2026-03-03", "until": date(2026, 3, 4)}, [2, 3]),
        ({"since": "2026-03-03 12:00:00 UTC", "until": "2026-03-04T13:00+01:00"}, [2]),
        ({"until": NOON}, []),
        ({"until": date.max, "kind": "start"}, [0]),
        ({"context": {"trace.id": "t1", "try.no": "2"}}, [3]),
        ({"context": {"try.no": 2}}, [3]),
        ({"context": {"trace": {"id": "t2"}}}, []),
    ],
)
def test_filters(filters, numbers):
    assert [entry.number for entry in answers(audit().entries(**filters))] == numbers


@pytest.mark.parametrize(
    "filters",
    [
        {"agnet": "a"},
        {"agent": 1},
        {"kind": "replies"},
        {"since": "2026-03-01T12:00"},
        {"since": "01/03/2026"},
        {"since": "2026-03-02", "until": "2026-03-01"},
        {"context": "trace"},
    ],
)
def test_a_malformed_filter_is_the_only_answer(filters):
    assert [result.failure().code for result in audit().entries(**filters)] == ["bad_option"]


def test_outcomes_are_of_the_entries_that_have_one():
    found = answers(audit().outcomes())
    assert [entry.kind for entry, _ in found] == ["host", "reply", "approval", "revert"]
    assert found[-1][1].payload == CASE.payload


def seen(ledger, path):
    return [(s.entry.number, s.path, fx.thaw(s.seen), s.is_whole) for s in answers(audit(ledger).shown(path))]


def test_who_was_shown_a_place_that_is_masked_or_hidden():
    assert seen(CASE, "claimant.iban") == seen(CASE, "**.iban") == [(1, "claimant.iban", "***2051", False)]
    assert [(number, is_whole) for number, _, _, is_whole in seen(CASE, "claimant")] == [
        (1, False),
        (3, False),
        (5, False),
    ]
    assert [number for number, *_ in seen(CASE, "items[*].amount")] == [3, 3, 5]


def test_a_read_shows_only_its_paths_within_its_scope():
    scoped = fx.Policy(agent="s", read=["*"], scope="/items")
    ledger = read(read(begin(CLAIM), scoped, "[1].amount"), scoped, '[id="a"]')
    assert seen(ledger, "claimant") == []
    assert seen(ledger, "items[1]") == [
        (1, "items[1].amount", 7, True),
        (2, "items[1]", CLAIM["items"][1], True),
    ]


@pytest.mark.parametrize("format", [1, 2])
def test_an_item_added_after_the_hand_off_was_not_shown(format):
    ledger = reply(begin(CLAIM, format), ASSESSOR, {"items": [{"id": "c"}, *CLAIM["items"]]}, form="partial")
    ledger = reply(reply(ledger, PAYER, {}, handed=CLAIM), PAYER, {})
    assert [number for number, *_ in seen(ledger, "items[0]")] == [3]


def test_a_place_that_never_was_is_not_reported_as_unseen():
    assert [result.failure().code for result in audit().shown("claimant.ibn")] == ["missing_path"]


def test_a_fault_is_the_last_answer():
    lines = lines_of(CASE)
    lines[3] = lines[3].replace("Why", "Who")
    *sound, fault = audit(lines).entries()
    assert (len(sound), fault.failure().code) == (3, "bad_hash")
    assert audit(lines).blame("payout").failure().code == "bad_hash"


def test_which_ledger_of_a_database_is_meant(tmp_path):
    url = stored(CASE, f"sqlite:///{tmp_path}/l.db")
    with audit(url) as only:
        assert only.verify().unwrap() == CASE.head
    stored(begin({}, id="other"), url)
    assert list_ledgers(url).unwrap() == ("case-7", "other")
    assert Audit.open(url).failure().code == "bad_option"
    with audit(url, "none") as missing, audit(stored(CASE, url, "renamed"), "renamed") as renamed:
        assert missing.verify().failure().code == "missing_ledger"
        assert renamed.verify().failure().code == "wrong_ledger"
    assert Audit.open(f"sqlite:///{tmp_path}/typo.db").failure().code == "missing_ledger"
    assert not (tmp_path / "typo.db").exists()


def test_a_file_is_held_to_its_id_and_key(tmp_path):
    assert audit(stored(CASE, tmp_path / "a"), "case-8").verify().failure().code == "wrong_ledger"
    signed = stored(start({}, key="k"), tmp_path / "b")
    assert audit(signed, "default", key="k").verify().unwrap().length == 1
    assert audit(LedgerFile(signed, key="other")).verify().failure().code == "wrong_key"
    (tmp_path / "c").write_text("no ledger")
    assert list_ledgers(tmp_path / "c").failure().code == "bad_entry"
    assert Audit.open(7).failure().code == "bad_option"


def test_entries_that_are_appended_during_a_question_are_left_out():
    class Growing(MemoryStore):
        readings = 0

        def lines(self, id, start=0):
            self.readings += 1
            return iter(lines_of(CASE)[: 2 if self.readings == 1 else None])

    assert audit(Growing(), "case-7").blame("items[0].amount").unwrap().after == 5
    assert answers(audit(Growing(), "case-7").outcomes()) == []


def test_memory_does_not_grow_with_the_ledger(tmp_path):
    def peak(ledger):
        found = audit(stored(ledger, tmp_path / str(len(ledger.entries))))
        tracemalloc.start()
        assert found.blame("l[0].n").unwrap().entry == ledger.entries[-1]
        assert sum(1 for _ in found.history("l[*].n")) == len(ledger.entries)
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    ledgers = [start({"l": [{"n": 0}]})]
    for n in range(1, 200):
        ledgers.append(write(ledgers[-1], update(**{"l[0].n": n})))
    peak(ledgers[1])
    assert peak(ledgers[-1]) < peak(ledgers[20]) + 200_000
