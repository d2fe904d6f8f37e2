"""The payloads that are measured, and the changes made to them."""

import gzip
import json
import random
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

SHAPES = ("list", "wide", "deep")
SIZES = {"10 KB": 10_000, "1 MB": 1_000_000, "10 MB": 10_000_000}
SERVICES = {"sts": "2011-06-15", "s3": "2006-03-01", "ec2": "2016-11-15"}

_WORDS = ("amber", "basalt", "cedar", "delta", "ember", "fjord", "granite", "harbor", "indigo", "juniper")


@dataclass
class Document:
    name: str
    shape: str
    text: str
    header: str
    """The key of a small object."""
    body: str
    """The key that holds most of the weight."""
    records: list[tuple]
    """The places of the objects that steps change."""
    fields: tuple[str, str, str]
    """A text field of the header, and two of each record."""

    @cached_property
    def size(self):
        return len(self.text.encode())

    @property
    def writable(self):
        return [f"{self.header}.*", f"{self.body}.*"]

    def plain(self):
        return json.loads(self.text)

    def changes(self, turn):
        """Three fields. Each turn picks another record, so that no cache is asked the same thing twice."""
        record = self.records[(len(self.records) // 2 + turn * 7919) % len(self.records)]
        in_header, first, second = self.fields
        places = [(self.header, in_header), (*record, first), (*record, second)]
        return [(place, f"turn {turn}") for place in places]

    def changed(self, changes):
        data = self.plain()
        for place, value in changes:
            holder = data
            for segment in place[:-1]:
                holder = holder[segment]
            holder[place[-1]] = value
        return data


def request_for(changes, *, padded=False):
    """An index is a key of digits. MemberJunction takes only a list `padded` with `{}` up to the index."""
    tree = {}
    for place, value in changes:
        holder = tree
        for segment in place[:-1]:
            holder = holder.setdefault(segment, {})
        holder[place[-1]] = value
    return {"updateElements": _spelled(tree, padded)}


def _spelled(tree, padded):
    if not isinstance(tree, dict):
        return tree
    if padded and any(isinstance(key, int) for key in tree):
        return [_spelled(tree.get(index, {}), padded) for index in range(max(tree) + 1)]
    return {str(key): _spelled(value, padded) for key, value in tree.items()}


def operation(op, path, value=None):
    return {"op": op, "path": path, "value_json": json.dumps(value)}


def compact(data):
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


def records(count):
    chance = random.Random(count)
    return [
        {
            "id": f"r{number:06}",
            "name": " ".join(chance.choices(_WORDS, k=3)),
            "state": chance.choice(["new", "packed", "sent"]),
            "price": chance.randrange(100, 100_000) / 100,
            "quantity": chance.randrange(100),
            "tags": chance.sample(_WORDS, 2),
        }
        for number in range(count)
    ]


def _tree(nodes):
    middle = len(nodes) // 2
    sides = {"left": nodes[1 : middle + 1], "right": nodes[middle + 1 :]}
    return nodes[0] | {side: _tree(part) for side, part in sides.items() if part}


def _leaves(tree, at):
    below = [leaf for side in ("left", "right") if side in tree for leaf in _leaves(tree[side], (*at, side))]
    return below or [at]


def _body(shape, count):
    rows = records(count)
    if shape == "list":
        return rows, [("items", index) for index in range(count)]
    if shape == "wide":
        return {row["id"]: row for row in rows}, [("items", row["id"]) for row in rows]
    tree = _tree(rows)
    return tree, _leaves(tree, ("items",))


@cache
def generated(shape, size):
    """The same records as one list, as one object keyed by their ids, or as a binary tree."""
    body, places = _body(shape, SIZES[size] * 200 // len(compact(_body(shape, 200)[0])))
    text = compact({"meta": {"title": "Order", "status": "draft", "owner": "sales"}, "items": body})
    return Document(f"{shape} {size}", shape, text, "meta", "items", places, ("status", "name", "state"))


@cache
def service_model(service):
    folder = Path(find_spec("botocore").origin).parent / "data" / service / SERVICES[service]
    data = json.loads(gzip.decompress((folder / "service-2.json.gz").read_bytes()))
    text = compact(data)
    places = [("operations", name, "http") for name in data["operations"]]
    name = f"{service} {len(text.encode()) / 1e6:.1f} MB"
    return Document(
        name, "real", text, "metadata", "operations", places, ("serviceId", "method", "requestUri")
    )


def documents(shapes, sizes):
    for shape in shapes:
        if shape == "real":
            yield from map(service_model, SERVICES)
        else:
            yield from (generated(shape, size) for size in sizes)
