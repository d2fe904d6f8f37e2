"""What the assertions about intent share: the counterexample, and the payloads that they try."""

from collections.abc import Iterator, Sequence

from payload_fx.access.policy import Policy
from payload_fx.paths.patterns import Pattern
from payload_fx.places import Location, format_path, name_place
from payload_fx.replies.forms import Form
from payload_fx.testing.aiming import planted, shared_places, spelled_places
from payload_fx.testing.plain import is_container, places, put
from payload_fx.testing.setting import Setting
from payload_fx.values import ABSENT, Plain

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
