"""The policy in a MemberJunction agent's stored fields."""

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from payload_fx.paths.patterns import parse_pattern, patterns_in_json
from payload_fx.paths.scopes import parse_scope, scope_parts
from payload_fx.places import quote
from payload_fx.problems import Refusal
from payload_fx.values import DEFAULT_LIMITS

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
    listed = ["*"] if stored is None else patterns_in_json(stored) if isinstance(stored, str) else stored
    if not isinstance(listed, Sequence) or not all(isinstance(text, str) for text in listed):
        raise Refusal("bad_policy", f"`{name}` is not a JSON list of paths")
    try:
        patterns = [parse_pattern(text) for text in listed]
    except Refusal as refusal:
        raise Refusal(refusal.problem.code, f"in `{name}`: {refusal.problem.message}") from None
    if not prefix:
        return list(listed)
    parts = scope_parts(prefix)
    return [str(evolve(pattern, parts=parts + pattern.parts)) for pattern in patterns]
