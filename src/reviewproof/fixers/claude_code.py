"""Claude Code as a fixer."""

from collections.abc import Sequence

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.claude_code import ClaudeCode, ClaudeCodeOptions
from reviewproof.fixers.prompt import fix_prompt, fix_prompt_version
from reviewproof.records import Finding


class ClaudeCodeFixer:
    def __init__(self, spec: Spec, services: Services) -> None:
        self._tool = ClaudeCode("fixer", spec, spec.parse_options(ClaudeCodeOptions), services)
        self.profile = self._tool.profile(prompt=fix_prompt_version())

    def fix(self, task: Task, findings: Sequence[Finding]) -> str:
        with task.session() as session:
            self._tool.run(task, session, fix_prompt(task.change, findings))
            return task.capture(session)
