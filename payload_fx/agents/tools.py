"""A model's tools, and the one dispatcher behind `Agent.run`, the MCP server and any framework.

They are closed over one agent, so no argument can name a policy, an approval or the ledger.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from returns.result import Failure, Result

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Policy, guard_of
from payload_fx.agents.mending import mended
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt, bullets, clip, did_you_mean, quote, raising
from payload_fx.prompts import TOOL_GUIDE, permissions, tool_schema
from payload_fx.reading.memory import Version
from payload_fx.reading.pages import DEFAULT_BUDGET, ENOUGH
from payload_fx.records import unwrap
from payload_fx.values import STORED_LIMITS, JsonMap, Plain, loads

READ, SEARCH, CHANGE = "read_payload", "search_payload", "change_payload"

# Outlines and not examples: a small model sends an example as it stands, and that would land.
_SHAPES = {
    READ: '{"path": ...}, or {} for the whole document',
    SEARCH: '{"text": ...}',
    CHANGE: '{"reasoning": ..., "operations": [{"op": ..., "path": ..., "value_json": ...}]}',
}
_MALFORMED = ("bad_reply", "bad_json", "not_json", "ambiguous_reply")
# Only these are written for a model. Any other failure may name a file, a database or an entry.
_OF_THE_CALL = {
    *_MALFORMED, "bad_encoding", "bad_option", "bad_path", "blocked", "check_failed", "conflict", "cut_off",
    "missing_path", "partly_read", "rule_broken", "schema", "stale_read", "stand_in", "strict", "too_complex",
    "too_deep", "too_large",
}  # fmt: skip
WRAPPED = (
    "You stored an object with one key where a plain value was. If you meant only the value inside, "
    'set that path again, with that value alone in "value_json".'
)
_OUT_OF_REACH = "The document cannot be reached just now. Read it again before you send any change."


class ToolSpec(NamedTuple):
    """One tool, as a framework registers it. `schema` is the JSON Schema of its arguments."""

    name: str
    description: str
    schema: dict[str, Plain]


class ToolResult(NamedTuple):
    """What came of one call. Only `text` and `is_error` are for the model."""

    text: str
    is_error: bool = False
    """Nothing was read or applied. A change that was blocked in part is no error: its receipt says so."""
    outcome: Outcome | None = None
    problem: Problem | None = None
    repairs: tuple[str, ...] = ()
    """What was mended in a change before it was judged. `text` says so too."""


class Worker(Protocol):
    """What the tools need of a session's `Agent`."""

    @property
    def policy(self) -> Policy: ...
    def read(self, path: str, *, budget: int) -> Result[str, Problem]: ...
    def search(self, text: str, *, path: str, budget: int) -> Result[str, Problem]: ...
    @property
    def _is_strict(self) -> bool: ...
    def _now(self) -> Version: ...
    def _change_by_tool(
        self, reply: object, request_id: str | None, context: Plain
    ) -> Result[Outcome, Problem]:
        """The model's conversation may be older than the agent, so its `Memory` counts as partial."""


