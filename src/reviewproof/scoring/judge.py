"""The `judge` scorer: SWE-CARE's four fields, each graded on five weighted dimensions."""

from statistics import fmean
from typing import Annotated

from pydantic import Field

from reviewproof.contracts import Services, Spec
from reviewproof.llm import Form, Shape
from reviewproof.records.scores import Score
from reviewproof.scoring.base import ScoreTask
from reviewproof.scoring.judges import Judge, Judges, described

_FIELDS = ("function", "quality", "style", "documentation")
_PERCENT = {"correctness": 30, "relevance": 25, "clarity": 20, "consistency": 15, "language": 10}
_Grade = Annotated[float, Field(ge=0, le=1)]


class Grades(Shape, sent_as="Grades"):
    correctness: _Grade
    relevance: _Grade
    clarity: _Grade
    consistency: _Grade
    language: _Grade

    @property
    def weighted(self) -> float:
        return float(sum(grade * _PERCENT[name] for name, grade in self) / 100)


class Grading(Form, sent_as="Grading"):
    reasoning: str = ""
    function: Grades
    quality: Grades
    style: Grades
    documentation: Grades


class JudgeScorer:
    reads_code = True  # for the diff of a case that was imported without one

    def __init__(self, spec: Spec, services: Services) -> None:
        self._judges = Judges(spec, services, "judge")
        self.profile = self._judges.profile

    def score(self, task: ScoreTask) -> Score:
        if not task.case.change.diff:
            return Score(reason="the case has no diff to judge the review against")
        return self._judges.score(task, _grade)


def _grade(judge: Judge) -> Score:
    task, change = judge.task, judge.task.case.change
    review = task.text or "\n\n".join(sorted(map(described, task.findings)))
    if not review.strip():
        return Score(value=0, parts=dict.fromkeys(_FIELDS, 0))
    prompt = (
        judge.section("Title", change.title, 0.02)
        + judge.section("Issue", change.issue, 0.08)
        + judge.section("Commit message", change.commit_message, 0.03)
        + judge.section("Patch", change.diff or "", 0.5)
        + judge.section("Review", review, 0.2)
    )
    grading = judge.ask("judge", prompt, Grading)
    parts = {field: getattr(grading, field).weighted for field in _FIELDS}
    return Score(value=fmean(parts.values()), parts=parts)
