"""`cmd:TEXT` as a reviewer."""

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.shell import OUT, ShellTool
from reviewproof.formats import ToolFailed, read_findings
from reviewproof.records import Finding
from reviewproof.sandbox import Session
from reviewproof.util.errors import InputError, StepError
from reviewproof.util.text import decode


class CommandReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        self._tool = ShellTool("reviewer", spec, services)
        self.profile = self._tool.profile

    def review(self, task: Task) -> list[Finding]:
        with task.session() as session:
            run = self._tool.run(task, session)
            run.check_caps()
            written = _written(session)
        task.journal.log("RB_OUT", written)
        source, text = ("RB_OUT", written) if written else ("standard output", run.finished.stdout)
        if not text.strip():
            run.check_exit()
            raise StepError("unparsed", "reviewer", "it wrote nothing to RB_OUT or standard output")
        try:
            findings = read_findings(text, source=source, roots=[session.workspace])
        except InputError as error:
            run.check_exit()
            kind = "crash" if isinstance(error, ToolFailed) else "unparsed"
            raise StepError(kind, "reviewer", str(error)) from error
        if not findings:  # linters exit 1 when they find something
            run.check_exit()
        return findings


def _written(session: Session) -> str:
    try:
        return decode(session.read(OUT) or b"", "replace").strip()
    except StepError as error:
        raise StepError("too-much-output", "reviewer", error.message) from error
