"""The laws of what a policy says about values: its schema, its rules and its masks.

Each is checked in the plainest way, apart from the code that enforces it. A policy that lacks the term is
given one.
"""

from collections.abc import Iterator
from decimal import Decimal

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from payload_fx.access.rules import Rule
from payload_fx.access.view import STARS
from payload_fx.paths.patterns import Pattern
from payload_fx.problems import Location, format_path
from payload_fx.testing.law import Exchange, exchanges, fates, labels, law, require, stale_exchanges
from payload_fx.testing.moves import limit_of
from payload_fx.testing.plain import get, is_number, leaves, matched, places, put, same, shape_of
from payload_fx.testing.strategies import Setting
from payload_fx.values import ABSENT, Plain, freeze, thaw
from payload_fx.values.numbers import EXACT, amount, decimal_of

_CANARY = "payload-fx-canary"


def _with_schema(setting: Setting) -> Setting:
    if setting.policy.schema is not None:
        return setting
    members = setting.content if isinstance(setting.content, dict) else {}
    numbers = {key: {"type": "number"} for key, value in members.items() if is_number(value)}
    return setting.under(schema={"properties": numbers, "required": [*members][:1]})


def _multiple_of(_: object, unit: float, value: Plain, __: object) -> Iterator[ValidationError]:
    if is_number(value) and EXACT.remainder(decimal_of(value), decimal_of(unit)) != Decimal(0):
        yield ValidationError("not a multiple")


def _pattern(_: object, pattern: str, value: Plain, __: object) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(pattern, value):
        yield ValidationError("no match")


def _fits(schema: Plain, value: Plain) -> bool | None:
    """By the jsonschema package, with exact multiples and richer patterns. `None` if it cannot tell."""
    stock = validators.validator_for(schema, Draft202012Validator)
    validator = validators.extend(stock, {"multipleOf": _multiple_of, "pattern": _pattern})  # type: ignore[no-untyped-call]
    try:
        # With a registry of its own it fetches no reference.
        return bool(validator(schema, registry=Registry()).is_valid(value))
    except Unresolvable:
        return None


@law("schema", lambda among: exchanges(among.map(_with_schema)))
def SCHEMA(case: Exchange) -> Iterator[str]:
    """No reply leaves the scope outside its schema, and none that would keep to it is refused for it.

    The scope fits the schema before the reply.
    """
    setting, schema = case.setting, thaw(case.setting.policy.schema)
    if (
        not _fits(schema, get(setting.payload, setting.scope))
        or get(setting.payload, setting.scope) is ABSENT
    ):
        return
    result, free = setting.take(case.reply, case.form), case.outcome(setting.under(schema=None))
    if outcome := result.value_or(None):
        content = get(thaw(outcome.payload), setting.scope)
        require(content is ABSENT or _fits(schema, content) is not False, "the result breaks the schema")
        yield from labels(outcome)
    elif free and result.failure().code == "schema":
        require(not _fits(schema, get(thaw(free.payload), setting.scope)), "a result that fits was refused")
        yield "refused"


def _with_rules(setting: Setting) -> Setting:
    if setting.guard.rules:
        return setting
    fields = [(at, value) for at, value in leaves(setting.payload).items() if at and isinstance(at[-1], str)]
    terms = [(at, {"max": 1} if is_number(value) else {"one_of": ["x", 0]}) for at, value in fields[:3]]
    return setting.under(rules=[{"at": str(Pattern(at, excludes=True))[1:], **term} for at, term in terms])


def _keeps(rule: Rule, old: Plain, new: Plain, payload: Plain) -> bool:
    for bound in rule.bounds:
        number, limit = amount(new), limit_of(bound, payload)
        if number is None or limit is None:
            return False
        if not {"min": number >= limit, "max": number <= limit, "equals": number == limit}[bound.side]:
            return False
    if (
        rule.steps
        and old is not ABSENT
        and not any(same(new, thaw(to)) for to in rule.steps_from(freeze(old)))
    ):
        return False
    return rule.has_condition and (rule.one_of is None or any(same(new, thaw(one)) for one in rule.one_of))


@law("rules", lambda among: stale_exchanges(among.map(_with_rules)))
def RULES(case: Exchange) -> Iterator[str]:
    """Each value that a reply changes keeps to the rules on its place, also after a rebase."""
    if not (outcome := case.outcome()):
        return
    before, after = thaw(outcome.before), thaw(outcome.payload)
    olds = {now: old for _, old, now, _ in fates(outcome)}
    for rule in case.setting.guard.rules:
        for at, new in matched(rule.at.parts, after):
            # An item that was deleted and added again is the same item.
            alike = (v for place, v in places(before) if shape_of(place) == shape_of(at))
            if not any(same(new, old) for old in ([olds[at]] if at in olds else alike)):
                require(_keeps(rule, olds.get(at, ABSENT), new, after), f"{format_path(at)} breaks {rule}")
                yield "judged"
    yield from labels(outcome)


def _with_mask(setting: Setting) -> Setting:
    return setting if setting.guard.read.masks else setting.under(mask={"**.a": {"last": 2}, "**.b": "all"})


def _masked(setting: Setting) -> dict[Location, int]:
    """Each masked scalar that is shown, with how many of its characters may be."""
    found: dict[Location, int] = {}
    for pattern, kept in setting.guard.read.masks:
        for holder, value in matched(pattern.stem, setting.payload):
            for at, leaf in leaves(value, holder).items():
                if leaf is not None and setting.may_read(at):
                    found[at] = min(kept, found.get(at, kept))
    return found


@law("masks", lambda among: exchanges(among.map(_with_mask)))
def MASKS(case: Exchange) -> Iterator[str]:
    """No view, receipt or Failure holds more of a masked value than its mask shows."""
    setting, payload = case.setting, case.setting.payload
    for at, kept in _masked(setting).items():
        shown = get(setting.view, at[len(setting.scope) :])
        is_masked = isinstance(shown, str) and shown.startswith(STARS) and len(shown) <= len(STARS) + kept
        require(is_masked, f"{format_path(at)} is shown as {shown!r}")
        marked = put(payload, at, _CANARY + "." * kept)
        # A selector may look at this very value.
        if _masked(setting.on(marked)).keys() == _masked(setting).keys():
            payload = marked
        yield "masked"
    twin = setting.on(payload)
    result = twin.take(case.reply, case.form)
    told = result.map(lambda outcome: outcome.receipt).value_or(None)
    for text in (repr(twin.view), str(result.failure()) if told is None else told):
        require(_CANARY not in text, f"a masked value is in: {text}")
    yield from result.map(labels).value_or(())
