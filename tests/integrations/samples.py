import json

import payload_fx as fx

SECRET = "4111-1111"
SUMMARY = "The service was down for a while. " * 10
PAYLOAD = {"summary": SUMMARY, "notes": [], "status": "draft", "billing": {"card": SECRET}}
WRITER = {"read": ["summary", "notes", "status"], "write": ["notes", "summary", "!billing"]}
EVERYTHING = {"read": ["*"], "write": ["*"]}
WIDE = 2**200 + 1


def ops(*edits, reasoning="Added a note."):
    operations = [{"op": op, "path": path, "value_json": json.dumps(value)} for op, path, value in edits]
    return {"reasoning": reasoning, "operations": operations}


def note(text):
    return ops(("append", "notes", text))


def truncation(text="kept"):
    return ops(("append", "notes", text), ("set", "summary", "The"))


def holds_hidden(sent):
    return any(word in repr(sent) for word in (SECRET, "billing"))


# The reply is sound as a whole. Without its deletion, which looks like an accident, the rest is not.
SWAP = {"old": None, "new": "n" * 600}
BEFORE_SWAP = {"old": {"text": "o" * 600}, "id": 1, "kind": "a"}
UNFIT_WITHOUT_DELETION = [
    ("schema", {"read": ["*"], "write": ["*"], "schema": {"not": {"required": ["old", "new"]}}}, {}),
    ("too_large", {"read": ["*"], "write": ["*"]}, {"limits": fx.Limits(size=1000)}),
]

PAYING = {**EVERYTHING, "agent": "clerk", "rules": [{"at": "pay", "max": 50, "else": "ask"}]}
TWO_RULES = {**PAYING, "rules": [*PAYING["rules"], {"at": "pay", "max": 80, "else": "ask"}]}
UNPAID = {"pay": 0, "notes": [], "summary": SUMMARY}
PAYMENT = ops(("set", "pay", 90), ("append", "notes", "paid"))
