"""A policy as users write it or MemberJunction stores it, and the checked form that the gate uses."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from sys import getsizeof
from typing import Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack

from attrs import evolve, field, fields_dict, frozen
from returns.result import Result
from toolz import unique

from payload_fx.access.models import schema_of
from payload_fx.access.rules import Rule, read_masks, read_rules, read_variables
from payload_fx.cache import Cache
from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import (
    EVERY_OPERATION,
    Pattern,
    foreign_readings,
    parse_entry,
    parse_pattern,
    parse_place,
)
from payload_fx.paths.selectors import Select, Variables
from payload_fx.paths.syntax import Wildcard, parse_scope, scope_parts
from payload_fx.problems import (
    MOST_LINES,
    Location,
    Problem,
    Refusal,
    attempt,
    did_you_mean,
    expect,
    prefixed,
    quote,
)
from payload_fx.records import Record
from payload_fx.values import DEFAULT_LIMITS, STORED_LIMITS, Limits, Plain, dumps, freeze, loads, thaw
from payload_fx.values.containers import EMPTY_MAP, Json, JsonList, JsonMap, remembered

_FIELDS = {
    "sub_agent": ("PayloadDownstreamPaths", "PayloadUpstreamPaths"),
    "self": ("PayloadSelfReadPaths", "PayloadSelfWritePaths"),
}
PAYLOAD_FIELDS = frozenset({"PayloadScope", *_FIELDS["sub_agent"], *_FIELDS["self"]})
_KNOWN = PAYLOAD_FIELDS | {"Name"}
_BY_LETTERS = {name.lower(): name for name in PAYLOAD_FIELDS}


def policy_fields(record: object, role: object) -> dict[str, object]:
    if not isinstance(role, str) or role not in _FIELDS:
        raise Refusal("bad_option", '`role` is "sub_agent" or "self"')
    # A missing field grants everything, so the wrong kind of object must not pass for a record.
    if not isinstance(record, Mapping) or _KNOWN.isdisjoint(record):
        raise Refusal("bad_policy", "an agent's record is an object with `Name` or its Payload... fields")
    _require_spelling(record)
    scope = record.get("PayloadScope")
    # An agent's own paths govern the payload as it has it, which is already scoped.
    prefix = parse_scope(scope, DEFAULT_LIMITS) if role == "self" else ()
    read, write = (_patterns(name, record.get(name), prefix) for name in _FIELDS[role])
    return {"agent": record.get("Name"), "read": read, "write": write, "scope": scope}


def _require_spelling(names: Iterable[object]) -> None:
    """A path field under another spelling would count as missing, and so grant everything."""
    for name in names:
        meant = _BY_LETTERS.get(str(name).replace("_", "").lower(), name)
        if meant != name:
            raise Refusal("bad_policy", f"the field {quote(str(name))} is spelled `{meant}`")


def _patterns(name: str, stored: object, prefix: tuple[str, ...]) -> list[str]:
    listed = ["*"] if stored is None else _patterns_in_json(stored) if isinstance(stored, str) else stored
    if not isinstance(listed, Sequence) or not all(isinstance(text, str) for text in listed):
        raise Refusal("bad_policy", f"`{name}` is not a JSON list of paths")
    with prefixed(f"in `{name}`: "):
        patterns = [pattern for text in listed for pattern in parse_entry(text)]
    if not prefix:
        return list(listed)
    parts = scope_parts(prefix)
    return [str(evolve(pattern, parts=parts + pattern.parts, written=None)) for pattern in patterns]


def _patterns_in_json(text: str) -> tuple[str, ...] | None:
    """The patterns in a JSON list of strings, which is how MemberJunction stores them."""
    try:
        value = loads(text)
    except Refusal:
        return None
    if isinstance(value, JsonList) and all(isinstance(item, str) for item in value):
        return tuple(map(str, value))
    return None


Patterns: TypeAlias = Sequence[str] | str | None
"""A list of patterns, that list as JSON text, or one pattern. `None` is the empty list."""


class _Unusable(str):
    """Why a field cannot be read. A constructor has no `Result`, so the first use refuses it."""

    __slots__ = ()


def _as_patterns(patterns: Patterns) -> tuple[str, ...]:
    if patterns is None:
        return ()
    if isinstance(patterns, str):
        listed = _patterns_in_json(patterns) if patterns.lstrip().startswith("[") else None
        return (patterns,) if listed is None else listed
    return tuple(patterns) if isinstance(patterns, (tuple, list, Sequence)) else (patterns,)


def _as_json(data: object) -> Json:
    if data is None or isinstance(data, _Unusable):
        return data
    try:
        # A pydantic model is known by this method, so that pydantic need not be installed.
        describe = getattr(data, "model_json_schema", None) if isinstance(data, type) else None
        return schema_of(data, describe) if describe else freeze(data, STORED_LIMITS)
    except Refusal as refusal:
        return _Unusable(str(refusal.problem))
    except (RuntimeError, TypeError) as error:
        return _Unusable(f"it has no JSON form ({type(error).__name__})")


class PolicyFields(TypedDict, total=False):
    """The keywords that make a `Policy`."""

    agent: str | None
    read: Patterns
    write: Patterns
    scope: str | None
    keys: object
    schema: object
    vars: object
    rules: object
    mask: object
    depends_on: Patterns


@frozen(kw_only=True)
class Policy(Record):
    """What one agent may read and write. What is not granted is denied.

    It is checked when it is used. `Policy.from_json` checks it at once.
    """

    agent: str | None = None
    read: tuple[str, ...] = field(default=(), converter=_as_patterns)
    write: tuple[str, ...] = field(default=(), converter=_as_patterns)
    scope: str | None = None
    keys: Json = field(default=None, converter=_as_json)
    """Maps a list's pattern to the key that tells its items apart."""
    schema: Json = field(default=None, converter=_as_json)
    """A JSON Schema, or a pydantic model, that the content of the scope must keep to."""
    vars: Json = field(default=None, converter=_as_json)
    """The values that selectors and rules name as `$name`."""
    rules: Json = field(default=None, converter=_as_json)
    """What the values at some places must keep to, such as `[{"at": "payout", "max": 5000}]`."""
    mask: Json = field(default=None, converter=_as_json)
    """Maps a pattern to `"all"` or `{"last": 4}`."""
    depends_on: tuple[str, ...] = field(default=(), converter=_as_patterns)
    """The places that must not have changed between the hand-off and the reply."""

    def replace(self, **fields: Unpack[PolicyFields]) -> Self:
        """A new policy with these fields in place of its own. Like any other, it is checked when it is used.

        >>> reader = Policy(agent="editor", read=["draft"])
        >>> reader.replace(write=["draft.title"]).to_json()
        {'agent': 'editor', 'read': ['draft'], 'write': ['draft.title']}
        """
        return evolve(self, **fields)

    def to_json(self) -> dict[str, Plain]:
        """The policy as new dicts and lists, which `from_json` and every `policy` argument take."""
        optional = {"scope": self.scope, "keys": self.keys, "schema": self.schema, "vars": self.vars}
        optional |= {"rules": self.rules, "mask": self.mask}
        present = {name: thaw(value) for name, value in optional.items() if value is not None}
        present |= {"depends_on": list(self.depends_on)} if self.depends_on else {}
        return {"agent": self.agent, "read": list(self.read), "write": list(self.write), **present}

    @classmethod
    def from_json(cls, data: object, *, limits: Limits = DEFAULT_LIMITS) -> "Result[Policy, Problem]":
        """Read a policy and check it now, not at its first use. It gives the `Policy`.

        It fails with `bad_policy` for an unknown or malformed field, with `bad_pattern` or `bad_scope`, and
        with `too_large` or `too_deep` past the `limits`. Whether its `schema` is valid shows only in
        `hand_back` or `check_policies`.

        >>> fx.Policy.from_json({"read": ["notes"]}).unwrap().read
        ('notes',)
        >>> fx.Policy.from_json({"reads": ["notes"]}).failure().code
        'bad_policy'
        """
        return attempt(lambda: guard_of(data, limits).policy)

    @classmethod
    def from_memberjunction(
        cls, record: object, *, role: Literal["sub_agent", "self"] = "sub_agent"
    ) -> "Result[Policy, Problem]":
        """The `Policy` in a MemberJunction agent's stored fields, as a sub-agent or for its own changes.

        It fails with `bad_option` for another `role`, and as `from_json` does.

        >>> record = {"PayloadDownstreamPaths": '["order"]', "PayloadUpstreamPaths": '["order.note"]'}
        >>> policy = fx.Policy.from_memberjunction(record).unwrap()
        >>> policy.read, policy.write
        (('order',), ('order.note',))
        """
        return attempt(policy_fields, record, role).bind(cls.from_json)

    @classmethod
    def _from_fields(cls, data: object) -> Self:
        if isinstance(data, cls):
            return data
        if not isinstance(data, Mapping):
            raise Refusal("bad_policy", 'a policy is an object, such as {"read": ["*"], "write": ["notes"]}')
        known = fields_dict(cls)
        for name in data:
            if name not in known:
                cause = f"a policy has no field {quote(str(name))}"
                raise Refusal("bad_policy", cause + did_you_mean(str(name), known))
        return cls(**data)


