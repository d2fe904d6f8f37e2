"""Puts measured tables into the manual, between `<!-- table: name -->` and `<!-- end -->`."""

import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
PLOT = PAGE.with_suffix(".png")

_BLOCK = re.compile(r"<!-- table: (\S+) -->\n(.*?)<!-- end -->", re.DOTALL)


def names_in(text):
    return [name for name, _ in _BLOCK.findall(text)]


def with_table(text, name, table):
    if name not in names_in(text):
        raise SystemExit(f"{PAGE.name} has no `<!-- table: {name} -->` with an `<!-- end -->` after it")
    block = f"<!-- table: {name} -->\n\n{table}\n\n<!-- end -->"
    return _BLOCK.sub(lambda found: block if found[1] == name else found[0], text)


def write(name, table):
    PAGE.write_text(with_table(PAGE.read_text(encoding="utf-8"), name, table), encoding="utf-8")
