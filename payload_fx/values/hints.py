"""Why some text is not JSON, in words that say how to mend it. None of the text is ever quoted."""

import re
from json import JSONDecodeError

_SPACE = " \t\r\n"
_CUT_OFF = "the text is cut off before the document ends"
_PYTHON = (
    "this looks like a Python repr; write it with json.dumps, which gives double quotes, true, false and null"
)
_UNFINISHED = re.compile(r"(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-)\Z")
_UNFINISHED_NUMBER = re.compile(r"(?<=[0-9])(?:\.|[eE][-+]?)\Z")
_UNFINISHED_ESCAPE = re.compile(r"\\?u[0-9a-fA-F]{0,4}\Z")
_PYTHON_WORD = re.compile(r"(?:True|False|None|nan|inf)\b|\(|b'|[A-Za-z_][\w.]{0,40}\(")
_PYTHON_CONSTANT = re.compile(r"[:,\[] ?(?:True|False|None)\b")
_BARE_KEY = re.compile(r"[\w$-]{1,200}[ \t]{0,8}:")
_VALUE_START = re.compile(r'[\[{"0-9-]|true|false|null')


def explain(error: JSONDecodeError) -> str:
    offset, cause = _diagnose(error.doc.rstrip(_SPACE), error.pos, error.msg)
    return f"not valid JSON at {line_and_column(error.doc, offset)}: {cause}"


def explain_encoding(error: UnicodeDecodeError, encoding: str) -> str:
    name = encoding.upper().removesuffix("-SIG")
    before = error.object[: error.start].decode(encoding, "replace")
    if "end of data" in error.reason or "truncated" in error.reason:
        cause = "it ends in the middle of a character, so it was cut off or is in another encoding"
    elif name == "UTF-8":
        cause = "it looks like Windows-1252 (ANSI) or another legacy encoding"
    else:
        cause = "a character is damaged"
    return f"the text is not {name} at {line_and_column(before, len(before))}: {cause}; save it as UTF-8"


def _diagnose(text: str, offset: int, complaint: str) -> tuple[int, str]:
    if not text:
        return 0, "the text is empty; an empty object is written {}"
    if offset >= len(text) or complaint.startswith("Unterminated string"):
        return len(text), _CUT_OFF
    if complaint.startswith("Invalid control"):
        return offset, "a string holds a raw line break or control character; escape it, or close the string"
    if complaint.startswith("Invalid \\"):
        if _UNFINISHED_ESCAPE.match(text, offset):
            return len(text), _CUT_OFF
        return offset, "a backslash begins no valid escape; write \\\\ for a backslash itself"
    is_value_cut = complaint == "Expecting value" and _UNFINISHED.match(text, offset)
    if _UNFINISHED_NUMBER.match(text, offset) or (is_value_cut):
        return len(text), _CUT_OFF
    before = text[:offset].rstrip(_SPACE)
    # Python 3.13 points at the comma, and earlier versions at the bracket after it.
    if complaint.startswith("Illegal trailing comma") or (text[offset] in "]}" and before.endswith(",")):
        comma = offset if text[offset] == "," else len(before) - 1
        return comma, "JSON allows no trailing comma; remove it"
    return offset, _foreign_syntax(text, offset) or _misplaced(text, offset, before, complaint)


def _foreign_syntax(text: str, offset: int) -> str | None:
    if text.startswith(("//", "/*", "#"), offset):
        return "JSON has no comments; remove this one"
    if text.startswith("```", offset):
        return "this is a Markdown code fence; give only the JSON inside it"
    if _PYTHON_WORD.match(text, offset):
        return _PYTHON
    if text[offset] == "'":
        if _PYTHON_CONSTANT.search(text, offset):
            return _PYTHON
        return "JSON takes double quotes, not single quotes; if this is a Python repr, use json.dumps"
    if text[offset] in "\u201c\u201d\u2018\u2019":
        return "JSON takes straight double quotes, not curly ones"
    if text[offset] == "\0":
        return "there is a zero byte; the file is damaged, or is UTF-16 that was read as another encoding"
    if not text[offset].isprintable():
        return f"there is an invisible character (U+{ord(text[offset]):04X}); remove it"
    return None


def _misplaced(text: str, offset: int, before: str, complaint: str) -> str:
    if text[offset].isdigit() and text[offset - 1 : offset] == "0":
        return "a number cannot begin with a zero; drop the zero, or write a string"
    if complaint == "Extra data":
        if not _VALUE_START.match(text, offset):
            return "more text follows the end of the document"
        if text[len(before) : offset].strip(" \t"):
            return "a second document begins, as in JSON Lines; give one document, or put them in a list"
        return "a second document begins; give one document, or put them in a list"
    if complaint.startswith("Expecting property name"):
        is_bare = _BARE_KEY.match(text, offset)
        return "a key needs double quotes" if is_bare else "expected a key in double quotes"
    if complaint.startswith("Expecting ':'"):
        return "expected a colon after the key"
    if complaint.startswith("Expecting ','"):
        return "expected a comma or the matching closing bracket; a quote inside a string needs a backslash"
    return "expected a value: an object, a list, a string in double quotes, a number, true, false or null"


def line_and_column(text: str, offset: int) -> str:
    """Where an editor would show an offset, whichever line endings the text has."""
    breaks = text.count("\n", 0, offset) + text.count("\r", 0, offset) - text.count("\r\n", 0, offset)
    start = max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset))
    return f"line {breaks + 1}, column {offset - start}"
