"""How values read on the page."""

import pytest

from payload_fx.cli.report.text import Room, compared, pieces
from tests.cli.samples import HOSTILE
from tests.ledger.support import versions
from tests.report.support import shown, texts

PERSIAN = "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645 \u0628\u0631\u0648\u0645."
FAMILY = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
ORDINARY = [
    PERSIAN,
    f"Our {FAMILY} \u2764\ufe0f\u200d\U0001f525 1\ufe0f\u20e3 \U0001f469\U0001f3fd\u200d\U0001f4bb",
    "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "10\xa0km, 5\u202f\u03bcm",
    "one\n\ttwo",
    "\u05e9\u05dc\u05d5\u05dd!\u200f",
    "\u0915\u094d\u200d\u0937 \u041c\u043e\u0441\u043a\u0432\u0430",
]
DECEPTIVE = {
    "pay\u202egnp.exe": ["U+202E"],
    "ad\u200bmin, ad\u200dmin, ad\u200fmin": ["U+200B", "U+200D", "U+200F"],
    "ok\rno\x00\u2028\u3164": ["U+000D", "U+0000", "U+2028", "U+3164"],
    "\U0001f3f4\U000e0068\U000e0069\U000e007f": ["U+E0068", "U+E0069", "U+E007F"],
    "\u2764\ufe0f\ufe0f 1\ufe0f": ["U+FE0F", "U+FE0F"],
    "\u0645\u200c\u200c\u062e": ["U+200C"],
    "p\u0430ypal": ["\u0430"],
}


@pytest.mark.parametrize("text", DECEPTIVE, ids=ascii)
def test_deceptive_characters_are_marked(text):
    assert [piece.text for piece in pieces(text) if piece.style] == DECEPTIVE[text]


def test_ordinary_text_looks_ordinary_in_its_own_direction(visit):
    tab = visit(versions({}, {"notes": [{"text": text} for text in ORDINARY]}))
    values = tab.locator("#entry-1 ins .text")
    assert values.all_inner_texts() == ORDINARY
    assert values.locator("*").count() == 0
    directions = values.evaluate_all("all => all.map(one => getComputedStyle(one).direction)")
    assert directions == ["rtl", "ltr", "ltr", "ltr", "ltr", "rtl", "ltr"]


def test_a_change_deep_in_a_long_text_is_marked_in_context(visit):
    old = " ".join(f"Clause {number} binds the parties for a year." for number in range(400))
    new = old.replace("Clause 300 binds", "Clause 300 never frees")
    tab = visit(versions({"terms": old}, {"terms": new}), at="#field=terms")
    for place in "#entry-1", "#history li:last-child":
        assert texts(tab, f"{place} mark") == ["binds", "never frees"]
        [after] = texts(tab, f"{place} ins")
        assert "Clause 300 never frees the parties" in after and len(after) < 400
        assert len(texts(tab, f"{place} ins .gap")) == 2


def test_a_cut_does_not_turn_a_text_round(visit):
    old = f"{PERSIAN} " * 40
    tab = visit(versions({"a": old + "1"}, {"a": old + "2"}), at="#field=a")
    assert texts(tab, "ins > :dir(rtl) > .gap ~ mark") == ["2", "2"]


def test_text_that_landed_is_never_cut(visit):
    added = "x " * 4000 + "needle " + "y " * 4000
    assert shown(visit(versions({"a": ""}, {"a": added}), at="#text=needle")) == [1]


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        (f"We {FAMILY} go", f"We {FAMILY[:-1]}\U0001f466 go", FAMILY),
        (PERSIAN, PERSIAN.replace("\u0647\u0645", "\u0647\u062f"), PERSIAN.split()[0]),
        ("a cafe\u0301 here", "a cafe\u0300 here", "cafe\u0301"),
    ],
    ids=["emoji", "persian", "accent"],
)
def test_a_mark_does_not_break_joined_characters(old, new, marked):
    before, after = compared(old, new, Room(100, None))
    assert [piece.text for piece in before if piece.is_changed] == [marked]
    assert ["".join(piece.text for piece in side) for side in (before, after)] == [old, new]


def test_markup_stays_text(visit, cli, put):
    payload = put("p.json", {"open": {HOSTILE: HOSTILE * 3, "__proto__": "<!--<script>"}})
    reply = {"updateElements": {"open": {HOSTILE: "<b>"}, "shut": {HOSTILE: HOSTILE}}, "reasoning": HOSTILE}
    options = ("--read", "*", "--write", "open", "--agent", HOSTILE, "--review", "--ledger", "<i>.jsonl")
    assert cli("apply", payload, put("r.json", reply), *options).status == 0
    tab = visit("<i>.jsonl", at="#field=open.*")
    assert tab.title() == "Ledger report: <i>.jsonl"
    assert tab.locator("img, i, :is(del, ins) b, [onerror]").count() == 0
    assert tab.locator("script").count() == 2
    for place in ("h3", "blockquote", ".changed code", ".changed del", ".blocked ins"):
        text = tab.inner_text(f"#entry-1 {place}")
        assert "202e[bold]<img src=x" in text.lower()
        assert text.replace("\n", "").isprintable()
    assert texts(tab, "#history ins")[1:] == ["<!--<script>", "<b>"]
    tab.locator("[name=agent]").nth(1).check()
    tab.reload()
    assert shown(tab) == [1]
