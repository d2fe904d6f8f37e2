"""One agent's hold on a session: what it may do, and what it has been shown."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Lock

from attrs import evolve
from returns.result import Result

from payload_fx.access.policy import Policy
from payload_fx.agents.loop import DEFAULT_ROUNDS, AnyModel, Run, run_agent, run_agent_async
from payload_fx.agents.tools import Tools
from payload_fx.exchange.handoff import Handoff, lend
from payload_fx.ledger.events import record_read
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, format_path, total
from payload_fx.reading.memory import Memory, Version
from payload_fx.reading.pages import DEFAULT_BUDGET, Page, page_at
from payload_fx.reading.search import hits_for
from payload_fx.records import unwrap
from payload_fx.replies.forms import Form
from payload_fx.session.background import in_background, once_delivered
from payload_fx.session.change import Change, Request, current
from payload_fx.session.settings import Settings
from payload_fx.session.shell import Shell
from payload_fx.values import equal


class Agent:
    """From `Session.agent`. Keep one for each conversation, since it remembers what that one was shown.

    Each method that gives a `Result` has a twin ending in `_async`, and can fail as the store does.
    """

    def __init__(self, shell: Shell, policy: Policy, settings: Settings, shown: Version | None) -> None:
        self._shell, self._policy, self._settings, self._shown = shell, policy, settings, shown
        self._memory = Memory() if shown is None else Memory.of_view(shown)
        self._remembering = Lock()

    def __repr__(self) -> str:
        return f"Agent({self._policy.agent!r})"

    @property
    def policy(self) -> Policy:
        """The `Policy` that its reads and changes are held to."""
        return self._policy

    @property
    def form(self) -> Form:
        """The reply form that `change` expects, unless it is given another."""
        return self._settings.form

    @property
    def seen(self) -> int | None:
        """The entry whose payload it was last shown. `session.agent(policy, seen=...)` resumes from there."""
        return None if self._shown is None else self._shown.entry

    @property
    def handoff(self) -> Handoff | None:
        """The hand-off of that entry, unless something has been erased since."""
        known = self._shell.follower.known
        is_erased = known is not None and (self.seen or 0) < known.last_erasure
        return None if self._shown is None or is_erased else self._shown.handoff

    @total
    def hand_off(self, *, context: object = None) -> Handoff:
        """The current payload's `Handoff`, for a host that shows the whole `view` itself.

        It fails with `missing_scope` if the policy's scope is not there.

        >>> from payload_fx.session import Session
        >>> agent = Session.open({"a": 1, "b": 2}).unwrap().agent({"read": ["a"]}).unwrap()
        >>> fx.thaw(agent.hand_off().unwrap().view), agent.seen
        ({'a': 1}, 0)
        """
        return self._show(lambda _: Page("", [()]), context)[0].handoff

    @total
    def read(self, path: str = "", *, budget: int = DEFAULT_BUDGET, context: object = None) -> str:
        """Text for the model, from the current payload. It gives and fails as `fx.read` does.

        >>> from payload_fx.session import Session
        >>> agent = Session.open({"a": 1, "b": 2}).unwrap().agent({"read": ["a"]}).unwrap()
        >>> agent.read("a").unwrap()
        '1'
        """
        return self._show(lambda handoff: page_at(handoff, path, budget), context)[1].text

    @total
    def search(
        self, text: str, *, path: str = "", budget: int = DEFAULT_BUDGET, context: object = None
    ) -> str:
        """Text for the model: where words occur in its view. It gives and fails as `fx.search` does.

        >>> from payload_fx.session import Session
        >>> agent = Session.open({"a": "red", "b": "red"}).unwrap().agent({"read": ["a"]}).unwrap()
        >>> agent.search("red").unwrap().count("red")
        1
        """
        return self._show(lambda handoff: hits_for(handoff, text, path, budget), context)[1].text

    def change(
        self,
        reply: object,
        *,
        request_id: str | None = None,
        context: object = None,
        form: Form | None = None,
        seen: int | None = None,
        reasoning: str | None = None,
        message: str | None = None,
        inspect: Callable[[Outcome], object] | None = None,
    ) -> Result[Outcome, Problem]:
        """Judge a reply against what the agent was shown, merge it onto the payload, and record it.

        It fails as `fx.turn` does, or with `stale_read` or `partly_read`, and the refusal is recorded too.
        A repeated `request_id` gives the first result, and writes nothing. `seen` names the entry that the
        reply answers. `inspect` gets the outcome under the lock, and stops the recording by raising.

        >>> from payload_fx.session import Session
        >>> session = Session.open({"a": 1, "b": 2}).unwrap()
        >>> agent = session.agent({"read": ["*"], "write": ["a"]}, form="partial").unwrap()
        >>> agent.change({"a": 5, "b": 5}).unwrap().blocked[0].path, fx.thaw(session.payload)
        ('b', {'a': 5, 'b': 2})
        """
        return self._change(
            form, Request(reply, request_id, context, seen, reasoning, message, inspect)
        ).land()

    def tools(self, *, budget: int = DEFAULT_BUDGET) -> Tools:
        """The tools to read, search and change, for your own loop. A budget under 250 raises `ValueError`.

        >>> from payload_fx.session import Session
        >>> [spec.name for spec in Session.open({}).unwrap().agent({}).unwrap().tools().specs]
        ['read_payload', 'search_payload', 'change_payload']
        """
        return Tools(self, budget=budget)

    def run(
        self,
        model: AnyModel,
        task: str,
        *,
        rounds: int = DEFAULT_ROUNDS,
        budget: int = DEFAULT_BUDGET,
        base_url: str | None = None,
        api_key: str | None = None,
    ) -> Result[Run, Problem]:
        """Give a model the tools and a task, until it answers in words or has had `rounds` rounds.

        It fails with `bad_option`, or if the model or the store does. What has landed by then stays.

        >>> from payload_fx.session import Session
        >>> agent = Session.open({}).unwrap().agent({"read": ["*"]}).unwrap()
        >>> agent.run(lambda messages, tools: "Nothing to do.", "Tidy up.").unwrap().answer
        'Nothing to do.'
        """
        return run_agent(self, model, task, rounds=rounds, budget=budget, base_url=base_url, api_key=api_key)

    async def run_async(
        self,
        model: AnyModel,
        task: str,
        *,
        rounds: int = DEFAULT_ROUNDS,
        budget: int = DEFAULT_BUDGET,
        base_url: str | None = None,
        api_key: str | None = None,
    ) -> Result[Run, Problem]:
        """As `run`, without blocking the loop."""
        return await run_agent_async(
            self, model, task, rounds=rounds, budget=budget, base_url=base_url, api_key=api_key
        )

    hand_off_async = in_background(hand_off)
    read_async = in_background(read)
    search_async = in_background(search)

    async def change_async(
        self,
        reply: object,
        *,
        request_id: str | None = None,
        context: object = None,
        form: Form | None = None,
        seen: int | None = None,
        reasoning: str | None = None,
        message: str | None = None,
        inspect: Callable[[Outcome], object] | None = None,
    ) -> Result[Outcome, Problem]:
        """As `change`, without blocking the loop. Cancelling stops it until it has the lock, not after."""
        request = Request(reply, request_id, context, seen, reasoning, message, inspect)
        return await self._change(form, request).land_async()

    def _change(self, form: Form | None, request: Request) -> Change:
        settings = self._settings if form is None else evolve(self._settings, form=form)
        return Change(self._shell, self._policy, settings, request, self._memory, self._landed)

    @property
    def _is_strict(self) -> bool:
        return self._settings.strict

    def _now(self) -> Version:
        return current(self._shell.follower.reading(), self._policy, self._shell)

    def _change_by_tool(
        self, reply: object, request_id: str | None, context: object
    ) -> Result[Outcome, Problem]:
        settings, memory = evolve(self._settings, form="operations"), evolve(self._memory, is_partial=True)
        request = Request(reply, request_id, context, None, None, None, None)
        return Change(self._shell, self._policy, settings, request, memory, self._landed).land()

    def _show(self, page_of: Callable[[Handoff], Page], context: object) -> tuple[Version, Page]:
        shell = self._shell
        window = shell.follower.reading()
        version = current(window, self._policy, shell)
        page = page_of(version.handoff)
        if shell.records_reads:
            paths = [*map(format_path, (*page.whole, *page.opened))]
            with shell.writing() as later:
                if later.recent.last_erasure > version.entry:
                    raise Refusal("stale_read", "something was erased as the payload was read; read it again")
                since = later.since(version.entry)
                later.add(unwrap(record_read(
                    since, version.handoff, paths, handed=version.entry, context=context, **shell.stamp()
                )))  # fmt: skip
        once_delivered(partial(self._remember, version, page, window.recent.last_erasure))
        return version, page

    def _remember(self, version: Version, page: Page, last_erasure: int) -> None:
        with self._remembering:
            self._memory, self._shown = self._memory.since(last_erasure).after_reading(version, page), version

    def _landed(self, outcome: Outcome, number: int) -> None:
        with self._remembering, suppress(Refusal):  # It may have deleted its own scope.
            if self._shown is None:
                return
            landed = Version(number, lend(outcome.payload, self._policy, self._shell.limits))
            self._memory = self._memory.after_change(outcome, landed)
            # It has not seen what others wrote meanwhile, and must not overwrite that once resumed.
            if equal(self._shown.handoff.payload, outcome.before):
                self._shown = landed
