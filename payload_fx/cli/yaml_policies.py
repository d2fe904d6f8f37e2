"""YAML as plain data, refusing the places where YAML would quietly change a pattern.

Scalars follow YAML 1.2, so `no`, `on` and `2024-01-01` are text.
"""

import re
from itertools import pairwise

import yaml

from payload_fx.problems import Refusal, quote
from payload_fx.values.hints import line_and_column

_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]*+)")
_REAL = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_OPERATIONS = ("add", "update", "delete", "append")
_MOST_MERGED_KEYS = 1_000_000

_QUOTE_STAR = 'YAML reads a leading * as an alias; put the pattern in quotes, as in "*"'
_QUOTE_BANG = 'YAML reads a leading ! as a tag; put the pattern in quotes, as in "!secret"'
_QUOTE_BRACKETS = 'inside [...] or {...}, put a pattern with brackets in quotes, as in "items[*].price"'


def read_yaml(text: str) -> object:
    try:
        # Tags are gone once nodes are composed, and `! secret` would turn an exclusion into a grant.
        root = yaml.compose(text, _Composer)
    except yaml.MarkedYAMLError as error:
        raise _fault(error.problem_mark or error.context_mark, _explain(error, text)) from None
    except yaml.reader.ReaderError as error:
        where = line_and_column(text, error.position)
        raise Refusal("bad_policy", f"not valid YAML at {where}: there is a control character") from None
    return None if root is None else _Builder().build(root)


class _Composer(yaml.BaseLoader):
    def fetch_tag(self) -> None:
        raise yaml.MarkedYAMLError(problem=_QUOTE_BANG, problem_mark=self.get_mark())

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except (OverflowError, ValueError):
            # PyYAML hands escapes and version numbers to `chr` and `int` unchecked.
            cause = "this escape or number is out of range"
            raise yaml.MarkedYAMLError(problem=cause, problem_mark=self.get_mark()) from None


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    context, problem = error.context or "", error.problem or ""
    if "alias" in context or "undefined alias" in problem:
        star = error.context_mark.index if error.context_mark else 0
        return _QUOTE_BRACKETS if star > 1 and re.match(r"\w\[", text[star - 2 : star]) else _QUOTE_STAR
    if "a flow " in context and error.problem_mark and text.startswith("[", error.problem_mark.index):
        return _QUOTE_BRACKETS
    if "single document" in context:
        return "a second document begins; list several agents under `agents`"
    if "'\\t'" in problem:
        return "YAML indents with spaces, not tabs"
    return f"{context}, {problem}" if context else problem


def _fault(mark: yaml.Mark | None, cause: str) -> Refusal:
    where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
    return Refusal("bad_policy", f"not a valid YAML policy{where}: {cause}")


class _Builder:
    """Builds each node once, so that an alias costs nothing until `freeze` measures it."""

    def __init__(self) -> None:
        self._built: dict[yaml.Node, object] = {}
        self._open: set[yaml.Node] = set()
        self._merged_keys = 0

    def build(self, node: yaml.Node) -> object:
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node)
        if node in self._open:
            raise _fault(node.start_mark, "an alias stands inside the value that it names")
        if node not in self._built:
            self._open.add(node)
            is_mapping = isinstance(node, yaml.MappingNode)
            self._built[node] = self._members(node) if is_mapping else [*map(self.build, node.value)]
            self._open.remove(node)
        return self._built[node]

    def _members(self, node: yaml.Node) -> dict[str, object]:
        members: dict[str, object] = {}
        inherited: dict[str, object] = {}
        seen: set[str] = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault(key.start_mark, "a key must be text; put it in quotes")
            if key.value in seen:
                raise _fault(key.start_mark, f"the key {quote(key.value)} is given twice")
            seen.add(key.value)
            if key.value == "<<" and key.style is None:
                inherited = self._inherited(value)
                continue
            if key.value in ("read", "write", "depends_on"):
                _check_patterns(value)
            members[key.value] = self.build(value)
        return inherited | members

    def _inherited(self, node: yaml.Node) -> dict[str, object]:
        inherited: dict[str, object] = {}
        for source in reversed(node.value) if isinstance(node, yaml.SequenceNode) else [node]:
            members = self.build(source)
            if not isinstance(members, dict):
                raise _fault(source.start_mark, "`<<` takes a mapping, or a list of mappings")
            self._merged_keys += len(members)
            if self._merged_keys > _MOST_MERGED_KEYS:
                raise _fault(node.start_mark, f"`<<` copies more than {_MOST_MERGED_KEYS:,} keys")
            inherited |= members
        return inherited


def _scalar(node: yaml.ScalarNode) -> object:
    text: str = node.value
    if node.style is not None:
        return text
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _REAL.fullmatch(text) else text


def _check_patterns(node: yaml.Node) -> None:
    """A slip of indentation or a missing comma is valid YAML, and can swallow an exclusion."""
    if isinstance(node, yaml.MappingNode):
        return
    items: list[yaml.Node] = node.value if isinstance(node, yaml.SequenceNode) else [node]
    patterns: list[yaml.ScalarNode] = []
    for item in items:
        if isinstance(item, yaml.MappingNode):
            raise _fault(item.start_mark, 'a colon and a space make a mapping; write "items:add" in quotes')
        if not isinstance(item, yaml.ScalarNode):
            raise _fault(item.start_mark, "a list stands inside the list; put each pattern in quotes")
        if item.start_mark.line != item.end_mark.line:
            raise _fault(item.start_mark, "this pattern runs on into the next line; check the indentation")
        if item.style is None and re.search(r"""[\s,]["']?!""", item.value):
            raise _fault(item.start_mark, "this runs into an exclusion; list each pattern apart, in quotes")
        patterns.append(item)
    if isinstance(node, yaml.SequenceNode) and node.flow_style:
        for first, second in pairwise(patterns):
            if second.style is None and second.value.lower() in _OPERATIONS and ":" in first.value:
                cause = 'the comma splits this pattern; quote it, as in "items:add,update"'
                raise _fault(first.start_mark, cause)
