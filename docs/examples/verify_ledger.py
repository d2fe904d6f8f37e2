"""Check a ledger of format 1 or 2 with the standard library alone, and print its head.

    python verify_ledger.py LEDGER [HEAD] [--allow-erased]

If LEDGER_KEY is set, every entry's HMAC is checked against it. This follows ledger-format.md and digest.md,
and is written to be read: it digests the whole payload again for each entry.
"""

import hashlib
import hmac
import json
import os
import re
import struct
import sys

OPENING = b'{"format":"payload_fx ledger","version":%d,'
KINDS = {1: ["reply", "revert"], 2: ["reply", "revert", "refused", "host", "approval", "read", "erase"]}
IN_PARTS = ["payload", "edits", "pending", "paths", "context", "vars"]
WHOLE = ["reply", "reasoning", "problem", "pending_id", "before", "after"]
WHOLE += ["blocked", "conflicts", "withheld", "notes", "findings", "verdicts"]
STAND_IN = re.compile("<erased-[0-9a-f]{16}>")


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
        if "splices" in edit:
            require(len(edits) == 1, "two edits overlap")
            return [spliced(value[0], edit)]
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


def spliced(text, edit):
    new, end = "", 0
    for start, removed, inserted in edit["splices"]:
        require(
            end <= start <= len(text) and text[start : start + len(removed)] == removed, "a splice is wrong"
        )
        new, end = new + text[end:start] + inserted, start + len(removed)
    new += text[end:]
    require(edit["yields"] in (digest(new), STAND_IN.fullmatch(new) and new), "splices yield another text")
    return new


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


class Number(str):
    """A number as it is spelled."""


def children(value):
    return [part for pair in value.items() for part in pair] if isinstance(value, dict) else value


