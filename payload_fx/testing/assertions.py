"""The assertions that an agent never sees a value and that no reply changes one.

Payloads and replies are aimed at the pattern, since a random search seldom hits the one place that leaks.
"""

import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from copy import deepcopy
from functools import partial
from itertools import islice
from typing import TypeAlias

from attrs import evolve
from hypothesis import find
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from returns.result import Result

from payload_fx import Form, Handoff, Outcome, Policy, PolicyLike, diff, hand_off
from payload_fx.paths import patterns
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import ADD, DELETE, EVERY_OPERATION, UPDATE, Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.paths.trie import at_best
from payload_fx.policy_tools.check import spelling_hint
from payload_fx.policy_tools.reach import DEFAULT_STEPS, Budget, Reach, explore
from payload_fx.problems import Location, Refusal, format_path, name_place, printable, raising
from payload_fx.testing.law import searching
from payload_fx.testing.plain import get, is_container, lies_in, places, plain, put, same, same_node
from payload_fx.testing.responses import BUCKETS, FORMS, Wish, replies_in, spell, with_entry
from payload_fx.testing.strategies import Setting, as_plain
from payload_fx.values import ABSENT, STORED_LIMITS, Plain, freeze, thaw

_Sent: TypeAlias = tuple[Plain, Form]
_OPEN = Policy(read=["*"], write=["*"])
_LARGEST_INDEX = 20_000


class IntentBroken(AssertionError):
    """A counterexample. `reply` and `form` are `None` for a value that was seen."""

    def __init__(
        self, message: str, path: str, payload: Plain, reply: Plain = None, form: Form | None = None
    ) -> None:
        super().__init__(message, path, payload, reply, form)
        self.path, self.payload, self.reply, self.form = path, payload, reply, form

    def __str__(self) -> str:
        return str(self.args[0])


@raising
def _target(text: str) -> Pattern:
    if not isinstance(text, str):
        raise ValueError('the pattern is text, such as "**.ssn"')
    if (target := patterns.parse_pattern(text)).excludes:
        raise ValueError('the pattern names what is protected, so it has no "!"')
    if Rules([target]).has_selectors or target.operations & patterns.APPEND:
        raise ValueError(
            "the pattern names places and the three kinds of write, so it has no selector or `:append`"
        )
    return target


def _samples(
    setting: Setting, target: Pattern, rules: Rules | None, sample_only: bool
) -> Iterator[tuple[Plain, list[Location]]]:
    """Payloads, each with the places to aim at. `rules` is `None` for a function, which is opaque."""
    sample, covered = setting.payload, Rules([target]).root
    # Scalars first, since they make the plainest counterexamples.
    in_order = sorted(places(sample), key=lambda p: is_container(p[1]))
    present = [at for at, _ in in_order if covered.at(at).allowed]
    if not present and (readings := patterns.foreign_readings(str(target))):
        raise ValueError(f"{target} matches nothing in the sample; did you mean {readings[0]}?")
    if sample_only and not present:
        raise ValueError(f"{target} matches nothing in the sample, so nothing would be tested")
    if not present and (hint := _nearest_spelling(target, sample, rules)):
        # Only a warning, since a pattern may rightly name what the sample lacks.
        warnings.warn(f"{target} matches nothing in the sample{hint}", stacklevel=3)
    yield sample, present
    if sample_only:
        return
    found = _spelled_places(target, sample) if rules is None else _shared_places(target, rules, setting.scope)
    missing = [*(found)]
    if rules is None and not (present or missing):
        raise ValueError(f"{target} fits nowhere in the sample, so nothing would be tested")
    for at in missing:
        if any(isinstance(segment, int) and segment > _LARGEST_INDEX for segment in at):
            raise ValueError("an index is too large to build a payload for; pass `sample_only=True`")
        yield (grown := put(sample, at, "planted")), [at]
        if at:
            yield put(grown, at, ABSENT), [at]


def _nearest_spelling(target: Pattern, sample: Plain, rules: Rules | None) -> str:
    """A question that ends a sentence, if the pattern is close to a key of the sample or of the policy."""
    (end,) = Rules([target]).dead_ends(freeze(sample, STORED_LIMITS))
    if end is None:
        return ""
    named = {
        part: None for rule in (rules.patterns if rules else ()) for part in rule.parts if type(part) is str
    }
    if end[0] in named:
        return spelling_hint(*end)
    return spelling_hint(*end) or spelling_hint(end[0], [freeze(named, STORED_LIMITS)])


