"""Check a version 1 ledger with the standard library alone, and print its head.

    python verify_ledger.py LEDGER [HEAD]

If LEDGER_KEY is set, every entry's HMAC is checked against it. This follows ledger-format.md and digest.md,
and is written to be read: it digests the whole payload again for each entry.
"""

import hashlib
import hmac
import json
import os
import struct
import sys

OPENING = b'{"format":"payload_fx ledger","version":1,'


def require(condition, cause):
    if not condition:
        raise ValueError(cause)


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def term(value):
    if value is None or isinstance(value, bool):
        return {None: "n", True: "t", False: "f"}[value]
    if isinstance(value, str):
        return f"s{len(value)}:{value}" if len(value) <= 1024 else "#" + sha("s" + value)
    if isinstance(value, (int, float)):
        return f"i{int(value):x};" if value == int(value) else "d" + struct.pack(">d", value).hex()
    return "#" + digest(value)


def digest(value, digit=0):
    if isinstance(value, list):
        if len(value) <= 16:
            return sha("l" + "".join(map(term, value)))
        run = 16
        while run * 16 < len(value):
            run *= 16
        return sha("L" + "".join(digest(value[at : at + run]) for at in range(0, len(value), run)))
    if isinstance(value, dict):
        if len(value) <= 32:
            keys = sorted(value)
            return sha("o" + "".join(map(term, keys + [value[key] for key in keys])))
        groups = [{} for _ in range(16)]
        for key in value:
            groups[int(sha(key)[digit], 16)][key] = value[key]
        return sha("O" + "".join(digest(group, digit + 1) for group in groups))
    return sha("v" + term(value))


def patched(value, edits, depth=0):
    """A place after the edits at and beneath it, as a list of one value or none, which `value` is too."""
    beneath = {}
    for edit in edits:
        if len(edit["at"]) > depth:
            beneath.setdefault(edit["at"][depth], []).append(edit)
            continue
        expected = [edit["before"]] if "before" in edit else []
        require(digest(value) == digest(expected), "an edit's `before` is not what was there")
        if edit["op"] != "move":
            require(len(edits) == 1, "two edits overlap")
            return [edit["after"]] if "after" in edit else []
    if not beneath:
        return value
    (container,) = value
    if isinstance(container, list):
        return [patched_list(container, beneath, depth + 1)]
    members = {**container}
    for key, group in beneath.items():
        if result := patched([members[key]] if key in members else [], group, depth + 1):
            members[key] = result[0]
        else:
            del members[key]
    return [members]


def patched_list(items, beneath, depth):
    staying = [[item] for item in items] + [[]]
    arriving = [[] for _ in staying]
    for index, group in beneath.items():
        placed = [edit for edit in group if len(edit["at"]) == depth and edit["op"] in ("add", "move")]
        on_item = [edit for edit in group if len(edit["at"]) > depth or edit["op"] != "add"]
        staying[index] = patched(staying[index], on_item, depth)
        for edit in placed:
            if edit["op"] == "add":
                arriving[index].append((edit["rank"], edit["after"]))
            else:
                arriving[edit["to"]].append((edit["rank"], staying[index].pop()))
    return [
        item for new, old in zip(arriving, staying, strict=True) for item in [v for _, v in sorted(new)] + old
    ]


def members_once(pairs):
    require(len(dict(pairs)) == len(pairs), "a key is given twice")
    return dict(pairs)


def check(line, number, last, payload, key):
    require(line.startswith(OPENING), "it is not an entry of version 1")
    sealed = line[:-75]
    require(line[-75:] == b',"hash":"%s"}' % hashlib.sha256(sealed).hexdigest().encode(), "its hash is wrong")
    if key is not None:
        mac = hmac.digest(key, sealed[:-73], "sha256").hex().encode()
        require(hmac.compare_digest(sealed[-73:], b',"mac":"%s"' % mac), "its HMAC is wrong")
    entry = json.loads(line, object_pairs_hook=members_once)
    require(entry["number"] == number, "it is out of order")
    require(entry["kind"] in (("reply", "revert") if number else ("start",)), "it is of the wrong kind")
    require(entry["previous"] == last["hash"], "it does not follow the entry before it")
    require(entry["before"] == last["after"], "it was made from another payload")
    require(not number or entry["key_id"] == last["key_id"], "it is signed otherwise than the rest")
    if number:
        (payload,) = patched([payload], [{**edit, "rank": rank} for rank, edit in enumerate(entry["edits"])])
    else:
        payload = entry["payload"]
    require(digest(payload) == entry["after"], "it does not lead to the payload that it names")
    return entry, payload


def verify(lines, head=None, key=None):
    """The ledger's head and its payload, or a ValueError that names the first bad entry."""
    length, last, payload, has_head = 0, {"hash": None, "after": None}, None, head is None
    for line in lines:
        if line := line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n"):
            try:
                last, payload = check(line, length, last, payload, key)
            except (ValueError, LookupError, TypeError) as error:
                raise ValueError(f"entry {length}: {error}") from None
            length += 1
            has_head = has_head or head == f"{length}:{last['hash']}"
    require(length, "the ledger is empty")
    require(has_head, "the ledger does not hold this head")
    return f"{length}:{last['hash']}", payload


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(5000)
    secret = os.environ.get("LEDGER_KEY")
    try:
        with open(sys.argv[1], "rb") as file:
            print(verify(file, *sys.argv[2:], key=secret.encode() if secret else None)[0])
    except (OSError, ValueError) as fault:
        sys.exit(str(fault))
