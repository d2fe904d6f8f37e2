"""The laws of the core, as values that run on any policy and payload. docs/laws.md lists them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

from attrs import evolve
from hypothesis import settings
from hypothesis import strategies as st

from payload_fx import PolicyLike
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import ADD, APPEND
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.testing.law import Law
from payload_fx.testing.laws import gate, parallel, structure, terms, views
from payload_fx.testing.strategies import Setting
from payload_fx.values import Plain

LAWS: Mapping[str, Law[Plain]] = MappingProxyType(
    {
        value.name: value
        for module in (structure, gate, views, parallel, terms)
        for value in vars(module).values()
        if isinstance(value, Law)
    }
)

# These compare two replies or two policies, and a schema or a rule may rightly refuse just one of the two.
_OF_PATH_GRANTS = ("rule order", "accounting", "secrecy", "view", "put, get", "commuting")


def check_laws(
    payload: object,
    policy: PolicyLike,
    *,
    laws: Iterable[str] | None = None,
    examples: int | None = None,
    seed: int | None = None,
) -> dict[str, Counter[str]]:
    """Try the laws with replies aimed at this payload and policy, and raise `AssertionError` if one breaks.

    Returns, for each law, how many cases exercised what. A malformed policy or an unknown law raises
    `ValueError`.

    >>> policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "payout", "max": 5000}]}
    >>> check_laws({"payout": 0}, policy, laws=["rules"], examples=20, seed=0)["rules"]["judged"] > 0
    True
    """
    names = list(LAWS) if laws is None else [laws] if isinstance(laws, str) else list(laws)
    if not names:
        raise ValueError("`laws` is empty, so nothing would be checked; leave it out to try them all")
    if unknown := [name for name in names if name not in LAWS]:
        raise ValueError(f"there is no law {unknown[0]!r}; the laws are {', '.join(map(repr, LAWS))}")
    if laws is None and examples is None:
        examples = max(1, settings().max_examples // 4)
    whole = Setting.of(policy, payload)
    read, write = ([*_by_path(rules)] for rules in (whole.guard.read, whole.guard.write))
    granted = whole.under(read=read, write=write, schema=None, rules=None, mask=None, depends_on=None)
    return {
        name: LAWS[name]._try_on(st.just(granted if name in _OF_PATH_GRANTS else whole), examples, seed)
        for name in names
    }


def _by_path(rules: Rules) -> Iterator[str]:
    """The patterns as if every item passed a grant's selector and none an exclusion's."""
    for pattern in rules.patterns:
        parts = tuple(Wildcard.ANY if isinstance(part, Select) else part for part in pattern.parts)
        operations = pattern.operations & ~APPEND | (ADD if pattern.operations & APPEND else 0)
        if (parts, operations) == (pattern.parts, pattern.operations):
            yield str(pattern)
        elif not pattern.excludes:
            yield str(evolve(pattern, parts=parts, operations=operations))
