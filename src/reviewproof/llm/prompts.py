"""Prompts are Jinja templates beside the code that sends them."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from reviewproof.llm.text import fenced
from reviewproof.util.text import start_and_end


def render_prompt(path: str, /, **values: object) -> str:
    """Fill in the template at `path` in the package, such as `fixers/prompt.md`.

    The text ends in a newline. It is hashed into paid keys, so a changed word costs users money.
    """
    return _templates().get_template(path).render(**values) + "\n"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("reviewproof", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["quoted"] = _quoted
    return templates


def _quoted(text: str, limit: int = 100_000) -> str:
    """`text` in a fence that nothing in it can close, with its middle cut if it is too long."""
    text = text.replace("\r\n", "\n").strip("\n")
    return fenced(start_and_end(text, limit, "{} characters left out"))
