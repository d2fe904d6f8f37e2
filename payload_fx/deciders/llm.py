"""Any language model, through pydantic-ai."""

from typing import TYPE_CHECKING, Literal, TypeAlias

from payload_fx.effects.handlers import Decider
from payload_fx.feedback.answers import Answer
from payload_fx.feedback.questions import Decision

if TYPE_CHECKING:
    from pydantic_ai.models import Model

Output: TypeAlias = Literal["auto", "native", "tool", "prompted"]


def by_llm(
    model: "str | Model",
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    output: Output = "auto",
    retries: int = 0,
) -> Decider:
    """Make a decider, for `Handler(decide=...)`, that asks a model about a decision's changes in one request.

    `model` is a pydantic-ai name such as "openai:gpt-6.1-terra", a pydantic-ai `Model`, or with `base_url`,
    the name that an OpenAI-compatible server knows. `output` is how the answer's shape is enforced, and
    `retries` is how often a failed request is sent again within the timeout.

    Without the extra `llm` it raises `ImportError`. A missing key, an unknown provider or a wrong option
    raises `ValueError` here, since later it would only leave every change unanswered.

    >>> from pydantic_ai.models.test import TestModel
    >>> decide = by_llm(TestModel(custom_output_args={"change_1": 90}))  # It stands in for a real model.
    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> fx.run(fx.review(outcome), fx.Handler(decide=decide)).unwrap().verdicts[0].probability
    0.9
    """
    try:
        from payload_fx.deciders.llm_request import ask, check, connect
    except ImportError as error:
        advice = "by_llm needs the `llm` extra. In a clone of payload_fx, run: pip install '.[llm]'"
        raise ImportError(advice) from error
    if output not in ("auto", "native", "tool", "prompted"):
        raise ValueError("`output` is one of auto, native, tool, prompted")
    if type(retries) is not int or retries < 0:
        raise ValueError("`retries` is a whole number, at least 0")
    if base_url is not None and not str(base_url).lower().startswith(("http://", "https://")):
        raise ValueError("`base_url` starts with http:// or https://")
    if not isinstance(model, str) and (base_url is not None or api_key is not None):
        raise ValueError("`base_url` and `api_key` go with a model's name; a Model brings its own")
    check(model, base_url, api_key)
    # A local server's profile is unknown, and the small models behind one need the schema enforced.
    mode = "native" if output == "auto" and base_url is not None else output

    async def decide(decision: Decision) -> Answer:
        if not isinstance(model, str):
            return await ask(model, decision, mode, retries)
        # Connections belong to one event loop, and each `run` has its own, so they are not kept.
        async with connect(model, base_url, api_key) as connected:
            return await ask(connected, decision, mode, retries)

    return decide
