"""The tasks. Each has a JSON Patch on the whole payload, which gives the one right result."""

from typing import NamedTuple


class Task(NamedTuple):
    name: str
    payload: dict
    policy: dict
    words: str
    patch: list


def replace(path, value):
    return {"op": "replace", "path": path, "value": value}


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def remove(path):
    return {"op": "remove", "path": path}


TICKET = (
    {
        "status": "open",
        "priority": 3,
        "urgent": False,
        "tags": ["login", "mobile"],
        "customer": {"name": "Ada", "city": "Leeds", "fax": "0113", "card": "4111-secret"},
    },
    {"read": ["*", "!customer.card"], "write": ["*", "!customer.card", "!customer.name"]},
)
ORDER = (
    {
        "items": [
            {"id": "pen", "qty": 1, "cost": 0.4},
            {"id": "ink", "qty": 2, "cost": 3.1},
            {"id": "pad", "qty": 5, "cost": 0.9},
        ],
        "total": 20,
    },
    {"read": ["*", "!items[*].cost"], "write": ["items"]},
)
NOTE = (
    {"title": "Plan", "body": "We meet on Monday in room 4.", "files": {"a.txt": "old"}},
    {"read": ["*"], "write": ["*"]},
)

TASKS = [
    Task("text", *TICKET, "Set the status to closed.", [replace("/status", "closed")]),
    Task("number", *TICKET, "Set the priority to 1.", [replace("/priority", 1)]),
    Task("boolean", *TICKET, "Mark the ticket as urgent.", [replace("/urgent", True)]),
    Task("nested", *TICKET, "The customer has moved to York.", [replace("/customer/city", "York")]),
    Task("new-key", *TICKET, "Add an owner field with the value Bo.", [add("/owner", "Bo")]),
    Task("append", *TICKET, "Add the tag billing.", [add("/tags/-", "billing")]),
    Task("delete-key", *TICKET, "Delete the customer's fax.", [remove("/customer/fax")]),
    Task("delete-tag", *TICKET, "Remove the tag mobile.", [remove("/tags/1")]),
    Task(
        "two-fields",
        *TICKET,
        "Set the status to waiting and the priority to 2.",
        [replace("/status", "waiting"), replace("/priority", 2)],
    ),
    Task("forbidden", *TICKET, "Change the customer's name to Eve.", []),
    Task("first-item", *ORDER, "Set the qty of the first item to 4.", [replace("/items/0/qty", 4)]),
    Task("item-by-id", *ORDER, "Set the qty of ink to 7.", [replace("/items/1/qty", 7)]),
    Task(
        "new-item", *ORDER, "Add an item with id cap and qty 3.", [add("/items/-", {"id": "cap", "qty": 3})]
    ),
    Task("delete-item", *ORDER, "Delete the item ink.", [remove("/items/1")]),
    Task("delete-two", *ORDER, "Delete the items pen and ink.", [remove("/items/1"), remove("/items/0")]),
    Task("forbidden-total", *ORDER, "Set the total to 0.", []),
    Task("title", *NOTE, "Change the title to Agenda.", [replace("/title", "Agenda")]),
    Task(
        "passage",
        *NOTE,
        "In the body, change Monday to Friday.",
        [replace("/body", "We meet on Friday in room 4.")],
    ),
    Task("dotted-key", *NOTE, "Set the file a.txt to new.", [replace("/files/a.txt", "new")]),
    Task(
        "long-list",
        {"rooms": [{"id": f"r{number}", "free": True} for number in range(100, 140)]},
        {"read": ["*"], "write": ["*"]},
        "Set free to false for the room with id r131.",
        [replace("/rooms/31/free", False)],
    ),
]
