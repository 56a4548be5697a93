"""One case with all that is stored about it, and what lies behind one verdict."""

from pathlib import Path

from reviewproof.records import Case, Comment, Oracle, Outcome, Record, Review, Trial
from reviewproof.report.results import Results, read_results
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError


class CaseDetails(Record):
    case: Case
    oracles: tuple[Oracle, ...]  # without the rejected ones
    trials: dict[str, tuple[Trial, ...]]  # by reviewer or control, one for each repeat


class Evidence(Record):
    comment: Comment | None  # the human's, or the known bug in the shape of one
    oracle: Oracle
    review: Review
    patch: str | None  # None if there was nothing to fix
    outcome: Outcome
    reason: str | None
    output: str  # of the test


def load_case(benchmark: Path | str, case: str) -> CaseDetails:
    """Load a case with its diff, comments and oracles, and each reviewer's trials.

    Args:
        benchmark: The benchmark's folder.
        case: The case's id.

    Example:
        >>> load_case("bench", "acme__shop-7@1a2b3c4").trials["mine"][0].fix.patch
    """
    bench = Benchmark(benchmark)
    if not bench.has_case(case):
        raise InputError(f"{benchmark} has no case {case!r}")
    (entry,) = read_results(bench, [case], bench.entrants()).cases
    return CaseDetails(
        case=bench.case(case),
        oracles=tuple(row.oracle for row in entry.rows),
        trials={name: tuple(own) for name, own in entry.trials.items()},
    )


def evidence(results: Results, case: str, oracle: str, reviewer: str, repeat: int) -> Evidence:
    for entry in (entry for entry in results.cases if entry.case.id == case):
        row = next((row for row in entry.rows if row.id == oracle), None)
        trial = next((t for t in entry.trials.get(reviewer, ()) if t.repeat == repeat), None)
        if row and trial and trial.review and (verdict := trial.verdict_for(row.oracle)):
            return Evidence(
                comment=row.comment,
                oracle=row.oracle,
                review=trial.review,
                patch=trial.fix.patch if trial.fix else None,
                outcome=verdict.outcome,
                reason=verdict.reason,
                output=verdict.output,
            )
    raise InputError(f"this report has no verdict of {reviewer} on {case} {oracle}")