PolicyLike: TypeAlias = Policy | Mapping[str, object] | Json
"""A `Policy` or its JSON."""


class Guard(NamedTuple):
    """A policy that has been checked."""

    policy: Policy
    read: Rules
    write: Rules
    scope: tuple[str, ...]
    keys: tuple[str, ...]
    keyed: Rules
    """Two patterns for each of `keys`, since a list is named with or without one last wildcard."""
    rules: tuple[Rule, ...]
    depends: Rules

    def identity_keys(self, at: Location) -> tuple[str, ...]:
        matching = self.keys and self.keyed.matching(at)
        return (self.keys[min(matching) // 2],) if matching else USUAL_KEYS

    def what_may_be_written(self) -> str:
        """For the agent: its grants, relative to its scope. Exclusions are the host's business."""
        grants = [*unique(str(part) for _, part in self.write.inside(self.scope) if not part.excludes)]
        rest = [f"and {len(grants) - MOST_LINES} more"] if len(grants) > MOST_LINES else []
        listed = "; ".join(grants[:MOST_LINES] + rest)
        return f"You may write: {listed}" if grants else "You may write nothing."


_SCHEMAS = (JsonMap, bool, type(None))


def guard_of(policy: object, limits: Limits) -> Guard:
    """Check a `Policy` or its JSON."""
    policy, limits = Policy._from_fields(policy), expect(Limits, "limits", limits)
    is_plain = policy.keys is policy.vars is policy.rules is policy.mask is None
    texts = () if is_plain else tuple(map(_as_text, (policy.keys, policy.vars, policy.rules, policy.mask)))
    patterns = policy.read, policy.write, policy.depends_on
    # Hosts often build the same policy anew for each step. Of a schema, only the kind is checked here.
    bounds, is_schema = (limits.patterns, limits.segments, limits.depth), isinstance(policy.schema, _SCHEMAS)
    key = policy.agent, patterns, policy.scope, texts, is_schema, bounds
    try:
        known = _COMPILED.get(key)
    except TypeError:
        known = None
    if isinstance(known, Guard):
        return Guard(policy, *known[1:])
    guard = _checked(policy, limits)
    size = sum(rules.size for rules in (guard.read, guard.write, guard.keyed, guard.depends))
    size += getsizeof(policy.agent) + getsizeof(policy.scope) + _BYTES_PER_CHARACTER * sum(map(len, texts))
    _COMPILED.keep(key, guard._replace(policy=_NOBODY), size)
    return guard


def _checked(policy: Policy, limits: Limits) -> Guard:
    if not isinstance(policy.agent, str | None):
        raise Refusal("bad_policy", "`agent` is a name, as text")
    if policy.agent:
        freeze(policy.agent)
    if len(policy.read) + len(policy.write) + len(policy.depends_on) > limits.patterns:
        raise Refusal("too_large", f"the policy has more than {limits.patterns} patterns")
    for name, patterns in (("read", policy.read), ("write", policy.write), ("depends_on", policy.depends_on)):
        if patterns and not all(isinstance(pattern, str) for pattern in patterns):
            raise Refusal("bad_pattern", f"`{name}` is a list of patterns, each of them text")
    if isinstance(policy.schema, _Unusable):
        raise Refusal("bad_policy", f"`schema` cannot be used: {policy.schema}")
    if not isinstance(policy.schema, _SCHEMAS):
        raise Refusal("bad_policy", "`schema` is a JSON Schema object")
    keys = EMPTY_MAP if policy.keys is None else policy.keys
    if not isinstance(keys, JsonMap) or (keys and not all(isinstance(key, str) for key in keys.values())):
        raise Refusal("bad_policy", '`keys` maps a list\'s pattern to a key, such as {"items": "sku"}')
    terms = _terms_of(policy, limits)
    return Guard(
        policy,
        _compiled(_read_patterns, policy.read, limits.segments, terms, is_masked=True),
        _compiled(parse_entry, policy.write, limits.segments, terms),
        parse_scope(policy.scope, limits),
        tuple(map(str, keys.values())) if keys else (),
        _compiled(_list_patterns, tuple(keys), limits.segments, terms) if keys else _NO_RULES,
        terms.rules,
        _compiled(_depended_on, policy.depends_on, limits.segments, terms)
        if policy.depends_on
        else _NO_RULES,
    )


class _Terms(NamedTuple):
    """What a policy says about values. `key` tells it from any other's."""

    key: Hashable
    variables: Variables
    rules: tuple[Rule, ...] = ()
    masks: tuple[tuple[Pattern, int], ...] = ()


_NO_RULES, _NO_TERMS, _NOBODY = Rules(()), _Terms(None, EMPTY_MAP), Policy()
_COMPILED: Cache[Rules | Guard] = Cache(most_bytes=64 * 2**20)
_TERMS: Cache[_Terms] = Cache(most_bytes=16 * 2**20)
_BYTES_PER_CHARACTER = 100


def _terms_of(policy: Policy, limits: Limits) -> _Terms:
    if policy.vars is policy.rules is policy.mask is None:
        return _Terms(policy.agent, {"agent": policy.agent}) if policy.agent else _NO_TERMS
    given = {"vars": policy.vars, "rules": policy.rules, "mask": policy.mask}
    for name, value in given.items():
        if isinstance(value, _Unusable):
            raise Refusal("bad_policy", f"`{name}` cannot be used: {value}")
    listed = (policy.read, policy.write, policy.depends_on, policy.rules, policy.mask)
    if sum(len(part) for part in listed if isinstance(part, tuple | JsonList | JsonMap)) > limits.patterns:
        raise Refusal("too_large", f"the policy has more than {limits.patterns} patterns")
    texts = tuple(map(_as_text, given.values()))
    if known := _TERMS.get(key := (policy.agent, limits.segments, *texts)):
        return known
    variables = read_variables(policy.vars, policy.agent)
    rules = tuple(read_rules(policy.rules, limits.segments, variables))
    terms = _Terms(key, variables, rules, tuple(read_masks(policy.mask, limits.segments, variables)))
    return _TERMS.keep(key, terms, _BYTES_PER_CHARACTER * sum(map(len, texts)))


def _as_text(value: Json) -> str:
    """Equal values can differ in key order, which decides the first of a rule's steps."""
    if isinstance(value, JsonList):
        return remembered(value, dumps, lambda rules, write: write(rules))
    if isinstance(value, JsonMap):
        return remembered(value, dumps, lambda members, write: write(members))
    return "" if value is None else dumps(value)


_Parse: TypeAlias = Callable[[str, int, Variables], list[Pattern]]


def _compiled(
    parse: _Parse, texts: tuple[str, ...], most_parts: int, terms: _Terms, *, is_masked: bool = False
) -> Rules:
    masks = terms.masks if is_masked else ()
    # Most lists mean the same to every agent, and so are compiled once for all.
    key = parse, texts, most_parts, terms.key if masks or "$" in "".join(texts) else None
    if isinstance(known := _COMPILED.get(key), Rules):
        return known
    freeze(texts)  # The policy is stored as JSON, which has no lone surrogates.
    patterns = (pattern for text in texts for pattern in parse(text, most_parts, terms.variables))
    rules = Rules(patterns, _COMPILED.grow, masks)
    # The text is held again by the parts of each reading.
    _COMPILED.keep(key, rules, rules.size + 4 * sum(map(getsizeof, texts)))
    return rules


def _read_patterns(text: str, most_parts: int, variables: Variables) -> list[Pattern]:
    return [
        evolve(pattern, operations=EVERY_OPERATION) for pattern in parse_entry(text, most_parts, variables)
    ]


def _depended_on(text: str, most_parts: int, variables: Variables) -> list[Pattern]:
    with prefixed("in `depends_on`: "):
        return parse_place(text, most_parts, variables)


def _list_patterns(text: str, most_parts: int, variables: Variables) -> list[Pattern]:
    pattern = parse_pattern(text, most_parts, variables)
    if pattern.excludes or pattern.operations != EVERY_OPERATION:
        raise Refusal("bad_policy", 'a pattern in `keys` names lists, so it has no "!" and no operations')
    if any(isinstance(part, Select) for part in pattern.parts):
        raise Refusal(
            "bad_policy", "a pattern in `keys` has no selector, or an edit could change a list's key"
        )
    return [pattern, Pattern((*pattern.parts, Wildcard.ANY))]


def as_first_released(policy: Policy) -> Policy:
    """The policy, spelled so that it means what it meant to the first release, or itself if it already does.

    That release read an exclusion such as `!/a/b` as one key and nothing else, which now takes quotes.
    """

    def literal(text: str) -> str:
        # What does not parse so was refused then, and has had only today's meaning.
        with suppress(Refusal):
            if text.lstrip().startswith("!") and foreign_readings(text):
                return str(parse_pattern(text, STORED_LIMITS.segments))
        return text

    read, write = tuple(map(literal, policy.read)), tuple(map(literal, policy.write))
    return policy if (read, write) == (policy.read, policy.write) else policy.replace(read=read, write=write)
