"""From missed comments to instructions, with a model or without."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Annotated

from pydantic import Field, StringConstraints

from reviewproof.engine.context import Context
from reviewproof.engine.steps import Step, run_step
from reviewproof.llm import Shape, count_tokens, fenced, open_model, render_prompt
from reviewproof.records import StepResult, digest
from reviewproof.records.journal import Journal
from reviewproof.report.breakdowns import UNLABELLED
from reviewproof.report.results import Problem
from reviewproof.report.words import printable, prose
from reviewproof.store.results import CaseResults
from reviewproof.util.text import clipped

MAX_PROMPT_TOKENS = 30_000
_QUOTED, _QUOTED_UNLABELLED = 3, 12  # comments for each category

_LOOK_FOR = {
    "functional correctness": "Trace the new logic with real values, and check each result.",
    "robustness": "Try empty, missing, very large and repeated inputs against the new code.",
    "error handling": "Check what each failure raises, hides or leaves half done.",
    "testing": "Check that the tests cover the new behaviour and would fail without it.",
    "security": "Follow untrusted input to paths, queries, commands and logs.",
    "efficiency": "Look for repeated work, and for cost that grows faster than the input.",
    "compatibility": "Check what existing callers, stored data and supported versions will see.",
    "design": "Check that the change sits in the right place and reuses what the project has.",
    "maintainability": "Point out unclear names, repetition, dead code and leftover debugging.",
    "documentation": "Check that docs, docstrings and messages match the new behaviour.",
    UNLABELLED: "Raise what this project's maintainers raise, even where nothing is broken.",
}


class Answer(Shape, sent_as="Answer"):
    instructions: list[
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=10, max_length=600)]
    ] = Field(min_length=1, max_length=10)


class _Draft(StepResult):
    text: str = ""


def category_of(row: Problem) -> str:
    return (row.comment and row.comment.category) or UNLABELLED


def _by_category(missed: Sequence[Problem]) -> dict[str, list[Problem]]:
    """Group the misses by category, largest first, in an order that favours no repository."""
    found: dict[str, list[Problem]] = {}
    for row in sorted(missed, key=lambda row: digest([row.case.id, row.id])):
        found.setdefault(category_of(row), []).append(row)
    return dict(sorted(found.items(), key=lambda item: (-len(item[1]), item[0])))


def _request(row: Problem) -> str:
    return row.comment.request if row.comment else ""


def plain_draft(missed: Sequence[Problem]) -> str:
    parts = ["Give extra attention to the following. The quotes are examples from earlier reviews."]
    for category, rows in _by_category(missed).items():
        texts = (prose(_request(row)) for row in rows)
        most = _QUOTED_UNLABELLED if category == UNLABELLED else _QUOTED
        quotes = [f'  - "{clipped(text, 200)}"' for text in dict.fromkeys(texts) if text][:most]
        parts.append("\n".join([f"- {_LOOK_FOR[category]}", *quotes]))
    return "\n\n".join(parts)


def misses_prompt(missed: Sequence[Problem], room: int) -> str:
    return "\n\n".join(_fitting(_by_category(missed), room))


def _fitting(by_category: dict[str, list[Problem]], room: int) -> Iterator[str]:
    """Choose the misses that fit the prompt, taking one from each category in turn."""
    tally = ", ".join(f"{category} {len(rows)}" for category, rows in by_category.items())
    turns = filter(None, chain.from_iterable(zip_longest(*by_category.values())))
    for text in chain([f"Misses by category: {tally}."], map(_example, turns)):
        room -= count_tokens(text) + 1
        if room < 0:
            return
        yield text


def _example(row: Problem) -> str:
    file = f", on {printable(row.comment.file)}" if row.comment and row.comment.file else ""
    return f"Missed comment ({category_of(row)}{file}):\n{fenced(clipped(_request(row), 1200))}"


def model_draft(context: Context, spec: str, missed: Sequence[Problem]) -> str:
    """Ask a model for instructions. They are stored, so a resumed measurement keeps them."""
    model, system = open_model(spec, context.services), render_prompt("advice/prompt.md")
    room = min(MAX_PROMPT_TOKENS, model.room - model.overhead(Answer, system))
    prompt = misses_prompt(missed, room)

    def ask(journal: Journal) -> _Draft:
        answer = model.ask(prompt, Answer, journal, system=system)
        text = "\n".join(f"- {printable(line)}" for line in answer.instructions)
        return _Draft(text=text)

    folder = context.bench.path
    store = CaseResults("advice", folder / "advice", folder / ".locks")
    inputs = {"model": model.settings, "prompt": digest([system, prompt])}
    draft = run_step(context, Step(store, "draft", inputs, _Draft), ask).value
    draft.raise_if_unsettled()
    return draft.text
