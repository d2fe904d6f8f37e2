"""`merge_text`, from a reply to the ledger."""

import json
import random

import pytest

import payload_fx as fx
from payload_fx.edits import lcs
from payload_fx.edits.text import changed_words, spliced
from payload_fx.edits.text_merge import merged
from tests.forms.replying import EVERYTHING, operations, reply, result_of
from tests.ledger.support import NOON, fault, lines_of, rewritten, versions

BASE = "One. Two.\n\nThree.\n\nFour."
OURS, THEIRS, BOTH = "One. Two.\n\nThree.\n\n4.", "1. Two.\n\nThree.\n\nFour.", "1. Two.\n\nThree.\n\n4."


def late(ours, theirs, base=BASE, policy=EVERYTHING, **options):
    return reply("partial", {"t": base}, {"t": ours}, policy, current={"t": theirs}, **options)


@pytest.mark.parametrize(
    ("ours", "theirs", "both"),
    [
        (OURS, THEIRS, BOTH),
        (BASE.replace("Two", "2"), THEIRS, "1. 2.\n\nThree.\n\nFour."),
        (OURS, "One. Two.\n\nFour.", "One. Two.\n\n4."),
        (OURS, BASE + "\n\nFive.", OURS + "\n\nFive."),
        (BOTH, THEIRS, BOTH),
        (
            BASE + " More.",
            BASE.replace("Four", "New.\n\nFour"),
            BASE.replace("Four", "New.\n\nFour") + " More.",
        ),
    ],
)
def test_changes_to_different_sentences_both_land(ours, theirs, both):
    result = late(ours, theirs, merge_text=True)
    assert (result_of(result), result.unwrap().conflicts) == ({"t": both}, ())
    assert late(ours, theirs).unwrap().conflicts


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (BASE, OURS, BASE.replace("Four", "IV")),
        (BASE, OURS, "One. Two.\n\nThree."),
        (BASE, BASE + "\n\nFive.", BASE + "\n\nSix."),
        ("Flat 1\n10 High St.\nLeeds", "Flat 2\n10 High St.\nLeeds", "Flat 1\n10 High St.\nYork"),
    ],
)
def test_overlapping_changes_and_short_values_conflict(base, ours, theirs):
    kept = late(ours, theirs, base, merge_text=True)
    assert (result_of(kept), len(kept.unwrap().conflicts)) == ({"t": theirs}, 1)
    assert result_of(late(ours, theirs, base, merge_text=True, on_conflict="overwrite")) == {"t": ours}


@pytest.mark.parametrize("hiding", [{"read": []}, {"mask": {"t": "all"}}])
def test_a_blind_write_is_never_merged(hiding):
    assert result_of(late(OURS, THEIRS, policy=EVERYTHING | hiding, merge_text=True)) == {"t": THEIRS}


def test_the_merged_text_is_held_to_the_rules():
    policy = EVERYTHING | {"rules": [{"at": "t", "one_of": [BASE, OURS, THEIRS]}]}
    outcome = late(OURS, THEIRS, policy=policy, merge_text=True).unwrap()
    assert (outcome.edits, [entry.reason for entry in outcome.blocked]) == ((), ["breaks_rule"])


def test_a_fold_merges_texts_in_list_items():
    handoff = fx.hand_off([{"t": BASE}], EVERYTHING).unwrap()
    replies = [(handoff, [{"t": THEIRS}]), (handoff, [{"t": OURS}])]
    outcomes = fx.hand_back_all([{"t": BASE}], replies, form="whole", merge_text=True).unwrap()
    assert fx.thaw(outcomes[-1].payload) == [{"t": BOTH}]


def test_settling_keeps_a_merged_text():
    handed = {"t": BASE, "u": "A long text that is about to be lost. " * 9}
    sent, now = {"t": OURS, "u": "..."}, handed | {"t": THEIRS}
    outcome = reply("whole", handed, sent, current=now, merge_text=True).unwrap()
    settled = fx.settle(outcome, fx.run(fx.review(outcome, reasoning="Used digits.")).unwrap()).unwrap()
    assert (fx.thaw(settled.payload), settled.merge_text) == (handed | {"t": BOTH}, True)


def turned(sent, **options):
    ledger, handoff = versions({"t": BASE}, {"t": THEIRS}), fx.hand_off({"t": BASE}, EVERYTHING).unwrap()
    return fx.run(fx.turn(ledger, handoff, sent, **options)).unwrap()


