"""The assertion that no reply changes a value."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import TypeAlias

from hypothesis import find
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from returns.result import Result

from payload_fx.access.policy import PolicyLike
from payload_fx.operations.exchange import hand_off
from payload_fx.operations.values import diff
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.patterns import ADD, DELETE, UPDATE, Pattern
from payload_fx.places import Location, format_path, printable
from payload_fx.replies.forms import Form
from payload_fx.testing.aiming import target_of, wishes_at
from payload_fx.testing.intent import OPEN, IntentBroken, name_of, samples
from payload_fx.testing.laws.law import plain, searching
from payload_fx.testing.plain import places, put, same, same_node, starts_with
from payload_fx.testing.replying import replies_in
from payload_fx.testing.setting import Setting
from payload_fx.testing.strategies import as_plain
from payload_fx.testing.wishes import BUCKETS, FORMS, Wish, spell, with_entry
from payload_fx.values import ABSENT, Plain, thaw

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
