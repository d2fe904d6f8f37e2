"""A person at the terminal."""

import asyncio
import os
import select
import sys
from contextlib import suppress
from typing import TextIO

from payload_fx.effects.calls import in_daemon_thread
from payload_fx.effects.handlers import Decider
from payload_fx.feedback.answers import Answer
from payload_fx.feedback.questions import Decision

_REPLIES = {"y": 1.0, "yes": 1.0, "n": 0.0, "no": 0.0, "s": None, "skip": None, "": None}
_GLANCE = 0.05
# Asking stops a little before the deadline, so that the answers given so far still count.
_SHARE_OF_TIMEOUT = 0.95


def by_person(*, input: TextIO | None = None, output: TextIO | None = None) -> Decider:
    """Make a decider, for `Handler(decide=...)`, that asks a person about each change.

    It shows the agent's words on `output` and reads y, n or s from `input`: by default, standard error and
    standard input. What is left at the input's end or at the review's timeout goes unanswered, so pass
    `timeout=None` to `review` to wait for the person.

    >>> from io import StringIO
    >>> decide = by_person(input=StringIO("n"), output=StringIO())
    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> fx.run(fx.review(outcome, timeout=None), fx.Handler(decide=decide)).unwrap().verdicts[0].status
    'unintended'
    """

    async def decide(decision: Decision) -> Answer:
        source, screen = input or sys.stdin, output or sys.stderr
        print(decision.state, file=screen)
        answers: dict[str, float | None] = {}
        with suppress(EOFError, TimeoutError):
            async with asyncio.timeout(decision.timeout and decision.timeout * _SHARE_OF_TIMEOUT):
                for number, question in enumerate(decision.questions, start=1):
                    answers[question.id] = await _ask(number, source, screen)
        if len(answers) < len(decision.questions):
            print("\nThe remaining changes are left unanswered.", file=screen)
        return Answer(answers, model="person")

    return decide


async def _ask(number: int, source: TextIO, screen: TextIO) -> float | None:
    while True:
        print(f"Was change {number} intended? [y]es, [n]o, [s]kip: ", end="", file=screen, flush=True)
        line = await _read_line(source)
        if not line:
            raise EOFError
        if (reply := line.strip().lower()) in _REPLIES:
            return _REPLIES[reply]


async def _read_line(source: TextIO) -> str:
    """A blocked read would outlive the review and swallow the next line, so only what is ready is read."""
    try:
        descriptor = source.fileno()
        select.select([descriptor], [], [], 0)
    except (OSError, ValueError):
        # A stream in memory, or a Windows console.
        return await asyncio.wrap_future(in_daemon_thread(source.readline))
    line = b""
    while not line.endswith(b"\n"):
        if not select.select([descriptor], [], [], 0)[0]:
            await asyncio.sleep(_GLANCE)
        elif byte := os.read(descriptor, 1):
            line += byte
            await asyncio.sleep(0)
        else:
            break
    return line.decode(errors="replace")
