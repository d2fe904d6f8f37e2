"""A pytest plugin that runs the tests once to see what each reaches, and then forks for each mutant."""

import functools
import gc
import inspect
import mmap
import os
import resource
import signal
import sys
import time
from collections import Counter, defaultdict
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol

from payload_fx.cache import Cache

_CACHING_LAYERS = ("paths", "edits", "access", "ledger", "replies", "exchange")
_KILLED = 17
_MOST_MEMORY = 2 << 30


class Trials:
    """`killers` names the tests for each file. `plan` gets this object once the unchanged code passes."""

    def __init__(self, killers, plan):
        self._killers, self._plan = killers, plan
        self._reaching = defaultdict(set)
        self._seconds = []
        self._kills = defaultdict(Counter)
        self._is_trial = False

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            pytest.exit("the tests could not be collected", returncode=2)
        self._tests = [test for test in session.items if not test.get_closest_marker("xfail")]
        # Other layers' caches are slow to fill, and hold nothing that a mutant makes.
        caches = _alive(type(functools.cache(len)))
        self._caches = [cache for cache in caches if cache.__module__.split(".")[1] in _CACHING_LAYERS]
        self._caches += _alive(Cache)
        for number in range(len(self._tests)):
            self._survey(number)
        self._functions = defaultdict(list)
        for function in _alive(FunctionType):
            self._functions[function.__code__.co_filename, function.__code__.co_qualname].append(function)
        gc.freeze()
        self._plan(self)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if self._is_trial and call.excinfo:
            os._exit(_KILLED)

    def fate(self, file, mutant, source):
        """`killed`, `timeout`, `survived` or `unreached`, after a run of `source` in a child process."""
        code = _code_of(compile(source, file, "exec"), mutant.function)
        [function] = self._functions[file, mutant.function]
        kills = self._kills[file, mutant.function]
        reaching = set().union(*(self._reaching[file, line] for line in mutant.statement))
        if not reaching:
            return "unreached"
        order = sorted(reaching, key=lambda number: (-kills[number], self._seconds[number]))
        with mmap.mmap(-1, 4) as running:
            if (child := os.fork()) == 0:
                self._trial(function, code, order, running)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            kills[int.from_bytes(running[:])] += status != 0
        return {0: "survived", _KILLED: "killed", -signal.SIGPROF: "timeout"}[status]

    def _trial(self, function, code, order, running):
        try:
            self._is_trial = True
            resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
            function.__code__ = code
            for number in order:
                running[:] = number.to_bytes(4)
                # Processor time, so that a busy machine kills nothing.
                signal.setitimer(signal.ITIMER_PROF, 1 + 5 * self._seconds[number])
                self._try(number)
            os._exit(0)
        finally:
            os._exit(1)

    def _try(self, number):
        test = self._tests[number]
        arguments = test.callspec.params if hasattr(test, "callspec") else {}
        if arguments.keys() != set(test.fixturenames):
            self._run(number)
            return
        # Most tests take less time than pytest's protocol around them.
        self._forget()
        try:
            test.obj(**arguments)
        except (Exception, pytest.fail.Exception):
            os._exit(_KILLED)

    def _forget(self):
        """What was cached before a mutant came in would hide it."""
        for cache in self._caches:
            cache.cache_clear()

    def _run(self, number):
        self._forget()
        return runtestprotocol(self._tests[number], log=False)

    def _survey(self, number):
        files = {
            file for file, named in self._killers.items() if self._tests[number].nodeid.startswith(named)
        }

        def trace(frame, event, _):
            if frame.f_code.co_filename not in files:
                return None
            self._reaching[frame.f_code.co_filename, frame.f_lineno].add(number)
            return trace

        started = time.process_time()
        sys.settrace(trace)
        reports = self._run(number)
        sys.settrace(None)
        self._seconds.append(time.process_time() - started)
        if any(report.skipped for report in reports):
            for reaching in self._reaching.values():
                reaching.discard(number)
        for report in reports:
            if report.failed:
                pytest.exit(f"{report.nodeid} fails without a mutant:\n{report.longreprtext}", returncode=2)


def _alive(kind):
    return [
        thing
        for thing in gc.get_objects()
        if type(thing) is kind and (inspect.unwrap(thing).__module__ or "").startswith("payload_fx")
    ]


def _code_of(code, name):
    for part in name.split("."):
        code = [inner for inner in code.co_consts if isinstance(inner, CodeType) and inner.co_name == part][
            -1
        ]
    return code
