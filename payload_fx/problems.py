"""The error value, and how places and outside text are printed in it.

Inner code raises `Refusal`, and `total` turns that into a `Failure` at the public border. This is the lowest
layer, because any refusal may have to name a place.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import wraps
from inspect import signature
from types import GenericAlias
from typing import Literal, ParamSpec, TypeAlias, TypeVar, cast

from attrs import evolve, frozen
from returns.result import Failure, Result, Success

Segment: TypeAlias = str | int
Location: TypeAlias = tuple[Segment, ...]
"""Keys and indices from the root down. Its printed form is called a path."""

_BARE_KEY = re.compile(r"(?![0-9]+\Z|[! ])[^.\[\]*:]+(?<! )")


def printable(text: str) -> str:
    """Escape whatever a terminal or a prompt would act on: line breaks, escape codes, direction marks."""
    if text.isprintable():
        return text
    escaped = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
    return escaped.replace("\x7f", "\\u007f")


def quote(text: str) -> str:
    """A JSON string literal that is safe to print."""
    return printable(json.dumps(text, ensure_ascii=False))


def format_segment(segment: Segment) -> str:
    """One step of a path, with the dot or brackets that join it to the step before."""
    if isinstance(segment, int):
        return f"[{segment}]"
    if _BARE_KEY.fullmatch(segment) and segment.isprintable():
        return "." + segment
    return f"[{quote(segment)}]"


def format_path(at: Location) -> str:
    """Print a location so that it reads back as itself. The root is the empty string."""
    return "".join(map(format_segment, at)).removeprefix(".")


def name_place(path: str) -> str:
    """A path as part of a sentence, where the root's empty string would be lost."""
    return path or "the payload root"


P = ParamSpec("P")
T = TypeVar("T")


FailureCode: TypeAlias = Literal[
    "abandoned", "already_reverted", "ambiguous_reply", "bad_answer", "bad_approver", "bad_clock", "bad_edit",
    "bad_encoding", "bad_entry", "bad_hash", "bad_head", "bad_json", "bad_key", "bad_mac", "bad_option",
    "bad_path", "bad_pattern", "bad_policy", "bad_record", "bad_recording", "bad_replay", "bad_reply",
    "bad_schema", "bad_scope", "bad_signature", "blocked", "broken_chain", "check_failed", "conflict",
    "cut_off", "empty_ledger", "erased", "io_error", "ledger_busy", "ledger_changed", "ledger_exists",
    "missing_entry", "missing_ledger", "missing_path", "missing_scope", "model_failed", "newer_version",
    "no_reply", "no_such_pending", "not_allowed", "not_json", "nothing_to_erase", "nothing_to_revert",
    "old_format", "other_form", "partly_read", "patch_failed", "request_reused", "rule_broken", "schema",
    "skipped", "stale_approval", "stale_edit", "stale_outcome", "stale_read", "stale_test", "stand_in",
    "strict", "too_complex", "too_deep", "too_large", "torn_line", "unknown_handoff", "unlisted_hole",
    "unread", "wrong_head", "wrong_key", "wrong_ledger", "wrong_review",
]  # fmt: skip
NoteCode: TypeAlias = Literal[
    "ambiguous_item", "ambiguous_text", "appended_as_item", "bucket_renamed", "empty_update",
    "hidden_parts_kept", "id_renumbered", "id_repeated", "id_retyped", "index_on_object", "inexact_number",
    "item_deleted", "item_recreated", "item_replaced", "literal_key", "lookalike_key", "marker_dropped",
    "new_on_existing", "no_change", "no_such_item", "no_such_text", "not_a_delete", "nothing_to_delete",
    "other_identity", "outside_envelope", "overruled", "parent_created", "past_the_end", "path_respelled",
    "removed_by_name", "root_delete", "shorter_list", "stray_key", "tail_kept", "taken_as_delete",
    "taken_as_value", "through_scalar", "unclear_delete", "unclear_path", "unseen_list", "unwrapped",
    "update_on_missing", "wrong_shape",
]  # fmt: skip
Unanswered: TypeAlias = Literal[
    "no_user", "decider_failed", "cancelled", "timeout", "no_answer", "bad_answer", "over_limit"
]
ProblemCode: TypeAlias = FailureCode | NoteCode | Unanswered
"""A detail of a `strict` failure has its note's code, and a decision's failure says why it is unanswered."""

MOST_LINES = 100
_LONGEST_PATH = 200
_LONGEST_LINE = 600


def clip(text: str, length: int) -> str:
    """At most `length` characters, marked if cut, and with no lone surrogate, which JSON cannot hold."""
    clipped = text if len(text) <= length else text[: length - 1] + "…"
    return clipped.encode(errors="replace").decode()


def short_place(path: str) -> str:
    """A path for a message. A long one keeps its two ends, which are what tells it from others."""
    half = _LONGEST_PATH // 2
    return name_place(path if len(path) <= _LONGEST_PATH else f"{path[:half]}…{path[-half:]}")


