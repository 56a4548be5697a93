"""What a trial produces: a review, a fix and verdicts."""

import re
from typing import Literal, Self

from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from reviewproof.records.base import Name, Record, digest
from reviewproof.records.cases import Oracle
from reviewproof.util import secrets
from reviewproof.util.errors import Fault, StepError

ReviewState = Literal["ok", "empty", "failed", "unparsed", "missing"]
Outcome = Literal["passed", "failed", "errored"]
_CUT_SHORT = re.compile(r"^timed out|exit code (137|-9)\b")


class Usage(Record):
    """Tokens and dollars. What is unknown is None, and makes any sum unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    dollars: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = {name: (value, getattr(other, name)) for name, value in self}
        return Usage(**{name: sum(pair) for name, pair in pairs.items() if None not in pair})


class Failure(Record):
    kind: str
    fault: Fault
    message: str

    @classmethod
    def of(cls, error: StepError) -> Self:
        return cls(kind=error.kind, fault=error.fault, message=error.message)


class StepResult(Record):
    """The result of a step that can cost money or go wrong."""

    failure: Failure | None = None
    usage: Usage | None = None
    seconds: float | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def failed(cls, failure: Failure) -> Self:
        return cls(failure=failure)

    def raise_if_unsettled(self) -> None:
        if self.failure and self.unsettled:
            raise StepError(self.failure.kind, self.failure.fault, self.failure.message)

    @property
    def unsettled(self) -> bool:
        """It failed through no fault of the reviewer: never scored, and tried again."""
        return self.failure is not None and self.failure.fault != "reviewer"


class Edit(Record):
    """Replace a range of a file with `text`. Lines and columns count from 1.

    With no columns, the lines from `start_line` to `end_line` are replaced whole.
    `end_column` is the first column that stays.
    """

    file: str
    start_line: int
    end_line: int
    text: str
    start_column: int | None = None
    end_column: int | None = None
    unit: Literal["char", "utf8", "utf16"] = "char"


class Finding(Record):
    message: str
    file: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    edits: tuple[Edit, ...] = ()
    rule: str | None = None
    severity: str | None = None
    original: str | None = None  # as the tool wrote it
    dropped: str | None = None  # why a filter marked it; it is kept, but not fixed or scored


class Review(StepResult):
    """A reviewer's findings on one case. `missing` marks an imported result with no review."""

    state: ReviewState
    findings: tuple[Finding, ...] = ()
    # For imported results that give the number of findings but not their text.
    recorded_count: int | None = None
    text: str | None = None  # the whole review in the tool's words, where it wrote prose

    @classmethod
    def failed(cls, failure: Failure) -> Self:
        unreadable = failure.kind in ("unparsed", "malformed")
        return cls(state="unparsed" if unreadable else "failed", failure=failure)

    @property
    def active(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.dropped is None)

    @property
    def count(self) -> int:
        return len(self.active) if self.recorded_count is None else self.recorded_count


class Fix(StepResult):
    patch: str = ""


class Verdict(Record):
    """`errored` means that the test reached no result on this fix. Only `passed` earns credit."""

    oracle: Name
    oracle_digest: str
    outcome: Outcome
    reason: str | None = None
    output: str = ""
    seconds: float | None = None
    recorded: bool = False  # imported, not observed here

    @property
    def cut_short(self) -> bool:
        """Whether the test timed out or was killed, as a busy machine can cause."""
        return self.outcome == "errored" and bool(_CUT_SHORT.search(self.reason or ""))

    @property
    def unapplied(self) -> bool:
        return self.outcome == "errored" and (self.reason or "").startswith(
            "the patch does not apply"
        )


class Harm(Record):
    """The repository's own tests after a fix. `tests` counts those that passed before it."""

    tests: int = 0
    broken: tuple[str, ...] = ()
    reason: str | None = None  # why it could not be measured
    output: str = ""


class Profile(Record):
    """Everything about a reviewer, filter or fixer that can change its results. Never a key."""

    kind: str
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    model: str | None = None
    version: str | None = None
    paid: bool = False
    sees_future: bool = False
    confined: bool = True


class Entrant(Record):
    """The current configuration of a name in the report. With no fixer, nothing was executed."""

    name: Name
    reviewer: Profile
    filter: Profile | None = None
    fixer: Profile | None = None
    control: Literal["none", "generic", "human"] | None = None
    repeats: int = 1
    max_findings: int | None = None
    until_decided: float | None = None  # the margin, if a run could stop once it had its answer
    outside: str | None = None  # how it could reach beyond the case, such as "may reach github.com"

    @property
    def key(self) -> str:
        """The same before and after storing, which blanks a key that was typed into a command."""
        limit = [self.max_findings] if self.max_findings else []
        parts = [self.reviewer, self.filter, self.fixer, *limit]
        return digest(secrets.blank_keys(to_jsonable_python(parts, exclude_none=True)))

    @property
    def is_published(self) -> bool:
        """Whether its verdicts were imported with a public benchmark."""
        return self.fixer is not None and self.fixer.kind == "recorded"

    @property
    def could_look_up(self) -> str | None:
        """Why the reviewer could have seen the fix, if it could."""
        if self.reviewer.sees_future:
            return "saw which files the merged PR changed"
        return self.outside or (None if self.reviewer.confined else "ran outside our sandbox")


class Trial(Record):
    """Review, fix and verdicts for one case, reviewer and repeat (counted from 0)."""

    case: Name
    reviewer: Name
    repeat: int = 0
    review: Review | None = None
    fix: Fix | None = None
    verdicts: tuple[Verdict, ...] = ()
    harm: Harm | None = None
    # For each passed oracle, the indexes in `review.active` of findings that pass it alone.
    earned_by: dict[str, tuple[int, ...]] | None = None
    # A fault that is not the reviewer's. Such a trial is shown apart and never scored.
    fault: Failure | None = None
    change: str | None = None  # the digest of the change that was reviewed, unless imported

    @property
    def failure(self) -> Failure | None:
        """The fault that keeps the trial from being scored."""
        steps = (step for step in (self.review, self.fix) if step and step.unsettled)
        return self.fault or next((step.failure for step in steps), None)

    @property
    def settled_review(self) -> Review | None:
        return self.review if self.review and not self.review.unsettled else None

    def verdict_for(self, oracle: Oracle) -> Verdict | None:
        """The one rule for which verdict counts: on this very test, and with no fault of ours."""
        if self.failure or self.review is None:
            return None
        for verdict in self.verdicts:
            if (verdict.oracle, verdict.oracle_digest) == (oracle.id, oracle.digest):
                return verdict
        if self.fix is None and not self.review.count:
            reason = f"nothing to fix: the review is {self.review.state}"
            return Verdict(
                oracle=oracle.id, oracle_digest=oracle.digest, outcome="failed", reason=reason
            )
        return None
