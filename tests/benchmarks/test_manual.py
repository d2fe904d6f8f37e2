"""The benchmark rewrites each of its tables in the manual, and nothing else there."""

import pytest

from tests.benchmarks import manual
from tests.benchmarks.figures import Ratio, markdown
from tests.benchmarks.tables import long_tables, usual_tables

PAGE = "Before.\n\n<!-- table: a -->\nold\n<!-- end -->\n\n<!-- table: ab -->\n<!-- end -->\n\nAfter.\n"


def test_one_table_is_rewritten_and_the_rest_stays():
    table = r"| `a\1` |"
    once = manual.with_table(PAGE, "a", table)
    assert once == PAGE.replace("old", f"\n{table}\n") == manual.with_table(once, "a", table)


def test_a_table_with_no_place_stops_the_run():
    with pytest.raises(SystemExit, match="table: b"):
        manual.with_table(PAGE, "b", "")


def test_only_the_printed_table_marks_a_missed_target():
    rows = [{"ratio": Ratio(2, at_least=5)}]
    assert "**2.00**" in markdown(rows) and "*" not in markdown(rows, marks_misses=False)


def test_the_manual_has_a_place_for_every_table_and_no_other():
    names = manual.names_in(manual.PAGE.read_text(encoding="utf-8"))
    assert sorted(names) == sorted(["setting", *usual_tables(), *long_tables()])
