"""How paths, patterns and scopes are read, and what is said of those that cannot be."""

import json

import pytest

import payload_fx as fx
from payload_fx.paths.patterns import parse_pattern
from payload_fx.paths.syntax import (
    Selector,
    as_index,
    format_pointer,
    parse_path,
    parse_pointer,
    parse_scope,
    parse_selecting_path,
)
from payload_fx.problems import total

SPACE = 'a key that starts or ends with a space is quoted, as in ["a "]'
STAR = '"*" stands for a whole key; a key that holds one is quoted, as in ["a*"]'
BANG = 'a key that starts with "!" is quoted, as in ["!a"]'
NO_PLACE = 'a pattern names a place; "*" is the whole payload'
OPERATION = 'expected add, update, delete or append; a key that holds ":" is quoted, as in ["16:9"]'
BRACKET = 'expected [0], [*] or ["key"]'
ESCAPE = 'write "~0" for "~" and "~1" for "/"'


def fault(code, text, character, cause):
    return fx.Problem(code, f"{json.dumps(text)}, character {character}: {cause}")


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("", ()),
        ("a.0.[1][2].b c", ("a", "0", 1, 2, "b c")),
        ('["a.b"]["\\u00e9"]', ("a.b", "é")),
        ("a[007][00][10]", ("a", 7, 0, 10)),
        (f"[{'9' * 18}][{'9' * 19}]", (10**18 - 1, "9" * 19)),
    ],
)
def test_a_path(text, at):
    assert parse_path(text) == at


def test_a_selector():
    steps = parse_selecting_path('l[ id = 7]["a=b"="x"]')
    assert steps == ("l", Selector("id", 7), Selector("a=b", "x"))


@pytest.mark.parametrize(
    ("text", "character", "cause"),
    [
        ("a..b", 3, "expected a key"),
        (".a", 1, "expected a key"),
        ("a[0]b", 5, 'expected "." or "["'),
        ("a[x]", 2, BRACKET),
        ('a["\\x"]', 2, 'the text in these brackets is not valid JSON, as in ["key"] or [id="a7"]'),
        ("a. b", 3, SPACE),
        ("a .b", 1, SPACE),
        ("a.b*c*", 4, STAR),
        ("ab:c", 3, 'a key that holds ":" is quoted, as in ["16:9"]'),
        ("a.*.*", 3, "a path names one place, so it has no wildcard"),
        ("a[i=1][j=2]", 4, "an item is named by its index here"),
    ],
)
def test_a_malformed_path(text, character, cause):
    assert total(parse_path)(text).failure() == fault("bad_path", text, character, cause)


def test_a_path_may_have_just_so_many_segments():
    assert parse_path("a.b", most=2) == ("a", "b")
    assert total(parse_path)("a.b.c", most=2).failure() == fault(
        "too_deep", "a.b.c", 4, "more than 2 segments"
    )


@pytest.mark.parametrize(("length", "more"), [(120, ""), (121, "...")])
def test_long_text_is_cut_short_in_a_message(length, more):
    message = total(parse_path)("." * length).failure().message
    assert message == f'"{"." * 120}"{more}, character 1: expected a key'


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        (" !  a.b : Delete , ADD ", "!a.b:add,delete"),
        ("a:update,add,delete,add", "a"),
        ("a.0.*.[*].**", "a[0].*[*].**"),
        ("a.00", 'a["00"]'),
        ('a["0"]', 'a["0"]'),
        ('["!a"]', '["!a"]'),
        ("* :update", "*:update"),
    ],
)
def test_a_pattern_prints_in_one_way(written, printed):
    assert str(parse_pattern(written)) == printed


@pytest.mark.parametrize(
    ("text", "character", "cause"),
    [
        ("", 1, NO_PLACE),
        ("!:add", 2, NO_PLACE),
        ("! !a", 3, BANG),
        ("a:remove", 3, OPERATION),
        ("a:add,update,", 14, OPERATION),
        ("a. :add", 3, SPACE),
        ("a. b:add", 3, SPACE),
        ("user*", 5, STAR),
        ("a[", 2, BRACKET),
        ("a[i=1][j==2]", 7, '"==" is no comparison; did you mean "="?'),
    ],
)
def test_a_malformed_pattern(text, character, cause):
    assert fx.Policy.from_json({"write": [text]}).failure() == fault("bad_pattern", text, character, cause)


@pytest.mark.parametrize(
    ("scope", "at"),
    [(None, ()), ("", ()), ("/", ()), ("a/b/", ("a", "b")), ("/a//", ("a", "")), ("/~01~1", ("~1/",))],
)
def test_a_scope(scope, at):
    assert parse_scope(scope, fx.Limits()) == at


def test_a_pointer_is_escaped():
    assert format_pointer(("~1/", 0, "")) == "/~01~1/0/"


def test_a_malformed_scope_or_pointer():
    def refusal(scope):
        return total(parse_scope)(scope, fx.Limits(depth=2)).failure()

    assert parse_scope("/a/b/", fx.Limits(depth=2)) == ("a", "b")
    for scope in ("a/b/c", "/a/b/c/~"):
        assert refusal(scope) == fx.Problem("too_deep", "the scope has more than 2 segments")
    assert refusal(1) == fx.Problem("bad_scope", 'a scope is text, such as "/order/items"')
    assert refusal("/a~2") == fault("bad_scope", "/a~2", 3, ESCAPE)
    assert refusal("/a\ud800") == fault("bad_scope", "/a\ud800", 3, "a lone surrogate")
    unrooted = fault("bad_reply", "a", 1, 'a JSON Pointer starts with "/"')
    assert total(parse_pointer)("a", "bad_reply").failure() == unrooted


def test_a_long_number_is_read_to_its_last_digit():
    assert as_index("1" * 18) == int("1" * 18)
