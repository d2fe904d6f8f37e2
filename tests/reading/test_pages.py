"""What `read` and `search` give. properties/test_reading.py has their law."""

import json
import sys

import pytest

import payload_fx as fx

ITEMS = [{"id": f"a{n}", "qty": n, "cost": 1000 + n} for n in range(500)]
REPORT = " ".join(f"Sentence {n}." for n in range(2000))
PAYLOAD = {"title": "Order", "items": ITEMS, "report": REPORT, "pin": "secret", "card": "4111222233334444"}
POLICY = {"read": ["*", "!pin", "!items[*].cost"], "write": ["*"], "mask": {"card": {"last": 4}}}
HANDOFF = fx.hand_off(PAYLOAD, POLICY).unwrap()


def read(path="", **options):
    return fx.read(HANDOFF, path, **options).unwrap()


def search(text, payload=None, **options):
    handoff = HANDOFF if payload is None else fx.hand_off(payload, {"read": ["*"]}).unwrap()
    return fx.search(handoff, text, **options).unwrap()


@pytest.mark.parametrize(
    "path", ["items[7]", "items.7", 'items[id="a7"]', "/items/7", "$.items[7]", " items[7] "]
)
def test_a_value_under_the_budget_comes_as_json(path):
    assert read(path) == '{"id":"a7","qty":7}'


def test_a_value_that_fits_exactly_is_not_paged():
    assert read("title", budget=7) == '"Order"'
    assert fx.read(HANDOFF, "title", budget=6).failure().code == "bad_option"


@pytest.mark.parametrize("path", ["", "/", "$", "."])
def test_an_outline_has_small_values_and_the_sizes_of_large_ones(path):
    assert read(path).splitlines() == [
        "<<part of the payload root: object of 4 keys>>",
        'title = "Order"',
        "items <<not shown: list of 500 items>>",
        f"report <<not shown: text of {len(REPORT):,} characters>>",
        'card = "***4444"',
    ]


def test_a_large_item_is_named_by_its_id():
    handoff = fx.hand_off([{"text": "x" * 900, "id": "a1"}], {"read": ["*"]}).unwrap()
    assert '[0] <<not shown: object of 2 keys, with "id":"a1">>' in fx.read(handoff, budget=300).unwrap()


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        ("items[-1:]", ['items[499] = {"id":"a499","qty":499}']),
        ("items[499:900]", ['items[499] = {"id":"a499","qty":499}']),
        ("items[3:4]", ['items[3] = {"id":"a3","qty":3}', "<<not shown: 496 more items; read items[4:]>>"]),
        ("title[1:]", ['title[1:5] = "rder"']),
        ("[3:]", ['card = "***4444"']),
    ],
)
def test_a_range_is_a_page_even_if_it_is_short(path, lines):
    heading, *rest = read(path).splitlines()
    assert heading.startswith("<<part of ") and rest == lines


def test_a_range_that_is_too_long_points_to_its_own_rest():
    assert read("items[100:400]", budget=300).endswith(":400]>>")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *((path, "missing_path") for path in ["nope", "items[500]", "items.id", "title.a", 'items[id="b"]']),
        *((path, "missing_path") for path in ["items[5:5]", "items[500:]", "[#4]", "items[#0]"]),
        *((path, "bad_path") for path in ["items[", "items[*]", "items[0:2].id", "a..b"]),
        (3, "bad_option"),
        (None, "bad_option"),
    ],
)
def test_a_path_that_leads_nowhere(path, code):
    assert fx.read(HANDOFF, path).failure().code == code


@pytest.mark.parametrize("budget", [0, -1, 2.5, "300", True, None, 20])
def test_a_budget_that_cannot_be_used(budget):
    assert fx.read(HANDOFF, budget=budget).failure().code == "bad_option"
    assert fx.search(HANDOFF, "qty", budget=budget).failure().code == "bad_option"


def test_nothing_hidden_or_masked_is_found_or_suggested():
    assert {search(text) for text in ["secret", "pin", "cost", "41112222"]} == {search("zebra")}
    assert "pin" not in fx.read(HANDOFF, "pins").failure().message.replace("pins", "")
    assert fx.read(HANDOFF, "items[cost=1007]").failure() == fx.read(HANDOFF, "items[cost=7]").failure()


def test_a_value_cannot_forge_a_line():
    payload = {"a": "x\nb = 1\u2028\x1b[2J", "long": "y" * 900}
    text = fx.read(fx.hand_off(payload, {"read": ["*"]}).unwrap(), budget=300).unwrap()
    assert len(text.splitlines()) == 3 and json.loads(text.splitlines()[1][4:]) == payload["a"]


def test_exact_hits_come_first_and_the_rest_are_counted():
    first, *others, last = search("A4", budget=250).splitlines()
    assert first == 'items[4] = {"id":"a4","qty":4}'
    assert f" {111 - 1 - len(others)} more hits" in last


def test_words_may_be_in_the_keys_that_lead_to_a_hit():
    payload = {kind: {"city": "Leeds", "note": "x" * 300} for kind in ("billing", "shipping")}
    assert search("shipping leeds", payload) == 'shipping.city = "Leeds"'


def test_a_search_ignores_case_and_how_an_accent_is_encoded():
    assert search("JOSE\u0301", {"name": "José"}) == 'name = "José"'
    assert "needle" in search("needle", {"text": "ßé" * 500 + "needle" + "x" * 500})


def test_a_path_narrows_a_search():
    assert search("qty", path="items[20:21]") == 'items[20] = {"id":"a20","qty":20}'


def test_each_hit_in_a_long_text_can_be_reached():
    payload = {"text": ("x" * 400 + "needle") * 3}
    path, passages = "text", []
    while path:
        line = search("needle", payload, path=path)
        passages.append(line.partition(" = ")[0])
        path = "more hits from" in line and "text" + line.rpartition(" from ")[2].removesuffix(">>")
    assert passages == ["text[340:520]", "text[746:926]", "text[1152:1218]"]


@pytest.mark.parametrize("text", ["", "  ", None, " ".join(map(str, range(40)))])
def test_a_search_needs_a_few_words(text):
    assert fx.search(HANDOFF, text).failure().code == "bad_option"


def calls_made(size, path):
    payload = {"list": [{"n": n} for n in range(size)], "wide": {f"k{n}": [n] for n in range(size)}}
    handoff = fx.hand_off(payload | {"text": "word " * size}, {"read": ["*"]}).unwrap()
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        fx.read(handoff, path, budget=400).unwrap()
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize("path", ["", "list", "list[900:]", "wide", "wide[900:]", "text[900:]"])
def test_the_work_follows_the_budget_and_not_the_payload(path):
    assert calls_made(20_000, path) < 1.5 * calls_made(1000, path)
