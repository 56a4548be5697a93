"""What reviewers that are outside agents are asked, and how their answers are read."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.events import Event
from reviewproof.external.hosted_model import ModelToolOptions
from reviewproof.formats import read_findings
from reviewproof.formats.shapes import as_written
from reviewproof.llm import fenced, first_tokens, render_prompt
from reviewproof.records import Change, Finding, Record, digest
from reviewproof.util.errors import InputError, StepError
from reviewproof.util.files import read_text

MAX_INSTRUCTION_BYTES = 2**20
_PROSE_TOKENS = 2_000
_DIFF_TOKENS = 30_000
_IN_CHECKOUT = "The current folder is a checkout of it."
_HAS_BASE = " `git diff base HEAD` shows the whole change."

_FIELDS = {
    "file": {"type": ["string", "null"]},
    "start_line": {"type": ["integer", "null"]},
    "end_line": {"type": ["integer", "null"]},
    "message": {"type": "string"},
}


def _closed(fields: dict[str, object]) -> dict[str, object]:
    """Require every key of a schema and allow no others, as OpenAI's strict mode asks."""
    keys = {"required": [*fields], "additionalProperties": False}
    return {"type": "object", "properties": fields, **keys}


SCHEMA = _closed({"findings": {"type": "array", "items": _closed({**_FIELDS})}})


class Instructions(Record):
    instructions: str = ""
    instructions_file: str | None = None

    def read_instructions(self, services: Services) -> str:
        parts = [self.instructions]
        if self.instructions_file:
            path = services.folder / Path(self.instructions_file).expanduser()
            parts.append(read_text(path, MAX_INSTRUCTION_BYTES))
            if not parts[-1].strip():
                raise InputError(f"{path}: the instructions are empty")
        return "\n\n".join(part.strip() for part in parts if part.strip())


class AgentOptions(ModelToolOptions, Instructions):
    mode: Literal["review", "prompt"] | None = None

    def choose_prompt(self, spec: Spec, services: Services) -> "ReviewPrompt | None":
        """Return the prompt to use, or None for the tool's own review command."""
        instructions = self.read_instructions(services)
        if instructions and self.mode == "review":
            raise InputError(
                f"{spec.name}: the tool's own review command takes no instructions; "
                'use mode = "prompt"'
            )
        return ReviewPrompt(instructions) if instructions or self.mode == "prompt" else None


class ReviewPrompt:
    def __init__(self, instructions: str, diff_tokens: int = _DIFF_TOKENS) -> None:
        self._instructions = instructions
        self._diff_tokens = diff_tokens
        sample = Change(repo="a/b", pr_number=1, head="0" * 7, base="1" * 7, title="t", diff="d")
        self.version = digest([self.render(sample), SCHEMA, _PROSE_TOKENS, diff_tokens])

    def render(self, change: Change, whereabouts: str | None = None) -> str:
        """`whereabouts` says where the code is, if not in the current folder."""
        if change.base is None and not change.diff:
            raise StepError("no-base", "environment", "the case has neither a base nor a diff")
        sections = [
            _section("Title", change.title, _PROSE_TOKENS // 10),
            _section("Description", change.description, _PROSE_TOKENS),
            _section("Linked issue", change.issue, _PROSE_TOKENS),
            _section("Diff", change.diff or "", self._diff_tokens),
        ]
        own = f"\nThe team adds these instructions:\n\n{self._instructions}\n"
        return render_prompt(
            "reviewers/agent_prompt.md",
            whereabouts=whereabouts or _IN_CHECKOUT + (_HAS_BASE if change.base else ""),
            instructions=own if self._instructions else "",
            change="\n\n".join(filter(None, sections)),
        )


def _section(title: str, text: str, tokens: int) -> str:
    shown = first_tokens(text, tokens)
    cut = "" if shown == text else ", cut short"
    return f"## {title}{cut}\n\n{fenced(shown)}" if text.strip() else ""


def read_answer(answer: object, roots: Sequence[str] = ()) -> list[Finding]:
    """Read findings from an agent's last message, or from its structured output."""
    text = answer if isinstance(answer, str) else json.dumps(answer)
    try:
        return read_findings(text, source="the answer", roots=roots)
    except InputError as error:
        raise StepError("unparsed", "reviewer", str(error)) from error


def read_reshaped(
    items: Sequence[Event], plain: Callable[[Event], Event], roots: Sequence[str]
) -> list[Finding]:
    """From a tool's own shape, which `plain` turns into ours. Each keeps its original."""
    findings = read_answer({"findings": list(map(plain, items))}, roots)
    pairs = zip(findings, items, strict=True)
    return [finding.model_copy(update={"original": as_written(item)}) for finding, item in pairs]


def require_base(task: Task) -> None:
    """Refuse a task with no base, which a tool's own review command needs for its diff."""
    if task.change.base is None:
        message = "the case's base is unknown, and this tool reviews a branch against its base"
        raise StepError("no-base", "environment", message)
