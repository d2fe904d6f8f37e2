"""A small payload that the command's tests share."""

ARTICLE = "Tides follow the moon, and twice a month the sun lends a hand. " * 4
PAYLOAD = {
    "draft": {"title": "Tides", "body": ARTICLE},
    "tags": ["sea"],
    "billing": {"card": "4111-SECRET", "plan": "basic"},
}
POLICY = {"agent": "writer", "read": ["*", "!billing.card"], "write": ["draft", "tags:add"]}
VIEW = {**PAYLOAD, "billing": {"plan": "basic"}}
RETITLE = {"updateElements": {"draft": {"title": "Spring tides"}}}
RETITLED = {**PAYLOAD, "draft": {"title": "Spring tides", "body": ARTICLE}}
TRESPASS = {"updateElements": {"draft": {"title": "Spring tides"}, "billing": {"plan": "gold"}}}
TRUNCATE = {
    "updateElements": {"draft": {"title": "Spring tides", "body": "Tides follow"}},
    "reasoning": "I gave the draft a better title and left the body as it was.",
}
HOSTILE = "\x1b[2J\x9b31m\u202e[bold]<img src=x onerror=\"document.title='owned'\"></script>\r\nforged"
LATE = {
    "updateElements": {"draft": {"title": "Neap"}},
    "newElements": {"tags": ["moon"]},
    "reasoning": "Tagging.",
}