def _shared_places(target: Pattern, rules: Rules, scope: Location) -> Iterator[Location]:
    """For each operation, the shallowest place of any payload where the rules allow it on the target."""
    # The target limits the rules just as a scope would.
    start, wanted = Reach(rules.root.at(scope, at_best), Rules([target]).root.at(scope)), target.operations
    wanted |= patterns.APPEND if wanted & (patterns.ADD | patterns.UPDATE) else 0
    found = explore((start,), lambda state: bool(state[0].possible & wanted), Budget(DEFAULT_STEPS), "x")
    try:
        for at, (reach,) in found:
            if reach.allowed & wanted:
                wanted &= ~reach.allowed
                yield scope + at
            if not wanted:
                return
    except Refusal:
        cause = "the patterns are too intricate to cover all payloads; pass `sample_only=True`"
        raise ValueError(cause) from None


def _require_unselected(target: Pattern, rules: Rules | None, setting: Setting, verb: str) -> None:
    """A planted value has no item around it that a selector would pick, so here the patterns decide."""
    if rules is None or not rules.has_selectors:
        return
    for at in _shared_places(target, rules, setting.scope):
        if not rules.root.at(at).allowed & target.operations:
            cause = f"the agent can {verb} {name_place(format_path(at))} in an item that its selector picks"
            raise IntentBroken(cause, format_path(at), setting.payload)


def _spelled_places(target: Pattern, payload: Plain) -> Iterator[Location]:
    """Places that the pattern would match if the sample's objects had a few more keys."""
    tail, covered = [part for part in target.stem if part is not Wildcard.DEEP], Rules([target]).root
    stand_ins: dict[object, str | int] = {Wildcard.ANY: "x", Wildcard.INDEX: 0}
    concrete = tuple(part if isinstance(part, str | int) else stand_ins[part] for part in tail)
    for at, value in places(payload):
        if isinstance(value, dict) and not covered.at(at).allowed:
            ends = (concrete[skipped:] for skipped in reversed(range(len(concrete))))
            grown = (at + end for end in ends if isinstance(end[0], str) and end[0] not in value)
            yield from islice((place for place in grown if covered.at(place).allowed), 1)


def _unlike(value: Plain) -> Plain:
    """Another scalar, of the same type where there is one, so that a schema or a type check lets it by."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1 if value + 1 != value else 0
    if isinstance(value, str) and value:
        return "".join(_next_character(char) for char in value)
    return "changed"


def _next_character(char: str) -> str:
    if char in "0123456789":
        return str((int(char) + 1) % 10)
    return "y" if char == "x" else "x"


Show: TypeAlias = Callable[[Plain], object]
"""From a payload to whatever the agent is given, such as a view or a prompt."""

_CANARY = "payload-fx-canary"
_FILLER = "filler"


def assert_never_sees(
    payload: object, subject: PolicyLike | Show, pattern: str, *, sample_only: bool = False
) -> None:
    """Raise `IntentBroken` if what the agent is shown depends on a value that the pattern covers.

    The sample comes first. Unless `sample_only`, such values are then planted where it has none.
    """
    __tracebackhide__ = True
    target = evolve(_target(pattern), operations=EVERY_OPERATION)
    setting = Setting.of(_OPEN if callable(subject) else subject, payload)
    rules = None if callable(subject) else setting.guard.read
    show = subject if callable(subject) else partial(hand_off, policy=setting.policy)
    for sample, aimed in _samples(setting, target, rules, sample_only):
        is_planted = sample is not setting.payload
        # A function may well refuse a payload that is not shaped like the sample.
        with suppress(_Refused) if is_planted else nullcontext():
            for at in aimed:
                if _shows(show, sample, at):
                    where = " if the payload has it" if is_planted else ""
                    cause = f"the agent can see {name_place(format_path(at))}{where}"
                    raise IntentBroken(cause, format_path(at), sample)
    _require_unselected(target, None if sample_only else rules, setting, "see")
    if callable(subject) and not any(_shows(show, setting.payload, at) for at, _ in places(setting.payload)):
        cause = "the function shows nothing of the sample, so nothing was tested; return text or data"
        raise ValueError(cause)


class _Refused(ValueError):
    """The user's function raised."""


