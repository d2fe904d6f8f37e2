import payload_fx as fx
from payload_fx.audit import Audit, upgrade
from payload_fx.store import MemoryStore
from tests.audit.support import ASSESSOR, CLAIM, answers, begin, case, reply, stamp
from tests.ledger.support import FIXTURE, FIXTURE_KEY, lines_of, rewritten, update


def outcomes(*where, **options):
    return [outcome for _, outcome in answers(Audit.open(*where, **options).unwrap().outcomes())]


def copy_of(store, id="default"):
    return fx.Ledger.from_json(list(store.lines(id))).unwrap()


def test_a_signed_ledger_of_the_first_release_is_copied_whole(tmp_path):
    new = tmp_path / "new.jsonl"
    assert upgrade(FIXTURE, new).failure().code == "wrong_key" and not new.exists()
    head = upgrade(FIXTURE, new, key=FIXTURE_KEY, rejudge=True).unwrap()
    old, copy = (answers(Audit.open(file).unwrap().entries()) for file in (FIXTURE, new))
    assert Audit.open(new, key=FIXTURE_KEY).unwrap().verify(rejudge=True).unwrap() == head
    assert copy[0].context == {"copied_from": str(old[-1].head)}
    told = [[(e.number, e.time, e.agent, e.reverts, e.after) for e in entries] for entries in (old, copy)]
    assert told[0] == told[1] and {entry.format for entry in copy} == {2}
    assert outcomes(FIXTURE) == outcomes(new)


def test_approvals_and_edits_that_still_wait_are_copied():
    ledger = reply(begin(CLAIM, 1), ASSESSOR, update(payout=90))
    held = ledger.entries[1].outcome(CLAIM).unwrap()
    approved = fx.approve(held, held.pending[0].id, by="Grace").unwrap()
    ledger = reply(fx.record(ledger, approved, **stamp(ledger)).unwrap(), ASSESSOR, update(payout=99))
    upgrade(ledger, store := MemoryStore(), id="c").unwrap()
    copy = copy_of(store, "c")
    assert (copy.entries[2].kind, copy.entries[2].by, len(copy.pending)) == ("approval", "Grace", 1)
    later = fx.record_approval(copy, copy.entries[3].holds[0], by="Grace", **stamp(copy)).unwrap()[0]
    assert later.payload["payout"] == 99 and fx.verify(later, rejudge=True).unwrap() == later.head


def test_a_hand_off_that_the_ledger_never_held_is_marked():
    ledger = reply(begin(CLAIM, 1), ASSESSOR, update(payout=2), handed={**CLAIM, "payout": 1})
    upgrade(ledger, store := MemoryStore()).unwrap()
    assert copy_of(store).entries[1].context == {"handed": "unknown"}
    assert outcomes(store)[0].conflicts == outcomes(ledger)[0].conflicts != ()


def test_nothing_is_written_unless_all_is_well():
    ledger, store = reply(begin(CLAIM, 1), ASSESSOR, update(payout=2)), MemoryStore()
    forged = rewritten(lines_of(ledger), 1, reply=update(payout=3))
    assert upgrade(forged, store, rejudge=True).failure().code == "not_allowed"
    assert upgrade(forged, store, head=ledger.head).failure().code == "wrong_head"
    assert upgrade(case(), store).failure().code == upgrade(ledger, None).failure().code == "bad_option"
    assert store.ids() == []
    head = upgrade(ledger, store).unwrap()
    assert upgrade(ledger, store).failure().code == "ledger_exists" and copy_of(store).head == head