def did_you_mean(word: str, choices: Collection[str], otherwise: str | None = None) -> str:
    """The end of a message about a word that is none of the choices."""
    by_spelling = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(word[:_LONGEST_PATH].casefold(), by_spelling, n=1):
        return f"; did you mean {quote(by_spelling[nearest[0]])}?"
    return f"; {otherwise or 'it takes ' + ', '.join(choices)}"


def bullets(lines: Sequence[str]) -> list[str]:
    """A list for a model or a person to read, bounded in the number of its lines and in their length."""
    rest = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
    return [f"- {clip(line, _LONGEST_LINE)}" for line in (*lines[:MOST_LINES], *rest)]


@frozen(auto_exc=False)
class Problem(Exception):
    """Why an operation failed. It names places and rules, never a payload value.

    The library never raises it. It is an exception so that `.unwrap()` on a Failure shows it as the cause.
    """

    code: ProblemCode
    message: str
    path: str | None = None
    details: tuple["Problem", ...] = ()
    """The single faults, when several are reported at once. `message` lists the first hundred."""

    def __str__(self) -> str:
        return self.message if self.path is None else f"at {short_place(self.path)}: {self.message}"

    def __reduce__(self) -> tuple[object, ...]:
        return Problem, (self.code, self.message, self.path, self.details)

    def to_json(self) -> dict[str, object]:
        """The problem as plain data, with its `details`."""
        details = [detail.to_json() for detail in self.details]
        return {"code": self.code, "message": self.message, "path": self.path, "details": details}

    @staticmethod
    def from_json(data: object) -> "Result[Problem, Problem]":
        """Read what `to_json` gave. It fails with `bad_record` unless `code` and `message` are text."""
        return attempt(_read_problem, data)


class Refusal(Exception):
    """Carries a problem out of a deep walk, since a `Result` for each node would cost more than the walk.

    Only a `Store`'s own methods let it out, with the cause as `problem`. Elsewhere `total` turns it into a
    `Failure`, and `raising` into a `ValueError`.
    """

    def __init__(
        self, code: ProblemCode, message: str, path: str | None = None, details: Sequence[Problem] = ()
    ) -> None:
        super().__init__(code, message, path, details)
        self.problem = Problem(code, message, path, tuple(details))

    @classmethod
    def of(cls, problem: Problem) -> "Refusal":
        """The refusal that carries this problem."""
        return cls(problem.code, problem.message, problem.path, problem.details)

    @classmethod
    def listing(cls, code: ProblemCode, heading: str, faults: Sequence[Problem]) -> "Refusal":
        """Several faults as one refusal, so that a single retry can mend them all."""
        return cls(code, "\n".join([f"{heading}:", *bullets([*map(str, faults)])]), details=faults)


def attempt(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Result[T, Problem]:
    """Call a function that may refuse."""
    try:
        return Success(function(*args, **kwargs))
    except Refusal as refusal:
        return Failure(refusal.problem)
    except RecursionError:
        return Failure(Problem("too_deep", "the data is nested deeper than Python's stack allows"))


def total(function: Callable[P, T]) -> Callable[P, Result[T, Problem]]:
    """Make a function that may refuse into one that returns a `Result`."""

    @wraps(function)
    def operation(*args: P.args, **kwargs: P.kwargs) -> Result[T, Problem]:
        return attempt(function, *args, **kwargs)

    declare_return(operation, Result, function.__annotations__.get("return"), Problem)
    return operation


def declare_return(wrapper: Callable[..., object], container: type, *held: object) -> None:
    """`wraps` alone would have `help` and `inspect` promise the wrapped function's value."""
    returned = GenericAlias(container, held)
    wrapper.__annotations__ = {**wrapper.__annotations__, "return": returned}
    vars(wrapper)["__signature__"] = signature(wrapper).replace(return_annotation=returned)


def raising(function: Callable[P, T]) -> Callable[P, T]:
    """For a public function that takes the library's own values, where a refusal is the caller's mistake."""

    @wraps(function)
    def operation(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except Refusal as refusal:
            raise ValueError(str(refusal.problem)) from None

    return operation


def expect(kind: type[T], name: str, value: object) -> T:
    """An argument of the right type. The usual mistake is to pass the `Result` that holds it."""
    if isinstance(value, kind):
        return value
    hint = "; take it out of its Result" if isinstance(value, Result) else ""
    raise Refusal("bad_option", f"`{name}` must be of type {kind.__name__}, not {type(value).__name__}{hint}")


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise Refusal("bad_option", f"`{name}` is one of {', '.join(choices)}")


@contextmanager
def prefixed(words: str) -> Iterator[None]:
    """Say in which part of the input any refusal inside arose."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal.of(evolve(refusal.problem, message=words + refusal.problem.message)) from None


def _read_problem(data: object) -> Problem:
    if isinstance(data, Mapping):
        match data.get("code"), data.get("message"), data.get("path"), data.get("details", ()):
            case str(code), str(message), str() | None as path, [*details]:
                # A host may store problems with codes of its own.
                return Problem(cast(ProblemCode, code), message, path, tuple(map(_read_problem, details)))
    raise Refusal("bad_record", "a problem needs a `code` and a `message`, both text")
