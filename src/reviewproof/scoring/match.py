"""The `match` scorer: a judge says which findings raise the same issue as each human comment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated

from pydantic import Field

from reviewproof.contracts import Services, Spec
from reviewproof.formats.places import place
from reviewproof.llm import Form, count_tokens
from reviewproof.records import Comment
from reviewproof.records.scores import Score
from reviewproof.scoring.base import NO_COMMENTS, ScoreTask
from reviewproof.scoring.judges import Judge, Judges, described
from reviewproof.stats.assignment import best_pairs

_BATCH = 20  # findings in one question
_EXCERPT_LINES = 12


class SameIssue(Form, sent_as="SameIssue"):
    reasoning: str = ""
    same_issue: list[int]


@dataclass(frozen=True)
class Matches:
    """By a finding's index. `repeats` say only what another finding has already said."""

    comments: dict[int, str]
    repeats: set[int]

    def label(self, index: int) -> str:
        if index in self.comments:
            return f"matches {self.comments[index]}"
        return "repeat" if index in self.repeats else "unmatched"


class MatchScorer:
    def __init__(self, spec: Spec, services: Services) -> None:
        self._judges = Judges(spec, services, "match")
        self.profile = self._judges.profile

    def score(self, task: ScoreTask) -> Score:
        return self._judges.score(task, _score) if task.case.comments else NO_COMMENTS


def _score(judge: Judge) -> Score:
    matches, count = find_matches(judge), len(judge.task.findings)
    hits = len(matches.comments)
    score = Score.of_matches(hits, count - hits, len(judge.task.case.comments))
    return score.model_copy(update={"labels": {"": tuple(map(matches.label, range(count)))}})


def find_matches(judge: Judge) -> Matches:
    """As many one-to-one pairs as the judge's answers allow."""
    comments = judge.task.case.comments
    texts = [described(finding) for finding in judge.task.findings]
    distinct = sorted(set(texts))  # so that the review's order can't sway the judge
    same = [set(_same_issue(judge, comment, distinct)) for comment in comments]
    order = sorted(range(len(texts)), key=texts.__getitem__)
    gains = [[float(texts[index] in fitting) for fitting in same] for index in order]
    paired = {order[row]: comments[column].id for row, column in best_pairs(gains)}
    said, repeats = set().union(*same), set()
    for index, text in enumerate(texts):
        if text in said and index not in paired:
            repeats.add(index)
        said.add(text)
    return Matches(paired, repeats)


def _same_issue(judge: Judge, comment: Comment, texts: Sequence[str]) -> Iterator[str]:
    excerpt = "\n".join((comment.hunk or "").splitlines()[-_EXCERPT_LINES:])
    opening = judge.section("The comment", f"{place(comment)}\n{comment.request}".strip(), 0.2)
    opening += judge.section("The code above it", excerpt, 0.1)
    for batch in _batches(texts, judge.model.room // 3):
        listed = (judge.section(f"Finding {n}", text, 1 / 3) for n, text in enumerate(batch, 1))
        answer = judge.ask("match", opening + "".join(listed), _answer_for(len(batch)))
        yield from (batch[number - 1] for number in answer.same_issue)


def _batches(texts: Sequence[str], tokens: int) -> Iterator[list[str]]:
    batch: list[str] = []
    for text in texts:
        if len(batch) == _BATCH or (batch and sum(map(count_tokens, [*batch, text])) > tokens):
            yield batch
            batch = []
        batch.append(text)
    if batch:
        yield batch


@cache
def _answer_for(count: int) -> type[SameIssue]:
    class Numbers(SameIssue, sent_as="Numbers"):
        same_issue: list[Annotated[int, Field(ge=1, le=count)]]

    return Numbers
