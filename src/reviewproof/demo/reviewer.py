"""A reviewer that reads its findings from the demo's script."""

from reviewproof.contracts import Services, Spec, Task
from reviewproof.demo.script import ReviewRemark, ScriptedPr, scripted_prs
from reviewproof.records import Edit, Finding, Profile, digest


class ScriptedReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        self._name = spec.name
        self.profile = Profile(
            kind="made-up", settings={"name": spec.name, "script": digest(scripted_prs())}
        )

    def review(self, task: Task) -> list[Finding]:
        pr = scripted_prs()[task.change.pr_number or 0]
        return [_finding(pr, remark) for remark in pr.reviews.get(self._name, ())]


def _finding(pr: ScriptedPr, remark: ReviewRemark) -> Finding:
    line = pr.line_of(remark)
    edits = []
    if remark.new is not None:
        text = f"{remark.new}\n" if remark.new else ""
        edits.append(Edit(file=pr.file, start_line=line, end_line=line, text=text))
    return Finding(
        message=remark.message, file=pr.file, start_line=line, end_line=line, edits=tuple(edits)
    )
