"""The steps that can cost money: review, filter and fix. Each is stored under its inputs."""

from collections.abc import Sequence
from dataclasses import replace

from reviewproof.contracts import Task
from reviewproof.engine.context import Context
from reviewproof.engine.steps import Step, run_step
from reviewproof.formats.limits import excess
from reviewproof.git import Checkout
from reviewproof.records import (
    Case,
    Finding,
    Fix,
    Review,
    Usage,
    digest,
)
from reviewproof.records.journal import Journal
from reviewproof.store import Stored
from reviewproof.trials.lineup import Contestant
from reviewproof.util.diff import parse_diff
from reviewproof.util.errors import StepError


class Steps:
    """One contestant's steps on one case and repeat."""

    def __init__(
        self, context: Context, case: Case, checkout: Checkout, contestant: Contestant, repeat: int
    ) -> None:
        self._context = context
        self._case = case
        self._checkout = checkout
        self._contestant = contestant
        self._entrant = contestant.entrant
        self._repeat = repeat
        self._results = context.bench.results(case.id)
        self._common = {"change": digest(case.change), "repeat": repeat}

    def review(self) -> Stored[Review] | None:
        """The review, through the filter if there is one. None if there is none to be had."""
        stored = self._unfiltered()
        if stored is None or self._contestant.filter is None or stored.value.state != "ok":
            return stored
        review, paid = stored.value, self._contestant.filter.profile.paid
        step = Step(self._results, "review", self._filter_inputs(review), Review, paid)
        return run_step(self._context, step, lambda j: self._filter(review, j))

    def fix(self, findings: Sequence[Finding]) -> Stored[Fix]:
        if not findings:
            nothing = Fix(usage=Usage(dollars=0), seconds=0)
            return self._results.step("fix", {"findings": 0}, Fix, lambda _: nothing)
        fixer = self._contestant.fixer
        step = Step(
            self._results, "fix", self._fix_inputs(findings), Fix, fixer.profile.paid, "fixer"
        )
        return run_step(
            self._context, step, lambda j: Fix(patch=fixer.fix(self._task(j), findings))
        )

    def stored_review(self) -> Review | None:
        """What `review` would return without doing any work."""
        if self._contestant.ready:
            review = self._contestant.ready(self._case)
        else:
            found = self._results.find("review", self._review_inputs(), Review)
            review = found.value if found and not self._retries(found.value) else None
        if review is None or self._contestant.filter is None or review.state != "ok":
            return review
        found = self._results.find("review", self._filter_inputs(review), Review)
        return found.value if found else None

    def has_fix(self, findings: Sequence[Finding]) -> bool:
        return not findings or bool(self._results.find("fix", self._fix_inputs(findings), Fix))

    def reviewers_task(self, journal: Journal) -> Task:
        task = self._task(journal)
        if not self._entrant.reviewer.sees_future:
            return task
        clone, case = self._checkout.clone, self._case
        if case.final_diff is not None:
            files = [file.path for file in parse_diff(case.final_diff)]
        elif case.final and clone.commit(case.final):
            files = clone.changed_files(self._checkout.base or self._checkout.head, case.final)
        else:
            return task
        return replace(task, future_files=tuple(files))

    def _task(self, journal: Journal) -> Task:
        return self._context.task(self._case, self._checkout, journal, self._repeat)

    def _review_inputs(self) -> dict[str, object]:
        return {**self._common, "reviewer": self._entrant.reviewer}

    def _filter_inputs(self, review: Review) -> dict[str, object]:
        return {**self._common, "review": digest(review), "filter": self._entrant.filter}

    def _fix_inputs(self, findings: Sequence[Finding]) -> dict[str, object]:
        return {**self._common, "findings": digest(findings), "fixer": self._entrant.fixer}

    def _retries(self, review: Review) -> bool:
        """Once in a run: a trial that shares the review may be linked to it by now."""
        failed = self._context.config.retry_failed and review.state in ("failed", "unparsed")
        return failed and digest(self._review_inputs()) not in self._context.retried

    def _unfiltered(self) -> Stored[Review] | None:
        if self._contestant.ready is None:
            inputs, paid = self._review_inputs(), self._entrant.reviewer.paid
            step = Step(self._results, "review", inputs, Review, paid, "reviewer")
            if not self._checkout.has_history and not self.stored_review():
                with (
                    self._context.slots.core()
                ):  # made now, so that it isn't in the reviewer's time
                    self._checkout.layers(history=True)
            return run_step(self._context, step, self._review, self._retries)
        review = self._contestant.ready(self._case)
        if review is None:
            return None
        return self._results.step("review", {"imported": digest(review)}, Review, lambda _: review)

    def _review(self, journal: Journal) -> Review:
        reviewer = self._contestant.reviewer
        assert reviewer is not None
        if self._context.config.retry_failed:
            self._context.retried.add(digest(self._review_inputs()))
        answer = reviewer.review(self.reviewers_task(journal))
        if not isinstance(answer, Review):
            findings = tuple(answer)
            answer = Review(state="ok" if findings else "empty", findings=findings)
        if message := excess(answer.findings):
            raise StepError("too-many-findings", "reviewer", message)
        return answer

    def _filter(self, review: Review, journal: Journal) -> Review:
        marker = self._contestant.filter
        assert marker is not None
        # The filtered entrant costs what the review did, and the judge on top.
        journal.spend(review.usage or Usage())
        marked = tuple(marker.mark(self._task(journal), review.findings))
        return review.model_copy(update={"findings": marked})
