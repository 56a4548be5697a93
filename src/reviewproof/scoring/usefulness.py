"""The `usefulness` scorer: a judge reads each finding that no human raised, with its code."""

from typing import get_args

from pydantic import field_validator

from reviewproof.contracts import Services, Spec
from reviewproof.formats.places import in_checkout
from reviewproof.llm import Form, first_tokens
from reviewproof.records import Category, Finding
from reviewproof.records.scores import Score
from reviewproof.scoring.base import ScoreTask
from reviewproof.scoring.judges import Judge, Judges, described
from reviewproof.scoring.match import find_matches
from reviewproof.scoring.places import file_diff

_AROUND = 60  # lines on each side of a finding
_DIFF_TOKENS = 12_000  # it is sent once for each finding


class Assessment(Form, sent_as="Assessment"):
    reasoning: str = ""
    category: Category
    valid: bool

    @field_validator("category", mode="before")
    @classmethod
    def _any_spelling(cls, value: object) -> object:
        return (
            value.lower().replace("_", " ").replace("-", " ") if isinstance(value, str) else value
        )


class UsefulnessScorer:
    reads_code = True

    def __init__(self, spec: Spec, services: Services) -> None:
        self._judges = Judges(spec, services, "match", "usefulness")
        self.profile = self._judges.profile

    def score(self, task: ScoreTask) -> Score:
        if not task.findings:
            return Score.exempt("the review has no findings")
        if not task.case.change.diff and not any(_excerpt(task, f) for f in task.findings):
            return Score(reason="the case has no diff or clone in which to read the code")
        return self._judges.score(task, _score)


def _score(judge: Judge) -> Score:
    """The share of findings that match a human comment or are valid, each issue counted once."""
    findings, matches = judge.task.findings, find_matches(judge)
    labels, assessed = [], []
    for index, finding in enumerate(findings):
        labels.append(matches.label(index))
        if index not in matches.comments and index not in matches.repeats:
            assessed.append(answer := _assess(judge, finding))
            labels[index] = f"{'valid' if answer.valid else 'not valid'}: {answer.category}"
    valid = sum(answer.valid for answer in assessed)
    of_all = {"matched": len(matches.comments), "repeated": len(matches.repeats)}
    of_unmatched = {"unmatched_valid": valid} | {
        f"unmatched_{category.replace(' ', '_')}": sum(a.category == category for a in assessed)
        for category in get_args(Category)
    }
    totals = dict.fromkeys(of_all, len(findings)) | dict.fromkeys(of_unmatched, len(assessed))
    return Score(
        value=(len(matches.comments) + valid) / len(findings),
        weight=len(findings),
        parts={part: n / (totals[part] or 1) for part, n in (of_all | of_unmatched).items()},
        part_weights=dict(totals),
        labels={"": tuple(labels)},
    )


def _assess(judge: Judge, finding: Finding) -> Assessment:
    change, excerpt = judge.task.case.change, _excerpt(judge.task, finding)
    if finding.file and not excerpt:
        judge.task.journal.note("a finding's file could not be read, so only the diff was shown")
    diff = file_diff(change.diff, finding.file, finding.start_line) or change.diff or ""
    shown = first_tokens(diff, _DIFF_TOKENS)
    prompt = (
        judge.section("Title of the change", change.title, 0.02)
        + judge.section("From its diff", shown, 0.35)
        + judge.section("From the finding's file, after the change", excerpt, 0.3)
        + judge.section("The finding", described(finding), 0.15)
    )
    return judge.ask("usefulness", prompt, Assessment)


def _excerpt(task: ScoreTask, finding: Finding) -> str:
    """Numbered lines around the finding, or from the top if it gives none within the file."""
    content = task.read(finding.file) if finding.file and in_checkout(finding.file) else None
    if not content or b"\0" in content:
        return ""
    lines = [line.decode(errors="replace") for line in content.splitlines()]
    line = finding.start_line if 0 < (finding.start_line or 0) <= len(lines) else None
    first = max(1, (line or 1) - _AROUND)
    return "\n".join(
        f"{n:>5} {text}" for n, text in enumerate(lines[first - 1 :][: 2 * _AROUND + 1], first)
    )
