"""Asking for a test, and for a second fix by which to judge whether the test is fair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from reviewproof.authoring.calls import Question, render
from reviewproof.authoring.evidence import Evidence
from reviewproof.git import Checkout
from reviewproof.llm import Shape
from reviewproof.records import EnvironmentInfo, Oracle

MAX_TEST_CHARS = 100_000


class Draft(Shape, sent_as="Draft", about="A test for one review comment."):
    reasoning: str
    kind: Literal["behavioural", "structural", "not addressed", "untestable"]
    code: str = Field(default="", max_length=MAX_TEST_CHARS)
    objection: str = ""

    @property
    def declined(self) -> bool:
        return self.kind in ("not addressed", "untestable")

    @model_validator(mode="after")
    def _has_code(self) -> Self:
        if not self.declined and not self.code.strip():
            raise ValueError("`code` must hold the whole test file")
        return self


class Replacement(Shape, sent_as="Replacement"):
    file: str
    old: str
    new: str


class Alternative(
    Shape, sent_as="Alternative", about="Another way to do what a review comment asks."
):
    reasoning: str
    edits: list[Replacement] = Field(max_length=50)


@dataclass(frozen=True)
class Feedback:
    """A test that was turned down: why, and what running it showed, by title."""

    code: str
    problem: str
    exhibits: dict[str, str]


def writing_question(
    evidence: Evidence,
    oracle: Oracle,
    environment: EnvironmentInfo,
    limitation: str | None,
    earlier: Sequence[Feedback],
) -> Question[Draft]:
    prompt = render(
        "write",
        evidence=evidence,
        oracle=oracle,
        environment=environment,
        limitation=limitation,
        earlier=earlier,
    )
    return Question("test", prompt, Draft)


def alternative_question(evidence: Evidence, mistake: str | None) -> Question[Alternative]:
    """Ask for a second fix. The test is not shown, so the fix can't be fitted to it."""
    prompt = render("alternative", evidence=evidence, mistake=mistake)
    return Question("alternative", prompt, Alternative)


class BadEdit(Exception):
    """A model's edit can't be applied. The message tells the model what to put right."""


def alternative_patch(alternative: Alternative, checkout: Checkout) -> str:
    """The edits as a patch on the head. Nothing is written to disk."""
    known = checkout.clone.files(checkout.head)
    files: dict[str, bytes] = {}
    for edit in alternative.edits:
        if edit.file not in known:
            raise BadEdit(f"there is no file {edit.file!r}")
        content = files.get(edit.file, checkout.read(edit.file) or b"")
        line_end = "\r\n" if b"\r\n" in content else "\n"
        old, new = (
            text.replace("\r\n", "\n").replace("\n", line_end).encode(errors="replace")
            for text in (edit.old, edit.new)
        )
        if (count := content.count(old)) != 1:
            raise BadEdit(f"{edit.old!r} stands {count} times in {edit.file}, not once")
        files[edit.file] = content.replace(old, new)
    return checkout.patch_for(files)