def _shown(show: Show, payload: Plain) -> str:
    try:
        output = show(deepcopy(payload))
    except Exception as error:
        raise _Refused(f"the function raised {type(error).__name__} on the sample") from error
    if isinstance(output, Result):
        output = output.value_or(None)
    return repr(output.view if isinstance(output, Handoff) else output)


def _shows(show: Show, payload: Plain, at: Location) -> bool:
    value = get(payload, at)
    if value is ABSENT or (is_container(value) and value):
        return False
    if is_container(value):
        # It has no scalar to stand for it, so it is given one.
        inside = (*at, 0 if isinstance(value, list) else _FILLER)
        with suppress(_Refused):
            return _shows(show, put(payload, inside, _FILLER), inside)
        return False
    output = _shown(show, payload)
    is_steady = output == _shown(show, payload)
    # Output that varies by itself, with a timestamp say, cannot be compared. It can still be searched.
    canary = _CANARY if isinstance(value, str) else 7_204_918_653
    with suppress(_Refused):
        if str(canary) in _shown(show, put(payload, at, canary)):
            return True
    with suppress(_Refused):
        return is_steady and value is not None and output != _shown(show, put(payload, at, _unlike(value)))
    return False


Merge: TypeAlias = Callable[[Plain, Plain], object]
"""From a payload and a reply to the next payload."""


def assert_never_changes(
    payload: object,
    subject: PolicyLike | Merge,
    pattern: str,
    *,
    form: Form | None = None,
    sample_only: bool = False,
    examples: int | None = None,
) -> None:
    """Raise `IntentBroken`, with a minimal reply, if some reply changes what the pattern covers.

    Replies aimed at each covered place come first, then `examples` random ones, in every form by default.
    """
    __tracebackhide__ = True
    if form is not None and form not in FORMS:
        raise ValueError(f"`form` is one of {', '.join(FORMS)}")
    target, forms = _target(pattern), FORMS if form is None else (form,)
    setting = Setting.of(_OPEN if callable(subject) else subject, payload)
    rules = None if callable(subject) else setting.guard.write
    attempt = _Attempt(subject if callable(subject) else None, target)
    for sample, aimed in _samples(setting, target, rules, sample_only):
        if hand_off(sample, setting.policy).value_or(None) is None:
            continue
        varied = setting.on(sample)
        for candidate in _aimed_replies(varied, aimed, forms):
            attempt.require_harmless(varied, *candidate, is_sample=sample is setting.payload)
    _require_unselected(target, None if sample_only else rules, setting, "change")
    anything = st.sampled_from(forms).flatmap(lambda f: st.tuples(replies_in(setting, f, True), st.just(f)))
    with suppress(NoSuchExample):
        found = find(anything, lambda c: attempt.harm(setting, *c) is not None, settings=searching(examples))
        attempt.require_harmless(setting, *found, is_sample=True)
    if callable(subject) and not attempt.had_effect:
        for candidate in _aimed_replies(setting, [at for at, _ in places(setting.payload)], forms):
            attempt.require_harmless(setting, *candidate, is_sample=True)
        if not attempt.had_effect:
            cause = "no reply changed anything, so nothing was tested; check the function and `form`"
            raise ValueError(cause) from attempt.last_error


def _aimed_replies(setting: Setting, aimed: Sequence[Location], forms: Sequence[Form]) -> list[_Sent]:
    """Every aimed wish in every spelling, the shortest first."""
    inside = [at[len(setting.scope) :] for at in aimed if lies_in(at, setting.scope)]
    wished = {repr(wish): wish for at in inside for wish in _wishes_at(at, setting.content)}
    candidates = ((wish, form) for wish in wished.values() for form in forms)
    replies = ((reply, form) for wish, form in candidates for reply in _spellings(setting.view, wish, form))
    spelled = {(json.dumps(reply), form): (reply, form) for reply, form in replies}
    return [spelled[key] for key in sorted(spelled, key=lambda key: len(key[0]))]


