"""What a run of `mine` has to show, or why it has nothing."""

import logging
from collections import Counter
from collections.abc import Sequence

from pydantic import Field

from reviewproof.mining.comments import cases
from reviewproof.mining.comments.harvest import UNREADABLE
from reviewproof.mining.comments.progress import Progress
from reviewproof.records import Record
from reviewproof.records.mining import HistoryResult, HistorySource
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError, Stopped

log = logging.getLogger(__name__)

_ADVICE = {
    cases.NO_THREADS: "a case needs comments on lines of the diff, so try other dates or PRs",
    cases.NO_HUMAN: "try other dates, or name a person who was taken for a bot with --human",
    cases.NO_ISSUE: "leave out --linked-issue",
    cases.NO_COMMIT: "with --repos, fetch the PRs' refs into that clone, or leave --repos out",
}


class MineResult(Record):
    """About the PRs that the options select, whichever run read them. `history` has the rest."""

    repo: str
    pulls: int = 0
    cases: int = 0
    new_cases: int = 0
    comments: int = 0
    dropped: dict[str, int] = Field(default_factory=dict)  # PRs, by reason
    bots: dict[str, int] = Field(default_factory=dict)  # the cases of which each has a review
    requests: int = 0  # to the API, in this run
    history: dict[HistorySource, HistoryResult] = Field(default_factory=dict)


def summarise(
    bench: Benchmark, progress: Progress, numbers: Sequence[int], requests: int
) -> MineResult:
    pulls = [progress.pulls[number] for number in numbers]
    dropped = dict(Counter(pull.reason for pull in pulls if pull.reason).most_common())
    ids = [pull.case for pull in pulls if pull.case]
    if not ids:
        reasons = ", ".join(f"{reason}: {count}" for reason, count in dropped.items())
        advice = _ADVICE.get(next(iter(dropped)), "try other PRs")
        if UNREADABLE in dropped:
            raise Stopped(f"no case yet from {progress.repo} ({reasons}); run it again to retry")
        raise InputError(f"no usable PR in {progress.repo} ({reasons}); {advice}")
    bots = {
        entrant.name: sum(bench.imported_review(case, entrant.name) is not None for case in ids)
        for entrant in bench.entrants()
        if entrant.reviewer.settings.get("origin") == "mine"
    }
    bots = {name: count for name, count in bots.items() if count}
    if partial := [name for name, count in bots.items() if count < len(ids)]:
        log.warning(
            "%s left no review on some cases' commits, and will be scored on the others only; "
            "`--reviewer NAME=hosted:LOGIN` sends a bot every case",
            ", ".join(partial),
        )
    return MineResult(
        repo=progress.repo,
        pulls=len(pulls),
        cases=len(ids),
        new_cases=progress.new_cases,
        comments=sum(pull.comments for pull in pulls),
        dropped=dropped,
        bots=bots,
        requests=requests,
    )
