"""Joins the schemas of two policies, and tells whether one policy is held to another's schema.

A joint schema is an `allOf` of the two, each embedded whole with an `$id`. Each keeps its `$schema`, so it is
still read in its own dialect.
"""

from collections.abc import Iterator

from payload_fx.access.policy import Guard
from payload_fx.paths.lookup import parts_of
from payload_fx.problems import Refusal
from payload_fx.values import Json, JsonList, JsonMap, digest, equal
from payload_fx.values.containers import make_list, make_map, with_members

_OUR_ID = "urn:payload-fx:schema:"
_DATA = ("const", "default", "enum", "examples")


def keeps_schema(guard: Guard, other: Guard) -> bool:
    """Whether a policy is plainly held to all of another's schema."""
    own = list(_demands(_schema(guard))) if guard.scope == other.scope else []
    return all(any(equal(demand, mine) for mine in own) for demand in _demands(_schema(other)))


def joint_schema(child: Guard, parent: Guard, scope: tuple[str, ...]) -> Json:
    """A schema for the scope that demands all that both do."""
    for role, guard in (("parent", parent), ("child", child)):
        if guard.scope != scope and list(_demands(_schema(guard))):
            cause = f"the {role}'s schema describes more than the narrowed scope; give the two one scope"
            raise Refusal("bad_policy", cause)
    if keeps_schema(parent, child):
        return _schema(parent)
    if keeps_schema(child, parent):
        return _schema(child)
    demands = {digest(demand): demand for guard in (parent, child) for demand in _demands(_schema(guard))}
    embedded = [_embedded(demand) for demand in demands.values()]
    named: dict[str, Json] = {}
    for schema in embedded:
        # A reference to a shared name could reach only one of the two, and the other's demands would be lost.
        if any(not equal(named.setdefault(name, part), part) for name, part in dict(_named(schema)).items()):
            raise Refusal("bad_policy", "the two schemas differ but have one `$id`")
    return make_map({"allOf": make_list(embedded)})


def _schema(guard: Guard) -> Json:
    schema = guard.policy.schema
    return schema if isinstance(schema, JsonMap | bool) else None


def _embedded(schema: Json) -> Json:
    """An `$id` of its own keeps a schema's `#/$defs/...` references pointing into it."""
    if not isinstance(schema, JsonMap) or schema.get("$id", "") not in ("", "#"):
        return schema
    return with_members(schema, {"$id": _OUR_ID + digest(schema)})


def _named(schema: Json) -> Iterator[tuple[str, Json]]:
    """The parts that a reference from anywhere could name. Drafts 3 and 4 write `id` for `$id`."""
    waiting = [schema]
    while waiting:
        part = waiting.pop()
        if isinstance(part, JsonMap):
            names = (part.get("$id"), part.get("id"))
            yield from (
                (name.rstrip("#"), part) for name in names if isinstance(name, str) and name[:1] != "#"
            )
        waiting += (inner for key, inner in parts_of(part) if key not in _DATA)


def _demands(schema: Json) -> Iterator[Json]:
    """The schemas that `joint_schema` put together, or else the schema itself unless it allows everything."""
    if not isinstance(schema, JsonMap):
        yield from [False] if schema is False else []
    elif len(schema) == 1 and isinstance(parts := schema.get("allOf"), JsonList) and _stand_alone(parts):
        for part in parts:
            yield from _demands(part)
    elif str(schema.get("$id")).startswith(_OUR_ID):
        yield make_map({key: value for key, value in schema.items() if key != "$id"})
    elif schema:
        yield schema


def _stand_alone(schemas: JsonList) -> bool:
    return all(isinstance(one, bool) or (isinstance(one, JsonMap) and "$id" in one) for one in schemas)
