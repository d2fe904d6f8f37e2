"""Deciders to give to `Handler(decide=...)`."""

from payload_fx.deciders.llm import by_llm
from payload_fx.deciders.person import by_person
from payload_fx.feedback.keywords import by_keywords

__all__ = ["by_keywords", "by_llm", "by_person"]
