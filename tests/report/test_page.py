"""What the page tells of a ledger."""

from pathlib import Path

import pytest

import payload_fx as fx
from tests.audit.support import ASSESSOR, CLAIM, begin, reply, stamp, stored
from tests.report.support import busy_case, follow, shown, texts

CASE = busy_case()


def flagged(tab, kind):
    return [*map(int, texts(tab, f"article:has(.flag.{kind}) .number"))]


def test_each_entry_is_in_its_agents_lane(visit, ledger):
    tab = visit(ledger)
    assert texts(tab, "#verification strong") == ["Verified"]
    assert texts(tab, "#timeline th") == ["(start)", "writer", "editor"]
    assert texts(tab, "#timeline tr:nth-child(2) td a") == ["1", "2"]
    lefts = [mark.bounding_box()["x"] for mark in tab.locator("#timeline td a").all()]
    assert lefts == sorted(set(lefts))
    assert texts(tab, "#entry-1 .changed :is(del, ins)") == ["Tides", "Spring tides"]
    assert texts(tab, "#entry-1 .blocked ins") == ["gold"]
    assert texts(tab, "#entry-2 .withheld ins") == ["Tides follow"]
    assert "unintended" in tab.inner_text("#entry-2 .verdicts")


@pytest.mark.parametrize("where", ["kept.jsonl", "sqlite:///cases.db"])
def test_the_first_screen_tells_whose_writes_were_refused(visit, where):
    tab = visit(stored(CASE, where))
    refused = tab.locator("#glance dd").first
    assert texts(tab, "#glance > :first-child .answer") == [
        "assessor refused whole: 1 blocked: 1",
        "payer blocked: 1",
    ]
    assert refused.bounding_box()["y"] < 400
    assert shown(follow(tab, "#glance [href='#agent=payer&kind=blocked']")) == [7]


def test_each_kind_of_entry_tells_what_happened(visit):
    tab = visit(CASE)
    assert texts(tab, "#glance > :not(:first-child) .answer") == [
        "assessor undecided: 1",
        "Grace approved: 1",
        "Linus denied: 1",
        "Grace host edit: 1",
        "ops revert: 1",
        "payer read: 1",
    ]
    assert texts(tab, "#entry-1 .read code") == ["= claimant"]
    assert texts(tab, "#entry-2 del") == ["a", "5"]
    assert texts(tab, "#entry-5 .refused ins") == ["{oops"]
    assert '"t1"' in tab.inner_text("#entry-3 footer")
    assert [flagged(tab, kind) for kind in ("approved", "denied", "waiting")] == [[3], [8], [10]]
    assert (flagged(tab, "reverted"), flagged(tab, "revert")) == ([2], [6])
    assert texts(follow(tab, "#entry-2 .flag.reverted a"), "article:focus .number") == ["6"]


def test_an_approval_and_a_revert_in_format_1(visit):
    ledger = begin(CLAIM, format=1)
    handoff = fx.hand_off(ledger.payload, ASSESSOR).unwrap()
    held = fx.hand_back(handoff, {"updateElements": {"payout": 90}}).unwrap()
    ledger = fx.record(ledger, held, **stamp(ledger)).unwrap()
    ledger = fx.record(ledger, fx.approve(held, held.pending[0].id, by="Grace").unwrap(), **stamp(ledger))
    ledger = fx.revert(ledger.unwrap(), 2, **stamp(ledger.unwrap())).unwrap()[0]
    tab = visit(reply(ledger, ASSESSOR, {"updateElements": {"payout": 91}}))
    assert [flagged(tab, kind) for kind in ("approved", "reverted", "waiting")] == [[1], [2], [4]]
    assert "Grace approved: 1" in texts(tab, ".answer")


def test_the_entry_that_a_head_names_is_marked(visit):
    assert flagged(visit(CASE, "--head", CASE.entries[3].head), "head") == [3]
    tab = visit(CASE, "--head", f"4:{'0' * 64}", status=1)
    assert (flagged(tab, "fault"), flagged(tab, "head"), shown(tab)) == ([3], [], [*range(11)])
    assert texts(follow(tab, "#verification a"), "article:focus .number") == ["3"]
    assert flagged(visit(CASE, "--head", f"20:{'0' * 64}", status=1), "fault") == [11]


@pytest.mark.parametrize(("old", "faulty"), [(b"Tagging", 3), (b"4111", 0)])
def test_a_damaged_ledger_shows_its_fault_and_its_sound_entries(visit, ledger, old, faulty):
    Path(ledger).write_bytes(Path(ledger).read_bytes().replace(old, b"forged"))
    tab = visit(ledger, status=1)
    assert texts(tab, "#verification strong") == ["Verification failed"]
    assert (shown(tab), flagged(tab, "fault")) == ([*range(faulty + 1)], [faulty])
    assert "forged" not in tab.content()
    tab.fill("[name=field]", "draft.title")
    assert shown(tab) == ([0, 1] if faulty else [])


def test_nothing_is_wider_than_a_phone(visit):
    name = "an-agent-" * 20
    ledger = reply(CASE, fx.Policy(agent=name, read=["*"], write=["*"]), {"newElements": {name: name}})
    tab = visit(ledger, at=f"#field={name}")
    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_the_security_policy_would_stop_a_script_that_got_in(tab, cli, ledger):
    html = cli("log", "report", ledger, "--output", "-").out
    Path("page.html").write_text(html.replace("<main>", "<main><script>document.title = 'owned'</script>"))
    tab.goto(Path("page.html").resolve().as_uri())
    assert tab.title() == "Ledger report: run.jsonl"


def test_erasures_are_counted_and_marked_whether_or_not_they_are_allowed(visit):
    request = {"by": "privacy desk", "reason": "Request 41"}
    ledger = fx.erase(CASE, text="Mallory", **request, **stamp(CASE)).unwrap().ledger
    ledger = fx.erase(ledger, path="claimant.iban", **request, **stamp(ledger)).unwrap().ledger
    ledger = fx.erase(ledger, text="7002", **request, **stamp(ledger)).unwrap().ledger
    holed = [entry.number for entry in ledger.entries if entry.erased - {"before", "after"}]
    head = ("--head", CASE.head)
    for options, faulty in [
        (("--no-values",), []),
        (head, [11]),
        ((*head, "--allow-erased", "--rejudge"), []),
    ]:
        tab = visit(ledger, *options, status=len(faulty))
        assert "3 erasures" in tab.inner_text("#verification")
        assert "privacy desk erasure: 3" in texts(tab, ".answer")
        assert (flagged(tab, "erased"), flagged(tab, "fault")) == (holed, faulty)
        assert "payer blocked: 1" in texts(tab, ".answer")
        assert flagged(tab, "waiting") == [] and texts(tab, "#entry-10 .pending code") == ["(erased)"]
        assert "Mallory" not in tab.content() and "DE0212" not in tab.content()
    tab.fill("[name=field]", "claimant.iban")
    assert shown(tab) == [change.entry.number for change in fx.history(ledger, "claimant.iban").unwrap()]
