"""A payload on loan to an agent."""

from attrs import asdict, field, frozen
from returns.result import Result

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Policy, guard_of
from payload_fx.problems import Problem, Refusal, attempt
from payload_fx.records import Record, read_record
from payload_fx.values import EMPTY_MAP, Json, Limits, Plain, freeze


@frozen
class _Stored(Record):
    payload: Json
    policy: Policy
    limits: dict[str, int]


@frozen(repr=False)
class Handoff:
    """What `hand_off` gives and `hand_back` takes: a payload, an agent's policy, and that agent's view.

    It holds the whole payload, so keep it on the host. The agent gets `view`.
    """

    payload: Json
    policy: Policy
    limits: Limits
    _disclosure: Disclosure = field(eq=False)

    @property
    def view(self) -> Json:
        """All that the agent may see: the readable part of its scope, with masks applied."""
        return self._disclosure.view

    def to_json(self) -> dict[str, Plain]:
        """The hand-off as plain data, to store until the reply comes. It holds the hidden values too."""
        return _Stored(self.payload, self.policy, asdict(self.limits)).to_json()

    @classmethod
    def from_json(cls, data: object) -> "Result[Handoff, Problem]":
        """Read what `to_json` gave. It fails with `bad_record`, and as `hand_off` does.

        >>> stored = fx.hand_off({"name": "Ada", "ssn": "123"}, {"read": ["name"]}).unwrap().to_json()
        >>> fx.Handoff.from_json(stored).unwrap().view
        JsonMap({'name': 'Ada'})
        """
        return attempt(_restore, data)

    def __reduce__(self) -> tuple[object, ...]:
        # The view and the compiled patterns are made again, since they rest on shared objects.
        return lend, (self.payload, self.policy, self.limits)

    def __repr__(self) -> str:
        return f"Handoff(agent={self.policy.agent!r})"


def lend(payload: object, policy: object, limits: Limits) -> Handoff:
    guard = guard_of(policy, limits)
    disclosure = Disclosure(writable_payload(payload, limits), guard)
    disclosure.require_room()
    return Handoff(disclosure.payload, guard.policy, limits, disclosure)


def disclosure_of(handoff: Handoff) -> Disclosure:
    return handoff._disclosure


def writable_payload(payload: object, limits: Limits) -> Json:
    """Where there is no payload yet, writing starts from an empty object."""
    return EMPTY_MAP if payload is None else freeze(payload, limits)


def _restore(data: object) -> Handoff:
    stored = read_record(_Stored, data)
    try:
        limits = Limits(**stored.limits)
    except (TypeError, ValueError):
        raise Refusal("bad_record", "the hand-off's `limits` are not valid") from None
    return lend(stored.payload, stored.policy, limits)
