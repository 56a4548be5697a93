"""One trial, from top to bottom: review, filter, fix, grade, and link the steps."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reviewproof.engine.executor import Call, Tool
from reviewproof.engine.grader import Grader
from reviewproof.engine.steps import Step, run_step
from reviewproof.records import Failure, Finding, Fix, Review, Usage, digest
from reviewproof.records.journal import Journal
from reviewproof.store import Stored, TrialLinks
from reviewproof.trials.blame import fault_behind
from reviewproof.trials.extras import attribute, keeping_extras
from reviewproof.trials.harm import measure_harm
from reviewproof.trials.lineup import LoadedEntrant
from reviewproof.trials.reviews import as_review, first_findings, is_rate_limit
from reviewproof.util.disk import check_room
from reviewproof.util.errors import StepError
from reviewproof.util.interruption import check_interrupted

log = logging.getLogger(__name__)


class TrialSteps:
    """One entrant on one case and repeat. Each step is stored under its inputs, and done once."""

    def __init__(self, grader: Grader, loaded: LoadedEntrant, repeat: int) -> None:
        self._grader = grader
        self._context = grader.context
        self._case = grader.case
        self._loaded = loaded
        self._entrant = loaded.entrant
        self._repeat = repeat
        self._results = grader.context.bench.results(grader.case.id)
        self._common = {"change": digest(grader.case.change), "repeat": repeat}
        self._common |= {"gaps": gaps} if (gaps := grader.checkout.gaps) else {}

    def run(self) -> TrialLinks | None:
        """Do what is not stored yet, and link the trial. None if there is no review to be had."""
        check_interrupted()
        with self._results.changing(self._entrant, self._repeat) as earlier:
            if (links := self._steps()) is None:
                return None
            links = keeping_extras(links, earlier or TrialLinks())
            if links != earlier:
                self._results.save_links(self._entrant, self._repeat, links)
        if links.fault:
            check_room(Path(tempfile.gettempdir()))
            log.warning("%s, %s: %s", self._case.id, self._entrant.name, links.fault.message)
        return links

    def _steps(self) -> TrialLinks | None:
        """A fault that is not the reviewer's ends the trial, and is linked in place of verdicts."""
        linked: dict[str, object] = {}
        try:
            if (review := self._review()) is None:
                return None
            review = self._limited(self._filtered(review))
            linked["review"] = review.key
            review.value.raise_if_unsettled()
            if self._grader.verified:
                fix = self.fix(review.value.active)
                linked["fix"] = fix.key
                fix.value.raise_if_unsettled()
                linked |= self._grade(review.value.active, fix.value)
        except StepError as error:
            linked["fault"] = Failure.of(error)
        return TrialLinks.model_validate(linked)

    # Review

    def review_step(self) -> Step[Review]:
        inputs = {**self._common, "reviewer": self._entrant.reviewer}
        return Step(self._results, "review", inputs, Review, self._loaded.reviewer, "reviewer")

    def _review(self) -> Stored[Review] | None:
        if ready := self._loaded.ready:
            review = ready(self._case.with_bugs(self._grader.oracles))
            return self._store(review) if review else None
        step, history = self.review_step(), self._loaded.history
        stored = run_step(self._context, step, self._ask_reviewer, history.redo(step))
        history.add(step, stored.value)
        return stored

    def _ask_reviewer(self, journal: Journal) -> Review:
        """A crash counts against the reviewer only if it happens twice, and is no rate limit."""
        try:
            return as_review(self._call(self._loaded.reviewer, journal))
        except StepError as error:
            if (error.fault, error.kind) != ("reviewer", "crash"):
                raise
            if is_rate_limit(error):
                raise StepError("rate-limit", "provider", error.message) from error
            journal.note(f"asked again after a crash ({error.message})")
        return as_review(self._call(self._loaded.reviewer, journal))

    def filter_step(self, review: Review) -> Step[Review]:
        inputs = {**self._common, "review": digest(review), "filter": self._entrant.filter}
        return Step(self._results, "review", inputs, Review, self._loaded.filter)

    def _filtered(self, stored: Stored[Review]) -> Stored[Review]:
        """The filtered review costs what the review did, and the filter on top."""
        review = stored.value
        if self._loaded.filter is None or review.state != "ok":
            return stored

        def mark(journal: Journal) -> Review:
            journal.spend(review.usage or Usage())
            marked = self._call(self._loaded.filter, journal, review.findings)
            return review.model_copy(update={"findings": tuple(marked)})

        return run_step(self._context, self.filter_step(review), mark)

    def _limited(self, stored: Stored[Review]) -> Stored[Review]:
        limited = first_findings(stored.value, self._entrant.max_findings)
        return stored if limited == stored.value else self._store(limited)

    def _store(self, review: Review) -> Stored[Review]:
        return self._results.step("review", {"imported": digest(review)}, Review, lambda _: review)

    # Fix

    def fix_step(self, findings: Sequence[Finding]) -> Step[Fix]:
        inputs = {**self._common, "findings": digest(findings), "fixer": self._entrant.fixer}
        return Step(self._results, "fix", inputs, Fix, self._loaded.fixer, "fixer")

    def fix(self, findings: Sequence[Finding]) -> Stored[Fix]:
        if not findings:
            nothing = Fix(usage=Usage(dollars=0), seconds=0)
            return self._results.step("fix", {"findings": 0}, Fix, lambda _: nothing)
        return run_step(
            self._context,
            self.fix_step(findings),
            lambda journal: Fix(patch=self._call(self._loaded.fixer, journal, findings)),
        )

    def _call(self, tool: Tool | None, journal: Journal, *arguments: object) -> Any:
        assert tool is not None
        call = Call(tool, self._case, self._repeat, arguments, self._grader.environment_for(tool))
        return self._context.executor.call(call, self._grader.checkout, journal)

    # Grade

    def _grade(self, findings: Sequence[Finding], fix: Fix) -> dict[str, object]:
        grader, config = self._grader, self._context.config
        # With no patch there is nothing to grade but the head, which is known to fail.
        repeat = self._repeat if fix.patch else 0
        verdicts = [grader.grade(oracle, fix.patch, repeat) for oracle in grader.verified]
        if failure := fault_behind(grader, findings, fix.patch, [v.value for v in verdicts]):
            spoiled = fix.model_copy(update={"failure": failure})
            if failure.fault == "fixer":  # it is asked again; otherwise the same fix is regraded
                self._results.put("fix", self.fix_step(findings).inputs, spoiled)
            spoiled.raise_if_unsettled()
        linked: dict[str, object] = {"verdicts": tuple(verdict.key for verdict in verdicts)}
        if config.harm:
            linked["harm"] = measure_harm(grader, fix.patch)
        if config.attribute:
            passed = {v.value.oracle for v in verdicts if v.value.outcome == "passed"}
            linked["earned_by"] = attribute(grader, self.fix, findings, passed, self._repeat)
        return linked
