"""Questions to a model: a prompt rendered from `prompts/`, and the shape of its answer."""

from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel

from reviewproof.llm import fenced
from reviewproof.util.text import start_and_end

A = TypeVar("A", bound=BaseModel)


@dataclass(frozen=True)
class Question(Generic[A]):
    """`identity` stands for the prompt in the stored answer's key, if the prompt varies by run."""

    name: str
    prompt: str
    answer: type[A]
    identity: str | None = None


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.md").render(**values).strip() + "\n"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["quoted"] = quoted
    return templates


def quoted(text: str, limit: int = 100_000) -> str:
    """`text` in a fence that nothing in it can close, with its middle cut if it is too long."""
    text = text.replace("\r\n", "\n").strip("\n")
    return fenced(start_and_end(text, limit, "{} characters left out"))
