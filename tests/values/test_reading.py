import json
from pathlib import Path

import pytest

from payload_fx.problems import Refusal
from payload_fx.values import Limits, dumps, loads, thaw

SUITE = Path(__file__).parents[3] / "shared" / "outside" / "jsontestsuite"
DOCUMENT = '{"café": ["😀", -1.5e+3, true, false, null, "a\\u00e9\\n\\ud83d\\ude00"],\r\n "n": {}}'


def refusal(text, **limits):
    with pytest.raises(Refusal) as caught:
        loads(text, Limits(**limits))
    return caught.value.problem


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", [DOCUMENT, "7", '"\u4e00"'])
def test_every_unicode_encoding_reads_alike(text, encoding, mark):
    assert thaw(loads((mark + text).encode(encoding) if encoding else mark + text)) == json.loads(text)


@pytest.mark.parametrize(
    ("data", "where", "hint"),
    [
        ('{\r\n "café": 1}'.encode("cp1252"), "line 2, column 6", "Windows-1252"),
        (b'\xef\xbb\xbf["caf\xe9"]', "UTF-8 at line 1, column 6", "Windows-1252"),
        ('["\ud800"]'.encode("utf-16", "surrogatepass"), "line 1, column 3", "damaged"),
        ('["é'.encode()[:-1], "line 1, column 3", "cut off"),
        ("[1]".encode("utf-16")[:-1], "line 1, column 3", "cut off"),
    ],
)
def test_other_bytes_get_a_hint(data, where, hint):
    problem = refusal(data)
    assert problem.code == "bad_encoding"
    assert where in problem.message
    assert hint in problem.message


@pytest.mark.parametrize(
    ("text", "line", "column", "hint"),
    [
        ("", 1, 1, "empty"),
        (" \r\n", 1, 1, "empty"),
        ('{\n  // secret\n  "a": 1}', 2, 3, "comments"),
        ('{\r  "a": 1 /* secret */}', 2, 10, "comments"),
        ("[1] # secret", 1, 5, "comments"),
        ('{"a": "secret",\r\n}', 1, 15, "trailing comma"),
        ("[1, ]", 1, 3, "trailing comma"),
        ("{'a': 'secret'}", 1, 2, "single quotes"),
        ("{'secret': None}", 1, 2, "looks like a Python repr"),
        ('{"secret": True}', 1, 12, "looks like a Python repr"),
        ('{"a": Decimal("1")}', 1, 7, "looks like a Python repr"),
        ('{"a": 1}\n{"secret": 2}\n', 2, 1, "JSON Lines"),
        ("{} {}", 1, 4, "second document"),
        ("{} secret", 1, 4, "more text"),
        ("{secret: 1}", 1, 2, "key needs double quotes"),
        ("{\u201csecret\u201d: 1}", 1, 2, "curly"),
        ("```json\n{}\n```", 1, 1, "code fence"),
        ("[\u00a01]", 1, 2, "U+00A0"),
        ('["secret\nmore"]', 1, 9, "line break"),
        ('["C:\\secret"]', 1, 5, "backslash"),
        ("[007]", 1, 3, "begin with a zero"),
        ("[10 20]", 1, 5, "comma"),
        ('{"secret" 1}', 1, 11, "colon"),
        ("[secret]", 1, 2, "expected a value"),
    ],
)
def test_each_mistake_gets_its_own_hint(text, line, column, hint):
    problem = refusal(text)
    assert problem.code == "bad_json"
    assert f"line {line}, column {column}:" in problem.message
    assert hint in problem.message
    assert "secret" not in problem.message


def test_text_cut_off_anywhere_is_called_so():
    for end in range(1, len(DOCUMENT)):
        assert "cut off" in refusal(DOCUMENT[:end]).message, DOCUMENT[:end]


@pytest.mark.parametrize(
    ("text", "path", "cause"),
    [
        ('{"a": [{"k": 1, "k": true}]}', "a[0].k", "twice"),
        ('{"k": {"j": 1, "j": 2}, "k": {"j": 2}}', "k.j", "twice"),
        ('{"k": [NaN], "k": 1}', "k[0]", "NaN"),
        ('{"a": -Infinity}', "a", "infinity"),
        ('{"a": [1e999]}', "a[0]", "too large"),
        ('{"a": "\\ud800"}', "a", "surrogate"),
    ],
)
def test_values_that_json_cannot_hold_are_refused_at_their_place(text, path, cause):
    problem = refusal(text)
    assert (problem.code, problem.path) == ("bad_json", path)
    assert cause in problem.message


def test_a_key_repeated_with_an_equal_value_is_kept_once():
    assert (
        dumps(loads('{"k": {"a": 1, "b": 2}, "j": 0, "k": {"b": 2.0, "a": 1}}'))
        == '{"k":{"a":1,"b":2},"j":0}'
    )


def test_only_text_is_read():
    assert refusal({"a": 1}).code == "bad_json"


def test_the_text_limit_counts_bytes():
    assert loads('"éé"', Limits(text_bytes=6)) == "éé"
    assert refusal('"éé"', text_bytes=5).code == refusal(b"123456", text_bytes=5).code == "too_large"


def test_the_digit_limit_is_exact():
    assert thaw(loads("[-999, 1.25]", Limits(digits=3))) == [-999, 1.25]
    assert refusal("[1000]", digits=3).path == refusal("[1.125]", digits=3).path == "[0]"


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_raised_digit_limit_outdoes_python_s_own(indent):
    text = dumps({"é": [7, {}, {"b": None}], "c": 0.5}, indent=indent).replace("7", "7" * 5000)
    assert dumps(loads(text, Limits(digits=5000)), indent=indent) == text


@pytest.mark.skipif(not SUITE.is_dir(), reason="JSONTestSuite is not beside the checkout")
def test_json_test_suite():
    files = sorted(SUITE.glob("y_*.json"))
    assert files
    for file in files:
        if file.name == "y_object_duplicated_key.json":
            assert "twice" in refusal(file.read_bytes()).message
        else:
            assert thaw(loads(file.read_bytes())) == json.loads(file.read_bytes()), file.name
