"""Take one case's comments through the stages: filter, environment, test and validation."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from pydantic import Field

from reviewproof.authoring.audit import save_audit
from reviewproof.authoring.calls import Calls
from reviewproof.authoring.environment import Found, find_environment
from reviewproof.authoring.evidence import CaseEvidence
from reviewproof.authoring.generation import Writer
from reviewproof.authoring.languages import language_of
from reviewproof.authoring.screening import labels_question, screening_question
from reviewproof.engine.context import Context
from reviewproof.engine.executor import Tool
from reviewproof.engine.grader import open_grader, prepare_case
from reviewproof.llm import Model
from reviewproof.records import Comment, Failure, Labels, Record
from reviewproof.store.authoring import REJECTED, CaseBuild, CaseNotes, OracleCheck, Progress
from reviewproof.util.errors import StepError

log = logging.getLogger(__name__)

HAS_ORACLE = "already has an oracle"


class Settings(Record):
    """The table `[build]` of the config."""

    model: str | None = None
    rounds: int = Field(default=3, ge=0, le=10)  # of feedback, after a test's first attempt
    repairs: int = Field(default=2, ge=0, le=10)  # recipes to ask for when no environment works


def build_case(
    context: Context, settings: Settings, model: Model, fixer: Tool, case_id: str
) -> list[Failure]:
    """Build one case's oracles, and return the faults. Progress is stored even if stopped."""
    try:
        grader = open_grader(context, case_id)
        return _CaseBuilder(Calls(grader, model, fixer), settings).build()
    except StepError as error:
        log.warning("%s: %s", case_id, error)
        return [Failure.of(error)]


