"""`python -m tests.report.speed` measures the report of 5,000 entries. It needs Chromium on the PATH."""

import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from payload_fx.cli import main
from payload_fx.session import Session
from tests.report.conftest import CHROMIUM_NAMES, OFFLINE

ENTRIES = 5000
# Playwright's own clicks search the whole page on the same thread, which would be measured too.
ACT = """([selector, text]) => {
    const control = document.querySelector(selector);
    if (!text) return control.click();
    control.value = text;
    control.dispatchEvent(new Event("input", { bubbles: true }));
}"""
ACTIONS = {
    "tick an agent": ["[value=agent-1]"],
    "tick a result": ["[value=blocked]"],
    "search": ["[name=text]", "round 4"],
    "look up a field": ["[name=field]", "items[*].amount"],
    "clear": ["#clear"],
    "turn the page": ["#later"],
}


def write_ledger(file):
    items = [{"id": number, "amount": 0} for number in range(20)]
    with Session.open({"items": items, "note": "", "status": "open"}).unwrap() as session:
        grants = {"read": ["*"], "write": ["items", "note"]}
        agents = [session.agent({"agent": f"agent-{n}", **grants}, form="request").unwrap() for n in range(5)]
        for number in range(1, ENTRIES):
            changes = {f"items[{number % 20}].amount": number, "note": f"Checked in round {number}."}
            changes |= {"status": "paid"} if number % 7 == 0 else {}
            agents[number % 5].hand_off().unwrap()
            agents[number % 5].change({"updateElements": changes, "reasoning": "A new invoice."}).unwrap()
        file.write_text("".join(entry.line + "\n" for entry in session.ledger().unwrap().entries))


def measure(page):
    """The CPU time of the tab's main thread, from an action to the frame that shows its result."""
    with sync_playwright() as playwright:
        chromium = next(filter(None, map(shutil.which, CHROMIUM_NAMES)))
        tab = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent():
            tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        tab.goto(page.as_uri(), timeout=0)
        print(f"open: {spent() * 1000:.0f} ms")
        times = {name: [] for name in ACTIONS}
        for _ in range(5):
            for name, action in ACTIONS.items():
                before = spent()
                tab.evaluate(ACT, action)
                times[name].append((spent() - before) * 1000)
        for name, found in times.items():
            print(f"{name}: median {median(found):.0f} ms, most {max(found):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        ledger, page = Path(folder, "run.jsonl"), Path(folder, "run.jsonl.html")
        write_ledger(ledger)
        began = time.process_time()
        assert main(["log", "report", str(ledger)]) == 0
        print(f"write: {time.process_time() - began:.1f} s, {page.stat().st_size / 1e6:.1f} MB")
        measure(page)
