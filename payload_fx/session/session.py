"""The host's side of a session: opening it, its own edits, approvals, reverts and erasure."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from typing import Self, Unpack

from returns.result import Failure, Result

from payload_fx.access.policy import PolicyLike, guard_of
from payload_fx.edits.rebase import OnConflict
from payload_fx.effects.handlers import Handler
from payload_fx.exchange.commit import Check
from payload_fx.ledger.append import require_format_2
from payload_fx.ledger.entry import Entry, Head
from payload_fx.ledger.erase import Erasure, erase
from payload_fx.ledger.events import record_approval, record_edit
from payload_fx.ledger.format1 import Key, secret_of
from payload_fx.ledger.ledger import start_ledger
from payload_fx.ledger.requests import require_same
from payload_fx.ledger.revert import revert
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt, expect, quote, total
from payload_fx.records import unwrap
from payload_fx.session.agent import Agent
from payload_fx.session.background import in_background
from payload_fx.session.change import version_at
from payload_fx.session.editing import edited
from payload_fx.session.settings import AgentOptions, Settings
from payload_fx.session.shell import Shell, require_function
from payload_fx.session.waiting import Holders, Waiting, holder_of, split_id
from payload_fx.store.file import FileStore
from payload_fx.store.follower import Follower
from payload_fx.store.journal import log
from payload_fx.store.landing import entry_requested
from payload_fx.store.opening import Where, open_store
from payload_fx.store.protocol import DEFAULT_ID, Store, checked_id
from payload_fx.store.recent import Recent
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Json, Limits, Plain, freeze

_DEFAULT_HANDLER = Handler()


class Session:
    """One ledger in a store, and the payload that it leads to. Make one with `Session.open`.

    Threads may share it, and any number of sessions may share its ledger. Each method that gives a `Result`
    has a twin ending in `_async`, and can fail with `io_error`, `ledger_busy` or `ledger_changed`.
    """

    def __init__(self, shell: Shell, id: str, *, owns_store: bool) -> None:
        self._shell, self._id, self._owns_store = shell, id, owns_store
        self._holders = Holders()

    @staticmethod
    @total
    def open(
        payload: object = ABSENT,
        store: Where = None,
        id: str = DEFAULT_ID,
        *,
        key: Key = None,
        handler: Handler = _DEFAULT_HANDLER,
        check: Check | None = None,
        record_reads: bool = False,
        limits: Limits = DEFAULT_LIMITS,
        timeout: float = 60,
    ) -> "Session":
        """Resume the ledger with this id, or start it from `payload` if there is none.

        `store` is a file's path, a database URL, a `Store`, or `None` for memory. It fails with
        `missing_ledger` if there is neither a ledger nor a payload, with `old_format`, `wrong_key` or
        `wrong_ledger`, and as `fx.verify` does for the entries that it reads.

        >>> fx.thaw(Session.open({"status": "new"}).unwrap().payload)
        {'status': 'new'}
        """
        require_function("check", check)
        if store is None and isinstance(payload, str | PathLike | Store):
            raise Refusal("bad_option", "the first argument is the payload; give a file or a URL as `store=`")
        opened, secret = unwrap(open_store(store, timeout=timeout)), secret_of(key)
        shell = Shell(
            Follower(opened, checked_id(id), secret),
            expect(Handler, "handler", handler),
            secret,
            check,
            expect(Limits, "limits", limits),
            expect(bool, "record_reads", record_reads),
        )
        try:
            return Session(shell, _resumed_or_started(shell, payload, id), owns_store=opened is not store)
        except Refusal:
            if opened is not store:
                opened.close()
            raise

    def __repr__(self) -> str:
        return f"Session({self.store!r}, id={self._id!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the connections to a database that was named by its URL. All is stored already."""
        if self._owns_store:
            self.store.close()

    @property
    def id(self) -> str:
        """The name of its ledger in the store."""
        return self._id

    @property
    def store(self) -> Store:
        """The `Store` that keeps its ledger."""
        return self._shell.follower.store

    @property
    def payload(self) -> Json:
        """The current payload. If the store fails, it is the last one known, and a warning is logged."""
        return self._recent().payload

    @property
    def head(self) -> Head:
        """The length and last hash of the ledger, as far as this session has read it. See `refresh`."""
        return self._recent().last.head

    @property
    def pending(self) -> tuple[Waiting, ...]:
        """The held edits that nobody has approved or denied, oldest first."""
        return self._holders.waiting(self._shell.follower.window_on(self._recent()))

    @total
    def refresh(self) -> Head:
        """Catch up with the store, and give the head. Unlike the properties, it reports the store's failure.

        >>> Session.open({}).unwrap().refresh().unwrap().length
        1
        """
        return self._caught_up().last.head

    @total
    def ledger(self) -> Ledger:
        """The whole ledger in memory, for `fx.blame` and the like. It fails as `fx.verify` does.

        >>> Session.open({}).unwrap().ledger().unwrap().entries[0].kind
        'start'
        """
        return self._shell.follower.reading().whole()

    def agent(
        self, policy: PolicyLike, *, seen: int | None = None, **options: Unpack[AgentOptions]
    ) -> Result[Agent, Problem]:
        """An `Agent` under this policy. The options are `fx.turn`'s, and `check` adds to the session's.

        With `seen`, it counts as having been shown the view of that entry. It fails with `bad_policy`,
        `bad_pattern`, `bad_option` or `missing_entry`.

        >>> Session.open({}).unwrap().agent({"agent": "clerk", "read": ["*"]}).unwrap()
        Agent('clerk')
        """
        return attempt(self._agent, policy, seen, Settings(**options))

    @total
    def edit(
        self,
        change: Callable[[Plain], object],
        *,
        by: str,
        reason: str | None = None,
        request_id: str | None = None,
        context: object = None,
    ) -> Entry:
        """Make the host's own edit, which no policy is asked about, and give its entry.

        Under the lock, `change` gets a plain copy of the payload. It either changes that, or returns the new
        payload. It fails with `bad_option` if it does both or returns something else, and as `freeze` does.

        >>> session = Session.open({"a": 1}).unwrap()
        >>> session.edit(lambda payload: payload.update(b=2), by="ops").unwrap().edits
        (Edit(add b),)
        """
        with self._shell.writing() as window:
            if earlier := window.requested(request_id):
                first = entry_requested(earlier, request_id)
                require_same(first, ("host",), by=freeze(by))
                return first
            new = edited(window.recent.payload, change, self._shell.limits)
            recorded = record_edit(
                window.end(), new, by=by, reasoning=reason, request_id=request_id, context=context,
                **self._shell.stamp(),
            )  # fmt: skip
            window.add(unwrap(recorded)[0])
            return window.recent.last

    @total
    def approve(
        self,
        id: str,
        *,
        by: str,
        reason: str | None = None,
        request_id: str | None = None,
        context: object = None,
    ) -> Outcome:
        """Land held edits. It fails with `no_such_pending`, `check_failed`, and as `fx.approve` does.

        `id` is from `session.pending`, or from `outcome.pending` if nothing else waits under it.

        >>> session = Session.open({"pay": 0}).unwrap()
        >>> policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "pay", "max": 50, "else": "ask"}]}
        >>> held = session.agent(policy).unwrap().change({"pay": 90}, form="partial").unwrap()
        >>> fx.thaw(session.approve(session.pending[0].id, by="the treasurer").unwrap().payload)
        {'pay': 90}
        """
        return self._decide(id, True, by, reason, request_id, context)[1]

    @total
    def deny(
        self,
        id: str,
        *,
        by: str,
        reason: str | None = None,
        request_id: str | None = None,
        context: object = None,
    ) -> Entry:
        """Deny held edits for good, and give the entry. It fails with `no_such_pending` or `bad_approver`.

        >>> session = Session.open({"pay": 0}).unwrap()
        >>> policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "pay", "max": 50, "else": "ask"}]}
        >>> held = session.agent(policy).unwrap().change({"pay": 90}, form="partial").unwrap()
        >>> session.deny(held.pending[0].id, by="the treasurer").unwrap().kind, session.pending
        ('approval', ())
        """
        return self._decide(id, False, by, reason, request_id, context)[0]

    @total
    def revert(
        self,
        number: int,
        *,
        by: str | None,
        reason: str | None = None,
        policy: PolicyLike | None = None,
        on_conflict: OnConflict = "keep",
        merge_text: bool = True,
        request_id: str | None = None,
        context: object = None,
    ) -> Outcome:
        """Undo an entry and keep the later ones. It fails as `fx.revert` does.

        >>> session = Session.open({"a": 1}).unwrap()
        >>> entry = session.edit(lambda payload: {"a": 2}, by="ops").unwrap()
        >>> fx.thaw(session.revert(entry.number, by="ops").unwrap().payload)
        {'a': 1}
        """
        self._shell.follower.prepare(expect(int, "number", number))
        with self._shell.writing() as window:
            ledger, outcome = unwrap(revert(
                window.requested(request_id) or window.since(number), number, agent=by, reasoning=reason,
                policy=policy, on_conflict=on_conflict, merge_text=merge_text, request_id=request_id,
                context=context, **self._shell.stamp(),
            ))  # fmt: skip
            window.add(ledger)
            return outcome

    @total
    def erase(
        self,
        *,
        path: str | None = None,
        text: str | None = None,
        by: str,
        reason: str,
        context: object = None,
        dry_run: bool = False,
    ) -> Erasure:
        """As `fx.erase`, and destroy the store's copies too. Other sessions notice when they catch up.

        It reads the whole ledger under the lock. Even when it fails with `nothing_to_erase` it clears the
        store's copies, so that an erasure which was cut short is finished by repeating it.

        >>> session = Session.open({"name": "Ada", "ssn": "078-05-1120"}).unwrap()
        >>> session.erase(path="ssn", by="privacy desk", reason="Request 41").unwrap().removed
        ('ssn',)
        """
        erasing = partial(erase, path=path, text=text, by=by, reason=reason, context=context, dry_run=dry_run)
        if dry_run:
            return unwrap(erasing(unwrap(self.ledger()), **self._shell.stamp()))
        with self._shell.writing() as window:
            result = erasing(before := window.whole(), **self._shell.stamp())
            if not isinstance(result, Failure):
                window.rewrite(before, result.unwrap().ledger)
            elif result.failure().code == "nothing_to_erase":
                window.rewrite(before, before)
        return unwrap(result)

    open_async = staticmethod(in_background(open))
    refresh_async = in_background(refresh)
    ledger_async = in_background(ledger)
    agent_async = in_background(agent)
    edit_async = in_background(edit)
    approve_async = in_background(approve)
    deny_async = in_background(deny)
    revert_async = in_background(revert)
    erase_async = in_background(erase)

    def _agent(self, policy: PolicyLike, seen: int | None, settings: Settings) -> Agent:
        shell, checked = self._shell, guard_of(policy, self._shell.limits).policy
        settings = settings.checked(shell.check)
        if seen is None:
            return Agent(shell, checked, settings, None)
        window = shell.follower.reading()
        shown = version_at(window, seen, checked, shell)
        shell.follower.remember(window.recent)
        return Agent(shell, checked, settings, shown)

    def _decide(
        self, id: str, granted: bool, by: str, reason: str | None, request_id: str | None, context: object
    ) -> tuple[Entry, Outcome]:
        (held_in, id), follower = split_id(id), self._shell.follower
        attempt(holder_of, self._caught_up(), id, held_in).map(follower.prepare)
        with self._shell.writing() as window:
            if (earlier := window.requested(request_id)) is None:
                held_in = holder_of(window.recent, id, held_in)
            ledger, outcome = unwrap(record_approval(
                earlier or window.since(held_in), id, by=by, granted=granted, held_in=held_in,
                reasoning=reason, check=self._shell.check, request_id=request_id, context=context,
                **self._shell.stamp(),
            ))  # fmt: skip
            window.add(ledger)
            return entry_requested(earlier, request_id) if earlier else window.recent.last, outcome

    def _caught_up(self) -> Recent:
        return self._shell.follower.reading().recent

    def _recent(self) -> Recent:
        if isinstance(found := attempt(self._caught_up), Failure):
            log.warning("the session shows the last state that it knew: %s", found.failure())
        known = self._shell.follower.known
        assert known is not None, "opening read the ledger"
        return known


def _resumed_or_started(shell: Shell, payload: object, id: str) -> str:
    """Gives the ledger's id."""

    def start() -> Ledger:
        return unwrap(start_ledger(freeze(payload, shell.limits), format=2, id=id, **shell.stamp()))

    try:
        last = shell.follower.reading().recent.last
    except Refusal as refusal:
        if payload is ABSENT or refusal.problem.code not in ("missing_ledger", "empty_ledger"):
            raise
        with shell.writing(start) as window:
            window.start()
        last = window.recent.last
    require_format_2(last, "a session")
    # A file holds one ledger, so its name is enough.
    if last.ledger_id != id and not (id == DEFAULT_ID and isinstance(shell.follower.store, FileStore)):
        raise Refusal("wrong_ledger", f"the ledger's id is {quote(str(last.ledger_id))}, not {quote(id)}")
    return str(last.ledger_id)
