import pytest

import payload_fx as fx
from tests.audit.support import ASSESSOR, CLAIM, PAYER, begin, case, read, reply, stamp
from tests.ledger.support import lines_of, rewritten

ANYTHING = fx.Policy(agent="assessor", read=["*"], write=["*"])
SENT = {"updateElements": {"items[0].amount": 6, "payout": 90, "claimant.name": "Bo"}}


def paths(found):
    return [[each.path for each in listed] for listed in (found.blocked, found.pending, found.allowed)]


@pytest.fixture(params=[1, 2])
def ledger(request):
    return reply(begin(CLAIM, request.param), ASSESSOR, SENT)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (ANYTHING, [[], [], ["claimant.name", "payout"]]),
        (ASSESSOR.replace(write=["payout"]), [["items[0].amount"], [], []]),
        (ASSESSOR.replace(write=["items"]), [["payout"], [], []]),
        (ANYTHING.replace(scope="/items"), [["payout"], [], []]),
        (
            ASSESSOR.replace(rules=[{"at": "items[*].amount", "max": 5, "else": "ask"}]),
            [[], ["items[0].amount"], ["payout"]],
        ),
    ],
)
def test_what_would_have_been_blocked_held_or_allowed(ledger, policy, expected):
    (found,) = fx.what_if(ledger, policy).unwrap()
    assert (found.entry.number, found.in_full, paths(found)) == (1, True, expected)


@pytest.mark.parametrize(
    "policy", [ASSESSOR, PAYER, ASSESSOR.replace(write=["items[*].amount", "payout", "notes"], read=["*"])]
)
def test_a_policy_that_changes_no_result_lists_nothing(ledger, policy):
    assert fx.what_if(ledger, [policy]).unwrap() == ()


def test_a_reply_that_would_be_refused_whole(ledger):
    schema = {"properties": {"items": {"items": {"properties": {"amount": {"enum": [5, 7]}}}}}}
    (found,) = fx.what_if(ledger, ASSESSOR.replace(schema=schema)).unwrap()
    assert (found.problem.code, found.outcome) == ("schema", None)


def test_a_whole_document_does_not_delete_what_only_the_new_policy_shows():
    view = fx.thaw(fx.hand_off(CLAIM, ASSESSOR).unwrap().view)
    ledger = reply(begin(CLAIM), ASSESSOR, {**view, "payout": 1}, form="whole")
    assert fx.what_if(ledger, ANYTHING).unwrap() == ()


def test_a_policy_without_a_name_stands_for_each_other_agent():
    ledger = begin({"tasks": [{"owner": "a", "n": 0}, {"owner": "b", "n": 0}]})
    for agent in "abc":
        ledger = reply(ledger, ANYTHING.replace(agent=agent), {"updateElements": {"tasks[0].n": agent}})
    own = {"read": ["*"], "write": ["tasks[owner=$agent]"]}
    assert [
        found.entry.agent for found in fx.what_if(ledger, [own, ANYTHING.replace(agent="c")]).unwrap()
    ] == ["b"]


def test_a_refused_reply_that_would_have_landed():
    ledger = reply(reply(begin(CLAIM), ASSESSOR, SENT, atomic=True), ASSESSOR, "{oops")
    assert [entry.kind for entry in ledger.entries] == ["start", "refused", "refused"]
    (found,) = fx.what_if(ledger, ANYTHING).unwrap()
    assert sorted(paths(found)[2]) == ["claimant.name", "items[0].amount", "payout"]
    assert fx.what_if(ledger, ASSESSOR.replace(write=["items"])).unwrap() == ()


def test_a_read_that_would_have_shown_more():
    ledger = read(read(begin(CLAIM), PAYER, "items"), PAYER, "claimant")
    (found,) = fx.what_if(ledger, PAYER.replace(mask=None)).unwrap()
    assert (found.entry.number, [(e.path, e.before) for e in found.view]) == (
        2,
        [("claimant.iban", "***2051")],
    )


def test_the_hosts_own_entries_are_not_judged():
    assert [found.entry.kind for found in fx.what_if(case(), {"read": []}).unwrap()] == ["read", "reply"]


def test_where_the_reply_does_not_explain_the_entry_only_what_landed_is_judged():
    ledger = reply(begin(CLAIM, 1), ASSESSOR, SENT)
    altered = fx.Ledger.from_json(rewritten(lines_of(ledger), 1, reply={})).unwrap()
    (wider,), (narrower,) = (fx.what_if(altered, p).unwrap() for p in (ANYTHING, ANYTHING.replace(write=[])))
    assert (wider.in_full, wider.differs) == (False, False)
    assert (narrower.in_full, narrower.differs, paths(narrower)[0]) == (False, True, ["items[0].amount"])


def test_a_difference_that_may_turn_on_an_erased_value_says_so():
    ledger = reply(begin(CLAIM | {"limit": 100}), ANYTHING, {"updateElements": {"payout": 90}})
    bounded = ANYTHING.replace(rules=[{"at": "payout", "max": {"path": "limit"}}])
    assert fx.what_if(ledger, bounded).unwrap() == ()
    erased = fx.erase(ledger, path="limit", by="desk", reason="Asked", **stamp(ledger)).unwrap().ledger
    assert [found.in_full for found in fx.what_if(erased, bounded).unwrap()] == [False]


@pytest.mark.parametrize("policies", [[], "x", [PAYER, PAYER.replace(read=[])], [{"reed": []}]])
def test_malformed_policies(policies):
    assert fx.what_if(begin({}), policies).failure().code == "bad_policy"
