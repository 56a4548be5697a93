"""`cmd:TEXT` as a fixer."""

from collections.abc import Sequence

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.launcher import stopped_at_time_limit
from reviewproof.external.shell import ShellTool
from reviewproof.formats import findings_json
from reviewproof.records import Finding


class CommandFixer:
    def __init__(self, spec: Spec, services: Services) -> None:
        self._tool = ShellTool("fixer", spec, services)
        self.profile = self._tool.profile

    def fix(self, task: Task, findings: Sequence[Finding]) -> str:
        with task.session() as session:
            path = session.write("review.json", findings_json(findings))
            run = self._tool.run(task, session, {"RP_FINDINGS": path})
            if not stopped_at_time_limit(task, session, run):
                run.check_caps()
                run.check_exit()
            return task.capture(session)
