"""Whether the agent reports doing something. No list holds every verb, so this goes by grammar."""

import re

from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.words import Clause

_DEED = re.compile(
    r"""\b(?:i|let|(?<!this\ )(?:is|are)\ now|changes)\b     # "so I raised it", "it is now high"
    |^we\ (?:\w+\ )?\w+(?:ed|ing)\b                           # "we have raised it"
    |^(?:(?:and|now|next|also|just|only|first|finally)\ )*(?:
        (?!\w*thing\b|during\b|need\b)\w{2,}(?:ed|ing)\b      # "Raising it"
        |(?!(?:this|that|only|just|not|for|in|on|at|as|of|to|with|all|half|is|are
             |it|there|what|when|if|without|than|under|over|from|by)\b)
        \w+(?<!s)\ (?:the|a|an|its|it|them|their)\b           # "Raise the priority"
    )""",
    re.VERBOSE,
)
_PASSIVE = re.compile(r"(?<!\bhas )(?<!\bhave )\b\w\w+(?<!e)ed$")


def reports_deed(clause: Clause) -> bool:
    words = clause.stems
    if vocabulary.harmless_actions().occur_in(words) or vocabulary.actions(None, None).occur_in(words):
        return True
    if any(start == 0 for start, _ in vocabulary.other_work().spans(words)):
        return True
    text = " ".join(clause.written).lower()
    # "Priority raised" is a deed, and "it is deprecated" is a reason.
    is_reason = vocabulary.motives().occur_in(words) or vocabulary.constraints().occur_in(words)
    return bool(_DEED.search(text) or (_PASSIVE.search(text) and not is_reason))


def is_own_work(clause: Clause) -> bool:
    """Whether the deed is plainly the agent's. "We signed an embargo" may only be the reason for one."""
    words = clause.stems
    return (
        "i" in words
        or vocabulary.harmless_actions().occur_in(words)
        or vocabulary.other_work().occur_in(words[:2])
    )
