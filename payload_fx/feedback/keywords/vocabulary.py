"""How agents speak of changes, in English."""

from functools import cache

from payload_fx.feedback.keywords.words import Phrases, stems
from payload_fx.outcome.findings import Signal

_REMOVING = """
    remove, removal, delete, deletion, drop, clear, discard, prune, purge, strip, wipe, erase, scrap,
    ditch, toss, bin, eliminate, omit, exclude, unset, flush, evict, expire, retire, withdraw, revoke, reset,
    empty, rid, clean _ up, cleanup, clean _ out, throw _ away, throw _ out, take _ out, take _ off, leave
    out, let _ go, weed, cull, cut, trim, start over, start fresh, start again, from scratch, forget,
    scrub, nuke, axe, dismiss, come off, come out, start _ over, do away with, invalidate, thin, gut,
    slash, chop, lop, shed, jettison, dump, junk, trash, destroy, expunge, excise, strike, struck, cross _
    off, cross _ out, knock _ off, knock _ out, kick _ out, lock _ out, rip _ out, tear _ down, tear _
    out, pull _ out, sweep, swept, drain, declutter, decommission, deprovision, offboard, sunset, phase _
    out, unsubscribe, unenroll, deregister, uninstall, delist, disqualify, dequeue, free up, zero out, is
    gone, are gone, do without, roll _ back, revert, abandon, cancel, reject, disable, deactivate, turn _
    off, opt out, out they go, out it goes, they have to go, it has to go
"""
_MOVING = """
    move, rename, relocate, migrate, archive, extract, split, offload, fold, nest, hoist, transfer, hand _
    off, spin _ off, break _ out, externalize, now stored, now live, stored elsewhere
"""
_SHORTENING = """
    shorten, shorter, summarize, condense, truncate, abridge, abbreviate, compress, compact, tighten,
    shrink, reduce, distill, boil _ down, pare, slim, whittle, simplify, collapse, clip, crop, cap, limit
    _ to, down to, concise, brief, terse, succinct, gist, tl dr, tldr, one liner, one line, one sentence
    version, single sentence, single line, short version, short summary, excerpt, teaser, essentials, to
    fit, recap, keep _ under, keep _ below, keep _ short, to the point, bare minimum, extract just,
    extract only, tighter, briefer, leaner, smaller, fewer, aggregate, roll _ up, synthesize, streamline,
    minimize, minimal, downsize, halve, squeeze, scale _ back, scale _ down, dial _ back, strip _ down,
    shave, curtail, nutshell, elevator pitch, tagline, one paragraph, single paragraph, two sentences,
    three sentences, few sentences, few lines, key points, main points, takeaways, bottom line, bare
    bones, short form, make _ short, snappy, punchy, high level, for length, brevity, bite size, tweet
    size, core message, core idea, essence, pointer, down from, minimisation
"""
_SELECTING = """
    keep only, keep just, only keep, retain only, leave only, leave just, keep _ only, keep the top, keep
    the last, keep the first, keep the best, keep the latest, keep the most, filter, narrow, shortlist,
    dedupe, deduplicate, pick, choose, select, consolidate, merge, combine, restrict, sample, only _
    remain, only _ stay, only _ survive, only _ matter, all but, nothing but, rule _ out, winnow, sift,
    screen _ out, triage, curate, subset, downsample, finalist, survivor, stick to, stick with, settle on,
    go with _ only, go with just, focus on, zero in, home in, single out, retain just, retain the top,
    hold on to _ only, only _ leave, only _ qualify, make the cut, everything but, everything except,
    everyone but, everyone except, all except, scope _ to, keep the ones, keep those, keep what, keep
    whatever, keep _ who, keep _ whose, keep _ that, include only, contain only, hold only, hold just,
    show only, list only, to only, to just
"""
_MASKING = """
    redact, mask, placeholder, tbd, tba, todo, hide, anonymize, censor, blank, stub, obscure, sanitize,
    withhold, to be determined, to be decided, to be confirmed, conceal, suppress, obfuscate,
    pseudonymize, de identify, black _ out, blot _ out, embargo, elide, ellipsis, dummy, template
    variable, stand in, fill _ later, hold _ back, held back, spoiler, as pending, marker, pointer,
    to be announced, coming soon, holding note, holding text, lorem ipsum
"""
_CONVERTING = """
    convert, conversion, flatten, serialize, stringify, parse, cast, coerce, normalize, restructure,
    reshape, reformat, transform, turn _ into, wrap, unwrap, join, encode, collapse, switch _ to, keyed
    by, comma separated, unassign, nullify, null, detach, unlink, concatenate, rekey, re key, group _ by,
    index _ by, add up, tally, altogether, unpack, inline, denormalize, deserialize, store _ as, represent
    _ as, express _ as, change _ into, change _ type, delimited, single value, one value, migrate _ to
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
    irrelevant, superfluous, must go, can go, has to go, have to go, noise, overkill, confidential,
    sensitive, not belong, no use, useless, not relevant, not required, not apply, out of date, out of
    scope, no point, not anymore, not _ anymore, dead weight, served its purpose, private
"""
_OVERSIZED = """
    too long, too verbose, too wordy, too big, too large, too many, too much, far too, bloated, at most,
    no more than, character limit, word limit, token limit, size limit, over the limit, is enough, not the
    whole, not the full, too detailed, too lengthy, too heavy, long winded, rambling, not fit, only room,
    only need, only want, only care, will do, suffice, context window, token budget, save space, save
    tokens, little space, little room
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
