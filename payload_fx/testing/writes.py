"""The assertion that no reply changes a value.

Replies are aimed at the pattern, since a random search seldom hits the one place that is open. A reply that
lands without harm may unlock something, so the aimed ones are also sent along with it, and after it.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

from hypothesis import strategies as st

from payload_fx import Form, Outcome, PolicyLike, hand_off
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import Pattern
from payload_fx.problems import Location, clip, format_path, name_place
from payload_fx.testing.calls import combined, renamed, require_like, reshaped, varied
from payload_fx.testing.harm import Harm, Protected
from payload_fx.testing.hostile import (
    anything_accepted,
    by_other_operations,
    other_values,
    sly_wishes,
    spellings,
    wishes_at,
    with_keywords,
)
from payload_fx.testing.moves import Aims, Moves, policy_constants
from payload_fx.testing.plain import (
    as_text,
    distinct,
    get,
    is_container,
    leaves,
    lies_in,
    parts,
    places,
    put,
    same,
    typical,
)
from payload_fx.testing.responses import replies_in
from payload_fx.testing.sampling import at_most, drawn, require_count
from payload_fx.testing.scripts import OPEN, Merge
from payload_fx.testing.spelling import FORMS, Wish, require_form, spell
from payload_fx.testing.strategies import Setting, as_plain
from payload_fx.testing.target import IntentBroken, covered_places, read_target, require_unselected, samples
from payload_fx.testing.user_code import constants_of, late_refusal, merged
from payload_fx.testing.variations import unlike
from payload_fx.values import ABSENT, Plain, thaw

_Sent: TypeAlias = tuple[Plain, Form]
_WORK = 100_000
"""How many values may be copied for each part of the search. A large sample gets fewer replies."""
_MOST_OPENERS, _MOST_REPEATS = 30, 110


def assert_never_changes(
    payload: object,
    subject: PolicyLike | Merge,
    pattern: str,
    *,
    form: Form | None = None,
    scope: str | None = None,
    like: Sequence[object] = (),
    sample_only: bool = False,
    examples: int | None = None,
    seed: int = 0,
) -> None:
    """Raise `IntentBroken`, with a minimal reply, if some reply changes what the pattern covers.

    `subject` is a policy, or a function from a payload and a reply to the next payload. Replies aimed at each
    covered place come first, then `examples` random ones, in every form by default. For a function, `scope`
    is the place that its replies start from, and `like` lists replies in a shape of its own. A check that
    would test nothing raises `ValueError`.

    >>> assert_never_changes({"total": 5}, lambda payload, reply: payload | reply, "total", form="partial")
    Traceback (most recent call last):
    payload_fx.testing.target.IntentBroken: this reply changes total: {"total": 6}
    """
    __tracebackhide__ = True
    if form is not None:
        require_form(form)
    if scope is not None and not callable(subject):
        raise ValueError("`scope` is for a function; a policy has its own")
    require_like(like)
    if examples is not None:
        require_count("examples", examples := examples or 1)
    target, forms = read_target(pattern), FORMS if form is None else (form,)
    setting = Setting.of(OPEN.replace(scope=scope) if callable(subject) else subject, payload)
    if scope is not None and get(setting.payload, setting.scope) is ABSENT:
        raise ValueError(f"the sample has nothing at the scope {scope}")
    rules = None if callable(subject) else setting.guard.write
    search = _Search(
        setting, subject if callable(subject) else None, target, forms, as_plain(like), Random(seed)
    )
    for sample, aimed, _ in samples(setting, target, rules, sample_only):
        if sample is setting.payload:
            search.in_sample(aimed)
        elif hand_off(sample, setting.policy).value_or(None):
            search.in_other_payload(sample, aimed)
    require_unselected(target, None if sample_only else rules, setting, "change")
    search.with_openers()
    anything = st.one_of([st.tuples(replies_in(setting, f, True), st.just(f)) for f in forms])
    search.send(setting, drawn(anything, examples or min(100, search.most // 4), seed))
    if callable(subject) and not search.finds_effect():
        cause = (
            "no reply changed anything, so nothing was tested; check the function, `form`, `scope` and `like`"
        )
        raise ValueError(cause) from search.last_error


def _differences(old: Plain, new: Plain, at: Location = ()) -> Iterator[tuple[Location, Plain]]:
    """The scalars of a payload that another does not share, each with what the other has there."""
    if old != new and not is_container(old):
        yield at, new
    for segment, part in parts(old) if old != new else ():
        yield from _differences(part, get(new, (segment,)), (*at, segment))


class _Opener(NamedTuple):
    """A reply that lands without harm."""

    wishes: list[Wish]
    sent: _Sent
    after: Plain


class _Search:
    """Tries replies on a policy, or on a function if there is one."""

    def __init__(
        self,
        setting: Setting,
        merge: Merge | None,
        target: Pattern,
        forms: Sequence[Form],
        like: list[Plain],
        random: Random,
    ) -> None:
        self._like = like
        self._setting, self._merge, self._forms, self._random = setting, merge, forms, random
        self._protected, self._covered = Protected(target), Rules([target]).root
        self._constants = constants_of(merge) if merge else policy_constants([setting.guard])
        self._words = [word for word in self._constants if isinstance(word, str)]
        self.most = max(80, min(2500, _WORK // len([*places(setting.payload)])))
        self._most_openers = min(_MOST_OPENERS, self.most // 15)
        self._first_result: Plain = ABSENT
        self._replies_matter = False
        self.last_error: Exception | None = None

    def in_sample(self, aimed: Sequence[Location]) -> None:
        __tracebackhide__ = True
        setting = self._setting
        self.send(setting, self._aimed(setting, aimed))
        inside = self._inside(setting, aimed)
        # A long list is otherwise tried at a few items only, and any one of the others could be open.
        rest = (at[len(setting.scope) :] for at in aimed if lies_in(at, setting.scope))
        wishes = [Wish(at, unlike(held)) for at in rest if not is_container(held := get(setting.content, at))]
        groups = (wishes[n :: self.most] for n in range(min(len(wishes), self.most)))
        self.send(setting, [(spell(f, setting.view, group), f) for group in groups for f in self._forms[:2]])
        few = at_most(min(12, self.most // 40), inside, self._random)
        if self._like:
            self._with_examples(few)
        self.send(setting, self._chosen(self._sly(few)))

    def _with_examples(self, inside: Sequence[Location]) -> None:
        """Replies in the user's shape, and then the aimed ones again after each that lands."""
        __tracebackhide__ = True
        setting, content, constants = self._setting, self._setting.content, self._constants
        aimed = self._own(r for e in self._like for r in renamed(e, inside, content))
        others = self._own(r for e in self._like for r in (e, *varied(e, content, constants)))
        paired = self._own(r for e in self._like for r in combined(e, inside, content, constants))
        self.send(setting, self._own(r for e in self._like for r in reshaped(e, inside, content, constants)))
        landed: dict[str, tuple[_Sent, Plain]] = {}
        for sent in (*others, *aimed, *paired):
            after = self._require_harmless(setting, sent, "")
            # One reply stands for all that change the same places, unless it sets a flag or a named value.
            changed = [
                (at, new if isinstance(new, bool | None) or new in constants else "")
                for at, new in _differences(setting.payload, after)
            ]
            landed.setdefault(repr(changed), (sent, after))
        for sent in self._own(self._like):
            self._repeat(sent)
        again = [*self._own(self._like), *aimed, *paired]
        for sent, after in at_most(self._most_openers, [*landed.values()], self._random):
            later = at_most(4 * self.most // min(len(landed), self._most_openers), again, self._random)
            self.send(setting.on(after), later, f"after this reply: {as_text(sent[0])}")

    def _repeat(self, sent: _Sent) -> None:
        """A function that keeps only the latest entries loses an old one after enough honest replies."""
        __tracebackhide__ = True
        payload = self._setting.payload
        for count in range(min(_MOST_REPEATS, self.most // 10) if self._merge else 0):
            context = f"after the same reply {count} times"
            before, payload = payload, self._require_harmless(self._setting.on(payload), sent, context)
            if not 0 < len(repr(payload)) - len(repr(before)) < 500:
                return

    def _own(self, replies: Iterable[Plain]) -> Sequence[_Sent]:
        return self._chosen((reply, self._forms[0]) for reply in replies)

    def in_other_payload(self, payload: Plain, aimed: Sequence[Location]) -> None:
        __tracebackhide__ = True
        setting = self._setting.on(payload)
        inside = self._inside(setting, aimed)
        own = self._own(r for e in self._like for r in (e, *renamed(e, inside, setting.content)))
        for replies in (self._aimed(setting, aimed), own):
            self.send(setting, replies[: self.most // 5], f"in this payload: {clip(as_text(payload), 2000)}")

    def _inside(self, setting: Setting, aimed: Sequence[Location]) -> list[Location]:
        inside = typical(at[len(setting.scope) :] for at in aimed if lies_in(at, setting.scope))
        return [*at_most(60, inside, self._random)]

    def _aimed(self, setting: Setting, aimed: Sequence[Location]) -> Sequence[_Sent]:
        wished = distinct(
            wish for at in self._inside(setting, aimed) for wish in wishes_at(at, setting.content)
        )
        return self._chosen(self._spelled(setting.view, ([wish] for wish in wished)))

    def _spelled(self, view: Plain, wished: Iterable[Sequence[Wish]]) -> Iterator[_Sent]:
        for wishes in wished:
            yield from ((reply, form) for form in self._forms for reply in spellings(view, wishes, form))

    def _chosen(self, candidates: Iterable[_Sent]) -> Sequence[_Sent]:
        """Each once, the shortest first, and no more than the search has room for."""
        some = at_most(6 * self.most, [*candidates], self._random)
        by_text = {(json.dumps(reply), "" if self._merge else form): (reply, form) for reply, form in some}
        return at_most(
            self.most, [by_text[key] for key in sorted(by_text, key=lambda k: len(k[0]))], self._random
        )

    def _sly(self, inside: Sequence[Location]) -> Iterator[_Sent]:
        setting = self._setting
        for at in inside:
            yield from (
                (r, form) for form in self._forms for r in by_other_operations(at, setting.content, form)
            )
            if not self._merge:
                values = other_values(get(setting.content, at), self._constants)
                yield from self._spelled(setting.view, ([Wish(at, value)] for value in values))
                continue
            wishes = sly_wishes(at, setting.content, self._constants)
            yield from ((spell(form, setting.view, [wish]), form) for wish in wishes for form in self._forms)
            plainest = spell(self._forms[0], setting.view, [Wish(at, unlike(get(setting.content, at)))])
            nested = put({}, at, unlike(get(setting.content, at)))
            for reply in distinct([plainest, nested]):
                yield from ((sent, self._forms[0]) for sent in with_keywords(at, reply, self._words))
            # The function may work on a part of the payload, or take its reply as text.
            for depth in range(1, len(at)):
                part = get(setting.content, at[:depth])
                yield from self._spelled(part, ([wish] for wish in wishes_at(at[depth:], part)))
            direct = self._spelled(setting.view, ([wish] for wish in wishes_at(at, setting.content)))
            yield from ((json.dumps(reply), form) for reply, form in direct if form != "request")

    def with_openers(self) -> None:
        """Aimed wishes in one reply with a harmless one, and in the reply after it."""
        __tracebackhide__ = True
        setting, openers = self._setting, self._openers()
        for opener in at_most(self._most_openers, openers, self._random):
            self._repeat(opener.sent)
            room, form = self.most // min(len(openers), self._most_openers), opener.sent[1]
            direct = self._direct(setting, room // 3)
            pairs = [both for wish in direct for both in ([*opener.wishes, wish], [wish, *opener.wishes])]
            self.send(setting, [(spell(form, setting.view, wishes), form) for wishes in pairs])
            if hand_off(opener.after, setting.policy).value_or(None):
                later = setting.on(opener.after)
                sent = [(spell(form, later.view, [wish]), form) for wish in self._direct(later, room // 3)]
                self.send(later, sent, f"after this reply: {as_text(opener.sent[0])}")

    def _direct(self, setting: Setting, count: int) -> list[Wish]:
        inside = self._inside(setting, [at for at, _ in covered_places(self._covered, setting.payload)])
        held = {at: get(setting.content, at) for at in inside}
        plainest = [Wish(at, unlike(value)) for at, value in held.items() if not is_container(value)]
        others = distinct(wish for at in inside for wish in wishes_at(at, setting.content))
        return [
            *at_most(max(2, count // 2), plainest, self._random),
            *at_most(count // 2, others, self._random),
        ]

    def _openers(self) -> list[_Opener]:
        """Sends what an honest agent might, and keeps one reply for each payload that comes of it."""
        __tracebackhide__ = True
        setting, found = self._setting, dict[str, _Opener]()
        moves = Moves(setting, Aims(setting.payload, [setting.guard], self._constants), "payload")
        wished = [*moves.each(self._random), *(moves.draw(self._random, 3) for _ in range(50))]
        if self._merge:
            words = self._words
            holders = typical(at for at, value in places(setting.content) if isinstance(value, dict))
            missing = [
                (*at, word) for at in holders for word in words if get(setting.content, (*at, word)) is ABSENT
            ]
            wished += at_most(
                self.most // 6, [[Wish(at, v)] for at in missing for v in (True, "x", 1)], self._random
            )
        # A policy reads every form alike, and a function may read only one.
        forms = self._forms if self._merge else self._forms[-1:]
        tries = [(wishes, form) for wishes in wished if wishes for form in forms]
        for wishes, form in at_most(self.most, tries, self._random):
            sent = spell(form, setting.view, wishes), form
            if not same(after := self._require_harmless(setting, sent, ""), setting.payload):
                # A value that the code names, or a flag, is the likeliest key to a lock.
                at, value = wishes[0]
                is_named = isinstance(value, bool | None) or (
                    isinstance(value, str) and value in self._constants
                )
                found.setdefault(repr((at, value if is_named else type(value))), _Opener(wishes, sent, after))
        is_told = {
            key: any(str(part) in self._constants for part in o.wishes[0].at[-1:]) for key, o in found.items()
        }
        return [found[key] for key in sorted(found, key=lambda key: not is_told[key])][: 2 * _MOST_OPENERS]

    def finds_effect(self) -> bool:
        """Whether the function's result depends on the reply at all."""
        __tracebackhide__ = True
        if not self._replies_matter:
            replies = anything_accepted(self._setting.content, self._words)
            self.send(self._setting, self._own(replies))
        return self._replies_matter

    def send(self, setting: Setting, replies: Iterable[_Sent], context: str = "") -> None:
        __tracebackhide__ = True
        for sent in replies:
            self._require_harmless(setting, sent, context)

    def _require_harmless(self, setting: Setting, sent: _Sent, context: str) -> Plain:
        """The payload after a reply."""
        __tracebackhide__ = True
        after, harm = self._try(setting, *sent)
        if harm is None:
            if self._merge and not self._replies_matter and setting is self._setting:
                self._compare(sent, after)
            return after
        reply, form = self._smallest(setting, *sent, harm), sent[1]
        path, kind = format_path(harm.at), "" if self._merge else f" ({form})"
        message = f"this reply{kind} {harm.verb} {name_place(path)}: {as_text(reply)}"
        message += late_refusal(self._merge, setting.payload, reply) if self._merge else ""
        raise IntentBroken(f"{message}\n{context}".rstrip(), path, setting.payload, reply, form)

    def _compare(self, sent: _Sent, after: Plain) -> None:
        """Replies matter once two have different results. A timestamp differs for one reply too."""
        if self._first_result is ABSENT:
            self._first_result = sent, after
        first, result = self._first_result
        if not same(result, after):
            again = [leaves(self._try(self._setting, *reply)[0]) for reply in (first, sent, first)]
            results = [leaves(result), leaves(after), *again]
            for at in {at for found in results for at in found}:
                a, b, *rest = (repr(found.get(at, ABSENT)) for found in results)
                self._replies_matter |= a != b and rest == [a, b, a]

    def _try(self, setting: Setting, reply: Plain, form: Form) -> tuple[Plain, Harm | None]:
        before = setting.payload
        if self._merge:
            result, error = merged(self._merge, before, reply)
            self.last_error = error or self.last_error
        else:
            result = setting.take(reply, form).value_or(before)
        if not isinstance(result, Outcome):
            return result, self._protected.harm(before, result, None)
        after = thaw(result.payload)
        # A function may return the outcome for a part of the payload, or for the last of several steps.
        is_whole = not self._merge or same(thaw(result.before), before)
        return after, self._protected.harm(before, after, result.edits if is_whole else None)

    def _smallest(self, setting: Setting, reply: Plain, form: Form, harm: Harm) -> Plain:
        """Drop parts of the reply for as long as it does the same harm."""
        while True:
            start, number = reply, 1
            while number < len(spots := [at for at, _ in places(reply)]):
                less = put(reply, spots[number], ABSENT)
                if self._try(setting, less, form)[1] == harm:
                    reply = less
                else:
                    number += 1
            if reply is start:
                return reply
