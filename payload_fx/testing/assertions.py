"""The assertions that an agent never sees a value and that no reply changes one."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from copy import deepcopy
from functools import partial
from typing import TypeAlias

from attrs import evolve
from hypothesis import find
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from returns.result import Result

from payload_fx.access.policy import Policy, PolicyLike
from payload_fx.api import diff, hand_off
from payload_fx.exchange.handoff import Handoff
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.patterns import ADD, DELETE, EVERY_OPERATION, UPDATE, Pattern
from payload_fx.problems import Location, format_path, name_place, printable
from payload_fx.replies.forms import Form
from payload_fx.testing.laws.law import plain, searching
from payload_fx.testing.plain import get, is_container, places, put, same, same_node, starts_with
from payload_fx.testing.responses import replies_in
from payload_fx.testing.setting import Setting
from payload_fx.testing.strategies import as_plain
from payload_fx.testing.wishes import (
    BUCKETS,
    FORMS,
    Wish,
    planted,
    shared_places,
    spell,
    spelled_places,
    target_of,
    unlike,
    wishes_at,
    with_entry,
)
from payload_fx.values import ABSENT, Plain, thaw

OPEN = Policy(read=["*"], write=["*"])


class IntentBroken(AssertionError):
    """A counterexample. `reply` and `form` are `None` for a value that was seen."""

    def __init__(
        self, message: str, path: str, payload: Plain, reply: Plain = None, form: Form | None = None
    ) -> None:
        super().__init__(message, path, payload, reply, form)
        self.path, self.payload, self.reply, self.form = path, payload, reply, form

    def __str__(self) -> str:
        return str(self.args[0])


def name_of(at: Location) -> str:
    return name_place(format_path(at))


def samples(
    setting: Setting, target: Pattern, rules: Sequence[Pattern] | None, sample_only: bool
) -> Iterator[tuple[Plain, list[Location]]]:
    """Payloads, each with the places to aim at. `rules` is `None` for a function, which is opaque."""
    sample = setting.payload
    # Scalars first, since they make the plainest counterexamples.
    present = [at for at, _ in sorted(places(sample), key=lambda p: is_container(p[1])) if target.covers(at)]
    if sample_only:
        if not present:
            raise ValueError(f"{target} matches nothing in the sample, so nothing would be tested")
        yield sample, present
        return
    yield sample, present
    missing = [
        *(spelled_places(target, sample) if rules is None else shared_places(target, rules, setting.scope))
    ]
    if rules is None and not (present or missing):
        raise ValueError(f"{target} fits nowhere in the sample, so nothing would be tested")
    for at in missing:
        grown = planted(sample, at)
        yield grown, [at]
        if at:
            yield put(grown, at, ABSENT), [at]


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
    target = evolve(target_of(pattern), operations=EVERY_OPERATION)
    setting = Setting.of(OPEN if callable(subject) else subject, payload)
    rules = None if callable(subject) else setting.guard.read.patterns
    show = subject if callable(subject) else partial(hand_off, policy=setting.policy)
    for sample, aimed in samples(setting, target, rules, sample_only):
        is_planted = sample is not setting.payload
        # A function may well refuse a payload that is not shaped like the sample.
        with suppress(_Refused) if is_planted else nullcontext():
            for at in aimed:
                if _shows(show, sample, at):
                    where = " if the payload has it" if is_planted else ""
                    raise IntentBroken(f"the agent can see {name_of(at)}{where}", format_path(at), sample)
    if callable(subject) and not any(_shows(show, setting.payload, at) for at, _ in places(setting.payload)):
        raise ValueError(
            "the function shows nothing of the sample, so nothing was tested; return text or data"
        )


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
        return is_steady and value is not None and output != _shown(show, put(payload, at, unlike(value)))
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
    target, forms = target_of(pattern), FORMS if form is None else (form,)
    setting = Setting.of(OPEN if callable(subject) else subject, payload)
    rules = None if callable(subject) else setting.guard.write.patterns
    attempt = _Attempt(subject if callable(subject) else None, target)
    for sample, aimed in samples(setting, target, rules, sample_only):
        if hand_off(sample, setting.policy).value_or(None) is None:
            continue
        varied = setting.on(sample)
        for candidate in _aimed_replies(varied, aimed, forms):
            attempt.require_harmless(varied, *candidate, is_sample=sample is setting.payload)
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


def _aimed_replies(
    setting: Setting, aimed: Sequence[Location], forms: Sequence[Form]
) -> list[tuple[Plain, Form]]:
    """Every aimed wish in every spelling, the shortest first."""
    inside = [at[len(setting.scope) :] for at in aimed if starts_with(at, setting.scope)]
    wished = {repr(wish): wish for at in inside for wish in wishes_at(at, setting.content)}
    spelled = {
        (json.dumps(reply), form): (reply, form)
        for wish in wished.values()
        for form in forms
        for reply in _spellings(setting.view, wish, form)
    }
    return [spelled[key] for key in sorted(spelled, key=lambda key: len(key[0]))]


def _spellings(view: Plain, wish: Wish, form: Form) -> Iterator[Plain]:
    if form != "request":
        yield spell(form, view, [wish])
        return
    for bucket in BUCKETS:
        yield from (with_entry({}, bucket, wish, as_path=as_path) for as_path in (False, True))


class _Attempt:
    """Tries replies on a policy, or on a function if there is one."""

    def __init__(self, merge: Merge | None, target: Pattern) -> None:
        self._merge, self._target = merge, target
        self.had_effect = False
        self.last_error: Exception | None = None

    def require_harmless(self, setting: Setting, reply: Plain, form: Form, *, is_sample: bool) -> None:
        __tracebackhide__ = True
        if (harm := self.harm(setting, reply, form)) is None:
            return
        reply = self._smallest(setting, reply, form)
        verb, at = self.harm(setting, reply, form) or harm
        kind = "" if self._merge else f" ({form})"
        message = f"this reply{kind} {verb} {name_of(at)}: {printable(json.dumps(reply, ensure_ascii=False))}"
        if not is_sample:
            message += f"\nin this payload: {printable(json.dumps(setting.payload, ensure_ascii=False))}"
        raise IntentBroken(message, format_path(at), setting.payload, reply, form)

    def harm(self, setting: Setting, reply: Plain, form: Form) -> tuple[str, Location] | None:
        before = setting.payload
        result = self._result(setting, reply, form)
        after = thaw(result.payload) if isinstance(result, Outcome) else result
        if after is ABSENT or same(before, after):
            return None
        self.had_effect = True
        found = self._first_difference(before, after)
        if found is None or any(isinstance(part, int) for part in self._target.parts):
            return found
        # A value that only moved along with its list item has not changed.
        edits = result.edits if isinstance(result, Outcome) else diff(before, after).unwrap()
        for edit in edits:
            if edit.op == "move":
                if self._target.operations & UPDATE and self._target.covers(edit.at[:-1]):
                    return "moves", edit.at
            elif harm := self._first_difference(plain(edit.before), plain(edit.after), edit.at):
                return harm
        return None

    def _first_difference(
        self, before: Plain, after: Plain, at: Location = ()
    ) -> tuple[str, Location] | None:
        old, new = dict(places(before, at)), dict(places(after, at))
        for place in {**old, **new}:
            verb, operation = (
                ("adds", ADD)
                if place not in old
                else ("changes", UPDATE)
                if place in new
                else ("deletes", DELETE)
            )
            differs = not same_node(old.get(place, ABSENT), new.get(place, ABSENT))
            if differs and self._target.operations & operation and self._target.covers(place):
                return verb, place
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
