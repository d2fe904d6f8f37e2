"""Whether a change that the agent speaks of is one that it does not make."""

from collections.abc import Sequence

from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.mentions import Mention
from payload_fx.feedback.keywords.words import Clause, stems

_RELATIVES = frozenset(("who", "which", "that", "with"))
_NEW_SUBJECTS = frozenset(
    stems("who whose which that what whatever where when as before after until once if i we they")
)
_FINITE_VERBS = frozenset(stems("would could might will can is was seem require"))
_SMALL_WORDS = frozenset(
    stems("i we it they them that are is was be will do did wo can all yet now today just am")
)
_PRONOUNS = frozenset(stems("it they them"))
_PARTLY = frozenset(stems("only just under within below rest other else otherwise"))


def find_meant(mentions: Sequence[Mention], said: Sequence[Clause]) -> list[Mention]:
    """Those that are neither denied in their own clause nor taken back in this sentence or the next."""
    position = {clause: at for at, clause in enumerate(said)}
    last_retraction = {clause.sentence: at for at, clause in enumerate(said) if _takes_back(clause)}

    def is_taken_back(clause: Clause) -> bool:
        return any(last_retraction.get(clause.sentence + gap, -1) > position[clause] for gap in (0, 1))

    return [m for m in mentions if not (_is_denied(m) or _is_discussed(m) or is_taken_back(m.clause))]


def promises_to_keep(clause: Clause) -> bool:
    words = clause.stems
    spans = vocabulary.preserving().spans(words)
    is_stated = any(not vocabulary.negations().occur_in(words[:start]) for start, _ in spans)
    return is_stated and _PARTLY.isdisjoint(words)


def _is_denied(mention: Mention) -> bool:
    words = mention.clause.stems
    before = words[: mention.start]
    if vocabulary.postponements().occur_in(words) or vocabulary.hesitations().occur_in(before):
        return True
    if any(end == len(before) for _, end in vocabulary.dismissals().spans(before)):
        return True
    # In "no longer needed and removed" or "those who did not reply go", the denial is the motive.
    motives = {at for span in vocabulary.motives().spans(words) for at in range(*span)}
    return any(
        at not in motives and _RELATIVES.isdisjoint(before[:at][-3:]) and "who" not in before[:at]
        for at, _ in vocabulary.negations().spans(before)
    )


def _is_discussed(mention: Mention) -> bool:
    """Whether the change is the subject of a remark, as in "cutting it would lose the nuance"."""
    if mention.start > 1 or not mention.clause.written[mention.start].endswith("ing"):
        return False
    after = mention.clause.stems[mention.end :]
    verb = next((at for at, word in enumerate(after) if word in _FINITE_VERBS), None)
    return verb is not None and _NEW_SUBJECTS.isdisjoint(after[:verb])


def _takes_back(clause: Clause) -> bool:
    """As "I decided against it", "I won't" and "so they stay" do."""
    words = clause.stems
    if vocabulary.retractions().occur_in(words):
        return True
    rest = [word for word in words if word not in _SMALL_WORDS]
    if rest in (["no"], ["not"]):
        return True
    is_kept = vocabulary.keeping_whole().occur_in(words) and promises_to_keep(clause)
    return not _PRONOUNS.isdisjoint(words[:4]) and (is_kept or rest in (["keep"], ["stay"], ["leav"]))
