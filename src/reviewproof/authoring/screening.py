"""The filter, which says whether a comment can become a test, and the labels of a case."""

from typing import Literal

from pydantic import Field

from reviewproof.authoring.calls import Question, render
from reviewproof.authoring.evidence import Evidence
from reviewproof.llm import Shape
from reviewproof.records import Case, Category

Domain = Literal[
    "Bug Fixes",
    "New Feature Additions",
    "Code Refactoring / Architectural Improvement",
    "Documentation Updates",
    "Test Suite / CI Enhancements",
    "Performance Optimizations",
    "Security Patches / Vulnerability Fixes",
    "Dependency Updates & Env Compatibility",
    "Code Style, Linting, Formatting Fixes",
]


class Screening(
    Shape, sent_as="Screening", about="Whether a review comment can be checked by a test."
):
    reasoning: str
    verdict: Literal[
        "verifiable",
        "taste",
        "nitpick",
        "discussion",
        "acknowledgement",
        "out of scope",
        "cryptic",
        "ready-made patch",
    ]
    category: Category


class CaseLabels(Shape, sent_as="CaseLabels", about="What kind of change this is, and how hard."):
    domain: Domain
    difficulty: Literal["low", "medium", "high"]
    effort: int = Field(ge=1, le=5)


def screening_question(evidence: Evidence) -> Question[Screening]:
    return Question("filter", render("filter", evidence=evidence), Screening)


def labels_question(case: Case) -> Question[CaseLabels]:
    return Question("labels", render("labels", change=case.change), CaseLabels)
