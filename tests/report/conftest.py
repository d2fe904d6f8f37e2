import os
import shutil
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest

from payload_fx.ledger.value import Ledger
from tests.cli.conftest import apply, cli, ledger, put

__all__ = ["apply", "cli", "ledger", "put"]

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


@pytest.fixture(scope="package")
def tab():
    """One tab of one browser serves every test here."""
    chromium = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if chromium is None or find_spec("playwright") is None:
        stop = pytest.fail if os.environ.get("PAYLOAD_FX_REQUIRE_ALL") == "1" else pytest.skip
        stop("needs Chromium on the PATH, and the playwright package")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def visit(tab, cli, put):
    """Opens the report of a ledger, or of where one is kept. It must load nothing else and raise no error."""
    surprises, pages, numbers = [], set(), count()
    listeners = {
        "console": lambda message: surprises.append(message.text),
        "pageerror": lambda error: surprises.append(error),
        "request": lambda request: request.url in pages or surprises.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1100, "height": 800})
    tab.emulate_media(media="screen")

    def open_report(kept, *options, status=0, at=""):
        if isinstance(kept, Ledger):
            kept = put("case.jsonl", "".join(entry.line + "\n" for entry in kept.entries))
        page = Path(f"page-{next(numbers)}.html").resolve()
        assert cli("log", "report", kept, "--output", page, *options).status == status
        pages.add(page.as_uri())
        tab.goto(page.as_uri() + at)
        return tab

    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert surprises == []
