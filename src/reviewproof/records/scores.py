"""Scores of stored reviews, made without execution, and the tables that sum them up."""

from typing import Annotated, Self

from pydantic import Field, FiniteFloat

from reviewproof.records.base import Name, Record, digest
from reviewproof.records.cases import Case
from reviewproof.records.results import Profile, Review, StepResult

Weight = Annotated[FiniteFloat, Field(ge=0)]

NO_COMMIT = "0000000"  # the head of a case whose source records none

# Names that the report gives to SWE-CARE's combined scores.
MODEL_BASED, RULE_BASED, OVERALL = "model-based", "rule-based", "overall"


class Score(StepResult):
    """One review's score, from 0 (worst) to 1. Without a value, `reason` says why.

    A reviewer's figure is the weighted mean over its reviews. Weights are 1 unless given;
    a ratio that is weighted by its denominator comes out pooled.
    """

    value: FiniteFloat | None = Field(default=None, ge=0, le=1)
    parts: dict[str, FiniteFloat] = Field(default_factory=dict)
    weight: Weight = 1
    part_weights: dict[str, Weight] = Field(default_factory=dict)
    reason: str | None = None
    # What each judge made of each finding, in the review's order.
    labels: dict[str, tuple[str, ...]] | None = None
    # For a judge that had its own wording of the findings: by comment, the finding that raises it.
    matches: dict[str, str] | None = None

    @classmethod
    def exempt(cls, reason: str) -> Self:
        """There is nothing to measure, as opposed to a measurement that is missing."""
        return cls(weight=0, reason=reason)

    @classmethod
    def of_matches(cls, hits: float, unmatched: float, comments: int) -> Self:
        """F1, with precision and recall, weighted so that all three pool over reviews."""
        findings = hits + unmatched
        parts = {"precision": hits / (findings or 1), "recall": hits / (comments or 1)}
        return cls(
            value=2 * hits / (findings + comments or 1),
            weight=findings + comments,
            parts=parts,
            part_weights={"precision": findings, "recall": comments},
        )


class ScorerEntry(Record):
    """The current settings of a scorer's name. Scores made under others are never shown."""

    name: Name
    profile: Profile

    @property
    def key(self) -> str:
        return digest(self.profile)


class ScoredReview(Record):
    reviewer: Name
    repeat: int = 0
    review: str  # its review_key
    score: Score


class CaseScores(Record):
    """One scorer's scores on one case, with the keys of what they were made from."""

    scorer: str
    case: str
    reviews: tuple[ScoredReview, ...] = ()


def review_key(review: Review) -> str:
    return digest([review.state, review.active, review.text, review.recorded_count])


def case_key(case: Case) -> str:
    """A hash of what scorers read in a case, without labels that later stages add."""
    change = case.change
    labels = {"category", "severity", "resolved", "addressed"}
    comments = [comment.model_dump(exclude=labels, exclude_none=True) for comment in case.comments]
    return digest([comments, change.diff, change.title, change.issue, change.commit_message])


def delivered(review: Review) -> bool:
    return review.state in ("ok", "empty")


class Agreement(Record):
    """How far one score follows execution. What the data can't give is None, and `note` says so."""

    score: str
    trials: int
    auc: float | None = None
    interval: tuple[float, float] | None = None
    rank_correlation: float | None = None
    same_order: bool | None = None
    note: str | None = None


class ScoreTables(Record):
    scores: dict[str, dict[str, float | None]] = Field(default_factory=dict)
    useful_share: dict[str, float | None] = Field(default_factory=dict)
    agreement: tuple[Agreement, ...] = ()
    notes: tuple[str, ...] = ()
