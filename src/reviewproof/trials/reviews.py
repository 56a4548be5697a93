"""Rules about reviews: their limits, and when a failed one is asked for again."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence

from reviewproof.engine.steps import Step
from reviewproof.formats.limits import excess
from reviewproof.records import Finding, Review, digest
from reviewproof.records.scores import delivered
from reviewproof.util.errors import StepError

FAILURES_TO_STOP = 5  # alike, and with no usable review

_RATE_LIMIT = re.compile(
    r"\b(429|529)\b(?!,)|rate.?limit|too many requests|overloaded|quota|usage limit", re.IGNORECASE
)
_SEVERITIES = (
    ("blocker", "critical", "fatal", "p0"),
    ("error", "high", "major", "important", "p1"),
    ("warning", "medium", "moderate", "normal", "p2"),
    ("note", "info", "low", "minor", "p3"),
    ("nit", "nitpick", "trivial", "style", "none"),
)
_RANKS = {word: rank for rank, words in enumerate(_SEVERITIES) for word in words}
_LIKELY_CAUSES = {
    "unparsed": "it doesn't write findings in a format that reviewproof reads (docs/formats.md)",
    "timeout": "it waits for input, or needs a longer `timeout`",
}


def as_review(answer: Sequence[Finding] | Review) -> Review:
    """What a reviewer returned, within the limit on findings."""
    if not isinstance(answer, Review):
        findings = tuple(answer)
        answer = Review(state="ok" if findings else "empty", findings=findings)
    if message := excess(answer.findings):
        raise StepError("too-many-findings", "reviewer", message)
    return answer


def is_rate_limit(error: StepError) -> bool:
    return bool(_RATE_LIMIT.search(error.message))


def first_findings(review: Review, limit: int | None) -> Review:
    """Mark all but the first `limit` findings as dropped, by the reviewer's severity and order."""
    if limit is None or len(review.active) <= limit:
        return review
    ranks = {
        index: _RANKS.get((finding.severity or "").strip().lower(), _RANKS["medium"])
        for index, finding in enumerate(review.findings)
        if finding.dropped is None
    }
    beyond = set(sorted(ranks, key=ranks.__getitem__)[limit:])
    dropped = {"dropped": f"not among the first {limit}"}
    findings = (
        f.model_copy(update=dropped) if i in beyond else f for i, f in enumerate(review.findings)
    )
    return review.model_copy(update={"findings": tuple(findings)})


class ReviewHistory:
    """One reviewer's reviews in this run. A reviewer that never delivers is set up wrongly.

    Its failures are then no misses: it is stopped early, and they are asked for again next time.
    """

    def __init__(self, *, retry_failed: bool = False, has_delivered: bool = False) -> None:
        self._retry = retry_failed or not has_delivered
        self._has_delivered = has_delivered
        self._asked: set[str] = set()
        self._failures: dict[str, Review] = {}
        self._lock = threading.Lock()

    def redo(self, step: Step[Review]) -> Callable[[Review], bool]:
        """Return a test for whether to ask again, which says yes only once in a run."""
        return lambda review: self.is_due(review) and self._first_time(digest(step.inputs))

    def is_due(self, review: Review) -> bool:
        return self._retry and review.state in ("failed", "unparsed")

    def _first_time(self, key: str) -> bool:
        with self._lock:
            is_new = key not in self._asked
            self._asked.add(key)
        return is_new

    def add(self, step: Step[Review], review: Review) -> None:
        with self._lock:
            self._asked.add(key := digest(step.inputs))
            self._has_delivered |= delivered(review)
            if review.failure and not review.unsettled:
                self._failures[key] = review

    @property
    def is_hopeless(self) -> bool:
        return self._commonest_failure()[1] >= FAILURES_TO_STOP

    @property
    def problem(self) -> str | None:
        """The error and its likely cause, if there were failures and nothing else."""
        review, times = self._commonest_failure()
        if review is None or review.failure is None:
            return None
        kind = "unparsed" if review.state == "unparsed" else review.failure.kind
        cause = _LIKELY_CAUSES.get(kind, "its command, key, `allow` or `expose` is wrong")
        tries = f"{times} of {len(self._failures)} tries"
        return f"{review.failure.message} ({tries}). Most likely {cause}"

    def _commonest_failure(self) -> tuple[Review | None, int]:
        with self._lock:
            reviews = [] if self._has_delivered else list(self._failures.values())
        ways = [re.sub(r"\w*\d\w*", "", r.failure.message if r.failure else "") for r in reviews]
        for way, times in Counter(ways).most_common(1):
            return reviews[ways.index(way)], times
        return None, 0
