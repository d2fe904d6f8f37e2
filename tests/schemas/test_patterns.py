"""Which engine a pattern runs in, and how character classes are read."""

import pytest

from payload_fx.exchange.schema import patterns
from tests.forms.telling import assert_says
from tests.schemas.checking import DRAFT2020, answer, at_v, code, takes


def taken(pattern, texts, dialect):
    return "".join(text for text in texts if takes({"pattern": pattern}, text, dialect))


@pytest.fixture
def no_backtracking(monkeypatch):
    monkeypatch.setattr(patterns, "_MOST_SECONDS", 0)


@pytest.mark.parametrize(
    ("pattern", "texts", "by_pydantic", "by_standard"),
    [
        (r"^[\d]$", "5٣-X", "5٣", "5"),
        (r"^[+-\d]$", "5+-,X", "5+-", "5+-"),
        (r"^[\d-a]$", "5a-AX", "5a-", "5a-"),
        (r"^[]a]$", "a]", "a]", ""),
        (r"^([]|b)$", "ab", "b", "b"),
        (r"^[a-c&&b]$", "ab&X", "b", "ab&"),
        (r"^[ab~~bc]$", "abc~", "ac", "abc~"),
        (r"^[^[a]]$", "ab", "b", ""),
        (r"^[\b\cJ\u{41}\.]$", "\b\nA.bX", "\b\nA.", "\b\nA."),
        (r"^.$", "a\r\n", "a\r", "a"),
        (r"(?s)^.$", "a\r\n", "a\r\n", "a\r\n"),
        (r"^(\0|\>|a\Z|b\z)", "\0>abc", "\0>ab", "\0>ab"),
    ],
)
def test_a_pattern_is_read_by_its_dialect_in_linear_time(
    no_backtracking, pattern, texts, by_pydantic, by_standard
):
    assert (taken(pattern, texts, None), taken(pattern, texts, DRAFT2020)) == (by_pydantic, by_standard)


def test_a_pattern_that_backtracks_is_read_by_its_dialect_too():
    assert [taken(r"^(?=.)\d$", "5٣a", dialect) for dialect in (None, DRAFT2020)] == ["5٣", "5"]


def test_the_agent_is_told_why_a_pattern_was_given_up(no_backtracking):
    problem = answer(at_v({"pattern": "(?=a)"}), {}, {"v": "a"}).failure()
    assert problem.code == "too_complex"
    assert_says(
        problem.message, ["the reply was not applied", "a pattern backtracks", "simplify the pattern"]
    )


@pytest.mark.parametrize(
    ("repeats", "verdict"),
    [
        ("(a{10}){10}", "lands"),
        ("(a{10}){11}", "bad_schema"),
        ("(b){0}(a{10}){10}", "lands"),
        ("(b){0}(a{10}){11}", "bad_schema"),
        ("(a){100}", "lands"),
        ("b{0}(a){100}", "lands"),
        ("b{0}(a){101}", "bad_schema"),
    ],
)
def test_repeats_of_repeats_are_multiplied_and_held_to_a_limit(monkeypatch, repeats, verdict):
    monkeypatch.setattr(patterns, "_MOST_REPEATS", 100)
    assert code(answer(at_v({"pattern": f"^(?=a){repeats}"}), {}, {"v": "a" * 110})) == verdict
