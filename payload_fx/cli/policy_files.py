"""The policies in a file: JSON, TOML or YAML, for one agent or several."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from attrs import fields_dict

from payload_fx.access.policy import PAYLOAD_FIELDS, Policy
from payload_fx.problems import Refusal, prefixed, quote
from payload_fx.records import unwrap
from payload_fx.values import Json, JsonList, JsonMap, Limits, decode, freeze, loads
from payload_fx.values.hints import line_and_column

_FIELDS = frozenset(fields_dict(Policy))
# These say nothing without `read` or `write`, so where they stand alone they are the names of agents.
_TERMS = frozenset({"vars", "rules", "mask", "depends_on"})
_SYNTAXES = {".json": "json", ".toml": "toml", ".yaml": "yaml", ".yml": "yaml"}
_FIRST_STATEMENT = re.compile(r"^[ \t]*+([^#\s].*+)", re.MULTILINE)
_TOML_START = re.compile(r"""\[\[?[\w"'][^\]]*+\]|[\w"'.-]++[ \t]*+=""")
# A few lines of YAML aliases can stand for gigabytes.
_LIMITS = Limits(size=2**24)
_MOST_NAMES = 30


def policies_in(data: bytes, file: str, agent: str | None = None) -> tuple[Policy, ...]:
    """`agent` names a lone policy that has no name, so that one file with `$agent` serves any agent."""
    entries = _entries(_parse(data, file))
    policies = tuple(_policy(*entry, agent if len(entries) == 1 else None) for entry in entries)
    if not policies:
        raise Refusal("bad_policy", "the file holds no policy")
    if len(policies) > 1:
        names = [policy.agent for policy in policies]
        if None in names:
            raise Refusal("bad_policy", f"policy {names.index(None) + 1} needs an `agent`, as one of several")
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise Refusal("bad_policy", f"the agent {quote(str(name))} has {count} policies; keep one")
    return policies


def pick_policy(policies: Sequence[Policy], agent: str | None) -> Policy:
    if len(policies) == 1 and (agent is None or policies[0].agent is None):
        return policies[0] if agent is None else unwrap(Policy.from_json(policies[0].replace(agent=agent)))
    for policy in policies:
        if policy.agent == agent:
            return policy
    names = [quote(str(policy.agent)) for policy in policies]
    listed = ", ".join(names[:_MOST_NAMES]) + (", ..." if len(names) > _MOST_NAMES else "")
    if agent is None:
        raise Refusal("bad_option", f"it holds {len(names)} agents; pick one with --agent: {listed}")
    raise Refusal("bad_option", f"it has no agent {quote(agent)}; it holds {listed}")


def _parse(data: bytes, file: str) -> Json:
    text = re.sub(r"\r\n?", "\n", decode(data))
    syntax = _SYNTAXES.get(PurePath(file).suffix.lower()) or _guess_syntax(text)
    if syntax == "json":
        return loads(text)
    first = _FIRST_STATEMENT.search(text)
    if first is None:
        raise Refusal("bad_policy", "the file is empty at line 1, column 1; a policy needs `read` or `write`")
    if first[1].startswith("```"):
        where = line_and_column(text, first.start(1))
        raise Refusal("bad_policy", f"there is a Markdown code fence at {where}; give only what is inside it")
    try:
        if syntax == "yaml":
            from payload_fx.cli.yaml_policies import read_yaml

            return freeze(read_yaml(text), _LIMITS)
        return freeze(tomllib.loads(text), _LIMITS)
    except RecursionError:
        raise Refusal("too_deep", f"the policy is nested deeper than {_LIMITS.depth} levels") from None
    except ValueError as error:
        raise Refusal("bad_policy", f"not valid {syntax.upper()}: {error}") from None


def _guess_syntax(text: str) -> str:
    first = _FIRST_STATEMENT.search(text)
    if first and _TOML_START.match(first[1]):
        return "toml"
    return "json" if not first or first[1].startswith(("{", "[", "/")) else "yaml"


def _entries(document: Json) -> list[tuple[Json, str | None, str]]:
    """Each policy's data, with the name that it stands under and the words that point to it."""
    is_table = False
    if isinstance(document, JsonMap) and list(document) == ["agents"]:
        document, is_table = document["agents"], True
    if isinstance(document, JsonList):
        return [(entry, None, f"in policy {number}: ") for number, entry in enumerate(document, start=1)]
    if isinstance(document, JsonMap) and (is_table or _is_keyed_by_agent(document)):
        return [(entry, name, f"in agent {quote(name)}: ") for name, entry in document.items()]
    return [(document, None, "")]


def _is_keyed_by_agent(document: JsonMap) -> bool:
    return not (_FIELDS - _TERMS).issuperset(document) and all(
        isinstance(entry, JsonMap) for entry in document.values()
    )


def _policy(entry: Json, name: str | None, label: str, usual: str | None) -> Policy:
    with prefixed(label):
        if isinstance(entry, JsonMap) and not _is_record(entry) and entry.get("agent") is None:
            entry = entry.set("agent", usual if name is None else name)
        policy = unwrap(Policy.from_memberjunction(entry) if _is_record(entry) else Policy.from_json(entry))
        if name is not None and policy.agent not in (None, name):
            raise Refusal("bad_policy", f"`agent` gives another name, {quote(str(policy.agent))}")
    return policy if name is None else policy.replace(agent=name)


def _is_record(entry: Json) -> bool:
    """A MemberJunction record grants what it does not mention, so nothing else may be taken for one."""
    if not isinstance(entry, JsonMap) or PAYLOAD_FIELDS.isdisjoint(entry):
        return False
    streams = {name for name in entry if "stream" in name.lower()}
    return _FIELDS.isdisjoint(map(str.lower, entry)) and streams <= PAYLOAD_FIELDS