def test_a_merge_is_recorded_and_judged_again():
    ledger, outcome = turned({"t": OURS}, form="whole", merge_text=True)
    lines = lines_of(ledger)
    assert ["merge_text" in json.loads(line) for line in lines] == [False, False, True]
    assert fx.verify(lines, rejudge=True).unwrap().by_grants == ()
    assert ledger.entries[-1].outcome(outcome.before).unwrap() == outcome
    assert fault(fx.verify(rewritten(lines, 2, merge_text=False), rejudge=True)) == ("not_allowed", 2)
    assert fault(fx.verify(rewritten(lines, 2, reply={"t": BASE + "!"}), rejudge=True)) == ("not_allowed", 2)
    assert fault(fx.verify(rewritten(lines, 2, merge_text="yes"))) == ("bad_entry", 2)


def test_a_late_replacement_is_recorded_and_judged_again():
    honest, other = (operations(("replace_text", "t", {"old": "Four", "new": new})) for new in "45")
    ledger, _ = turned(honest, form="operations")
    assert fx.thaw(ledger.payload) == {"t": BOTH}
    assert fx.verify(lines_of(ledger), rejudge=True).unwrap().by_grants == ()
    assert fault(fx.verify(rewritten(lines_of(ledger), 2, reply=other), rejudge=True)) == ("not_allowed", 2)


def test_a_revert_keeps_later_changes_to_the_same_text():
    ledger = versions({"t": BASE}, {"t": THEIRS}, {"t": BOTH})
    assert fx.revert(ledger, 1, at=NOON).unwrap()[1].conflicts
    reverted, _ = fx.revert(ledger, 1, at=NOON, merge_text=True).unwrap()
    assert fx.thaw(reverted.payload) == {"t": OURS}
    assert fx.verify(lines_of(reverted), rejudge=True).unwrap().by_grants == ()


def test_blank_lines_do_not_decide_which_paragraph_stayed():
    result = merged("A.\n\nB.\n\nC.\n\nD.", "A.\n\nB.\n\nC.\n\nd.", "New.\n\nA.\n\nC.\n\nD.")
    assert result == "New.\n\nA.\n\nC.\n\nd."
    result = merged("A.\n\nB.\n\nC.", "A.\n\nMine.\n\nB.\n\nC.", "New.\n\nA.\n\nC.")
    assert result in (None, "New.\n\nA.\n\nMine.\n\nC.")


def test_hundreds_of_changes_on_each_side_merge():
    def text(*changed):
        return "".join(f"{'New' if n % 6 in changed else 'Old'} {n}.\n\n" for n in range(6000))

    assert merged(text(), text(0), text(3)) == text(0, 3)


@pytest.mark.parametrize("kinds", [2, 50, None])
def test_the_search_grows_no_faster_than_the_text(monkeypatch, kinds):
    steps, enter = [], lcs._enter
    monkeypatch.setattr(lcs, "_enter", lambda *args: steps.append(1) or enter(*args))
    counts = []
    for length in 2000, 8000:
        draw = random.Random(1).randrange
        old, new = ("".join(f"w{draw(kinds or length)}\n" for _ in range(length)) for _ in range(2))
        assert spliced(old, changed_words(old, new)) == new
        counts.append(len(steps))
        steps.clear()
    assert counts[1] <= 6 * counts[0]


def rendered(old, new, **options):
    return fx.render(reply("whole", {"t": old}, {"t": new}, analysis=None).unwrap(), **options)


def test_a_report_shows_the_changed_words_with_some_context():
    old = " ".join(f"Room {n} was found sound." for n in range(40))
    new = old.replace("7 was found sound", "7 was found \x1b[2Jdamp", 1).replace("Room 30", "Room 30 again")
    shown = rendered(old, new, verbose=True)
    assert r"found [-sound-]{+\u001b[2Jdamp+}. Room 8" in shown
    assert "Room 30 {+again +}was" in shown
    assert "Room 20" not in shown
    assert "Room" not in rendered(old, new)
    assert "32 more changes" in rendered(old, old.replace("sound", "damp"), verbose=True)


def test_a_passage_put_back_into_a_merged_text_is_recorded_and_judged_again():
    parts = [f"Part {n}. " + f"The roof of room {n} was checked and found sound. " * 3 for n in range(8)]
    base = "\n\n".join(parts)
    theirs, both = (base.replace("Part 7", "Last part").replace("Part 0", new) for new in ("Part 0", "Start"))
    ours = "\n\n".join(parts[:4] + parts[5:]).replace("Part 0", "Start")
    ledger, handoff = versions({"t": base}, {"t": theirs}), fx.hand_off({"t": base}, EVERYTHING).unwrap()
    step = fx.turn(
        ledger, handoff, {"t": ours}, form="whole", merge_text=True, reasoning="Renamed a heading."
    )
    ledger, _ = fx.run(step).unwrap()
    assert fx.thaw(ledger.payload) == {"t": both}
    assert fx.verify(lines_of(ledger), rejudge=True).unwrap().by_grants == ()
