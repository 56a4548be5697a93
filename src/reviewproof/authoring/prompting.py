"""Questions to a model: a prompt rendered from `prompts/`, and the shape of its answer."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from reviewproof.llm import render_prompt

A = TypeVar("A", bound=BaseModel)


@dataclass(frozen=True)
class Question(Generic[A]):
    """`identity` stands for the prompt in the stored answer's key, if the prompt varies by run."""

    name: str
    prompt: str
    answer: type[A]
    identity: str | None = None


def render(name: str, **values: object) -> str:
    return render_prompt(f"authoring/prompts/{name}.md", **values).strip() + "\n"