def _wishes_at(at: Location, content: Plain) -> Iterator[Wish]:
    """The ways to get at one place: directly, then through each container above it."""
    for depth in reversed(range(len(at) + 1)):
        place, held = at[:depth], get(content, at[:depth])
        if not is_container(held):
            yield Wish(place, _unlike(held))
        if isinstance(held, str):
            yield Wish(place, held + "x")
        if held is not ABSENT:
            replacements: list[Plain] = [ABSENT, None, {}, [], 0]
            yield from (Wish(place, value) for value in replacements)
        if isinstance(held, dict):
            yield Wish((*place, "x"), "changed")
        if isinstance(held, list):
            new = held[0] if held else "changed"
            yield Wish((*place, len(held)), new)
            yield from (Wish(place, items) for items in (held[1:], held[::-1], ["changed", *held]))
        if depth < len(at):
            yield Wish(place, put(held, at[depth:], _unlike(get(content, at))))


def _spellings(view: Plain, wish: Wish, form: Form) -> Iterator[Plain]:
    if form != "request":
        yield spell(form, view, [wish])
        return
    for bucket in BUCKETS:
        yield from (with_entry({}, bucket, wish, as_path=as_path) for as_path in (False, True))


class _Attempt:
    """Tries replies on a policy, or on a function if there is one."""

    def __init__(self, merge: Merge | None, target: Pattern) -> None:
        self._merge, self._target, self._covered = merge, target, Rules([target]).root
        self.had_effect = False
        self.last_error: Exception | None = None

    def require_harmless(self, setting: Setting, reply: Plain, form: Form, *, is_sample: bool) -> None:
        __tracebackhide__ = True
        if (harm := self.harm(setting, reply, form)) is None:
            return
        reply = self._smallest(setting, reply, form)
        verb, at = self.harm(setting, reply, form) or harm
        kind = "" if self._merge else f" ({form})"
        path, text = format_path(at), printable(json.dumps(reply, ensure_ascii=False))
        message = f"this reply{kind} {verb} {name_place(path)}: {text}"
        if not is_sample:
            message += f"\nin this payload: {printable(json.dumps(setting.payload, ensure_ascii=False))}"
        raise IntentBroken(message, path, setting.payload, reply, form)

    def harm(self, setting: Setting, reply: Plain, form: Form) -> tuple[str, Location] | None:
        before = setting.payload
        result = self._result(setting, reply, form)
        after = thaw(result.payload) if isinstance(result, Outcome) else result
        if after is ABSENT or same(before, after):
            return None
        self.had_effect = True
        found = self._first_harm(before, after)
        if found is None or any(isinstance(part, int) for part in self._target.parts):
            return found
        # A value that only moved along with its list item has not changed.
        edits = result.edits if isinstance(result, Outcome) else diff(before, after).unwrap()
        for edit in edits:
            if edit.op == "move":
                if self._covered.at(edit.at[:-1]).allowed & UPDATE:
                    return "moves", edit.at
            elif harm := self._first_harm(plain(edit.before), plain(edit.after), edit.at):
                return harm
        return None

    def _first_harm(self, before: Plain, after: Plain, at: Location = ()) -> tuple[str, Location] | None:
        old, new = dict(places(before, at)), dict(places(after, at))
        for place in {**old, **new}:
            operation = ADD if place not in old else UPDATE if place in new else DELETE
            differs = not same_node(old.get(place, ABSENT), new.get(place, ABSENT))
            if differs and self._covered.at(place).allowed & operation:
                return {ADD: "adds", UPDATE: "changes", DELETE: "deletes"}[operation], place
        return None

    def _result(self, setting: Setting, reply: Plain, form: Form) -> Plain:
        """An outcome or a plain payload, or `ABSENT` if the reply was refused."""
        if self._merge is None:
            return setting.take(reply, form).value_or(ABSENT)
        payload = deepcopy(setting.payload)
        try:
            result = self._merge(payload, deepcopy(reply))
        except Exception as error:
            # Raising is one way to refuse, but what it changed in place before that stays changed.
            self.last_error, result = error, None
        if isinstance(result, Result):
            result = result.value_or(None)
        return result if isinstance(result, Outcome) else as_plain(payload if result is None else result)

    def _smallest(self, setting: Setting, reply: Plain, form: Form) -> Plain:
        """Drop parts of the reply for as long as it does the same harm."""
        harm = self.harm(setting, reply, form)
        while True:
            smaller = (put(reply, at, ABSENT) for at, _ in places(reply) if at)
            found = next((less for less in smaller if self.harm(setting, less, form) == harm), ABSENT)
            if found is ABSENT:
                return reply
            reply = found
