"""The laws of the core, as values that run on any policy and payload."""

from collections import Counter
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from hypothesis.strategies import just

from payload_fx.access.policy import PolicyLike
from payload_fx.testing.laws import algebra, order, reads, writes
from payload_fx.testing.laws.law import Law, try_law
from payload_fx.testing.setting import Setting
from payload_fx.values import Plain

LAWS: Mapping[str, Law[Plain]] = MappingProxyType(
    {
        value.name: value
        for module in (algebra, writes, reads, order)
        for value in vars(module).values()
        if isinstance(value, Law)
    }
)


def check_laws(
    payload: object, policy: PolicyLike, *, laws: Iterable[str] | None = None, examples: int | None = None
) -> dict[str, Counter[str]]:
    """Try the laws with replies aimed at this payload and policy, and raise `AssertionError` if one breaks.

    Returns, for each law, how many cases exercised what. The policy's schema is left aside,
    since it would refuse most generated replies before a law could look at them.
    """
    names = list(LAWS) if laws is None else [laws] if isinstance(laws, str) else list(laws)
    if not names:
        raise ValueError("`laws` is empty, so nothing would be checked; leave it out to try them all")
    if unknown := [name for name in names if name not in LAWS]:
        raise ValueError(f"there is no law {unknown[0]!r}; the laws are {', '.join(map(repr, LAWS))}")
    setting = Setting.of(policy, payload).under(schema=None)
    return {name: try_law(LAWS[name], just(setting), examples) for name in names}
