import os
import shutil
import stat
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.cli.samples import HOSTILE

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if chromium is None or find_spec("playwright") is None:
        stop = pytest.fail if os.environ.get("PAYLOAD_FX_REQUIRE_ALL") == "1" else pytest.skip
        stop("needs Chromium on the PATH, and the playwright package")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, cli):
    """Opens a ledger's report, which must load nothing else and raise no error."""
    tab = browser.new_page()
    surprises = []
    tab.on("console", lambda message: surprises.append(message.text))
    tab.on("pageerror", lambda error: surprises.append(error))
    tab.on("request", lambda request: request.url.endswith("/page.html") or surprises.append(request.url))

    def open_report(file, status=0):
        assert cli("log", "report", file, "--output", "page.html").status == status
        tab.goto(Path("page.html").resolve().as_uri())
        return tab

    yield open_report
    tab.close()
    assert surprises == []


def shown(tab):
    return [int(number) for number in tab.locator("article:visible .number").all_inner_texts()]


def test_the_page_shows_each_step_in_its_agents_lane(visit, ledger):
    tab = visit(ledger)
    assert tab.inner_text("#verification strong") == "Verified"
    assert tab.locator(".timeline th").all_inner_texts() == ["(start)", "writer", "editor"]
    assert tab.locator(".timeline tr:nth-child(2) a").all_inner_texts() == ["1", "2"]
    lefts = [mark.bounding_box()["x"] for mark in tab.locator(".timeline a").all()]
    assert lefts == sorted(set(lefts))
    assert tab.locator("#entry-1 .changed :is(del, ins)").all_inner_texts() == ['"Tides"', '"Spring tides"']
    assert tab.inner_text("#entry-1 .blocked ins") == '"gold"'
    assert tab.inner_text("#entry-2 .withheld ins") == '"Tides follow"'
    assert "unintended" in tab.inner_text("#entry-2 .verdicts")


def test_the_filter(visit, ledger):
    tab = visit(ledger)
    assert shown(tab) == [0, 1, 2, 3]
    tab.fill("[name=words]", "DRAFT.title")
    tab.press("[name=words]", "Enter")
    assert shown(tab) == [1, 3]
    tab.select_option("[name=agent]", label="writer")
    assert (shown(tab), tab.inner_text("output")) == ([1], "1 of 4 shown")
    tab.click(".timeline a[href='#entry-3']")
    assert shown(tab) == [0, 1, 2, 3]
    tab.select_option("[name=topic]", label="Withheld")
    assert shown(tab) == [2]


def test_markup_stays_text(visit, cli, put):
    payload = put("p.json", {"open": {HOSTILE: HOSTILE * 3}})
    reply = {"updateElements": {"open": {HOSTILE: "<b>"}, "shut": {HOSTILE: HOSTILE}}, "reasoning": HOSTILE}
    options = ("--read", "*", "--write", "open", "--agent", HOSTILE, "--review", "--ledger", "<i>.jsonl")
    assert cli("apply", payload, put("r.json", reply), *options).status == 0
    tab = visit("<i>.jsonl")
    assert tab.title() == "Ledger report: <i>.jsonl"
    assert tab.locator("img, b, i, [onerror]").count() == 0
    assert tab.locator("script").count() == 1
    for place in ("h3", "blockquote", ".changed code", ".changed del", ".blocked ins"):
        text = tab.inner_text(f"#entry-1 {place}")
        assert "\\u202e[bold]<img src=x" in text
        assert text.replace("\n", "").isprintable()
    tab.select_option("[name=agent]", index=2)
    assert shown(tab) == [1]


def test_the_security_policy_would_stop_a_script_that_got_in(browser, cli, ledger):
    html = cli("log", "report", ledger, "--output", "-").out
    Path("page.html").write_text(html.replace("<main>", "<main><script>document.title = 'owned'</script>"))
    tab = browser.new_page()
    tab.goto(Path("page.html").resolve().as_uri())
    assert tab.title() == "Ledger report: run.jsonl"
    tab.close()


@pytest.mark.parametrize(("old", "sound"), [(b"Tagging", [0, 1, 2]), (b"4111", [])])
def test_a_damaged_ledger_shows_its_fault_and_its_sound_entries(visit, ledger, old, sound):
    Path(ledger).write_bytes(Path(ledger).read_bytes().replace(old, b"forged"))
    tab = visit(ledger, status=1)
    assert tab.inner_text("#verification strong") == "Verification failed"
    assert f"entry {len(sound)}: " in tab.inner_text("#verification")
    assert shown(tab) == sound


def test_values_that_are_left_out_are_not_in_the_file(cli, apply, ledger):
    selector = {"op": "delete", "path": 'tags[id="chosen"]', "value_json": ""}
    assert (
        apply({"reasoning": "", "operations": [selector]}, "--form", "operations", "--ledger", ledger).status
        == 0
    )
    full = cli("log", "report", ledger, "--output", "-").out
    bare = cli("log", "report", ledger, "--output", "-", "--no-values").out
    for value in ("Tides", "gold", "basic", "Neap", "moon", "Tagging", "better title"):
        assert value in full
        assert value not in bare
    assert "chosen" not in bare
    assert "billing.plan" in bare
    assert "unintended: probability" in bare


def test_a_long_value_is_clipped_and_says_so(cli, apply):
    apply({"newElements": {"tags": ["x" * 5000]}}, "--ledger", "run.jsonl")
    assert "... (1,002 more characters)" in cli("log", "report", "run.jsonl", "--output", "-").out


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_only_the_owner_can_read_the_page(cli, put, ledger):
    os.chmod(put("run.jsonl.html", "an older page"), 0o644)
    assert cli("log", "report", ledger) == (0, "Wrote run.jsonl.html\n", "")
    assert stat.S_IMODE(os.stat("run.jsonl.html").st_mode) == 0o600


def test_the_page_never_replaces_the_ledger(cli, ledger):
    assert "overwrite the ledger" in cli("log", "report", ledger, "--output", ledger).complaint
