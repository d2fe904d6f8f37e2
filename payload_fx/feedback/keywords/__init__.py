"""The default decider. It is pure, so it lives here, and `payload_fx.deciders` is its public home."""

from payload_fx.feedback.keywords.judge import by_keywords

__all__ = ["by_keywords"]
