"""Codex as a reviewer, with its own `review` or with our prompt."""

import json
import re
from collections.abc import Sequence

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.codex import Codex
from reviewproof.external.events import Event
from reviewproof.external.failures import one_line
from reviewproof.formats.shapes import as_written
from reviewproof.records import Finding, Review
from reviewproof.reviewers.agent_prompt import (
    SCHEMA,
    AgentOptions,
    read_answer,
    read_reshaped,
    require_base,
)
from reviewproof.util.errors import StepError

_COMMAND = "review --base base"


class CodexReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        options = spec.parse_options(AgentOptions)
        self._prompt = options.choose_prompt(spec, services)
        self._tool = Codex("reviewer", spec, options, services)
        self.profile = self._tool.profile(prompt=self._prompt.version if self._prompt else _COMMAND)

    def review(self, task: Task) -> Sequence[Finding] | Review:
        with task.session() as session:
            roots = [session.workspace]
            if self._prompt:
                schema = session.write("schema.json", json.dumps(SCHEMA))
                arguments, prompt = (
                    ["--output-schema", schema, "-"],
                    self._prompt.render(task.change),
                )
                return read_answer(self._tool.run(task, session, arguments, prompt).text, roots)
            require_base(task)
            answer = self._tool.run(task, session, _COMMAND.split())
        if answer.review_output is None:
            raise StepError("no-log", "harness", "this version's session log has no review_output")
        task.journal.log("review_output", as_written(answer.review_output))
        findings = tuple(read_reshaped(answer.review_output["findings"], _plain, roots))
        # Codex turns an answer that it can't read into a review with no findings and no verdict.
        if not findings and not answer.review_output.get("overall_correctness"):
            raise StepError("unparsed", "reviewer", f"not a review: {one_line(answer.text)}")
        return Review(state="ok" if findings else "empty", findings=findings, text=answer.text)


def _plain(item: Event) -> Event:
    place, priority = item["code_location"], item.get("priority")
    title = re.sub(r"^\[P\d\]\s*", "", item["title"])  # the tag would tell a fixer who wrote it
    return {
        "message": f"{title}\n\n{item['body']}",
        "file": place["absolute_file_path"],
        "start_line": place["line_range"]["start"],
        "end_line": place["line_range"]["end"],
        "severity": None if priority is None else f"P{priority}",
    }
