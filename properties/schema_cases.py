"""Random payloads, schemas and edits for the laws of schemas.

A schema that is drawn by itself seldom reaches the place that an edit changes. So each is drawn around a
payload, which it nearly fits, and all three use a few keys and values.
"""

import payload_fx as fx
from tests.schemas.checking import DRAFT3, DRAFT4, DRAFT7, DRAFT2019

KEYS = ("kind", "a", "b", "c")
TAGS = ("x", "y")
SCALARS = (0, 1, 2, 3, "x", "y", "xyz", None, True)
TYPES = {dict: "object", list: "array", int: "integer", str: "string", bool: "boolean", type(None): "null"}


def some(rng, choices):
    return rng.sample(choices, rng.randint(1, 2))


def value(rng, depth, key=None):
    if key == "kind" and rng.random() < 0.9:
        return rng.choice(TAGS)
    if depth <= 0 or rng.random() < 0.2:
        return rng.choice(SCALARS)
    return container(rng, depth)


def container(rng, depth):
    if rng.random() < 0.4:
        return [value(rng, depth - 1) for _ in range(rng.randint(0, 4))]
    return {key: value(rng, depth - 1, key) for key in KEYS if rng.random() < 0.7}


def edits(rng, held, at=()):
    """A batch of edits inside a container."""
    is_list = isinstance(held, list)
    places = list(range(len(held)) if is_list else held)
    for place in rng.sample(places, min(len(places), rng.choice((1, 1, 1, 2)))):
        here, part = (*at, place), held[place]
        old, roll = frozen(part), rng.random()
        if isinstance(part, dict | list) and roll < 0.8:
            yield from edits(rng, part, here)
        elif roll < 0.25 or roll > 0.93:
            yield fx.Edit("delete", here, before=old)
            continue
        elif roll < 0.5 and is_list:
            yield fx.Edit("move", here, before=old, to=rng.randint(0, len(held)))
            continue
        else:
            yield fx.Edit("update", here, before=old, after=frozen(value(rng, rng.choice((0, 0, 2)), place)))
        if is_list and rng.random() < 0.15:
            yield fx.Edit("move", here, before=old, to=rng.randint(0, len(held)))
    free = list(range(len(held) + 1)) if is_list else [key for key in KEYS if key not in held]
    if free and (not held or rng.random() < 0.2):
        place = rng.choice(free)
        new = rng.choice(held) if is_list and held and rng.random() < 0.5 else value(rng, 1, place)
        yield fx.Edit("add", (*at, place), after=frozen(new))


def frozen(data):
    return fx.freeze(data).unwrap()


class Schemas:
    def __init__(self, rng):
        self.rng, self.defined = rng, {}
        self.dialect = rng.choice((None, None, None, None, DRAFT2019, DRAFT7, DRAFT4))

    def document(self, sample):
        root = self.around(sample, 5)
        return root | {"definitions": self.defined} | ({"$schema": self.dialect} if self.dialect else {})

    def around(self, sample, fuel):
        rng = self.rng
        schema = {"type": TYPES[type(sample)]} if rng.random() < 0.5 else {}
        is_container = isinstance(sample, dict | list)
        if fuel <= 0 or not is_container:
            return schema | self.rule(sample)
        for _ in range(rng.randint(1, 2)):
            schema |= rng.choice((self.of_parts, self.in_place))(sample, fuel - 1)
        return schema | (self.rule(sample) if rng.random() < 0.4 else {})

    def rule(self, sample):
        rng = self.rng
        n, keys = rng.randint(0, 3), some(rng, KEYS)
        if isinstance(sample, dict):
            rules = {"required": keys, "minProperties": n, "maxProperties": n}
            rules |= {"dependentRequired": {rng.choice(KEYS): keys}, "propertyNames": {"not": {"enum": keys}}}
        elif isinstance(sample, list):
            rules = {"minItems": n, "maxItems": n, "uniqueItems": True}
        else:
            rules = {"minimum": n, "maximum": n, "maxLength": n, "pattern": "x", "multipleOf": 2}
        rules |= rng.choice(({"enum": [sample]}, {"type": some(rng, list(TYPES.values()))}))
        return dict([rng.choice(list(rules.items()))])

    def of_parts(self, sample, fuel):
        rng = self.rng
        parts = list(sample.values() if isinstance(sample, dict) else sample) or [0]

        def rest():
            return rng.random() < 0.7 and self.around(rng.choice(parts), fuel)

        def each():
            return self.around(rng.choice(parts), fuel)

        if isinstance(sample, dict):
            named = {"properties": {k: self.around(v, fuel) for k, v in sample.items() if rng.random() < 0.8}}
            keyword = rng.choice((None, "additionalProperties", "unevaluatedProperties", "patternProperties"))
            if keyword == "patternProperties":
                return {keyword: {"a|b": each()}, "additionalProperties": rest()}
            return named | ({keyword: rest()} if keyword else {})
        leading, others = ("items", "additionalItems") if self.dialect else ("prefixItems", "items")
        roll = rng.random()
        if roll < 0.55:
            return {"items": each()}
        if roll < 0.7:
            return {"contains": each(), "maxContains": 1} | rng.choice(({}, {"unevaluatedItems": False}))
        first = [self.around(part, fuel) for part in parts[:2]]
        return {leading: first, rng.choice((others, others, "unevaluatedItems")): rest()}

    def in_place(self, sample, fuel):
        rng = self.rng
        union = rng.choice(("anyOf", "oneOf"))

        def one():
            return self.around(sample, fuel)

        def named():
            self.defined[name := f"d{len(self.defined)}"] = {}
            self.defined[name] = one()
            return {"$ref": f"#/definitions/{name}"}

        def test():
            return rng.choice((self.rule(sample), self.around(sample, 1), tag(rng.choice(TAGS))))

        def tag(name):
            return {"properties": {"kind": {"enum": [name]}}}

        def twice():
            shared = named()
            return {"allOf": [shared, rng.choice(({"if": test(), "then": shared}, {union: [shared, one()]}))]}

        def foreign():
            either = {union: [{"type": "string"}, {"type": rng.choice(("null", "array", "object"))}]}
            return rng.choice(({"type": "null"}, {"type": "null"}, {"type": "array"}, either))

        def other_draft():
            inner = {"type": ["string", {"type": "object"}], "properties": {"a": {"required": True}}}
            return {"allOf": [{"$schema": DRAFT3, **inner}]}

        dependent = "dependencies" if self.dialect in (DRAFT4, DRAFT7) else "dependentSchemas"
        makers = [
            named,
            twice,
            lambda: {"allOf": [one(), named()]},
            lambda: {"allOf": [self.of_parts(sample, fuel)], "unevaluatedProperties": False},
            lambda: {union: [one(), foreign()]},
            lambda: {union: [foreign(), named()]},
            lambda: {
                union: [{"allOf": [tag(name), one()]} for name in TAGS] + [foreign()][: rng.randint(0, 1)]
            },
            lambda: {union: [tag("x") | {"allOf": [one()]}, tag("y") | foreign()]},
            lambda: {union: [one(), one()]},
            lambda: {"if": test(), "then": one(), "else": rng.choice((one, foreign))()},
            lambda: {"not": test()},
            lambda: {dependent: {rng.choice(KEYS): rng.choice((one, foreign))()}},
        ]
        return other_draft() if rng.random() < 0.02 else rng.choice(makers)()
