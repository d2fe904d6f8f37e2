import io
import os

import pytest

from payload_fx.deciders import by_person
from tests.feedback.outcomes import reviewed, truncated


def statuses(source, run, screen=None, **options):
    decide = by_person(input=source, output=screen or io.StringIO())
    review = reviewed(truncated(4), decide, run=run, reasoning="Tidied\x1b[2J", **options)
    return [verdict.status for verdict in review.verdicts]


def test_answers_a_typo_a_skip_and_the_end_of_input(run):
    screen = io.StringIO()
    found = statuses(io.StringIO("Y\nwhat\nno\n\n"), run, screen)
    assert found == ["intended", "unintended", "unanswered", "unanswered"]
    assert screen.getvalue().count("Was change 2 intended?") == 2
    assert "Tidied" in screen.getvalue()
    assert "\x1b" not in screen.getvalue()


@pytest.mark.skipif(os.name != "posix", reason="only POSIX can poll a pipe")
def test_a_person_who_walks_away_keeps_their_answers_and_later_input(run):
    reading, writing = os.pipe()
    with open(reading) as source, open(writing, "w", buffering=1) as keyboard:
        keyboard.write("n\n")
        assert statuses(source, run, timeout=0.5) == ["unintended", *["unanswered"] * 3]
        keyboard.write("for the host\n")
        assert source.readline() == "for the host\n"
