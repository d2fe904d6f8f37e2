"""A law as a value, and the cases that laws are tried on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Generic, TypeAlias, TypeVar

from attrs import field, frozen
from hypothesis import HealthCheck, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st

from payload_fx import Form, Outcome
from payload_fx.edits.edit import arrange, follow
from payload_fx.problems import Location
from payload_fx.testing.plain import get, has_index, places, put
from payload_fx.testing.responses import changed, replies_in, wishes
from payload_fx.testing.spelling import FORMS, spell
from payload_fx.testing.strategies import Setting, any_settings
from payload_fx.values import ABSENT, Plain, thaw

C = TypeVar("C")
Settings: TypeAlias = st.SearchStrategy[Setting]
Check: TypeAlias = Callable[[C], Iterable[str]]
"""Asserts a law of one case, and yields a label for each thing that the case really exercised."""


def searching(examples: int | None) -> settings:
    """The caller's Hypothesis profile, without the checks that a large sample payload would trip."""
    return settings(
        max_examples=settings().max_examples if examples is None else examples,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )


@frozen
class Law(Generic[C]):
    """A statement that holds for every policy and payload that meets its condition. `LAWS` has them all."""

    name: str
    statement: str = field(repr=False)
    condition: str | None = field(repr=False)
    """Where the statement needs a side condition, what it is."""
    cases: Callable[[Settings], st.SearchStrategy[C]] = field(repr=False)
    check: Check[C] = field(repr=False)

    def run(self, *, examples: int | None = None) -> Counter[str]:
        """Raise `AssertionError` on a shrunk counterexample, or count what the cases exercised."""
        return self._try_on(any_settings(), examples)

    def _try_on(self, settings: Settings, examples: int | None, seed: int | None = None) -> Counter[str]:
        seen: Counter[str] = Counter()

        @searching(examples)
        @given(self.cases(settings))
        def holds(case: C) -> None:
            seen.update({*self.check(case)})

        try:
            (holds if seed is None else seeded(seed)(holds))()
        except AssertionError as error:
            error.add_note(f'The law "{self.name}" is broken: {self.statement}')
            raise
        return seen


def law(name: str, cases: Callable[[Settings], st.SearchStrategy[C]]) -> Callable[[Check[C]], Law[C]]:
    """Make a law of a check. Its docstring is the statement, and a second paragraph is the condition."""

    def stated(check: Check[C]) -> Law[C]:
        statement, _, condition = (check.__doc__ or name).partition("\n\n")
        return Law(name, " ".join(statement.split()), " ".join(condition.split()) or None, cases, check)

    return stated


def require(holds: object, message: str) -> None:
    """`assert`, but it also works under `python -O`."""
    if not holds:
        raise AssertionError(message)


@frozen
class Trial:
    """A setting, for a law that draws the rest of its case as it goes."""

    setting: Setting
    data: st.DataObject = field(repr=False)


def trials(among: Settings) -> st.SearchStrategy[Trial]:
    return st.builds(Trial, among, st.data())


@frozen
class Exchange:
    setting: Setting
    reply: Plain
    form: Form
    current: Plain = None
    """The payload by the time the reply comes back, if it has moved on."""

    def outcome(self, setting: Setting | None = None) -> Outcome | None:
        return (setting or self.setting).take(self.reply, self.form, self.current).value_or(None)


@st.composite
def exchanges(
    draw: st.DrawFn,
    among: Settings,
    forms: Sequence[Form] = FORMS,
    stale: bool = False,
    mistakes: bool = True,
) -> Exchange:
    setting, form = draw(among), draw(st.sampled_from(forms))
    kind = draw(st.sampled_from(["fresh", "moved", "rival"])) if stale else "fresh"
    if kind == "rival":
        # Chance alone would seldom have two writers meet at one place.
        wish = draw(wishes(setting.view, setting.content))
        rival = put(setting.payload, setting.scope + wish.at, draw(st.sampled_from(["rival", ABSENT])))
        return Exchange(setting, spell(form, setting.view, [wish]), form, {} if rival is ABSENT else rival)
    current = draw(changed(setting.payload)) if kind == "moved" else None
    return Exchange(setting, draw(replies_in(setting, form, mistakes)), form, current)


stale_exchanges = partial(exchanges, stale=True)


def fates(outcome: Outcome) -> Iterator[tuple[Location, Plain, Location | None, Plain]]:
    """Each old place and its value, then where list shifts took it and what is there now."""
    tree, after = arrange(outcome.edits), thaw(outcome.payload)
    for at, value in places(thaw(outcome.before)):
        now = follow(tree, at) if has_index(at) else at
        yield at, value, now, ABSENT if now is None else get(after, now)


def labels(outcome: Outcome) -> Iterator[str]:
    stopped = {"blocked": outcome.blocked, "conflict": outcome.conflicts, "withheld": outcome.withheld}
    return (label for label, entries in {"accepted": outcome.edits, **stopped}.items() if entries)
