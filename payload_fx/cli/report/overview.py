"""The top of the page: an auditor's first questions with their answers, and the timeline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple
from urllib.parse import urlencode

from payload_fx.cli.report.cards import Card
from payload_fx.problems import quote

KINDS = {
    "fault": "failed verification", "changed": "changed", "refused": "refused whole", "blocked": "blocked",
    "pending": "held for a person", "waiting": "undecided", "approved": "approved", "denied": "denied",
    "conflicts": "in conflict", "withheld": "withheld", "suspicious": "suspicious", "skipped": "skipped",
    "repaired": "repaired", "verdicts": "reviewed", "host": "host edit", "revert": "revert",
    "reverted": "reverted later", "read": "read", "erase": "erasure", "erased": "partly erased",
}  # fmt: skip
"""The kinds of result, as the page's address names them and as the page does."""

_TONES = {
    "bad": ("fault", "refused", "blocked", "denied"),
    "doubtful": ("waiting", "conflicts", "withheld", "suspicious", "skipped"),
    "special": ("approved", "host", "revert", "reverted", "erase"),
}
_QUESTIONS = {
    "Whose writes were refused?": ("refused", "blocked"),
    "What else needs a look?": ("conflicts", "withheld", "suspicious", "skipped"),
    "Whose edits wait for a person?": ("waiting",),
    "Who approved or denied?": ("approved", "denied"),
    "Who stepped in?": ("host", "revert"),
    "Whose reads are recorded?": ("read",),
    "Who erased?": ("erase",),
}
_MOST_ANSWERS = 8
_MOST_COLUMNS = 60


class Answer(NamedTuple):
    actor: str
    counts: dict[str, int]
    """The number of entries of each kind."""


class Question(NamedTuple):
    text: str
    kinds: tuple[str, ...]
    answers: list[Answer]
    others: int


class Mark(NamedTuple):
    """One actor's entries in one column of the timeline."""

    numbers: list[int]
    tone: str


def key_of(actor: str) -> str:
    """A name in the page's address and attributes, where a control character would not survive."""
    return quote(actor)[1:-1]


def link_to(kinds: Sequence[str], actor: str | None = None) -> str:
    return "#" + urlencode({"agent": [] if actor is None else key_of(actor), "kind": kinds}, doseq=True)


def tone_of(*kinds: str) -> str:
    return next((tone for tone, among in _TONES.items() if any(kind in among for kind in kinds)), "plain")


def questions(cards: Sequence[Card]) -> Iterator[Question]:
    counts = Counter((card.actor, kind) for card in cards for kind in card.kinds)
    for text, kinds in _QUESTIONS.items():
        actors = Counter(card.actor for card in cards if not card.kinds.isdisjoint(kinds))
        answers = [
            Answer(actor, {kind: counts[actor, kind] for kind in kinds if counts[actor, kind]})
            for actor, _ in actors.most_common(_MOST_ANSWERS)
        ]
        yield Question(text, kinds, answers, len(actors) - len(answers))


def column_width(cards: Sequence[Card]) -> int:
    """The number of entries in a column. A long ledger's timeline still fits a screen or a sheet."""
    return ceil(len(cards) / _MOST_COLUMNS)


def lanes(cards: Sequence[Card]) -> dict[str, list[Mark | None]]:
    width = column_width(cards) or 1
    columns: dict[str, list[list[Card]]] = {
        actor: [[] for _ in cards[::width]] for actor in dict.fromkeys(card.actor for card in cards)
    }
    for position, card in enumerate(cards):
        columns[card.actor][position // width].append(card)
    return {actor: [_mark(column) if column else None for column in lane] for actor, lane in columns.items()}


def _mark(cards: Sequence[Card]) -> Mark:
    return Mark([card.number for card in cards], tone_of(*{kind for card in cards for kind in card.kinds}))