def spelled(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{spelled(key)}:{spelled(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spelled, value)) + "]"
    if isinstance(value, Number):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def unhex(text, length):
    require(re.fullmatch(f"[0-9a-f]{{{2 * length}}}", text), "a seed or a commitment is malformed")
    return bytes.fromhex(text)


def opened(cover, count):
    """A container's salt, and a cover for each of its children."""
    if isinstance(cover, str):
        cover = re.findall(".{32}", hashlib.shake_128(unhex(cover, 16)).hexdigest(16 * (count + 1)))
    require(isinstance(cover, list) and len(cover) == count + 1, "its seeds do not fit it")
    return unhex(cover[0], 16), cover[1:]


def may_be_hole(at):
    """In `at`, None stands for a key."""
    match at:
        case ["pending", _, "edits", *inside]:
            return may_be_hole(["edits", *inside])
        case (
            ["edits", _, "before" | "after", *_] | ["edits", _, "splices" | "yields"] | ["edits", _, "at", _]
        ):
            return True
        case ["pending", _, "id" | "path" | "agent_path" | "message"] | ["vars", str(), *_]:
            return True
    return at[0] not in ("edits", "pending", "vars")


def commitment(value, cover, at):
    if isinstance(cover, dict):
        require(may_be_hole(at), "a hole is in the frame, and not in a value")
        is_splices = at[0] == "edits" and at[2:] == ["splices"]
        require(is_splices or STAND_IN.fullmatch(value), "a hole holds no stand-in")
        require(len(cover) == 1, "a hole is malformed")
        return unhex(cover["erased"], 32)
    if at[0] in WHOLE:
        data = unhex(cover, 16) + b"=" + spelled(value).encode()
    elif isinstance(value, (dict, list)):
        salt, covers = opened(cover, len(children(value)))
        names = (
            [name for key in value for name in (None, key)] if isinstance(value, dict) else range(len(value))
        )
        data = salt + spelled(type(value)()).encode()[:1]
        for child, below, name in zip(children(value), covers, names, strict=True):
            data += commitment(child, below, [*at, name])
    else:
        data = unhex(cover, 16) + ('"' + value if type(value) is str else spelled(value)).encode()
    return hashlib.sha256(data).digest()


def skeleton(line):
    """A line of format 2 as it is hashed, and the names of its fields that are holes."""
    entry = json.loads(line, object_pairs_hook=members_once, parse_int=Number, parse_float=Number)
    require(spelled(entry).encode() == line, "it is not spelled as the format says")
    names = [name for name in entry if name in IN_PARTS + WHOLE]
    last = ["seed", *names, *["mac"] * ("mac" in entry), "hash"]
    require(list(entry)[-len(last) :] == last, "its fields are out of order")
    covers = dict(zip(names, opened(entry.pop("seed"), len(names))[1], strict=True))
    entry |= {name: commitment(entry[name], covers[name], [name]).hex() for name in names}
    return spelled(entry).encode(), [name for name in names if isinstance(covers[name], dict)]


def check(line, number, last, payload, key):
    version = 2 if line.startswith(OPENING % 2) else 1
    require(line.startswith(OPENING % version), "it is not an entry of format 1 or 2")
    hashed, holes = skeleton(line) if version == 2 else (line, [])
    sealed = hashed[:-75]
    require(
        hashed[-75:] == b',"hash":"%s"}' % hashlib.sha256(sealed).hexdigest().encode(), "its hash is wrong"
    )
    if key is not None:
        mac = hmac.digest(key, sealed[:-73], "sha256").hex().encode()
        require(hmac.compare_digest(sealed[-73:], b',"mac":"%s"' % mac), "its HMAC is wrong")
    entry = json.loads(line, object_pairs_hook=members_once)
    require(entry["number"] == number, "it is out of order")
    require(entry["kind"] in (KINDS[version] if number else ["start"]), "it is of the wrong kind")
    require(entry["previous"] == last["hash"], "it does not follow the entry before it")
    require(entry["before"] == last["after"], "it was made from another payload")
    if number:
        require(entry["key_id"] == last["key_id"], "it is signed otherwise than the rest")
        require((version, entry.get("id")) == (last["version"], last.get("id")), "it is of another ledger")
        require(entry.get("reader", 0) >= last.get("reader", 0), "it names an older reader")
        edits = entry["edits"] if version == 1 else entry.get("edits", [])
        (payload,) = patched([payload], [{**edit, "rank": rank} for rank, edit in enumerate(edits)])
    else:
        payload = entry["payload"]
    require("after" in holes or digest(payload) == entry["after"], "it does not lead to the payload it names")
    return entry, payload


def verify(lines, head=None, key=None, allow_erased=False, report=lambda erasure: None):
    """The ledger's head and its payload, or a ValueError that names the first bad entry."""
    length, last, payload, has_head = 0, {"hash": None, "after": None}, None, head is None
    holed, listed = {}, {}
    for line in lines:
        if line := line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n"):
            try:
                last, payload = check(line, length, last, payload, key)
                if last["version"] == 2 and isinstance(last["seed"], list):
                    holed[length] = hashlib.sha256(line).hexdigest()
                if last["kind"] == "erase":
                    require(allow_erased or not (head and has_head), "it erased something after the head")
                    rewrites = {int(n): found for n, found in (item.split(":") for item in last["rewrites"])}
                    require(all(number < length for number in rewrites), "it lists a later entry")
                    listed |= rewrites
                    report(f"entry {length} erased parts of {len(rewrites)} entries")
            except (ValueError, LookupError, TypeError) as error:
                raise ValueError(f"entry {length}: {error}") from None
            length += 1
            has_head = has_head or head == f"{length}:{last['hash']}"
    require(length, "the ledger is empty")
    require(has_head, "the ledger does not hold this head")
    for number, _ in sorted(holed.items() ^ listed.items()):
        raise ValueError(f"entry {number}: its holes are not those that an erase entry lists")
    return f"{length}:{last['hash']}", payload


if __name__ == "__main__":
    arguments = [argument for argument in sys.argv[1:] if argument != "--allow-erased"]
    if len(arguments) not in (1, 2):
        sys.exit(__doc__)
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(5000)
    secret = os.environ.get("LEDGER_KEY")
    try:
        with open(arguments[0], "rb") as file:
            options = {
                "key": secret.encode() if secret else None,
                "allow_erased": "--allow-erased" in sys.argv,
            }
            print(
                verify(file, *arguments[1:], report=lambda text: print(text, file=sys.stderr), **options)[0]
            )
    except (OSError, ValueError) as fault:
        sys.exit(str(fault))
