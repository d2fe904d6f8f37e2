"""Filters, addresses, the keyboard, pages and printing."""

from tests.audit.support import begin, read
from tests.report.support import busy_case, follow, settled, shown, texts

CASE = busy_case()
ALL = [*range(11)]


def controls(tab):
    return tab.evaluate("[...new FormData(document.forms[0]).values()].filter(Boolean)")


def test_filters_combine_clear_and_live_in_the_address(visit):
    tab = visit(CASE)
    tab.check("[value=blocked]")
    tab.check("[value=refused]")
    assert shown(tab) == [3, 5, 7]
    tab.check("[value=assessor]")
    assert shown(tab) == [3, 5]
    tab.type("[name=text]", "OOPS")
    tab.press("[name=text]", "Enter")
    narrowest = ([5], ["OOPS", "assessor", "refused", "blocked"])
    assert (shown(tab), controls(tab)) == narrowest
    tab.reload()
    assert (shown(tab), controls(tab)) == narrowest
    tab.click("#clear")
    assert (shown(tab), controls(tab)) == (ALL, [])
    for expected in narrowest, ([3, 5], narrowest[1][1:]), ([3, 5, 7], ["refused", "blocked"]):
        tab.go_back()
        assert (shown(settled(tab)), controls(tab)) == expected


def test_an_entrys_link_leads_to_it_whatever_the_filter(visit):
    tab = visit(CASE, at="#kind=revert")
    assert shown(follow(tab, "#entry-6 .flag a")) == ALL
    assert tab.url.endswith("#entry-2")
    tab.go_back()
    assert shown(settled(tab)) == [6]
    link = tab.get_attribute("#entry-9 .number", "href")
    assert 0 <= visit(CASE, at=link).locator("#entry-9").bounding_box()["y"] < 700


def test_an_address_that_fits_nothing_can_be_cleared(visit):
    tab = visit(CASE, at="#agent=nobody&page=-3&entry=x&field=%5B%22%5Cq%22%5D&%zz")
    assert shown(tab) == []
    assert shown(follow(tab, "#clear")) == ALL


def test_the_keyboard_reaches_the_entries_at_once_and_focus_is_always_in_sight(visit):
    tab = visit(CASE)
    tab.keyboard.press("Tab")
    assert tab.locator("#skip:focus").bounding_box()["y"] >= 0
    tab.keyboard.press("Enter")
    is_in_sight = """() => {
        const one = document.activeElement, { x, y, width, height } = one.getClientRects()[0];
        return getComputedStyle(one).outlineStyle === "solid"
            && one.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }"""
    tab.keyboard.press("Tab")
    assert tab.locator("[name=field]:focus").count() == 1
    tab.focus("#entry-10 .number")
    while not tab.locator("#skip:focus").count():
        tab.keyboard.press("Shift+Tab")
        assert tab.evaluate(is_in_sight)


def test_print_has_the_timeline_and_says_that_it_is_filtered(visit):
    tab = visit(CASE, at="#agent=assessor&kind=blocked&kind=refused")
    tab.emulate_media(media="print")
    assert len(texts(tab, "#timeline td a")) == 11
    assert len(texts(tab, "#timeline td a:not(.dimmed)")) == 2
    [line] = texts(tab, "#filtered")
    assert all(part in line for part in ("2 of 11", "assessor", "blocked or refused whole"))
    assert (shown(tab), texts(tab, "form")) == ([3, 5], [])
    assert texts(visit(CASE), "#filtered") == []


def test_a_long_ledger_is_shown_a_page_at_a_time_and_printed_whole(visit):
    ledger = begin({"n": 0})
    for number in range(1, 70):
        ledger = read(ledger, {"agent": "ab"[number % 2], "read": ["n"]})
    tab = visit(ledger)
    assert shown(tab) == [*range(50)]
    assert shown(follow(tab, "#later")) == [*range(50, 70)]
    tab.check("[value=a]")
    assert shown(tab) == [*range(2, 70, 2)]
    assert texts(follow(tab, "#timeline [data-entries='66']"), "article:focus .number") == ["66"]
    assert controls(tab) == ["a"]
    tab = visit(ledger, at="#entry-60")
    assert texts(tab, "article:focus .number") == ["60"]
    tab.emulate_media(media="print")
    assert shown(tab) == [*range(70)]