class _CaseBuilder:
    def __init__(self, calls: Calls, settings: Settings) -> None:
        self._calls = calls
        self._settings = settings
        self._grader = calls.grader
        self._case = calls.grader.case
        self._bench = calls.grader.context.bench
        self._notes = CaseNotes(self._bench, self._case.id)
        self._earlier = self._notes.build() or CaseBuild()
        self._progress = {
            c.id: self._earlier.comments.get(c.id, Progress()) for c in self._case.comments
        }
        self._labels = self._case.labels
        self._faults: list[Failure] = []

    @cached_property
    def _evidence(self) -> CaseEvidence:
        return CaseEvidence(self._case, self._grader.checkout)

    def build(self) -> list[Failure]:
        try:
            self._label()
            by_language: dict[str, list[Comment]] = {}
            for comment in self._case.comments:
                if not self._is_settled(comment) and self._passes_filter(comment):
                    language = language_of(self._case, comment).name
                    by_language.setdefault(language, []).append(comment)
            self._save_progress()
            for language, comments in by_language.items():
                self._write_tests(language, comments)
        finally:
            self._save_progress()
            self._save_labels()
        if self._bench.oracles(self._case.id) != self._grader.oracles:
            self._confirm()
        return self._faults

    def _taken(self, comment: Comment) -> str | None:
        """Say why no oracle may be added. It reads the disk, as someone may be curating."""
        oracles = self._bench.oracles(self._case.id, rejected=True)
        decisions = {o.decision for o in oracles if comment.id in (o.comment, o.id)}
        if not decisions:
            return None
        return REJECTED if decisions == {"rejected"} else HAS_ORACLE

    def _is_settled(self, comment: Comment) -> bool:
        """Whether the comment was tried and now needs no oracle. Its progress then stays."""
        progress = self._progress[comment.id]
        was_tried = progress.state != "waiting" and progress.reason not in (HAS_ORACLE, REJECTED)
        return was_tried and self._taken(comment) is not None

    def _note(self, comment: Comment, **fields: object) -> None:
        self._progress[comment.id] = self._progress[comment.id].model_copy(update=fields)

    def _drop(self, comment: Comment, reason: str, detail: str = "") -> None:
        self._note(comment, state="dropped", reason=reason, detail=detail)

    def _calls_for(self, comment: Comment) -> Calls:
        return replace(self._calls, usage=self._progress[comment.id].usage)

    @contextmanager
    def _surviving_faults(self, *comments: Comment) -> Iterator[None]:
        """Record a fault in the block, and leave these comments waiting at their stage."""
        try:
            yield
        except StepError as error:
            log.warning("%s: %s", " ".join([self._case.id, *(c.id for c in comments)]), error)
            self._faults.append(Failure.of(error))
            for comment in comments:
                reason = f"waiting after a fault ({error.kind})"
                self._note(comment, state="waiting", reason=reason, detail=error.message)

    def _label(self) -> None:
        known = self._labels.model_dump(exclude_none=True)
        if self._case.comments and len(known) < len(Labels.model_fields):
            with self._surviving_faults():
                answer = self._calls.ask("filter", labels_question(self._case))
                self._labels = Labels(**answer.model_dump() | known)

    def _passes_filter(self, comment: Comment) -> bool:
        self._progress[comment.id] = Progress()
        with self._surviving_faults(comment):
            question = screening_question(self._evidence.of(comment))
            answer = self._calls_for(comment).ask("filter", question)
            self._note(comment, verdict=answer.verdict, category=answer.category)
            label = self._notes.labels().get(comment.id)
            if taken := self._taken(comment):
                self._drop(comment, taken)
            elif label is False:
                self._drop(comment, "a person labelled it untestable")
            elif answer.verdict != "verifiable" and not label:
                self._drop(comment, answer.verdict, answer.reasoning)
            elif not self._evidence.has_reference:
                self._drop(comment, "no later change to test against")
            else:
                self._note(comment, stage="environment")
                return True
        return False

    def _write_tests(self, language: str, comments: list[Comment]) -> None:
        found = None
        with self._surviving_faults(*comments):
            files = [file for comment in comments for file in self._evidence.files_of(comment)]
            found = find_environment(self._calls, language, files, self._settings.repairs)
        if found is None:
            return
        for comment in comments:
            if found.environment is None:
                self._drop(comment, "no environment", found.failure.reason if found.failure else "")
                continue
            self._grader.environments[language] = found.environment
            with self._surviving_faults(comment):
                self._write_test(comment, found)
            self._save_progress()

    def _write_test(self, comment: Comment, found: Found) -> None:
        calls = self._calls_for(comment)
        self._note(comment, stage="test")
        limitation = found.failure.log if found.failure else None
        written = Writer(calls, self._evidence.of(comment), limitation).write(self._settings.rounds)
        check = written.check
        if check:
            self._keep_draft(check)
        if written.reason or check is None:
            self._drop(comment, written.reason or "no test", written.detail)
            return
        self._note(comment, stage="validation")
        patch = calls.fix(comment)
        verdict = written.grader.grade(check.oracle, patch).value
        if verdict.outcome != "passed":
            reason = "the fixer's patch fails the test" if patch else "the fixer changed nothing"
            self._drop(comment, reason, patch[:5000])
        elif taken := self._taken(comment):
            self._drop(comment, taken)
        else:
            self._note(comment, state="kept", reason="built")
            self._save_progress()  # first, so that no oracle of ours is ever without its history
            self._bench.save_oracle(self._case.id, check.oracle)
            self._notes.save_check(check.model_copy(update={"saved": True}))
            save_audit(self._grader, filter(None, [check.audit]))

    def _keep_draft(self, check: OracleCheck) -> None:
        """Store a dropped test as a draft for `curate`, unless a person has a draft there."""
        known = self._notes.check(check.oracle.id)
        if known is None or known.oracle.author != "person":
            self._notes.save_check(check)

    def _save_progress(self) -> None:
        usage = self._earlier.usage | self._calls.usage
        self._notes.save_build(CaseBuild(comments=self._progress, usage=usage))

    def _save_labels(self) -> None:
        comments = tuple(
            c.model_copy(update={"category": c.category or self._progress[c.id].category})
            for c in self._case.comments
        )
        case = self._case.model_copy(update={"comments": comments, "labels": self._labels})
        if case != self._case:
            self._bench.save_case(case)

    def _confirm(self) -> None:
        """Verify the case's oracles together, as `run` will."""
        context, oracles = self._grader.context, self._bench.oracles(self._case.id)
        grader = prepare_case(context, self._case, oracles, self._grader.checkout)
        self._bench.results(self._case.id).save_note("standing", grader.standing)
        for oracle, reason in grader.set_aside.items():
            log.warning("%s: `run` will set oracle %s aside: %s", self._case.id, oracle, reason)
