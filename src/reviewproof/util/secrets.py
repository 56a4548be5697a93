"""Keys are read here, so that everything stored or printed can be cleared of them."""

import os

from reviewproof.util.errors import SetupError

# Shorter values are placeholders such as "ollama". Blanking those would corrupt patches.
_SHORTEST_KEY = 8
_known: set[str] = set()


def remember(value: str) -> str:
    """Treat `value` as a secret for the rest of this process."""
    if len(value) >= _SHORTEST_KEY:
        _known.add(value)
    return value


def require(variable: str, needed_by: str) -> str:
    """The secret in an environment variable."""
    value = os.environ.get(variable, "").strip()
    if not value:
        raise SetupError(f"{needed_by} needs the environment variable {variable}, which is not set")
    return remember(value)


def redact(text: str) -> str:
    for value in sorted(_known, key=len, reverse=True):
        text = text.replace(value, "[redacted]")
    return text
