"""What is public is a promise. After adding to it on purpose, run `python -m tests.public_surface`."""

import re

import pytest

from tests.public_surface import MODULES, SECTIONS, SNAPSHOT, SOURCE, section

DOCS = SOURCE.parent / "docs"
API = (DOCS / "api.md").read_text(encoding="utf-8")
PINNED = {
    title: lines
    for part in SNAPSHOT.read_text(encoding="utf-8").split("\n\n")
    for title, *lines in [part.removeprefix("# ").splitlines()]
}


def words_in_code(text):
    spans = re.findall(r"`([^`\n]+)`", text)
    return {word for span in spans for word in re.findall(r"--[\w-]+|\w[\w-]*", span)}


@pytest.mark.parametrize("title", SECTIONS)
def test_the_surface_is_as_pinned(title):
    if title.startswith("payload_fx.integrations."):
        pytest.importorskip(title.rpartition(".")[2])
    assert section(title) == PINNED[title]


@pytest.mark.parametrize("module", MODULES)
def test_the_api_page_has_each_name_parameter_field_and_choice(module):
    without_defaults = re.sub(r"=('[^']*'|[\w.]+)|__all__|\basync ", " ", "\n".join(PINNED[module]))
    assert sorted(set(re.findall(r"\w[\w-]*", without_defaults)) - words_in_code(API)) == []


@pytest.mark.parametrize("title", ["problem codes", "note codes"])
def test_the_api_page_lists_exactly_the_codes(title):
    table = API.partition(f"## {title.capitalize()}\n")[2].partition("\n## ")[0]
    assert sorted(re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)) == PINNED[title]


def test_the_manual_has_each_flag():
    pages = "".join(
        (DOCS / name).read_text(encoding="utf-8") for name in ("command-line.md", "policy-tools.md")
    )
    assert sorted(set(re.findall(r"--[\w-]+", " ".join(PINNED["commands"]))) - words_in_code(pages)) == []