class Tools:
    """The tools of one agent: `specs` to register, `instructions` for the system prompt, and `call`.

    No result of a read or a search is longer than `budget` characters. One under 250 raises `ValueError`.
    """

    @raising
    def __init__(self, agent: Worker, *, budget: int = DEFAULT_BUDGET) -> None:
        require_workable(budget)
        self._agent, self._budget = agent, budget

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        """`read_payload`, `search_payload` and `change_payload`."""
        path = _text('Such as a.b, items[0], items[id="a7"] or the range items[20:]. Empty for everything.')
        words = _text("One or more words from a key or a value. Letter case does not matter.")
        return (
            ToolSpec(
                READ,
                "Read the shared JSON document, or one part of it. A long part comes as a page, which "
                "names the paths to read next.",
                _arguments({"path": path}),
            ),
            ToolSpec(
                SEARCH,
                "Find words in the shared document's keys and values. Gives the path of each hit.",
                _arguments({"text": words, "path": _text("Search only in this part.")}, "text"),
            ),
            ToolSpec(
                CHANGE,
                "Change the shared document. Name each place by its own path; all else stays as it is. "
                "Gives a receipt, which lists anything that was not applied.",
                unwrap(tool_schema("operations")),
            ),
        )

    @property
    def instructions(self) -> str:
        """How to use the tools, and what the agent may write. It holds nothing of the payload."""
        return f"{TOOL_GUIDE}\n{permissions(guard_of(self._agent.policy, STORED_LIMITS))}"

    def call(
        self, name: str, arguments: object = None, *, request_id: str | None = None, context: Plain = None
    ) -> ToolResult:
        """Run one tool. `arguments` is a mapping or JSON text, as the model sent it.

        Whatever is wrong with the call comes back as an error that says what to send, and is never raised.
        `request_id` and `context` go to `Agent.change`.
        """
        if name == CHANGE:
            return self._change(arguments, request_id, context)
        found = attempt(self._look, name, arguments)
        return _error(name, found.failure()) if isinstance(found, Failure) else ToolResult(found.unwrap())

    async def call_async(
        self, name: str, arguments: object = None, *, request_id: str | None = None, context: Plain = None
    ) -> ToolResult:
        """Like `call`, in a thread, so that the event loop goes on."""
        from asyncio import to_thread

        return await to_thread(self.call, name, arguments, request_id=request_id, context=context)

    def _change(self, arguments: object, request_id: str | None, context: Plain) -> ToolResult:
        agent = self._agent
        # As bytes, a model's text is JSON on a wire, and gets no note for being text.
        sent = arguments.encode(errors="surrogatepass") if isinstance(arguments, str) else arguments
        reply, repairs = (sent, ()) if agent._is_strict else mended(sent, lambda: agent._now().handoff.view)
        if isinstance(changed := agent._change_by_tool(reply, request_id, context), Failure):
            return _error(CHANGE, changed.failure())
        noted = ["Repaired in your call:", *bullets(repairs)] if repairs else []
        outcome = changed.unwrap()
        noted += [WRAPPED] if _wraps_a_value(outcome) else []
        return ToolResult("\n".join([outcome.receipt, *noted]), outcome=outcome, repairs=repairs)

    def _look(self, name: str, arguments: object) -> str:
        if name == READ:
            path = _texts(arguments, "path").get("path", "")
            return unwrap(self._agent.read(path, budget=self._budget))
        if name != SEARCH:
            advice = did_you_mean(str(name), _SHAPES, f"the tools are {', '.join(_SHAPES)}")
            raise Refusal("bad_option", f"there is no tool {quote(clip(str(name), 60))}{advice}")
        given = _texts(arguments, "text", "path")
        if "text" not in given:
            raise Refusal("bad_reply", '"text" is required')
        return unwrap(self._agent.search(given["text"], path=given.get("path", ""), budget=self._budget))


def _wraps_a_value(outcome: Outcome) -> bool:
    """Small models set `qty` to `{"qty": 4}`. That could be meant, so it lands, and the model is told."""
    wrapping = [
        edit.at
        for edit in outcome.edits
        if isinstance(edit.before, str | int | float)
        and isinstance(edit.after, JsonMap)
        and len(edit.after) == 1
    ]
    if not wrapping:
        return False
    told = Disclosure(outcome.before, guard_of(outcome.policy, STORED_LIMITS))
    return any(map(told.may_quote, wrapping))


def require_workable(budget: object) -> None:
    if type(budget) is not int or budget < ENOUGH:
        raise Refusal("bad_option", f"`budget` is a number of characters: a whole number, at least {ENOUGH}")


def _texts(arguments: object, *names: str) -> dict[str, str]:
    """The arguments of a read or a search. Strict tool calling sends null for one that is left out."""
    if isinstance(arguments, str | bytes):
        arguments = loads(arguments) if arguments.strip() else None
    if not isinstance(arguments, Mapping | None):
        raise Refusal("bad_reply", "the arguments are a JSON object")
    given = {name: value for name, value in (arguments or {}).items() if value is not None}
    for name, value in given.items():
        if name not in names:
            advice = did_you_mean(str(name), names)
            raise Refusal("bad_reply", f"{quote(clip(str(name), 60))} is no argument{advice}")
        if not isinstance(value, str):
            raise Refusal("bad_reply", f"{quote(name)} is text")
    return given


def is_of_the_host(problem: Problem) -> bool:
    return problem.code not in _OF_THE_CALL


def _error(name: str, problem: Problem) -> ToolResult:
    if is_of_the_host(problem):
        return ToolResult(_OUT_OF_REACH, True, problem=problem)
    cause = str(problem).removeprefix("the reply was not applied").lstrip(":;")
    heading = "Nothing was applied:" if name == CHANGE else "Error:"
    text = heading + (cause if cause[:1].isspace() else " " + cause)
    shape = f"\nCall {name} again, in the shape {_SHAPES[name]}" if problem.code in _MALFORMED else ""
    return ToolResult(text + shape, True, problem=problem)


def _arguments(fields: dict[str, Plain], *required: str) -> dict[str, Plain]:
    return {"type": "object", "properties": fields, "required": [*required], "additionalProperties": False}


def _text(description: str) -> Plain:
    return {"type": "string", "description": description}
