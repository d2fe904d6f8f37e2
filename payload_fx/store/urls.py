"""Telling a database's address from a file's path, and printing one without its password."""

import re

# A mistyped URL or a libpq connection string must not become the name of a file.
_ADDRESS = re.compile(
    r"""[\w+]{2}:+//|^[\s"']*(?:postgres|postgresql|sqlite)(?:\+\w+)?(?::|/+[^/:]*:[^@]*@)|\bpassword\s*=""",
    re.IGNORECASE,
)
_NAMED_PASSWORD = re.compile(r"((?:^|[?&;\s])\w*(?:password|passwd|pwd)\s*=).*", re.IGNORECASE | re.DOTALL)
_AFTER_USER = re.compile(r"^((?:[^:/]*:/+)?+[^:]*:).*@", re.DOTALL)
_NO_PORT = re.compile(r"^([^/]*//[^:/\[]*:)(?![0-9]*(?:[/?]|$)).*", re.DOTALL)


def is_url(text: str) -> bool:
    return _ADDRESS.search(text) is not None


def without_password(text: str) -> str:
    """It masks too much sooner than too little, since a URL that is mistyped cannot be parsed."""
    if not is_url(text):
        return text
    named = _NAMED_PASSWORD.sub(r"\1***", text)
    return _AFTER_USER.sub(r"\1***@", named) if "@" in named else _NO_PORT.sub(r"\1***", named)


def has_unescaped_at(text: str) -> bool:
    """Part of such a password would be taken for the host, and turn up in the driver's messages."""
    found = _AFTER_USER.match(text)
    return found is not None and text.count("@", found.end(1)) > 1
