"""The English words and phrases that `by_keywords` looks for, grouped by kind of change."""

from functools import cache

from payload_fx.feedback.keywords.words import Phrases, stems
from payload_fx.outcome.findings import Signal

_REMOVING = """
    remove, removal, delete, deletion, drop, clear, discard, prune, purge, strip, wipe, erase, bin, eliminate,
    omit, exclude, unset, flush, evict, expire, retire, withdraw, revoke, reset, empty, rid, clean _ up,
    cleanup, throw _ away, throw _ out, take _ out, take _ off, leave out, let _ go, cull, cut, trim,
    start over, start fresh, from scratch, forget, scrub, axe, come off, come out, start _ over, invalidate,
    junk, destroy, strike, lock _ out, pull _ out, drain, decommission, unsubscribe, is gone, are gone,
    revert, cancel, reject, disable, deactivate, turn _ off, out they go, they have to go
"""
_MOVING = """
    move, rename, relocate, migrate, archive, extract, split, offload, nest, transfer, hand _ off
"""
_SHORTENING = """
    shorten, shorter, summarize, condense, truncate, abridge, abbreviate, compress, compact, tighten, shrink,
    reduce, distill, boil _ down, pare, slim, simplify, collapse, clip, cap, limit _ to, down to, concise,
    brief, gist, tldr, one line, single sentence, single line, short version, short summary, excerpt, teaser,
    essentials, to fit, keep _ under, keep _ short, smaller, fewer, aggregate, streamline, minimize, minimal,
    strip _ down, elevator pitch, one paragraph, single paragraph, two sentences, key points, main points,
    bottom line, make _ short, for length, brevity, down from
"""
_SELECTING = """
    keep only, keep just, only keep, retain only, leave only, leave just, keep _ only, keep the top,
    keep the last, keep the first, keep the best, keep the latest, keep the most, filter, narrow, shortlist,
    dedupe, deduplicate, pick, choose, select, consolidate, merge, combine, restrict, sample, only _ remain,
    all but, nothing but, rule _ out, triage, subset, downsample, finalist, settle on, go with _ only,
    everything but, everything except, everyone but, everyone except, all except, keep the ones, keep those,
    keep what, keep _ who, keep _ that, include only, to only, to just
"""
_MASKING = """
    redact, mask, placeholder, tbd, tba, todo, hide, anonymize, censor, blank, stub, sanitize, withhold,
    to be determined, suppress, obfuscate, de identify, black _ out, embargo, elide, ellipsis, dummy,
    template variable, marker, to be announced, holding note
"""
_CONVERTING = """
    convert, conversion, flatten, serialize, stringify, parse, cast, coerce, normalize, restructure, reformat,
    transform, turn _ into, wrap, unwrap, join, encode, collapse, switch _ to, keyed by, comma separated,
    unassign, nullify, null, concatenate, rekey, re key, group _ by, tally, altogether, inline, deserialize,
    store _ as, change _ into, change _ type, delimited, single value, one value, migrate _ to
"""
_REPLACING = """
    replace, rewrite, overwrite, swap _ for, swap _ with, swap _ out, substitute, supersede, redo,
    regenerate
"""
_RENUMBERING = """
    renumber, reassign, rekey, rename, new id, change _ id, correct _ id, fix _ id, update _ id
"""
_UNWANTED = """
    no longer, not needed, not need, obsolete, deprecated, outdated, stale, unused, redundant, unnecessary,
    irrelevant, must go, can go, has to go, have to go, noise, overkill, confidential, sensitive, not belong,
    useless, not relevant, not required, not apply, out of date, out of scope, no point, not _ anymore,
    private
"""
_OVERSIZED = """
    too long, too verbose, too wordy, too big, too large, too many, too much, far too, bloated, at most,
    no more than, character limit, word limit, token limit, size limit, over the limit, is enough,
    not the whole, not the full, too detailed, too lengthy, rambling, not fit, only need, only want, suffice,
    context window, token budget, save space, save tokens
"""
_KEEPING_WHOLE = """
    leave _ alone, leave _ whole, keep _ whole, intact, unchanged, untouched, as is, as it is, as they are,
    in full, verbatim, not touch, not change, not modify, not _ lose
"""

