"""What `build` and `curate` write down about a case."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from reviewproof.records import Category, Oracle, OracleAudit, Record, Usage, Verdict
from reviewproof.store import Benchmark

Stage = Literal["filter", "environment", "test", "validation"]
REJECTED = "rejected by a person"


class Progress(Record):
    """How far one comment got. `waiting` is neither kept nor dropped: the next build goes on."""

    stage: Stage = "filter"
    state: Literal["kept", "dropped", "waiting"] = "waiting"
    reason: str = "not reached yet"
    detail: str = ""
    # The filter's own word, whatever a person's label then made of it.
    verdict: str | None = None
    category: Category | None = None
    usage: dict[Stage, Usage] = Field(default_factory=dict)


class CaseBuild(Record):
    comments: dict[str, Progress] = Field(default_factory=dict)
    usage: dict[Stage, Usage] = Field(default_factory=dict)  # what was spent on the whole case


class OracleCheck(Record):
    """The latest test for a comment, and what running it showed. Unless `saved`, it is a draft."""

    oracle: Oracle
    before: Verdict | None = None
    after: Verdict | None = None
    audit: OracleAudit | None = None
    problem: str | None = None  # why it does not tell the head from the reference
    remarks: tuple[str, ...] = ()
    saved: bool = False


class UnsavedText(Record):
    """What one tab has typed into `curate`. `base` is the digest of the test that it edits."""

    id: str
    base: str
    code: str


class _Unsaved(Record):
    texts: tuple[UnsavedText, ...] = ()


class _Labels(Record):
    testable: dict[str, bool] = Field(default_factory=dict)


class CaseNotes:
    def __init__(self, bench: Benchmark, case: str) -> None:
        self._bench = bench
        self._results = bench.results(case)
        # Labels are a person's work, so they lie beside the case and outlive its results.
        self._labels = f"cases/{case}/labels"

    def build(self) -> CaseBuild | None:
        return self._results.note("build", CaseBuild)

    def save_build(self, build: CaseBuild) -> None:
        self._results.save_note("build", build)

    def check(self, oracle: str) -> OracleCheck | None:
        return self._results.note(f"check/{oracle}", OracleCheck)

    def save_check(self, check: OracleCheck) -> None:
        self._results.save_note(f"check/{check.oracle.id}", check)

    def unsaved(self, oracle: str) -> tuple[UnsavedText, ...]:
        return (self._results.note(f"unsaved/{oracle}", _Unsaved) or _Unsaved()).texts

    def save_unsaved(self, oracle: str, texts: Sequence[UnsavedText]) -> None:
        if tuple(texts) != self.unsaved(oracle):
            self._results.save_note(f"unsaved/{oracle}", _Unsaved(texts=tuple(texts)))

    def labels(self) -> dict[str, bool]:
        """Whether a person found each comment testable."""
        return (self._bench.note(self._labels, _Labels) or _Labels()).testable

    def add_labels(self, labels: dict[str, bool]) -> None:
        self._bench.save_note(self._labels, _Labels(testable=self.labels() | labels))
