"""What the guard and the gate need to know of the run around them.

LangGraph has no public way to ask these questions, so every use of its private configuration is here.
"""

from collections.abc import Callable, Mapping
from functools import partial, wraps
from inspect import iscoroutinefunction

from attrs import frozen
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.config import get_config
from langgraph.constants import START

from payload_fx.integrations._judge import Plain

# Through these a ToolNode gives its tools the state of the graph that it runs in.
_STATE_READERS = ("__pregel_read", "__pregel_read_state")
_START_TASK = "__pregel_call"


@frozen
class Input:
    """Names the latest input of a thread. A resume keeps it, and a new input changes it."""

    thread: str
    version: str


@frozen
class Run:
    """Outside a graph, as when a node is called directly, each field has its default."""

    channels: Mapping[str, object] | None = None
    saver: BaseCheckpointSaver[str] | None = None
    input: Input | None = None
    task: str | None = None
    namespace: str = ""
    is_nested: bool = False
    is_resuming: bool = False


def run_of(config: RunnableConfig) -> Run:
    loop = root = _loop_of(config)
    if loop is None:
        return Run()
    while (outer := _loop_of(root.config)) is not None:
        root = outer
    settings = config["configurable"]
    saver = settings.get("__pregel_checkpointer")
    version = root.checkpoint["channel_versions"].get(START)
    return Run(
        channels=loop.channels,
        saver=saver if isinstance(saver, BaseCheckpointSaver) else None,
        input=Input(str(settings.get("thread_id")), str(version)) if root.checkpointer else None,
        task=settings.get("__pregel_task_id"),
        namespace=settings.get("checkpoint_ns", ""),
        is_nested=loop is not root,
        is_resuming=bool(settings.get("__pregel_resuming")),
    )


def _loop_of(config: RunnableConfig) -> Plain:
    start_task = config.get("configurable", {}).get(_START_TASK)
    while isinstance(start_task, _BlindTasks):
        start_task = start_task.start
    return None if start_task is None else start_task.keywords["schedule_task"].__self__


def blinded(config: RunnableConfig) -> RunnableConfig:
    """A configuration through which the graph's state cannot be read."""
    settings = {**config.get("configurable", {}), **dict.fromkeys(_STATE_READERS)}
    if (start_task := settings.get(_START_TASK)) is not None:
        settings[_START_TASK] = _BlindTasks(start_task)
    return {**config, "configurable": settings}


@frozen
class _BlindTasks:
    """LangGraph gives each `@task` a new reader of the state, which is taken away as the task starts."""

    start: Callable[..., object]

    def __call__(self, function: Callable[..., Plain], *args: object, **options: object) -> object:
        @wraps(function)
        def call(*args: object, **kwargs: Plain) -> object:
            return _blind(function, kwargs)(*args)

        @wraps(function)
        async def call_async(*args: object, **kwargs: Plain) -> object:
            return await _blind(function, kwargs)(*args)

        is_async = iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__)
        return self.start(call_async if is_async else call, *args, **options)


def _blind(function: Callable[..., Plain], kwargs: dict[str, Plain]) -> Callable[..., Plain]:
    # A task runs in a context of its own, so nothing has to be put back.
    var_child_runnable_config.set(blinded(get_config()))
    if isinstance(given := kwargs.get("config"), dict) and "configurable" in given:
        kwargs["config"] = {**given, **blinded({"configurable": given["configurable"]})}
    return partial(function, **kwargs)
