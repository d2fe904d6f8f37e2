import csv
import io
import json

import pytest

import payload_fx as fx
from payload_fx.audit import Audit
from tests.audit.support import begin, case, reply


def exported(ledger, format, **options):
    file = io.StringIO()
    Audit.open(ledger).unwrap().export(file, format, **options).unwrap()
    assert all(line.isprintable() for line in file.getvalue().removeprefix("\ufeff").split("\n"))
    return file.getvalue()


def rows(text, **dialect):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff")), **dialect))


def saying(text):
    """A ledger with the text as an agent's name, a key, a value and the reasoning."""
    policy = fx.Policy(agent=text, read=["*"], write=["*"])
    ledger = reply(begin({}), policy, {text: text}, form="partial")
    return reply(ledger, policy, {"newElements": {"k": 1}, "reasoning": text})


def test_both_formats_tell_each_event():
    ledger = case()
    table, lines = rows(exported(ledger, "csv")), [*map(json.loads, exported(ledger, "jsonl").splitlines())]
    events = [(str(line["entry"]), event["result"]) for line in lines for event in line["events"]]
    assert [(row["entry"], row["result"]) for row in table] == events
    assert " ".join(result for _, result in events) == (
        "started read changed changed blocked pending approved changed refused reverted changed"
    )
    assert lines[3]["events"][0] == {
        "result": "changed", "op": "update", "path": "items[0].amount", "before": 7, "after": 8,
    }  # fmt: skip
    assert (lines[4]["agent"], lines[4]["by"], lines[-1]["head"]) == ("assessor", "Grace", str(ledger.head))


def test_the_history_of_a_pattern_with_a_filter():
    table = rows(exported(case(), "csv", path="items[*].amount", agent=["Grace", "assessor"]))
    assert [(row["entry"], row["op"], row["before"], row["after"]) for row in table] == [
        ("2", "delete", "5", ""),
        ("3", "update", "7", "8"),
    ]


def test_null_is_a_value_and_an_entry_without_events_has_a_row():
    policy = fx.Policy(read=["*"], write=["*"])
    ledger = reply(reply(begin({"a": 1}), policy, {"a": None}, form="whole"), policy, {}, form="partial")
    assert json.loads(exported(ledger, "jsonl").splitlines()[1])["events"][0]["after"] is None
    assert [row["result"] for row in rows(exported(ledger, "csv", since="2026-03-03"))] == ["unchanged"]


@pytest.mark.parametrize(
    "text",
    ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\uff1d1", "007", "1-2", "TRUE", "Mar 1", "'q"],
)
def test_text_that_a_spreadsheet_would_interpret_stays_text(text):
    _, first, second = rows(exported(saying(text), "csv"))
    assert json.loads(first["after"]) == text
    assert first["agent"][0] == first["path"][0] == "'" or first["path"] == text
    assert second["reasoning"][0] == "'"


@pytest.mark.parametrize("text", ["a;=1+1;", 'a;"=1', "a; @x", "a\n=1", "\x1b[2J\x9b\u202e\u2028é😀"])
def test_text_starts_no_cell_or_row_and_is_exact_in_json_lines(text):
    table = exported(saying(text), "csv")
    cells = [cell for row in csv.reader(io.StringIO(table), delimiter=";") for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(("=", "@"))]
    assert len(table.splitlines()) == 4 and json.loads(rows(table)[1]["after"]) == text
    assert json.loads(exported(saying(text), "jsonl").splitlines()[2])["reasoning"] == text


def test_long_numbers_and_texts_fit_a_cell():
    policy = fx.Policy(read=["*"], write=["*"])
    sent = {"newElements": {"id": 12345678901234567, "n": -5, "t": "😀" * 40_000}, "reasoning": "r" * 9000}
    table = rows(exported(reply(begin({}), policy, sent), "csv", kind="reply"))
    assert [row["after"] for row in table[:2]] == ["'12345678901234567", "-5"]
    assert len(table[2]["after"].encode("utf-16-le")) // 2 < 32_767 and table[2]["after"].endswith("(cut)")
    assert [len(row["reasoning"]) for row in table] == [9000, 200, 200]


def test_bad_arguments():
    audit = Audit.open(begin({})).unwrap()
    assert audit.export("out.csv").failure().code == audit.export(io.StringIO(), "xlsx").failure().code
