"""What an agent is told: each note or fault has a code, a place, and facts that its message must give."""

import re

from tests.forms.replying import result_of, same


def applied(code, path, *facts):
    return code, path, False, facts


def skipped(code, path, *facts):
    return code, path, True, facts


def fault(code, path, *facts):
    return code, path, facts


def assert_says(message, facts):
    """Each fact stands in the message as whole words."""
    for fact in facts:
        assert re.search(rf"(?<!\w){re.escape(fact)}(?!\w)", message), (fact, message)


def assert_outcome(result, payload, notes=()):
    assert same(result_of(result), payload), result_of(result)
    found = result.unwrap().notes
    assert [(note.code, note.path, note.skipped) for note in found] == [note[:3] for note in notes], found
    for note, (*_, facts) in zip(found, notes, strict=True):
        assert_says(note.message, facts)


def assert_fails(result, expected, *details):
    problem = result.failure()
    for found, (code, path, facts) in zip((problem, *problem.details), (expected, *details), strict=True):
        assert (found.code, found.path) == (code, path), found
        assert_says(found.message, facts)