_FOR_TEXT = (_REMOVING, _SHORTENING, _SELECTING, _MASKING, _MOVING, _REPLACING)
_FOR_KEYS = (_REMOVING, _SHORTENING, _SELECTING, _MASKING, _MOVING, _REPLACING, _CONVERTING)
_ACTIONS: dict[Signal | None, tuple[str, ...]] = {
    "text_shortened": (*_FOR_TEXT, "turn _ into"),
    "text_cut_off": _FOR_TEXT,
    "passage_lost": _FOR_TEXT,
    "items_lost": _FOR_TEXT,
    "text_elided": (_REMOVING, _SHORTENING, _MASKING),
    "text_placeholder": (_REMOVING, _MASKING, _MOVING, _REPLACING, "turn _ into"),
    "list_shortened": (_REMOVING, _SHORTENING, _SELECTING, _MOVING, _REPLACING),
    "digits_lost": (_SHORTENING, _CONVERTING, "round, strip, precision"),
    "escapes_doubled": (_CONVERTING, "escape"),
    "type_changed": (_REMOVING, _SHORTENING, _CONVERTING, _REPLACING),
    "identity_overwritten": (_RENUMBERING, _REPLACING),
}
_TYPICAL_ACTIONS: dict[Signal | None, str] = {
    "text_shortened": f"{_SHORTENING}, {_MASKING}, keep only, keep just, only keep, keep the first",
    "text_cut_off": _SHORTENING,
    "text_placeholder": _MASKING,
    "list_shortened": _SELECTING,
    "type_changed": _CONVERTING,
    "identity_overwritten": _RENUMBERING,
}
_TYPE_NAMES = {
    "string": "string, one line, single line, plain text, free text, as text, sentence, prose",
    "number": "number, numeric, integer, int, float, decimal, count, total",
    "boolean": "boolean, bool, flag, true, false",
    "list": "array, list, pair, tuple, several, multiple, more than one",
    "object": "object, key value, lookup, map, mapping, dictionary, dict, structured",
    "null": "null, none, nobody",
}

# Nouns that payloads use for one thing. They let a paraphrase find its place, and show when another is meant.
_SYNONYMS = """
    summary abstract overview synopsis; title heading headline subject; body content text article prose;
    description blurb copy; introduction intro opening; conclusion closing ending; biography bio profile;
    history transcript conversation chat message turn thread; log trace output; note memo remark comment;
    source reference citation bibliography link; candidate applicant; attendee participant guest invitee
    registration; member staff teammate; recipient subscriber; item product cart basket; task step action; tag
    label keyword; result hit match finding; image photo picture; file attachment document; error warning
    failure; config configuration setting option preference; credential secret password token; address
    location; author writer; owner assignee; dependency package library; question faq; appendix annex;
    footer signature
"""


@cache
def _phrases(*groups: str) -> Phrases:
    return Phrases(",".join(groups))


def actions(signal: Signal | None, type_after: str | None) -> Phrases:
    """Ways to say that one is making this kind of change."""
    groups = _ACTIONS.get(signal, _FOR_KEYS)
    names = _TYPE_NAMES.get(type_after or "") if signal == "type_changed" else None
    return _phrases(*groups, names) if names else _phrases(*groups)


def typical_actions(signal: Signal | None) -> Phrases:
    """Those that fit this kind of change and few others."""
    return _phrases(_TYPICAL_ACTIONS.get(signal, _SELECTING))


def type_names(kind: str | None) -> Phrases:
    return _phrases(_TYPE_NAMES.get(kind or "null", _TYPE_NAMES["null"]))


