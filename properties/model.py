"""Matching, views and the gate as the rules state them: on plain data, with no cache and no shortcut."""

from payload_fx import ABSENT
from payload_fx.paths.patterns import ADD, DELETE, EVERY_OPERATION, UPDATE, Pattern, parse_pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.testing.plain import get, is_container, parts, places


def parsed(texts):
    """A list of patterns. An exclusion that is a plain JSON Pointer or JSONPath also names what it spells."""
    patterns = [parse_pattern(text) for text in texts]
    for text, pattern in zip(texts, list(patterns), strict=True):
        first, *rest = pattern.parts
        if not pattern.excludes or text.startswith("!["):
            continue
        if first == "$" and rest:
            spelled = [Wildcard.ANY if part is Wildcard.INDEX else part for part in rest]
        elif isinstance(first, str) and "/" in first and not rest:
            keys = first.removeprefix("#").removeprefix("/").split("/")
            spelled = [int(key) if key.isdigit() else key for key in keys]
        else:
            continue
        patterns.append(Pattern(tuple(spelled), pattern.operations, excludes=True))
    return patterns


def matches(pattern, at):
    if not pattern:
        return not at
    head, rest = pattern[0], pattern[1:]
    if head is Wildcard.DEEP:
        return any(matches(rest, at[skipped:]) for skipped in range(len(at) + 1))
    return bool(at) and fits(head, at[0]) and matches(rest, at[1:])


def fits(part, segment):
    if part is Wildcard.ANY:
        return True
    if part is Wildcard.INDEX:
        return isinstance(segment, int)
    return str(part) == str(segment) if isinstance(part, int) else part == segment


def covers(pattern, at):
    """What it matches and all beneath. One wildcard at the very end also covers the container."""
    readings = (
        [pattern.parts, pattern.parts[:-1]] if isinstance(pattern.parts[-1], Wildcard) else [pattern.parts]
    )
    return any(matches(reading, at[:depth]) for reading in readings for depth in range(len(at) + 1))


def excluded(patterns, at, operations):
    return any(p.excludes and p.operations & operations and covers(p, at) for p in patterns)


def allowed(patterns, at, operations=EVERY_OPERATION):
    """Reading ignores the suffix, which is what the default amounts to."""
    granted = any(not p.excludes and p.operations & operations and covers(p, at) for p in patterns)
    return granted and not excluded(patterns, at, operations)


def view(read, value, at=()):
    if not any(allowed(read, place) for place, _ in places(value, at)):
        return ABSENT
    below = {segment: view(read, part, (*at, segment)) for segment, part in parts(value)}
    if isinstance(value, dict):
        return {key: part for key, part in below.items() if part is not ABSENT}
    if isinstance(value, list):
        return [{} if part is ABSENT else part for part in below.values()]
    return value


def gate(payload, read, write, edits):
    """Edits are (op, at, after, to). Returns those that get in, each with the content that does."""
    accepted = []
    for op, at, after, to in edits:
        on_item = bool(at) and isinstance(at[-1], int)
        if on_item and op != "update" and not may_shift(payload, read, write, edits, op, at):
            continue
        if op == "move" or (op == "delete" and may_clear(write, at, get(payload, at), itself=True)):
            accepted.append((op, at, after, to))
        elif op != "delete" and (content := let_in(write, op, at, get(payload, at), after)) is not ABSENT:
            accepted.append((op, at, content, to))
    return accepted


def may_clear(write, at, value, *, itself):
    return all(allowed(write, place, DELETE) for place, _ in places(value, at) if itself or place != at)


def let_in(write, op, at, before, after):
    def may_add(place):
        return allowed(write, place, ADD)

    def comes_with_the_update(place):
        return place == at or may_add(place) or not excluded(write, place, ADD | UPDATE)

    if op == "update" and allowed(write, at, UPDATE):
        return (
            admit(comes_with_the_update, at, after) if may_clear(write, at, before, itself=False) else ABSENT
        )
    if op == "add" or (before is None and is_container(after)):
        return admit(may_add, at, after)
    return ABSENT


def admit(permitted, at, value):
    """Containers that lead to permitted content come free, unless they are list items."""
    kept = {}
    for segment, part in parts(value):
        content = admit(permitted, (*at, segment), part)
        if content is not ABSENT:
            kept[segment] = content
        elif isinstance(value, list):
            break
    is_item = bool(at) and isinstance(at[-1], int)
    if not permitted(at) and (is_item or not kept):
        return ABSENT
    if is_container(value):
        return kept if isinstance(value, dict) else list(kept.values())
    return value


def may_shift(payload, read, write, edits, op, at):
    holder, length = at[:-1], len(get(payload, at[:-1]))
    added = sum(other == "add" and place[:-1] == holder for other, place, _, _ in edits)
    operation = {"add": ADD, "delete": DELETE, "move": UPDATE}[op]
    return all(
        allowed(write, (*holder, index), operation)
        and not names(write, holder, index)
        and not (index < length and names(read, holder, index))
        for index in range(0 if op == "move" else at[-1], length + added)
    )


def names(patterns, holder, index):
    """Whether an exclusion names this index of this list by its number."""
    return any(
        pattern.excludes and isinstance(part, int) and part == index and matches(pattern.parts[:n], holder)
        for pattern in patterns
        for n, part in enumerate(pattern.parts)
    )
