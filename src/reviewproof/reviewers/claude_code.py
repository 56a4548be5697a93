"""Claude Code as a reviewer, with its own /code-review or with our prompt."""

import re
from collections.abc import Sequence
from contextlib import suppress

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.claude_code import ClaudeCode, ClaudeCodeOptions
from reviewproof.external.events import Event
from reviewproof.records import Finding, Review
from reviewproof.reviewers.agent_prompt import (
    SCHEMA,
    AgentOptions,
    read_answer,
    read_reshaped,
    require_base,
)
from reviewproof.util.json_in_text import BrokenJson, json_in

_COMMAND = "/code-review base...review"

# /code-review ignores a schema. It ends with a JSON list, or at low effort a line for each finding.
_LIST = re.compile(r"^(?=\[\s*[{\]])", re.MULTILINE)
_LINE = re.compile(
    r"(?:[-*] |\d+\. )?`?(?P<file>[^`\n]{1,500}?)(?::(?P<line>\d+(?:-\d+)?))?`? \u2014 "
    r"(?P<severity>important|pre_existing|nit) \u2014 (?P<summary>.+)"
)
_NOTHING = re.compile(r"^`?(\(none\)|No important findings)", re.MULTILINE)


class _Options(AgentOptions, ClaudeCodeOptions):
    pass


class ClaudeCodeReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        options = spec.parse_options(_Options)
        self._prompt = options.choose_prompt(spec, services)
        self._tool = ClaudeCode("reviewer", spec, options, services)
        self.profile = self._tool.profile(prompt=self._prompt.version if self._prompt else _COMMAND)

    def review(self, task: Task) -> Sequence[Finding] | Review:
        if self._prompt:
            with task.session() as session:
                answer = self._tool.run(task, session, self._prompt.render(task.change), SCHEMA)
            return read_answer(answer.structured or answer.text, [session.workspace])
        require_base(task)
        with task.session() as session:
            text = self._tool.run(task, session, _COMMAND).text
        findings = tuple(_read_report(text, [session.workspace]))
        return Review(state="ok" if findings else "empty", findings=findings, text=text)


def _read_report(text: str, roots: Sequence[str]) -> list[Finding]:
    items = _items(text)
    if items is None:
        return read_answer(text, roots)
    return read_reshaped(items, _plain, roots)


def _items(text: str) -> list[Event] | None:
    if starts := list(_LIST.finditer(text)):
        with suppress(BrokenJson):
            items = next(json_in(text[starts[-1].start() :], _LIST)).value
            if all(isinstance(item, dict) for item in items):
                return list(items)
        return None
    lines = [line.groupdict() for line in map(_LINE.fullmatch, text.split("\n")) if line]
    return lines if lines or _NOTHING.search(text) else None


def _plain(item: Event) -> Event:
    parts = (item.get(key) for key in ("message", "summary", "failure_scenario"))
    return item | {"message": "\n\n".join(map(str, filter(None, parts)))}