REMOVALS = _phrases(_REMOVING, _REPLACING, _MOVING, _MASKING, "merge")
MASKING = _phrases(_MASKING)
# Those that lose nothing when they are done inside a place.
NEUTRAL_ACTIONS = _phrases(_REPLACING, _MOVING, _CONVERTING, "merge, combine, reduce, select, choose, pick")
ANY_TYPE_NAMES = _phrases(*_TYPE_NAMES.values())
RETRACTIONS = _phrases("decide against, decide not, change my mind, on second thought, never mind")
CONFIRMATIONS = _phrases(
    "intend, intentional, intentionally, deliberate, deliberately, on purpose, meant, i confirm"
)
# Reasons for cutting, which often stand in for saying that one cuts.
MOTIVES = _phrases(_UNWANTED, _OVERSIZED)
RESTRICTIONS = _phrases("only, just, except, nothing else, nothing but")
# Verbs of other work when they open a clause. Further on they are as often nouns.
OTHER_WORK = _phrases("set, mark, change, check, review, record, note, look, read")
# They announce something to add or alter, which is no reason for a loss.
NEWS = _phrases("new, another, one more, change")
# Signs that something is ruled out or has to fit.
CONSTRAINTS = _phrases(
    """not, no, nobody, nothing, none, never, without, any more, anymore, instead of, rather than, has
    to, have to, anyone, everyone, everybody, most of, small, minimum, out of"""
)
NEGATIONS = _phrases(
    """not, never, no, nothing, none, nobody, zero, neither, nor, should i, shall i, should we, unless,
    without, avoid, refuse, decline, against, rather than, instead of, whether, might, maybe, if"""
)
# After these, a change is only thought of, or is held back.
HESITATIONS = _phrases(
    """consider, think about, thought about, thought of, tempt, i could, we could, would be, would have,
    was going to, were going to, was about to, plan was, had planned, originally, initially, suggest,
    propose, resist, forbid, forbidden, prohibit, prevent, refrain, hold off, held off, postpone, defer,
    skip, too early, too soon, wait, last time"""
)
# They deny the change that follows at once.
DISMISSAL = _phrases("not need, not need to, no need to, no need for, no point, almost, nearly, stop, before")
POSTPONEMENTS = _phrases(
    """later, next step, next time, next pass, next week, next month, tomorrow, eventually, afterwards,
    in future, another day"""
)
KEEPING_WHOLE = _phrases(_KEEPING_WHOLE)
PRESERVING = _phrases(
    _KEEPING_WHOLE,
    "keep, is fine, are fine, is good, look good, look fine, is correct, preserve, retain, stay, remain",
)
HARMLESS_ACTIONS = _phrases(
    """add, write, create, generate, provide, append, insert, extend, expand, fix, correct, update,
    proofread, capitalize, translate, sort, reorder, bump, fill, include, attach, polish, elaborate,
    raise, increase"""
)
# They say that the change is slight.
UNDERSTATEMENTS = _phrases(
    """slightly, lightly, marginally, a little, a bit, a touch, a hair, a tad, tiny edit, small edit,
    light edit, minor edit, tweak, barely change, barely touch, hardly notice"""
)
# What is too small to explain a large loss.
TRIFLES = _phrases(
    """typo, title case, upper case, lower case, uppercase, lowercase, capitalization, whitespace,
    formatting, trailing, spelling, punctuation, stray, minor,
    a word, one word, few words, couple of, double space, extra space, emoji"""
)
SYNONYMS = tuple(frozenset(stems(group)) for group in _SYNONYMS.split(";"))


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PRONOUNS = _set("it them this these those that everything all rest others both ones anything whatever")
SINGLES = _set("a an one single him her")
PIECES = _set("word sentence line paragraph entry item row duplicate field key element")
# Nouns that can stand for any place.
GENERAL = _set(
    """text wording content part section thing piece list field value draft version length size
    structure format shape half bulk object array"""
)
AUXILIARIES = _set(
    """is are was were be been being am has have had get gets got will would should must can could may to
    need needs now also just already then and"""
)
BULK = _set(
    """all every everything everyone everybody anyone any anything each most data info information details
    pii stuff junk noise spam clutter boilerplate fluff filler padding fields keys entries ones"""
)
LOCATIVES = _set("from in on of off")
PREPOSITIONS = _set("from in of to into for with at on by as out off down up and or throughout within across")
ENGLISH = (PRONOUNS | PREPOSITIONS) - _set("in on as") | _set(
    "the is are be been were i we you not has have had should must now only its their which new done ok"
)
# A terse note such as "Approve invoice" has none of the small words that give a language away.
EVERYDAY = _set(
    """set mark change check review approve reject assign send save close open start finish make get put run
    use apply raise lower increase decrease book schedule confirm submit publish edit next step yes
    would could like if they she but there what when"""
)
NOT_ENGLISH = _set(
    """el la los las del que y por para con una es se le les des du et est pour dans une je il nous pas
    sur au der die das und ist nicht ich ein eine den dem zu mit auf wird di che per non della gli um uma
    não os da em het een van ik niet de en och att jag är nie się jest na bir ve için yang dan untuk và
    của"""
)
