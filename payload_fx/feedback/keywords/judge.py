"""Does the agent speak of this kind of change at this place?"""

import re

from payload_fx.feedback.answers import Answer
from payload_fx.feedback.effects import Decision

_LOSS = re.compile(r"remov|delet|drop|clear|shorten|summar|condens|trim|prun|redact|replac")


def by_keywords(decision: Decision) -> Answer:
    said = " ".join(filter(None, (decision.reasoning, decision.request_reasoning, decision.message))).lower()
    places = (
        re.findall(r"[^\W\d]+", " ".join((q.path, *q.removed_keys)).lower()) for q in decision.questions
    )
    meant = (_LOSS.search(said) and any(word in said for word in place) for place in places)
    return Answer([(0.85 if is_meant else 0.15) if said else None for is_meant in meant], model="keywords")
