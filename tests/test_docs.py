"""The manual runs: each page's Python blocks in order, with the output that the page shows."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(?P<skip><!-- not run -->\n+)?^```python\n(?P<code>.*?)^```\n(?:\n*```text\n(?P<output>.*?)^```)?",
    re.DOTALL | re.MULTILINE,
)
SEPARATOR = "\f"


def blocks_of(page):
    return [block for block in BLOCK.finditer(page.read_text(encoding="utf-8")) if not block["skip"]]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_a_page_runs_and_prints_what_it_shows(page, tmp_path):
    blocks = blocks_of(page)
    script = "".join(f"{block['code']}\nprint(end={SEPARATOR!r})\n" for block in blocks)
    for package in set(re.findall(r"\b(langgraph|pydantic_ai|pydantic)\b", script)):
        pytest.importorskip(package)
    (tmp_path / "page.py").write_text(script, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "page.py"], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    for block, printed in zip(blocks, done.stdout.split(SEPARATOR), strict=False):
        if block["output"] is not None:
            assert printed == block["output"]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """As GitHub makes them from headings: lower case, no punctuation, and hyphens for spaces."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_link_to_a_missing_page_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    links = ["#the-hosts-by_llm", "a.md#the-hosts-by_llm", "b.md", "#gone", "a.md#comment"]
    text = "# The host's `by_llm`\n```sh\n# comment\n```\n" + " ".join(f"[`x`]({link})" for link in links)
    page.write_text(text, encoding="utf-8")
    assert broken_links(page) == ["b.md", "#gone", "a.md#comment"]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
